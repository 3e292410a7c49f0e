//! The latest activity on the whole network, which all readers of a node share.
//!
//! It is read from the ends of a few indexes, so it costs the same however large the network is.

use std::{
    cmp::Reverse,
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::{Code, EdgeKind, Position, Result, Time, UserId};
use fanline_store::{read::signals, sql::Connection};
use tokio::sync::Mutex;

use super::{
    heat::{Heat, Vote},
    newcomers::{NEW_FOR, Newcomers},
};
use crate::{
    feed::viewer::{Viewer, listed},
    node::{Attempt, Node, View, try_all},
    rank::sources::{
        Recall,
        judge::{is_heeded, is_public_user},
    },
};

const REACTIONS: usize = 8_000;
const COMMENTS: usize = 2_000;
const POSTS: usize = 1_000;
/// After an import the last posts committed may be old, or all by one author, so users from all over the
/// authors table are considered too.
const USERS_SAMPLED: usize = 2_048;
const OLDEST_VOTE: Duration = Duration::from_secs(7 * 24 * 3600);
const HALF_LIFE: Duration = Duration::from_secs(12 * 3600);
const KEPT_FOR: Duration = Duration::from_secs(5);
/// A pulse of fewer rows is cheap enough to read again after any write.
const FEW_ROWS: usize = 1_000;

pub struct Pulse {
    /// Those who posted last, latest first.
    pub authors: Vec<UserId>,
    pub newcomers: Newcomers,
    /// Sorted by post. A user has one vote for a post, however often they react or comment.
    votes: Vec<Vote>,
    /// Sorted.
    voters: Vec<UserId>,
    /// For a reader who heeds every voter. `None` if the node was still reading its engagements.
    common_heat: Option<Arc<Heat>>,
    rows: usize,
    /// It has every change up to here.
    head: Position,
    read_at: Instant,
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
        let refresh =
            tokio::spawn(async move { Ok(cached.insert(Arc::new(Pulse::take(&node).await?)).clone()) });
        refresh.await.map_err(|_| Code::Internal.because("reading the latest activity panicked"))?
    }
}

impl Pulse {
    /// Counts only those whom the reader heeds.
    pub fn heat_for(&self, viewer: &Viewer) -> Attempt<Arc<Heat>> {
        let graph = viewer.view.engagements();
        let has_voter = |users: &[UserId]| users.iter().any(|user| listed(&self.voters, *user));
        let shuns_voter = viewer.relations().is_some_and(|relations| {
            [EdgeKind::Block, EdgeKind::Mute].iter().any(|kind| has_voter(relations.of(*kind)))
                || relations.blockers().is_none_or(has_voter)
        });
        match &self.common_heat {
            Some(heat) if !shuns_voter && graph.user_hidden_at <= self.head => Ok(heat.clone()),
            _ => Heat::of(&self.votes, graph, self.newcomers, |user| is_heeded(viewer, user)).map(Arc::new),
        }
    }

    async fn take(node: &Arc<Node>) -> Result<Pulse> {
        let (head, users) = (node.mark().position, node.users());
        let mut pulse = node.store.read(move |db| Pulse::read(db, head, users)).await?;
        let is_refilled = node.refilling_since().is_none();
        let complete = |view: &View| {
            let authors = try_all(pulse.authors.iter().map(|author| Ok((*author, view.author(*author)?))));
            let counts = |user| is_public_user(view, user);
            let heat = Heat::of(&pulse.votes, view.engagements(), pulse.newcomers, counts)?;
            let mut authors = authors?;
            authors.retain(|(_, row)| row.last_post.0 > 0);
            authors.sort_by_key(|(_, row)| Reverse(row.newest));
            pulse.authors = authors.into_iter().map(|(author, _)| author).collect();
            pulse.common_heat = is_refilled.then(|| Arc::new(heat));
            Ok(())
        };
        node.reading_as_is().resolve(complete).await.map(|()| pulse)
    }

    fn read(db: &mut dyn Connection, head: Position, users: usize) -> Result<Pulse> {
        let now = Time::now();
        let engagements = signals::latest_engagement(db, now.minus(OLDEST_VOTE), REACTIONS, COMMENTS)?;
        let authors = signals::latest_authors(db, POSTS)?;
        let newcomers = Newcomers::after(signals::last_user_before(db, now.minus(NEW_FOR))?, users);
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
        let voters = sorted_set(votes.iter().map(|vote| vote.user));

        let stride = users.div_ceil(USERS_SAMPLED).max(1);
        let sample = (rand::random_range(1..=stride)..=users).step_by(stride).map(|user| UserId(user as u32));
        let authors = sorted_set(authors.into_iter().chain(sample));
        Ok(Pulse {
            authors,
            newcomers,
            votes,
            voters,
            common_heat: None,
            rows,
            head,
            read_at: Instant::now(),
        })
    }
}

fn sorted_set(users: impl Iterator<Item = UserId>) -> Vec<UserId> {
    let mut users: Vec<_> = users.collect();
    users.sort_unstable();
    users.dedup();
    users
}
