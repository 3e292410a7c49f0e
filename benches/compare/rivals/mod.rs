//! What people build instead of a feed server, behind Fanline's own HTTP stack and key check.
//!
//! They do less than Fanline does, which counts in their favour: no visibility rules, unsigned cursors, numbers as
//! user ids, one kind of reaction, pages of 20 only. A mute costs them nothing, since the muted follow is never
//! loaded, and they count the likes of users whom the reader blocks.

mod item;
mod load;
mod recipe;
mod routes;
mod sql;

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use axum::{Router, routing::get};
use bytes::Bytes;
use fanline::bench::{Child, System};
pub use recipe::{Recipe, deliver, inbox_key};
pub use routes::routes;
pub use sql::{Query, Sql};
use tokio_util::sync::CancellationToken;

use self::{
    item::{Page, Post},
    routes::{Authorised, json},
};
use crate::{
    datasets::Dataset,
    lab::Lab,
    roles::Role,
    stage::{Backend, Stage},
};

/// One way to keep feeds. A write is durable when it returns.
#[async_trait]
pub trait Design: Send + Sync + 'static {
    async fn page(&self, reader: i64, before: i64) -> Result<Page>;
    async fn post(&self, post: &Post) -> Result<()>;
    async fn like(&self, reader: i64, post: &str) -> Result<()>;
    async fn set_follow(&self, reader: i64, author: i64, follows: bool) -> Result<()>;

    /// Under Fanline's names, so that the same code can watch it.
    fn metrics(&self) -> String {
        String::new()
    }
}

#[derive(Clone, Copy)]
pub enum Rival {
    PostgresAlone(Query),
    RedisRecipe,
}

impl Rival {
    pub async fn start<'a>(self, lab: &'a Lab, dataset: &Dataset) -> Result<(System, Stage<'a>)> {
        self.start_on(Rival::stage(lab, dataset).await?).await
    }

    pub async fn stage<'a>(lab: &'a Lab, dataset: &Dataset) -> Result<Stage<'a>> {
        let load = async || {
            let stage = Stage::empty(lab, Backend::PostgresRedis).await?;
            load::load(stage.postgres(), &dataset.network).await?;
            stage.close().await
        };
        Stage::open(lab, lab.copy_of(dataset, "rival", load).await?, Backend::PostgresRedis).await
    }

    pub async fn start_on(self, mut stage: Stage<'_>) -> Result<(System, Stage<'_>)> {
        let database = stage.database_url().expect("the stage has PostgreSQL");
        let role = match self {
            Rival::PostgresAlone(query) => {
                stage.redis = None;
                Role::PostgresAlone { database, query }
            }
            Rival::RedisRecipe => {
                Role::RedisRecipe { database, redis: stage.redis.as_ref().expect("it was asked for").url() }
            }
        };
        Ok((stage.launch(&mut role.command(&stage.key)?).await?, stage))
    }
}

/// A server that answers every feed with the same body of this size: the most that the HTTP stack can do.
pub async fn start_ceiling(bytes: u64) -> Result<System> {
    let key = fanline::bench::random_key();
    let mut command = Role::Ceiling { bytes: bytes as usize }.command(&key)?;
    Ok(System::new(Child::start(&mut command, &key).await?, []))
}

pub fn ceiling(bytes: usize) -> Router {
    let body = Bytes::from(format!("{:bytes$}", r#"{"items":[]}"#).into_bytes().leak() as &[u8]);
    let page = async move |_: Authorised| json(body);
    Router::new().route("/v1/users/{user}/feed", get(page)).route("/metrics", get(async || ""))
}

pub async fn serve(routes: Router, key: String) -> Result<()> {
    routes::KEY.get_or_init(|| format!("Bearer {key}"));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    fanline_server::http::serve(listener, routes, Duration::from_secs(10), CancellationToken::new()).await;
    Ok(())
}
