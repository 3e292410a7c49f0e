//! The latest activity on the whole network, which all readers of a node share.
//!
//! It is read from the ends of three indexes, so it costs the same however large the network is, and a node
//! that has just started has the same as any other.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::{Code, Position, Result, Time, UserId};
use fanline_store::{read::signals, sql::Connection};
use tokio::sync::Mutex;

use super::Recall;

const REACTIONS: usize = 8_000;
const COMMENTS: usize = 2_000;
const POSTS: usize = 1_000;
const OLDEST_VOTE: Duration = Duration::from_secs(7 * 24 * 3600);
const HALF_LIFE: Duration = Duration::from_secs(12 * 3600);
const KEPT_FOR: Duration = Duration::from_secs(5);
/// A pulse of fewer rows is cheap enough to read again after any write.
const FEW_ROWS: usize = 1_000;

pub struct Pulse {
    /// Sorted by post. A user has one vote for a post, however often they react or comment.
    pub votes: Vec<Vote>,
    /// Of the last posts committed.
    pub authors: Vec<UserId>,
    rows: usize,
    /// It has every change up to here.
    head: Position,
    read_at: Instant,
}

pub struct Vote {
    pub post: Position,
    pub user: UserId,
    pub weight: f32,
}

#[derive(Default)]
pub struct PulseCache(Arc<Mutex<Option<Arc<Pulse>>>>);

impl PulseCache {
    pub async fn get(&self, recall: Recall<'_>) -> Result<Arc<Pulse>> {
        let mut cached = self.0.clone().lock_owned().await;
        let is_fresh = |it: &&Arc<Pulse>| {
            it.read_at.elapsed() < KEPT_FOR && (it.head >= recall.head || it.rows >= FEW_ROWS)
        };
        if let Some(pulse) = cached.as_ref().filter(is_fresh) {
            return Ok(pulse.clone());
        }
        // A task of its own finishes for the next reader even if this one's deadline passes.
        let node = recall.feeds.node.clone();
        let refresh = tokio::spawn(async move {
            let head = node.mark().position;
            let pulse = node.store.read(move |db| Pulse::read(db, head)).await?;
            Ok(cached.insert(Arc::new(pulse)).clone())
        });
        refresh.await.map_err(|_| Code::Internal.because("reading the latest activity panicked"))?
    }
}

impl Pulse {
    fn read(db: &mut dyn Connection, head: Position) -> Result<Pulse> {
        let now = Time::now();
        let engagements = signals::latest_engagement(db, now.minus(OLDEST_VOTE), REACTIONS, COMMENTS)?;
        let mut authors = signals::latest_authors(db, POSTS)?;
        let rows = engagements.len() + authors.len();
        let vote = |it: signals::Engaged| {
            let fading = (-now.since(it.at).div_duration_f32(HALF_LIFE)).exp2();
            Vote { post: it.post, user: it.user, weight: it.points as f32 * fading }
        };
        let mut votes: Vec<_> = engagements.into_iter().map(vote).collect();
        votes.sort_unstable_by(|a, b| {
            (a.post, a.user).cmp(&(b.post, b.user)).then(b.weight.total_cmp(&a.weight))
        });
        votes.dedup_by_key(|vote| (vote.post, vote.user));
        authors.sort_unstable();
        authors.dedup();
        Ok(Pulse { votes, authors, rows, head, read_at: Instant::now() })
    }
}
