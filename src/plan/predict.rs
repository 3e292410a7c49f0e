//! The work and memory of one strategy.

use std::time::Duration;

use fanline_model::{PushRates, Strategy, limits};
use fanline_server::{
    api::{Bucket, Stats},
    config::Tuning,
};
use serde::Serialize;

use super::costs;

/// What the users do.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Load {
    pub reads_per_second: f64,
    pub posts_per_second: f64,
    /// Likes, comments, follows and so on.
    pub other_writes_per_second: f64,
    /// The share of the reads whose reader is new to the node, or has left its caches.
    pub cold: f64,
    pub follows_per_reader: f64,
    /// The share of the users who follow someone that read their feeds.
    pub active: f64,
    /// The posts that exist when the load begins.
    pub past_posts: u64,
    /// Inboxes fill over time; memory is predicted for this much later.
    #[serde(rename = "after_seconds", serialize_with = "seconds")]
    pub after: Duration,
    pub inbox_size: usize,
}

fn seconds<S: serde::Serializer>(span: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(span.as_secs_f64())
}

impl Load {
    pub fn readers(&self, network: &Stats) -> f64 {
        self.active * followers_of_someone(network).map(|bucket| bucket.users).sum::<u64>() as f64
    }

    pub fn writes_per_second(&self) -> f64 {
        self.posts_per_second + self.other_writes_per_second
    }

    pub fn new_posts(&self) -> f64 {
        self.posts_per_second * self.after.as_secs_f64()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Prediction {
    pub strategy: Strategy,
    /// For hybrid.
    pub pull_above: Option<u64>,
    pub pulled_authors: u64,
    /// The write amplification.
    pub deliveries_per_post: f64,
    pub deliveries_per_second: f64,
    /// The outboxes that a first page merges, on average.
    pub outboxes_per_read: f64,
    pub inbox_entries: f64,
    /// In the process.
    pub inbox_bytes: u64,
    pub redis_bytes: u64,
    pub read_micros: f64,
    pub delivery_cores: f64,
    /// Reads, writes and delivery together, from warm caches and on SQLite.
    pub cores: f64,
}

/// `pull_above` counts only for hybrid.
pub fn predict(network: &Stats, load: &Load, strategy: Strategy, pull_above: u64) -> Prediction {
    let ceiling = match strategy {
        Strategy::Push => Some(limits::PUSH_CEILING),
        Strategy::Hybrid => Some(pull_above.min(limits::PUSH_CEILING)),
        Strategy::Pull => None,
    };
    let is_pushed = |bucket: &Bucket| ceiling.is_some_and(|most| bucket.to <= most);
    let (pushed, pulled): (Vec<Bucket>, Vec<Bucket>) = network.followers.iter().partition(|it| is_pushed(it));
    // Where there are posts, their authors show who posts. Otherwise all users are taken to post alike.
    let share_of_posts = |bucket: &Bucket| match network.posts {
        0 => ratio(bucket.users, network.users),
        posts => ratio(bucket.posts, posts),
    };
    let reach = |authors: &[Bucket]| sum(authors, |it| share_of_posts(it) * ratio(it.follows, it.users));
    let paid = if strategy == Strategy::Hybrid { share_within_budget(load, reach(&pushed)) } else { 1.0 };
    let (pushed_reach, whole_reach) = (paid * reach(&pushed), reach(&network.followers));
    let readers = load.readers(network);
    // A post goes to its author's inbox too.
    let own_posts = paid * sum(&pushed, share_of_posts) / network.users.max(1) as f64;
    let deliveries_per_post = pushed_reach * load.active + own_posts * readers;

    let inboxes = if ceiling.is_some() { load.active } else { 0.0 };
    let entries_of = |readers: &Bucket| {
        let share_of_follows = ratio(readers.follows, readers.users) / network.follows as f64;
        let history = load.past_posts as f64 * (whole_reach * share_of_follows + ratio(1, network.users));
        let delivered = load.new_posts() * (pushed_reach * share_of_follows + own_posts);
        (history.min(Tuning::default().build_entries as f64) + delivered).min(load.inbox_size as f64)
    };
    let over_inboxes = |each: &dyn Fn(f64) -> f64| {
        inboxes * followers_of_someone(network).map(|it| it.users as f64 * each(entries_of(it))).sum::<f64>()
    };
    let slots = |entries: f64| (entries * costs::ROOM_TO_GROW).min(load.inbox_size as f64);

    // A page needs no more outboxes than it has items, however many authors are pulled.
    let pulled_share = ratio(pulled.iter().map(|it| it.follows).sum(), network.follows);
    let outboxes =
        |it: &Bucket| (ratio(it.follows, it.users) * pulled_share).min(limits::DEFAULT_PAGE_ITEMS as f64);
    let everyone = followers_of_someone(network).map(|it| it.users).sum();
    let outboxes_per_read: f64 =
        followers_of_someone(network).map(|it| ratio(it.users, everyone) * outboxes(it)).sum();
    let read_micros = costs::SQLITE.page_micros
        + load.follows_per_reader * costs::FOLLOW_MICROS
        + outboxes_per_read * costs::OUTBOX_MICROS;
    let delivery_micros =
        pushed_reach * costs::FOLLOWER_MICROS + deliveries_per_post * costs::DELIVERY_MICROS;
    let delivery_cores = load.posts_per_second * delivery_micros / 1e6;
    let request_cores =
        (load.reads_per_second * read_micros + load.writes_per_second() * costs::SQLITE.write_micros) / 1e6;
    Prediction {
        strategy,
        pull_above: (strategy == Strategy::Hybrid).then_some(pull_above),
        pulled_authors: pulled.iter().map(|bucket| bucket.users).sum(),
        deliveries_per_post,
        deliveries_per_second: deliveries_per_post * load.posts_per_second,
        outboxes_per_read,
        inbox_entries: over_inboxes(&|entries| entries),
        inbox_bytes: over_inboxes(&|entries| costs::INBOX_BYTES + slots(entries) * costs::ENTRY_BYTES) as u64,
        redis_bytes: over_inboxes(&|entries| costs::REDIS_INBOX_BYTES + entries * costs::REDIS_ENTRY_BYTES)
            as u64,
        read_micros,
        delivery_cores,
        cores: request_cores + delivery_cores,
    }
}

/// How much of its pushing hybrid pays for on one machine, where a post reaches this many followers.
fn share_within_budget(load: &Load, reach: f64) -> f64 {
    let PushRates { each_second, each_showing, most_saved } = PushRates::IN_PROCESS;
    let showings = load.reads_per_second * limits::DEFAULT_PAGE_ITEMS as f64;
    let budget = each_second + showings * each_showing + most_saved / load.after.as_secs_f64();
    (budget / (load.posts_per_second * reach)).min(1.0)
}

/// Among those who follow anyone.
pub fn mean_follows(network: &Stats) -> f64 {
    ratio(network.follows, followers_of_someone(network).map(|bucket| bucket.users).sum())
}

fn followers_of_someone(network: &Stats) -> impl Iterator<Item = &Bucket> {
    network.following.iter().filter(|bucket| bucket.follows > 0)
}

fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// Not `Iterator::sum`, which gives -0 for no buckets.
fn sum(buckets: &[Bucket], each: impl Fn(&Bucket) -> f64) -> f64 {
    buckets.iter().map(each).fold(0.0, |sum, part| sum + part)
}
