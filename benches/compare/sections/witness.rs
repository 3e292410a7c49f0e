//! Shows that the servers being compared give the same pages, before and after the same writes.

use anyhow::{Result, ensure};
use fanline::{
    bench::{Api, segment},
    generate::{Network, User},
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::feed_of;

const READERS: usize = 30;
/// Enough to go past the end of a new inbox.
const PAGES: usize = 8;
/// Items have gained these since the last release.
const NEW_FIELDS: [&str; 6] = ["group", "topics", "mentions", "server_data", "reposts", "own_repost"];

/// Whether a server leaves the likes of blocked users out of its counts, as Fanline does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocks {
    Applied,
    /// The witness takes those likes off, so a match also shows that Fanline left out exactly these.
    Ignored,
}

#[derive(Default)]
pub struct Witness {
    /// The first server's pages, which every later one must match.
    first: Option<Vec<(String, Vec<Value>)>>,
    ignored_fields: &'static [&'static str],
}

impl Witness {
    /// For servers of which one may be the last release.
    pub fn across_releases() -> Witness {
        Witness { first: None, ignored_fields: &NEW_FIELDS }
    }

    pub async fn examine(&mut self, name: &str, api: &Api, network: &Network, blocks: Blocks) -> Result<()> {
        write(api, network).await?;
        api.settle().await?;
        let mut feeds = read(api, network, blocks).await?;
        for item in feeds.iter_mut().flat_map(|(_, items)| items).filter_map(Value::as_object_mut) {
            item.retain(|field, _| !self.ignored_fields.contains(&field.as_str()));
        }
        ensure!(feeds.iter().all(|(_, items)| !items.is_empty()), "{name} lacks a post that was just made");
        let is_popular = |item: &Value| item["reactions"]["like"].as_u64() >= Some(50);
        let any_popular = feeds.iter().any(|(_, items)| items.iter().any(is_popular));
        ensure!(any_popular || network.social.likes.is_empty(), "{name} shows no post with many likes");
        for ((feed, items), (_, expected)) in feeds.iter().zip(self.first.as_ref().unwrap_or(&feeds)) {
            let differs = (0..items.len().max(expected.len())).find(|&at| items.get(at) != expected.get(at));
            if let Some(at) = differs {
                let [ours, theirs] = [items, expected].map(|items| json!(items.get(at)));
                anyhow::bail!("item {at} of {feed} is {ours} in {name}, and {theirs} in the first server");
            }
        }
        self.first.get_or_insert(feeds);
        Ok(())
    }
}

/// For each reader: a followee's post, which they like, a post by a large author, a follow and an unfollow.
async fn write(api: &Api, network: &Network) -> Result<()> {
    let graph = &network.graph;
    for (&reader, large) in network.readers.iter().take(READERS).zip(graph.largest(READERS)) {
        let (user, following) =
            (segment(graph.name(reader)), Vec::from_iter(network.unmuted_follows(reader)));
        for (id, author) in [(format!("new{reader}"), following[0]), (format!("newlarge{reader}"), large)] {
            api.post("/v1/posts", &json!({"id": id, "author": graph.name(author), "text": "Just now"}))
                .await?;
        }
        api.call(Method::PUT, &format!("/v1/posts/new{reader}/reactions/like/{user}")).await?;
        let changes = [(Method::PUT, large).into(), following.get(1).map(|&other| (Method::DELETE, other))];
        let social = &network.social;
        let is_plain =
            |other| other != reader && !social.blocked(reader, other) && !social.muted(reader, other);
        for (method, other) in changes.into_iter().flatten().filter(|(_, other)| is_plain(*other)) {
            api.call(method, &format!("/v1/users/{user}/following/{}", segment(graph.name(other)))).await?;
        }
    }
    Ok(())
}

async fn read(api: &Api, network: &Network, blocks: Blocks) -> Result<Vec<(String, Vec<Value>)>> {
    let mut feeds = Vec::new();
    for &reader in network.readers.iter().take(READERS) {
        let feed = feed_of(&network.graph, reader);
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
        if blocks == Blocks::Ignored {
            take_off_blocked_likes(&mut items, network, reader);
        }
        feeds.push((feed, items));
    }
    Ok(feeds)
}

fn take_off_blocked_likes(items: &mut [Value], network: &Network, reader: User) {
    let loaded =
        network.social.likes.iter().map(|(post, likers)| (Network::post_id(*post).to_string(), &likers[..]));
    let written = network.readers.chunks(1).take(READERS).map(|liker| (format!("new{}", liker[0]), liker));
    for (id, likers) in loaded.chain(written) {
        let hidden = likers.iter().filter(|&&liker| network.social.blocked(reader, liker)).count() as i64;
        if let Some(item) = items.iter_mut().find(|item| hidden > 0 && item["id"] == id) {
            item["reactions"] = match item["reactions"]["like"].as_i64().unwrap_or(0) - hidden {
                0 => json!({}),
                likes => json!({"like": likes}),
            };
        }
    }
}
