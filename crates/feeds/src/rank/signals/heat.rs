//! How much each post is being engaged with.

use fanline_model::{Position, UserId};
use foldhash::HashMap;

use super::newcomers::{Newcomers, Votes};
use crate::node::{Attempt, Engagements, try_all};

pub struct Vote {
    pub post: Position,
    pub user: UserId,
    pub weight: f32,
}

#[derive(Default)]
pub struct Heat {
    /// Posts that only new accounts engaged with come last.
    pub hottest_first: Vec<Position>,
    by_post: HashMap<Position, f32>,
}

impl Heat {
    /// `votes` are sorted by post.
    pub fn of(
        votes: &[Vote],
        graph: &Engagements,
        newcomers: Newcomers,
        counts: impl Fn(UserId) -> Attempt<bool>,
    ) -> Attempt<Heat> {
        let count = |votes: &[Vote]| {
            let mut sum = Votes::default();
            for (vote, counts) in votes.iter().zip(try_all(votes.iter().map(|vote| counts(vote.user)))?) {
                sum.add(if counts { vote.weight } else { 0.0 }, newcomers.has(graph, vote.user));
            }
            Ok((sum.total(0.0), sum.new, votes[0].post))
        };
        let mut posts = try_all(votes.chunk_by(|a, b| a.post == b.post).map(count))?;
        posts.retain(|(heat, new, _)| heat + new > 0.0);
        posts.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)).then(b.2.cmp(&a.2)));
        Ok(Heat {
            hottest_first: posts.iter().map(|(.., post)| *post).collect(),
            by_post: posts.iter().map(|(heat, _, post)| (*post, *heat)).collect(),
        })
    }

    /// From 0 towards 1.
    pub fn popularity(&self, post: Position) -> f32 {
        self.by_post.get(&post).map(|heat| heat.ln_1p()).map_or(0.0, |log| log / (log + 3.0))
    }
}
