//! Shows that the servers being compared give the same pages, before and after the same writes.

use anyhow::{Result, ensure};
use fanline::{
    bench::{Api, segment},
    generate::Network,
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::feed_of;

const READERS: usize = 30;
/// Enough to go past the end of a new inbox.
const PAGES: usize = 8;

/// The first server's pages, which every later one must match.
#[derive(Default)]
pub struct Witness(Option<Vec<(String, Vec<Value>)>>);

impl Witness {
    pub async fn examine(&mut self, name: &str, api: &Api, network: &Network) -> Result<()> {
        write(api, network).await?;
        api.settle().await?;
        let feeds = read(api, network).await?;
        ensure!(feeds.iter().all(|(_, items)| !items.is_empty()), "{name} lacks a post that was just made");
        for ((feed, items), (_, expected)) in feeds.iter().zip(self.0.as_ref().unwrap_or(&feeds)) {
            let differs = (0..items.len().max(expected.len())).find(|&at| items.get(at) != expected.get(at));
            if let Some(at) = differs {
                let [ours, theirs] = [items, expected].map(|items| json!(items.get(at)));
                anyhow::bail!("item {at} of {feed} is {ours} in {name}, and {theirs} in the first server");
            }
        }
        self.0.get_or_insert(feeds);
        Ok(())
    }
}

/// For each reader: a followee's post, which they like, a post by a large author, a follow and an unfollow.
async fn write(api: &Api, network: &Network) -> Result<()> {
    let graph = &network.graph;
    for (&reader, large) in network.readers.iter().take(READERS).zip(graph.largest(READERS)) {
        let (user, following) = (segment(graph.name(reader)), graph.following(reader));
        for (id, author) in [(format!("new{reader}"), following[0]), (format!("newlarge{reader}"), large)] {
            api.post("/v1/posts", &json!({"id": id, "author": graph.name(author), "text": "Just now"}))
                .await?;
        }
        api.call(Method::PUT, &format!("/v1/posts/new{reader}/reactions/like/{user}")).await?;
        let changes = [(Method::PUT, large).into(), following.get(1).map(|&other| (Method::DELETE, other))];
        for (method, other) in changes.into_iter().flatten().filter(|(_, other)| *other != reader) {
            api.call(method, &format!("/v1/users/{user}/following/{}", segment(graph.name(other)))).await?;
        }
    }
    Ok(())
}

async fn read(api: &Api, network: &Network) -> Result<Vec<(String, Vec<Value>)>> {
    let mut feeds = Vec::new();
    for feed in network.readers.iter().take(READERS).map(|&reader| feed_of(&network.graph, reader)) {
        let (mut items, mut path) = (Vec::new(), feed.clone());
        for _ in 0..PAGES {
            let page = api.get(&path).await?;
            items.extend(page["items"].as_array().into_iter().flatten().cloned());
            let Some(next) = page["next"].as_str() else { break };
            path = format!("{feed}?cursor={next}");
        }
        // Each server stamps a new post with its own clock.
        for item in items.iter_mut().filter(|item| item["text"] == "Just now") {
            item["created_at"].take();
        }
        feeds.push((feed, items));
    }
    Ok(feeds)
}
