//! A network too large to hold: each part of it is worked out from a number when it is needed.

use std::{borrow::Cow, collections::BTreeSet, time::Duration};

use anyhow::Result;
use fanline::{
    bench::Api,
    generate::{Names, Population, Random, User, random, sentence},
};
use fanline_model::{Id, Time};
use futures_util::{StreamExt, TryStreamExt, stream};
use rand::{RngExt, seq::SliceRandom};
use serde_json::value::RawValue;

use crate::lab::SEED;

/// One user in this many reads, and follows many. The others follow one.
const READER_EVERY: u32 = 100;
pub const READER_FOLLOWS: usize = 110;
const READERS_IN_A_GROUP: u32 = 100;
/// The most followed of this many users writes half of their posts.
const WRITER_EVERY: u32 = 100;
const GROUP_POST_EVERY: u64 = 100;
/// The newest tenth of the posts have one like each, on average.
const POSTS_FOR_A_LIKE: u64 = 10;
const HISTORY: Duration = Duration::from_hours(30 * 24);
const ITEMS_AT_ONCE: usize = 50_000;

pub struct Country {
    pub users: u32,
    readers: Vec<User>,
}

impl Country {
    /// `users` is a multiple of 10,000.
    pub fn of(users: u32) -> Country {
        let mut readers = Vec::from_iter((0..users).step_by(READER_EVERY as usize));
        readers.shuffle(&mut random(SEED, "readers"));
        Country { users, readers }
    }

    pub fn posts(&self) -> u64 {
        2 * u64::from(self.users)
    }

    pub fn group_of(&self, reader: User) -> u32 {
        reader / READER_EVERY % self.groups()
    }

    fn groups(&self) -> u32 {
        self.users / READER_EVERY / READERS_IN_A_GROUP
    }

    /// Popularity has nothing to do with a user's number.
    fn ranked(&self, rank: u32) -> User {
        (u64::from(rank) * 7_919 % u64::from(self.users)) as User
    }

    /// By Zipf's law.
    fn popular(&self, random: &mut Random) -> User {
        self.ranked(f64::from(self.users).powf(random.random()) as u32)
    }

    fn following(&self, user: User) -> BTreeSet<User> {
        let (random, mut followees) = (&mut random(user.into(), "following"), BTreeSet::new());
        while followees.len() < if user.is_multiple_of(READER_EVERY) { READER_FOLLOWS } else { 1 } {
            followees.extend(Some(self.popular(random)).filter(|followee| *followee != user));
        }
        followees
    }

    fn blocked_by(&self, reader: User) -> User {
        reader + 1
    }

    /// Imports all of it, holding two batches at a time.
    pub async fn fill(&self, api: &Api) -> Result<()> {
        let name = |user| self.name(user);
        let groups = (0..self.groups()).map(|group| format!(r#"{{"id":"g{group}","visibility":"public"}}"#));
        import(api, "groups", groups).await?;
        let follows = (0..self.users).flat_map(|user| {
            let follow =
                move |other| format!(r#"{{"follower":"{}","followee":"{}"}}"#, name(user), name(other));
            self.following(user).into_iter().map(follow)
        });
        import(api, "follows", follows).await?;
        let member =
            |&user: &User| format!(r#"{{"group":"g{}","user":"{}"}}"#, self.group_of(user), name(user));
        import(api, "members", self.readers.iter().map(member)).await?;

        let (random, start) = (&mut random(SEED, "history"), Time::now().minus(HISTORY));
        let post = |number: u64| {
            let (author, group) = match number % GROUP_POST_EVERY {
                0 => {
                    let member = self.reader(random);
                    (member, format!(r#","group":"g{}""#, self.group_of(member)))
                }
                _ => (self.author(random), String::new()),
            };
            let at = start.plus(HISTORY.mul_f64(number as f64 / self.posts() as f64));
            let (id, author, text) = (post_id(number), name(author), sentence(random));
            format!(r#"{{"id":"{id}","author":"{author}","text":"{text}","created_at":"{at}"{group}}}"#)
        };
        import(api, "posts", (0..self.posts()).map(post)).await?;
        let likes = self.posts() / POSTS_FOR_A_LIKE;
        let like = |_| {
            let post = post_id(random.random_range(self.posts() - likes..self.posts()));
            format!(r#"{{"post":"{post}","user":"{}","kind":"like"}}"#, name(self.reader(random)))
        };
        import(api, "reactions", (0..likes).map(like)).await?;
        let block = |&user: &User| {
            format!(r#"{{"blocker":"{}","blocked":"{}"}}"#, name(user), name(self.blocked_by(user)))
        };
        import(api, "blocks", self.readers.iter().map(block)).await
    }
}

impl Names for Country {
    /// In no order.
    fn name(&self, user: User) -> Cow<'_, Id> {
        Cow::Owned(Id::trusted(format!("u{:08x}", user.wrapping_mul(0x9e37_79b1))))
    }
}

impl Population for Country {
    fn seed(&self) -> u64 {
        SEED
    }

    fn readers(&self) -> &[User] {
        &self.readers
    }

    fn author(&self, random: &mut Random) -> User {
        let among = if random.random() { self.users / WRITER_EVERY } else { self.users };
        self.ranked(random.random_range(0..among))
    }

    fn new_followee(&self, reader: User, random: &mut Random) -> Option<User> {
        let is_taken = |user: &User| {
            [reader, self.blocked_by(reader)].contains(user) || self.following(reader).contains(user)
        };
        Some(self.popular(random)).filter(|user| !is_taken(user))
    }
}

fn post_id(number: u64) -> String {
    format!("p{number:09}")
}

/// `items` are JSON.
async fn import(api: &Api, list: &str, mut items: impl Iterator<Item = String>) -> Result<()> {
    let next = || Some(Vec::from_iter(items.by_ref().take(ITEMS_AT_ONCE))).filter(|some| !some.is_empty());
    let send = async |some: Vec<String>| {
        let batch = RawValue::from_string(format!(r#"{{"{list}":[{}]}}"#, some.join(",")))?;
        api.post("/v1/batch?import=true", &batch).await.map(drop)
    };
    let began = std::time::Instant::now();
    stream::iter(std::iter::from_fn(next)).map(send).buffered(2).try_collect::<()>().await?;
    eprintln!("Imported {list} in {:.0} s", began.elapsed().as_secs_f64());
    Ok(())
}
