//! Loads a network into a server, in batches over HTTP as an import does.

use std::path::Path;

use anyhow::{Result, ensure};
use fanline_files::{Kind, Options, Reader};
use fanline_model::{Batch, BatchFollow, Id};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use super::Api;
use crate::generate::{Graph, GraphBuilder, Network};

/// As many generated posts as fit a request with room to spare.
const ITEMS_AT_ONCE: usize = 50_000;

pub fn read_graph(path: &Path, options: Options) -> Result<Graph> {
    let mut builder = GraphBuilder::default();
    for follow in Reader::open(path, Kind::Follows, &options)?.follows() {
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
    stream::iter(follows.chain(posts)).map(send).buffered(2).try_collect::<()>().await?;
    fill_social(api, network).await
}

/// The likes, blocks and mutes of a network whose follows and posts the server has.
pub async fn fill_social(api: &Api, network: &Network) -> Result<()> {
    let (social, name) = (&network.social, |user| network.graph.name(user));
    let likes = social.likes.iter().flat_map(|(post, likers)| {
        let post = Network::post_id(*post);
        likers.iter().map(move |&user| json!({"post": post, "user": name(user), "kind": "like"}))
    });
    import_list(api, "reactions", likes).await?;
    let blocks =
        social.blocks.iter().map(|&(by, other)| json!({"blocker": name(by), "blocked": name(other)}));
    import_list(api, "blocks", blocks).await?;
    let mutes = social.mutes.iter().map(|&(by, other)| json!({"muter": name(by), "muted": name(other)}));
    import_list(api, "mutes", mutes).await
}

/// Stores any number of items of one of a batch's lists.
pub async fn import_list(api: &Api, list: &str, mut items: impl Iterator<Item = Value>) -> Result<()> {
    loop {
        let some = Vec::from_iter(items.by_ref().take(ITEMS_AT_ONCE));
        if some.is_empty() {
            return Ok(());
        }
        api.post("/v1/batch?import=true", &json!({list: some})).await?;
    }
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
