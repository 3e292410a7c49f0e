//! Loads a network into a server, in batches over HTTP as an import does.

use std::path::Path;

use anyhow::{Result, ensure};
use fanline_files::{FollowFile, FollowOptions};
use fanline_model::{Batch, BatchFollow, Id};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Api;
use crate::generate::{Graph, GraphBuilder, Network};

/// As many generated posts as fit a request with room to spare.
const ITEMS_AT_ONCE: usize = 50_000;

pub fn read_graph(path: &Path, options: FollowOptions) -> Result<Graph> {
    let mut builder = GraphBuilder::default();
    for follow in FollowFile::open(path, options)? {
        let follow = follow?;
        builder.follow(follow.follower, follow.followee);
    }
    let graph = builder.finish();
    ensure!(!graph.followees().is_empty(), "there are no follows in it");
    Ok(graph)
}

pub async fn fill(api: &Api, network: &Network) -> Result<()> {
    let graph = &network.graph;
    let follows =
        follow_batches(graph.follows().map(|(from, to)| (graph.name(from).clone(), graph.name(to).clone())));
    let posts = batches(network.history().map(|post| network.request_for(post)), |posts| Batch {
        posts,
        ..Batch::default()
    });
    let progress = ProgressBar::new(graph.followees().len() as u64 + network.habits.posts)
        .with_style(ProgressStyle::with_template("{bar:30} {percent}%  {eta} left")?)
        .with_finish(ProgressFinish::AndClear);
    let send = async |batch: Batch| {
        api.post("/v1/batch?import=true", &batch).await?;
        progress.inc(batch.size() as u64);
        anyhow::Ok(())
    };
    // One is prepared and parsed while another is written. Their order changes no feed, as no two posts share a time.
    stream::iter(follows.chain(posts)).map(send).buffered(2).try_collect().await
}

/// Takes `(follower, followee)` pairs.
pub fn follow_batches(follows: impl Iterator<Item = (Id, Id)>) -> impl Iterator<Item = Batch> {
    let follows = follows.map(|(follower, followee)| BatchFollow { follower, followee, reposts: None });
    batches(follows, |follows| Batch { follows, ..Batch::default() })
}

pub fn batches<T>(
    mut items: impl Iterator<Item = T>,
    batch: fn(Vec<T>) -> Batch,
) -> impl Iterator<Item = Batch> {
    let next =
        move || Some(Vec::from_iter(items.by_ref().take(ITEMS_AT_ONCE))).filter(|some| !some.is_empty());
    std::iter::from_fn(next).map(batch)
}
