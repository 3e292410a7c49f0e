//! PostgreSQL alone: one prepared statement for each request, on pipelined connections.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use anyhow::Result;
use async_trait::async_trait;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_postgres::{Client, Row, Statement, types::ToSql};

use super::{
    Design,
    item::{PAGE_ITEMS, Page, Post},
};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Query {
    Join,
    Lateral,
}

impl Query {
    /// The newest keys before `$2` in the feed of `$1`, from indexes alone. `condition` is on the follow `f`.
    pub fn keys(self, limit: usize, condition: &str) -> String {
        let posts = match self {
            Query::Join => "JOIN posts p ON p.author = f.followee AND p.key < $2".into(),
            Query::Lateral => format!(
                ", LATERAL (SELECT key FROM posts WHERE author = f.followee AND key < $2 ORDER BY key DESC LIMIT {limit}) p"
            ),
        };
        format!(
            "SELECT p.key FROM follows f {posts} WHERE f.follower = $1 AND {condition} ORDER BY p.key DESC LIMIT {limit}"
        )
    }
}

/// Reads have connections of their own, so that they never queue behind a flush.
pub struct Sql {
    pub reads: Pool,
    writes: Pool,
    page: String,
}

impl Sql {
    pub async fn connect(url: &str, query: Query) -> Result<Sql> {
        // Subqueries, so that the plan stays good as the tables of likes grow.
        let page = format!(
            "SELECT p.key, p.id, p.author, p.text, (SELECT likes FROM tallies WHERE post = p.key),
                    (SELECT true FROM likes WHERE reader = $1 AND post = p.key)
             FROM ({}) newest JOIN posts p USING (key) ORDER BY key DESC",
            query.keys(PAGE_ITEMS + 1, "true")
        );
        let cores = std::thread::available_parallelism()?.get();
        Ok(Sql { reads: Pool::connect(url, 2 * cores).await?, writes: Pool::connect(url, 8).await?, page })
    }

    /// Gives the post's key and its new count, unless the like was there already.
    pub async fn add_like(&self, reader: i64, post: &str) -> Result<Option<(i64, i64)>> {
        let sql = "WITH added AS (INSERT INTO likes SELECT $1, key FROM posts WHERE id = $2 ON CONFLICT DO NOTHING RETURNING post)
                   INSERT INTO tallies SELECT post, 1 FROM added
                   ON CONFLICT (post) DO UPDATE SET likes = tallies.likes + 1 RETURNING post, likes";
        Ok(self.writes.query(sql, &[&reader, &post]).await?.first().map(|row| (row.get(0), row.get(1))))
    }
}

#[async_trait]
impl Design for Sql {
    async fn page(&self, reader: i64, before: i64) -> Result<Page> {
        let rows = self.reads.query(&self.page, &[&reader, &before]).await?;
        let mut page = Page::new(rows.len() > PAGE_ITEMS);
        for row in rows.iter().take(PAGE_ITEMS) {
            let (post, likes, liked): (_, Option<i64>, Option<bool>) =
                (Post::from_row(row), row.get(4), row.get(5));
            page.add(post.key, &post.body(), likes.unwrap_or(0), liked.is_some());
        }
        Ok(page)
    }

    async fn post(&self, post: &Post) -> Result<()> {
        let sql = "INSERT INTO posts VALUES ($1, $2, $3, $4)";
        self.writes.query(sql, &[&post.key, &post.id, &post.author, &post.text]).await.map(drop)
    }

    async fn like(&self, reader: i64, post: &str) -> Result<()> {
        self.add_like(reader, post).await.map(drop)
    }

    async fn set_follow(&self, reader: i64, author: i64, follows: bool) -> Result<()> {
        let sql = match follows {
            true => "INSERT INTO follows VALUES ($1, $2) ON CONFLICT DO NOTHING",
            false => "DELETE FROM follows WHERE follower = $1 AND followee = $2",
        };
        self.writes.query(sql, &[&reader, &author]).await.map(drop)
    }
}

pub struct Pool {
    connections: Vec<(Client, Mutex<HashMap<String, Statement>>)>,
    turn: AtomicUsize,
}

impl Pool {
    async fn connect(url: &str, size: usize) -> Result<Pool> {
        let mut connections = Vec::new();
        for _ in 0..size {
            let client = crate::stores::connect(url).await?;
            // Each statement is planned once, and by its indexes.
            let settings =
                "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;
                            SET max_parallel_workers_per_gather = 0";
            client.batch_execute(settings).await?;
            connections.push((client, Mutex::default()));
        }
        Ok(Pool { connections, turn: AtomicUsize::new(0) })
    }

    pub async fn query(&self, sql: &str, params: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
        let (client, statements) =
            &self.connections[self.turn.fetch_add(1, Relaxed) % self.connections.len()];
        let prepared = statements.lock().get(sql).cloned();
        let statement = match prepared {
            Some(statement) => statement,
            None => {
                let statement = client.prepare(sql).await?;
                statements.lock().insert(sql.to_owned(), statement.clone());
                statement
            }
        };
        Ok(client.query(&statement, params).await?)
    }

    /// The first column of each row.
    pub async fn numbers(&self, sql: &str, params: &[&(dyn ToSql + Sync)]) -> Result<Vec<i64>> {
        Ok(self.query(sql, params).await?.iter().map(|row| row.get(0)).collect())
    }
}
