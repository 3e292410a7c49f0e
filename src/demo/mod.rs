//! The made-up town of `fanline demo`. It uses the HTTP API, as any application would.

mod cast;
mod script;
mod town;

use std::time::Duration;

use anyhow::{Context, Result};
pub use cast::{BOOK_CLUB, CELEBRITY, READER, STRANGER, TOPIC};
use fanline_model::{Batch, Time};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{MissedTickBehavior, interval};
use town::Town;

use crate::client::Client;

/// The town is small, so the pull tier starts low: the celebrity is above this and nobody else is.
pub const PULL_ABOVE: u64 = 300;

/// In each beat someone reads their feed.
const BEAT: Duration = Duration::from_millis(200);
const BEATS_TO_A_RESPONSE: u32 = 2;
const BEATS_TO_A_POST: u32 = 25;
/// Then the town falls asleep, so that a forgotten demo cannot fill a disk.
pub const AWAKE_FOR: Duration = Duration::from_secs(12 * 3600);

pub struct Demo {
    client: Client,
    town: Town,
}

impl Demo {
    /// Fills an empty server.
    pub async fn populate(client: Client) -> Result<Demo> {
        let mut town = Town::new();
        let batches = [town.follows(), town.history(Time::now()), town.opening()];
        let demo = Demo { client, town };
        for character in cast::CAST {
            let put = demo.client.request(Method::PUT, &["users", character.handle]);
            let profile = json!({"name": character.name, "private": character.handle == cast::HERMIT});
            demo.client.send(put.json(&profile)).await?;
        }
        demo.write(&Town::communities()).await?;
        for batch in &batches {
            demo.write(batch).await?;
        }
        demo.write(&Town::nuisance()).await?;
        for report in Town::reports() {
            demo.client.send(demo.client.request(Method::POST, &["reports"]).json(&report)).await?;
        }
        demo.notify_reader().await?;
        Ok(demo)
    }

    /// Batches notify nobody, so some responses to the reader's latest post are sent one by one.
    async fn notify_reader(&self) -> Result<()> {
        let client = &self.client;
        let posts: Value = client.json(client.request(Method::GET, &["users", READER, "posts"])).await?;
        let mut posts = posts["items"].as_array().into_iter().flatten();
        let post = posts.find(|post| post["repost_of"].is_null()).and_then(|post| post["id"].as_str());
        let post = post.context("the reader has no post")?;
        for fan in &cast::CIRCLE[1..] {
            client.send(client.request(Method::PUT, &["posts", post, "reactions", "wow", fan])).await?;
        }
        let comment = json!({"author": cast::CIRCLE[1], "text": "Tell me more over tea."});
        client.send(client.request(Method::POST, &["posts", post, "comments"]).json(&comment)).await.map(drop)
    }

    pub fn population(&self) -> usize {
        self.town.population()
    }

    pub async fn feed(&self, user: &str, limit: u32) -> Result<Value> {
        let request = self.client.request(Method::GET, &["users", user, "feed"]);
        self.client.json(request.query(&[("limit", limit)])).await
    }

    /// Posts, responds and reads at a steady rate, for [`AWAKE_FOR`].
    pub async fn live(mut self) {
        let mut beats = interval(BEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        for beat in 1..=AWAKE_FOR.div_duration_f64(BEAT) as u32 {
            beats.tick().await;
            // Whoever is trying the demo may have deleted the post or erased the user in question.
            if let Err(error) = self.act(beat).await {
                tracing::debug!("the town skipped a beat: {error:#}");
            }
        }
    }

    async fn act(&mut self, beat: u32) -> Result<()> {
        let mut batch = Batch::default();
        if beat.is_multiple_of(BEATS_TO_A_POST) {
            self.town.post(&mut batch, None);
        } else if beat.is_multiple_of(BEATS_TO_A_RESPONSE) {
            self.town.respond(&mut batch, None);
        }
        if batch.size() > 0 {
            self.write(&batch).await?;
        }
        let visitor = self.town.visitor();
        self.feed(&visitor, 20).await.map(drop)
    }

    async fn write(&self, batch: &impl Serialize) -> Result<()> {
        self.client.send(self.client.request(Method::POST, &["batch"]).json(batch)).await.map(drop)
    }
}
