//! The size and shape of a network.

use fanline_model::{Result, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sql::Connection;

/// Erased users are not counted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    pub users: u64,
    pub follows: u64,
    pub posts: u64,
    pub most_followers: u64,
    pub most_following: u64,
    /// Users by how many follow them.
    pub followers: Vec<Bucket>,
    /// Users by how many they follow.
    pub following: Vec<Bucket>,
    pub counted_at: Time,
}

/// The users with a count from `from` to `to`, both included. Buckets end at 0, 1, 2, 5, 10, 20, 50 and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Bucket {
    pub from: u64,
    pub to: u64,
    pub users: u64,
    /// The sum of these users' counts.
    pub follows: u64,
    /// The posts of these users.
    pub posts: u64,
}

/// Sorts users into buckets by one of their counts.
#[derive(Default)]
pub struct Histogram {
    buckets: Vec<Bucket>,
    most: u64,
}

impl Histogram {
    /// Adds one user.
    pub fn add(&mut self, count: u64, posts: u64) {
        while self.buckets.last().is_none_or(|last| last.to < count) {
            let (from, to) = match (self.buckets.last(), self.buckets.len() % 3) {
                (None, _) => (0, 0),
                (Some(last), 0) => (last.to + 1, last.to / 2 * 5),
                (Some(last), _) => (last.to + 1, (last.to * 2).max(1)),
            };
            self.buckets.push(Bucket { from, to, ..Bucket::default() });
        }
        let at = self.buckets.partition_point(|bucket| bucket.to < count);
        let bucket = &mut self.buckets[at];
        bucket.users += 1;
        bucket.follows += count;
        bucket.posts += posts;
        self.most = self.most.max(count);
    }
}

impl Stats {
    pub fn new(followers: Histogram, following: Histogram) -> Stats {
        let total = |part: fn(&Bucket) -> u64| following.buckets.iter().map(part).sum();
        Stats {
            users: total(|bucket| bucket.users),
            follows: total(|bucket| bucket.follows),
            posts: total(|bucket| bucket.posts),
            most_followers: followers.most,
            most_following: following.most,
            followers: followers.buckets,
            following: following.buckets,
            counted_at: Time::now(),
        }
    }

    /// Reads every user's row once, and keeps none.
    pub fn count(db: &mut dyn Connection) -> Result<Stats> {
        let (mut followers, mut following) = (Histogram::default(), Histogram::default());
        db.query("SELECT followers, following, posts FROM users WHERE erased = 0", &[], &mut |row| {
            followers.add(row.int(0) as u64, row.int(2) as u64);
            following.add(row.int(1) as u64, row.int(2) as u64);
        })?;
        Ok(Stats::new(followers, following))
    }
}
