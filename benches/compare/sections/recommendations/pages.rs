//! Ranked pages against a chronological one of the same readers on the same server.

use anyhow::{Result, ensure};
use fanline::{
    bench::{Api, Load, System, Table, amount, import_list},
    generate::{Network, Tastes, User, random},
};
use rand::RngExt;
use serde_json::json;

use crate::{
    findings::{Bound::AtMost, Findings},
    lab::{Lab, SEED},
    probe::{cpu, cycle, feed_of, in_turns, next_cursor},
    stage::Backend,
};

const BLOCKS_OF_EACH: usize = 200;
/// So that a feed fills the window of candidates.
const FEWEST_POSTS: usize = 250;
/// Each with the most chronological pages that it may cost.
const RANKED: [(&str, f64); 3] =
    [("First `for-you` page", 15.0), ("Later `for-you` page", 2.0), ("First `top` page", 6.0)];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let dataset = &lab.small().without_social();
    let network = &dataset.network;
    let mut readers = dataset.with_feeds_over(lab.size(FEWEST_POSTS, 50), network.readers.iter().copied());
    readers.truncate(lab.size(300, 4));
    ensure!(!readers.is_empty(), "no reader's feed is long enough");
    let tastes = Tastes {
        users: network.graph.users().end,
        posts: lab.size(3_000, 300),
        mean_likes: lab.size(30.0, 10.0),
    };
    let likes = tastes.likes(SEED);

    let mut table = Table::new(&["", "chronological", "first `for-you`", "later `for-you`", "first `top`"]);
    for (scene, backend, has_blocks) in [
        ("embedded", Backend::Embedded, false),
        ("embedded, with blocks", Backend::Embedded, true),
        ("PostgreSQL 1 ms away, with blocks", Backend::PostgresRedis, true),
    ] {
        let mut stage = lab.stage(dataset, backend).await?;
        let is_remote = backend == Backend::PostgresRedis;
        if is_remote {
            stage = stage.delay_postgres().await?;
        }
        let system = stage.start(&[]).await?;
        add_likes(system.api(), network, &likes).await?;
        if has_blocks {
            add_blocks(system.api(), network, &readers).await?;
        }
        system.warm(&network.graph, &readers).await?;
        let feeds = Vec::from_iter(readers.iter().map(|reader| feed_of(&network.graph, *reader)));
        // Round trips cost a reader more than they cost the processor.
        for is_latency in [false].into_iter().chain(is_remote.then_some(true)) {
            let (costs, unit) =
                (costs(lab, &system, &feeds, is_latency).await?, if is_latency { "ms" } else { "µs CPU" });
            table.row(format!("{scene}, {unit}"), costs.map(amount));
            for ((page, most), cost) in RANKED.into_iter().zip(&costs[1..]) {
                findings.ratio(
                    format!("{page} / chronological page, {scene}"),
                    [*cost, costs[0]],
                    unit,
                    AtMost(most),
                );
            }
        }
    }
    let (likes, readers) = (amount(likes.len() as f64), amount(readers.len() as f64));
    findings
        .table(format!("A page of 20 for {readers} warm readers, in a network with {likes} likes"), table);
    Ok(())
}

/// Of a chronological page, and then of those in [`RANKED`].
async fn costs(lab: &Lab, system: &System, feeds: &[String], is_latency: bool) -> Result<[f64; 4]> {
    let for_you =
        Vec::from_iter(feeds.iter().map(|feed| format!("{}for-you", feed.trim_end_matches("feed"))));
    let top = Vec::from_iter(feeds.iter().map(|feed| format!("{feed}?rank=top")));
    let (api, mut learned) = (system.api(), 0);
    for path in top.iter().chain(&for_you) {
        let page = api.get(path).await?;
        let mut items = page["items"].as_array().into_iter().flatten();
        learned += usize::from(items.any(|item| item["reason"] == "liked_by_similar"));
    }
    ensure!(2 * learned > feeds.len(), "only {learned} readers have a post from `liked_by_similar`");

    let load = Load { connections: if is_latency { 1 } else { 16 }, ..lab.window() };
    in_turns(lab.size(3, 1), async |which| {
        let mut later = Vec::new();
        // Fetched for each round, because the flood of first pages may push their snapshots out.
        for path in for_you.iter().filter(|_| which == 2) {
            let page = api.get(path).await?;
            ensure!(page["degraded"] == false, "a page was degraded");
            later.push(format!("{path}?cursor={}", next_cursor(&page)?));
        }
        let figures = system.measure(load, cycle([feeds, &for_you, &later, &top][which])).await?;
        figures.read_p50_ms.filter(|_| is_latency).map_or_else(|| cpu(&figures), Ok)
    })
    .await
}

/// On the newest posts.
async fn add_likes(api: &Api, network: &Network, likes: &[(User, u32)]) -> Result<()> {
    let like = |&(user, post): &(User, u32)| {
        let post = Network::post_id(network.habits.posts - 1 - u64::from(post));
        json!({"post": post, "user": network.graph.name(user), "kind": "like"})
    };
    import_list(api, "reactions", likes.iter().map(like)).await
}

/// Of strangers, who like the same posts as the readers do.
async fn add_blocks(api: &Api, network: &Network, readers: &[User]) -> Result<()> {
    let (graph, mut random) = (&network.graph, random(SEED, "blocks of recommendations"));
    let pairs = readers.iter().flat_map(|reader| [*reader; BLOCKS_OF_EACH]);
    let pairs = pairs.map(|reader| (reader, random.random_range(graph.users())));
    let strangers = pairs
        .filter(|&(reader, other)| network.may_follow(reader, other) && network.may_follow(other, reader));
    let block = |(reader, other)| json!({"blocker": graph.name(reader), "blocked": graph.name(other)});
    import_list(api, "blocks", strangers.map(block)).await
}
