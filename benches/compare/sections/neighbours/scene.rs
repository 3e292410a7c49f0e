//! A warm server with a bystander, on which the costly inputs are tried.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fanline::bench::{Api, System, import_list};
use serde_json::{Value, json};

use super::{bystander::Bystander, data::Sizes};
use crate::{lab::Lab, stage::Stage};

pub struct Scene<'a> {
    pub lab: &'a Lab,
    pub stage: &'a Stage<'a>,
    pub system: System,
    pub bystander: Bystander,
    pub sizes: Sizes,
}

impl<'a> Scene<'a> {
    pub async fn start(lab: &'a Lab, stage: &'a Stage<'a>, flags: &[&str]) -> Result<Scene<'a>> {
        let (system, network) = (stage.start(flags).await?, &lab.small().network);
        system.warm(&network.graph, &network.readers).await?;
        let bystander = Bystander::new(lab, system.api());
        // Its first posts make its users.
        bystander.alone().await?;
        Ok(Scene { lab, stage, system, bystander, sizes: Sizes::of(lab) })
    }

    pub fn api(&self) -> &Api {
        self.system.api()
    }

    pub async fn as_user(&self, user: &str) -> Result<Api> {
        self.stage.as_user(&self.system, user).await
    }

    /// Makes a user with this many posts, and gives their name.
    pub async fn new_author(&self, posts: usize) -> Result<String> {
        let name = new_name();
        import_list(self.api(), "posts", (0..posts).map(|_| json!({"author": name, "text": "Hello"})))
            .await?;
        self.api().settle().await?;
        Ok(name)
    }

    /// Makes a post, and gives its id.
    pub async fn new_post(&self, text: &str) -> Result<String> {
        let post: Value = self.api().post("/v1/posts", &json!({"author": new_name(), "text": text})).await?;
        Ok(post["id"].as_str().context("a post has no id")?.to_owned())
    }

    /// Waits until PostgreSQL lists no erasure, and no suspension that is being counted.
    /// The API does not say when an erased user's last row has gone.
    pub async fn erasures_end(&self) -> Result<()> {
        let (db, start) = (self.stage.postgres().connect().await?, Instant::now());
        while !db
            .query("SELECT 1 FROM erasures UNION ALL SELECT 1 FROM suspension_jobs", &[])
            .await?
            .is_empty()
        {
            ensure!(start.elapsed() < Duration::from_secs(120), "an erasure has not ended in two minutes");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }
}

/// A name that no user has.
pub fn new_name() -> String {
    format!("new-{:016x}", rand::random::<u64>())
}
