//! The usual Redis recipe in front of PostgreSQL: a sorted set for each active reader, celebrities' outboxes merged
//! when reading, bodies by MGET. Every body is in Redis from the start, and fan-out skips inactive readers.

use std::{
    collections::{BTreeSet, HashSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use anyhow::Result;
use async_trait::async_trait;
use fanline_model::Time;
use parking_lot::Mutex;
use redis::{Pipeline, aio::MultiplexedConnection, cmd, pipe};

use super::{
    Design, Query, Sql,
    item::{PAGE_ITEMS, Page, Post},
};

/// These three are Fanline's defaults too.
const INBOX_ENTRIES: isize = 800;
const BUILD_ENTRIES: usize = 128;
const ACTIVE_SECONDS: i64 = 7 * 24 * 3600;
/// The oldest entry of an inbox that holds the whole history.
const WHOLE: i64 = 0;

pub fn inbox_key(reader: i64) -> String {
    format!("inbox:{reader}")
}

pub fn deliver(key: i64, readers: impl IntoIterator<Item = i64>) -> Pipeline {
    let mut pipeline = pipe();
    for inbox in readers.into_iter().map(inbox_key) {
        pipeline
            .zadd(&inbox, key, key)
            .zremrangebyrank(&inbox, 0, -INBOX_ENTRIES - 1)
            .expire(&inbox, ACTIVE_SECONDS);
    }
    pipeline
}

pub struct Recipe {
    sql: Sql,
    /// One connection, on which the commands of concurrent requests are pipelined. Fan-out has another.
    redis: MultiplexedConnection,
    fan_out: MultiplexedConnection,
    celebrities: HashSet<i64>,
    undelivered: Arc<Mutex<BTreeSet<i64>>>,
    deliveries: AtomicU64,
}

impl Recipe {
    pub async fn connect(database: &str, redis: &str) -> Result<Recipe> {
        let sql = Sql::connect(database, Query::Lateral).await?;
        let celebrities = HashSet::from_iter(sql.reads.numbers("SELECT id FROM celebrities", &[]).await?);
        let (mut redis, fan_out) = (crate::stores::open(redis).await?, crate::stores::open(redis).await?);
        let mut after = 0_i64;
        loop {
            let rows = sql
                .reads
                .query("SELECT * FROM posts WHERE key > $1 ORDER BY key LIMIT 10000", &[&after])
                .await?;
            let Some(last) = rows.last() else { break };
            after = last.get(0);
            let mut pipeline = pipe();
            rows.iter().map(Post::from_row).for_each(|post| store(&mut pipeline, &post, &celebrities));
            pipeline.exec_async(&mut redis).await?;
        }
        let likes = "SELECT post, array_agg(reader) AS readers FROM likes GROUP BY post";
        for row in sql.reads.query(likes, &[]).await? {
            let (key, readers): (i64, Vec<i64>) = (row.get("post"), row.get("readers"));
            let mut pipeline = pipe();
            pipeline.hset("likes", key, readers.len());
            for reader in readers {
                pipeline.sadd(format!("liked:{reader}"), key);
            }
            pipeline.exec_async(&mut redis).await?;
        }
        Ok(Recipe {
            sql,
            redis,
            fan_out,
            celebrities,
            undelivered: Arc::default(),
            deliveries: AtomicU64::new(0),
        })
    }

    /// One more key than a page holds, if there are that many.
    async fn keys(&self, reader: i64, before: i64) -> Result<Vec<i64>> {
        let (inbox, wanted, redis) = (inbox_key(reader), PAGE_ITEMS + 1, &mut self.redis.clone());
        let mut read = pipe();
        read.zrevrangebyscore_limit(&inbox, format!("({before}"), "-inf", 0, wanted as isize);
        read.smembers(format!("celebrities:{reader}")).expire(&inbox, ACTIVE_SECONDS);
        let (mut keys, celebrities, active): (Vec<i64>, Vec<i64>, bool) = read.query_async(redis).await?;
        if !active {
            self.build(reader).await?;
            return Box::pin(self.keys(reader, before)).await;
        }
        if keys.len() < wanted && keys.last() != Some(&WHOLE) {
            return self.sql.reads.numbers(&Query::Lateral.keys(wanted, "true"), &[&reader, &before]).await;
        }
        if let (Some(floor), false) = (keys.last(), celebrities.is_empty()) {
            let mut merge = pipe();
            for outbox in celebrities.iter().map(|author| format!("outbox:{author}")) {
                merge.zrevrangebyscore_limit(outbox, format!("({before}"), floor, 0, wanted as isize);
            }
            keys.extend(merge.query_async::<Vec<Vec<i64>>>(redis).await?.into_iter().flatten());
            keys.sort_unstable_by(|a, b| b.cmp(a));
        }
        keys.retain(|&key| key != WHOLE);
        Ok(keys)
    }

    async fn build(&self, reader: i64) -> Result<()> {
        let mut join = pipe();
        for author in
            self.sql.reads.numbers("SELECT followee FROM follows WHERE follower = $1", &[&reader]).await?
        {
            join.add_command(self.membership("SADD", reader, author));
        }
        let pushed = Query::Lateral.keys(BUILD_ENTRIES, "f.followee NOT IN (SELECT id FROM celebrities)");
        let mut keys = self.sql.reads.numbers(&pushed, &[&reader, &i64::MAX]).await?;
        keys.extend((keys.len() < BUILD_ENTRIES).then_some(WHOLE));
        join.zadd_multiple(inbox_key(reader), &scored(&keys));
        Ok(join.exec_async(&mut self.redis.clone()).await?)
    }

    /// A reader lists the celebrities that they follow, and any other author lists their active followers.
    fn membership(&self, command: &str, reader: i64, author: i64) -> redis::Cmd {
        match self.celebrities.contains(&author) {
            true => cmd(command).arg(format!("celebrities:{reader}")).arg(author).take(),
            false => cmd(command).arg(format!("followers:{author}")).arg(reader).take(),
        }
    }
}

fn store(pipeline: &mut Pipeline, post: &Post, celebrities: &HashSet<i64>) {
    pipeline.set(post.key, post.body()).ignore();
    if celebrities.contains(&post.author) {
        pipeline.zadd(format!("outbox:{}", post.author), post.key, post.key).ignore();
    }
}

fn scored(keys: &[i64]) -> Vec<(i64, i64)> {
    keys.iter().map(|&key| (key, key)).collect()
}

#[async_trait]
impl Design for Recipe {
    async fn page(&self, reader: i64, before: i64) -> Result<Page> {
        let mut keys = self.keys(reader, before).await?;
        let mut page = Page::new(keys.len() > PAGE_ITEMS);
        keys.truncate(PAGE_ITEMS);
        if keys.is_empty() {
            return Ok(page);
        }
        let mut hydrate = pipe();
        hydrate
            .cmd("MGET")
            .arg(&keys)
            .cmd("HMGET")
            .arg("likes")
            .arg(&keys)
            .smismember(format!("liked:{reader}"), &keys);
        let (bodies, likes, liked): (Vec<Vec<u8>>, Vec<Option<i64>>, Vec<bool>) =
            hydrate.query_async(&mut self.redis.clone()).await?;
        for (at, key) in keys.into_iter().enumerate() {
            page.add(key, &bodies[at], likes[at].unwrap_or(0), liked[at]);
        }
        Ok(page)
    }

    async fn post(&self, post: &Post) -> Result<()> {
        self.sql.post(post).await?;
        let mut pipeline = pipe();
        store(&mut pipeline, post, &self.celebrities);
        pipeline.smembers(format!("followers:{}", post.author));
        let (readers,): (Vec<i64>,) = pipeline.query_async(&mut self.redis.clone()).await?;
        if !readers.is_empty() {
            let (key, undelivered, mut redis) = (post.key, self.undelivered.clone(), self.fan_out.clone());
            self.deliveries.fetch_add(readers.len() as u64, Relaxed);
            undelivered.lock().insert(key);
            tokio::spawn(async move {
                deliver(key, readers).exec_async(&mut redis).await.expect("Redis takes a delivery");
                undelivered.lock().remove(&key);
            });
        }
        Ok(())
    }

    async fn like(&self, reader: i64, post: &str) -> Result<()> {
        if let Some((key, likes)) = self.sql.add_like(reader, post).await? {
            let redis = &mut self.redis.clone();
            pipe().hset("likes", key, likes).sadd(format!("liked:{reader}"), key).exec_async(redis).await?;
        }
        Ok(())
    }

    /// Merges the author's posts into the inbox or out of it, which is cheaper than building it again.
    async fn set_follow(&self, reader: i64, author: i64, follows: bool) -> Result<()> {
        self.sql.set_follow(reader, author, follows).await?;
        let (inbox, redis) = (inbox_key(reader), &mut self.redis.clone());
        let mut first = pipe();
        first.add_command(self.membership(if follows { "SADD" } else { "SREM" }, reader, author)).ignore();
        let (oldest,): (Vec<i64>,) = first.zrange(&inbox, 0, 0).query_async(redis).await?;
        let (Some(floor), false) = (oldest.first(), self.celebrities.contains(&author)) else {
            return Ok(());
        };
        let sql = "SELECT key FROM posts WHERE author = $1 AND key >= $2 ORDER BY key DESC LIMIT 800";
        let keys = self.sql.reads.numbers(sql, &[&author, floor]).await?;
        let mut merge = pipe();
        match follows {
            _ if keys.is_empty() => return Ok(()),
            true => {
                merge.zadd_multiple(&inbox, &scored(&keys)).zremrangebyrank(&inbox, 0, -INBOX_ENTRIES - 1)
            }
            false => merge.zrem(&inbox, keys),
        };
        Ok(merge.exec_async(redis).await?)
    }

    fn metrics(&self) -> String {
        let lag =
            self.undelivered.lock().first().map_or(0.0, |&key| Time::now().since(Time(key)).as_secs_f64());
        format!(
            "fanline_delivery_lag_seconds {lag}\nfanline_inbox_deliveries_total {}\n",
            self.deliveries.load(Relaxed)
        )
    }
}
