//! How much each post is being engaged with.

use std::{cmp::Ordering, sync::Arc};

use fanline_model::{Position, UserId};
use foldhash::HashMap;

use super::newcomers::{Newcomers, Votes};
use crate::node::{Attempt, Engagements, try_all};

pub struct Vote {
    pub post: Position,
    pub user: UserId,
    pub weight: f32,
}

/// As one reader counts it.
#[derive(Default)]
pub struct Heat {
    /// What all readers share.
    pub common: Arc<Scores>,
    /// The posts that this reader counts otherwise, since they do not heed one of the voters.
    pub own: Scores,
}

#[derive(Default)]
pub struct Scores {
    hottest_first: Vec<Score>,
    by_post: HashMap<Position, f32>,
}

#[derive(Clone, Copy)]
struct Score {
    heat: f32,
    /// What new accounts gave, which orders the posts that only they engaged with.
    new: f32,
    post: Position,
}

fn hotter(a: &Score, b: &Score) -> Ordering {
    b.heat.total_cmp(&a.heat).then(b.new.total_cmp(&a.new)).then(b.post.cmp(&a.post))
}

impl Scores {
    /// `posts` gives all the votes of each.
    pub fn of<'v>(
        posts: impl Iterator<Item = &'v [Vote]>,
        graph: &Engagements,
        newcomers: Newcomers,
        counts: impl Fn(UserId) -> Attempt<bool>,
    ) -> Attempt<Scores> {
        let count = |votes: &[Vote]| {
            let mut sum = Votes::default();
            for (vote, counts) in votes.iter().zip(try_all(votes.iter().map(|vote| counts(vote.user)))?) {
                sum.add(if counts { vote.weight } else { 0.0 }, newcomers.has(graph, vote.user));
            }
            Ok(Score { heat: sum.total(0.0), new: sum.new, post: votes[0].post })
        };
        let mut scores = try_all(posts.map(count))?;
        let by_post = scores.iter().map(|score| (score.post, score.heat)).collect();
        scores.retain(|score| score.heat + score.new > 0.0);
        scores.sort_unstable_by(hotter);
        Ok(Scores { hottest_first: scores, by_post })
    }
}

impl Heat {
    pub fn hottest_first(&self) -> impl Iterator<Item = Position> {
        let common =
            self.common.hottest_first.iter().filter(|score| !self.own.by_post.contains_key(&score.post));
        let (mut common, mut own) = (common.peekable(), self.own.hottest_first.iter().peekable());
        let next = move || {
            let hotter_own =
                own.next_if(|own| common.peek().is_none_or(|common| hotter(own, common).is_lt()));
            hotter_own.or_else(|| common.next())
        };
        std::iter::from_fn(next).map(|score| score.post)
    }

    /// From 0 towards 1.
    pub fn popularity(&self, post: Position) -> f32 {
        let heat = self.own.by_post.get(&post).or_else(|| self.common.by_post.get(&post));
        heat.map(|heat| heat.ln_1p()).map_or(0.0, |log| log / (log + 3.0))
    }
}
