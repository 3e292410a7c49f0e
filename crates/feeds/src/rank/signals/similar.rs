//! Collaborative filtering: from a reader's posts to the users who share most of them, and on to those users' posts.
//!
//! Each step takes a bounded number of edges, so the cost follows neither the network's size nor a post's fame.

use fanline_model::{Position, UserId};
use foldhash::{HashMap, HashMapExt};

use super::newcomers::{Newcomers, Votes};
use crate::{
    feed::viewer::{Viewer, listed},
    node::{Attempt, Engagements},
    rank::sources::judge::heeded,
};

/// Shared evenly among the reader's posts.
const FANS_VISITED: usize = 6_144;
/// Users go through narrower and dearer comparisons: by the posts on which they were met, then with their own number
/// of posts considered, then by all of their posts.
const USERS_WEIGHED: usize = 400;
const USERS_COMPARED: usize = 160;
const NEIGHBOURS: usize = 100;
/// How fast a shared post says less as it gains fans, and a user as they engage with more posts.
const DAMPING: f32 = 0.6;
/// What being followed adds to a user, as a share of the best match.
const FOLLOW_BONUS: f32 = 0.2;

#[derive(Default)]
pub struct Similar {
    votes: HashMap<Position, Votes>,
    /// The weight of the closest new account. All of them together count for no more, unless others agree.
    closest_newcomer: f32,
    /// The votes for a post that every neighbour engaged with.
    unanimous: Votes,
}

impl Similar {
    /// `posts` are the reader's. They must be public, or the result would tell of others' private acts.
    pub fn to(viewer: &Viewer, posts: &[Position], newcomers: Newcomers) -> Attempt<Similar> {
        let (graph, mut similar) = (viewer.view.engagements(), Similar::default());
        let is_new = |user| newcomers.has(graph, user) && !listed(viewer.following(), user);
        let (new, mut established): (Vec<_>, Vec<_>) =
            matches(viewer, posts)?.into_iter().partition(|(user, _)| is_new(*user));
        // Weights run down to nearly nothing at the edge of the neighbourhood.
        let floor = established.get(NEIGHBOURS).map_or(0.0, |(_, closeness)| 0.9 * closeness);
        established.truncate(NEIGHBOURS);
        similar.votes.reserve(established.iter().map(|(user, _)| graph.count_by(*user)).sum::<usize>() / 2);
        for (users, is_new) in [(established, false), (new, true)] {
            for (user, closeness) in users.into_iter().filter(|(_, closeness)| *closeness > floor) {
                let weight = closeness - floor;
                similar.unanimous.add(weight, is_new);
                similar.closest_newcomer = similar.closest_newcomer.max(if is_new { weight } else { 0.0 });
                graph
                    .by(user)
                    .for_each(|act| similar.votes.entry(act.post()).or_default().add(weight, is_new));
            }
        }
        posts.iter().for_each(|post| _ = similar.votes.remove(post));
        Ok(similar)
    }

    /// Each post that a neighbour engaged with, and its weight.
    pub fn posts(&self) -> impl Iterator<Item = (Position, f32)> {
        self.votes.iter().map(|(post, votes)| (*post, votes.total(self.closest_newcomer)))
    }

    /// From 0 to 1: the share of the neighbours who engaged with the post, lowered for one that is popular everywhere.
    pub fn similarity(&self, graph: &Engagements, post: Position) -> f32 {
        self.votes.get(&post).map_or(0.0, |votes| {
            let share = votes.total(self.closest_newcomer) / self.unanimous.total(self.closest_newcomer);
            share * (1.0 + graph.count_fans(post) as f32 / 10.0).powf(-0.2)
        })
    }
}

/// The users who are most like the reader, closest first.
fn matches(viewer: &Viewer, posts: &[Position]) -> Attempt<Vec<(UserId, f32)>> {
    let graph = viewer.view.engagements();
    let rarity = |post: &Position| (graph.count_fans(*post) as f32 + 3.0).powf(-DAMPING);
    let (mut shared, mut rarities) = (HashMap::with_capacity(32 * posts.len()), HashMap::with_capacity(512));
    for (post, rarity) in posts.iter().map(|post| (*post, rarity(post))) {
        rarities.insert(post, rarity);
        for fan in graph.fans_of(post).take(FANS_VISITED / posts.len()) {
            *shared.entry(fan).or_insert(0.0) += rarity;
        }
    }
    viewer.user().iter().for_each(|reader| _ = shared.remove(reader));

    let closeness =
        |user: UserId, shared: f32| (user, shared * (graph.count_by(user) as f32 + 8.0).powf(-DAMPING));
    let met = best(shared.iter().map(|(user, shared)| (*user, *shared)).collect(), USERS_WEIGHED);
    let met = heeded(viewer, met.into_iter().map(|(user, _)| user))?;
    let weighed =
        favour_follows(viewer, met.into_iter().map(|user| closeness(user, shared[&user])).collect());
    let compare = |(user, _): (UserId, f32)| {
        let in_common: f32 = graph.by(user).filter_map(|act| rarities.get(&act.post())).sum();
        closeness(user, in_common.max(shared[&user]))
    };
    let mut compared =
        favour_follows(viewer, best(weighed, USERS_COMPARED).into_iter().map(compare).collect());
    compared.sort_unstable_by(closer);
    Ok(compared)
}

fn favour_follows(viewer: &Viewer, mut users: Vec<(UserId, f32)>) -> Vec<(UserId, f32)> {
    let bonus = FOLLOW_BONUS * users.iter().map(|(_, closeness)| *closeness).fold(0.0, f32::max);
    let followed = users.iter_mut().filter(|(user, _)| listed(viewer.following(), *user));
    followed.for_each(|(_, closeness)| *closeness += bonus);
    users
}

/// In no order.
fn best(mut users: Vec<(UserId, f32)>, count: usize) -> Vec<(UserId, f32)> {
    if users.len() > count {
        users.select_nth_unstable_by(count, closer);
        users.truncate(count);
    }
    users
}

/// Among equals, the older account comes first.
fn closer(a: &(UserId, f32), b: &(UserId, f32)) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}
