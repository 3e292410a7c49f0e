//! Likes with something to learn: users and posts have hidden traits, and users like the posts that match theirs.

use rand::{RngExt, seq::SliceRandom};

use super::{Random, log_normal, normal, random};

const TRAITS: usize = 8;
/// How much a match counts, and how unequal posts' appeal and users' activity are.
const MATCH_WEIGHT: f64 = 0.6;
const APPEAL_SIGMA: f64 = 1.2;
const ACTIVITY_SIGMA: f64 = 0.6;

#[derive(Clone, Copy)]
pub struct Tastes {
    pub users: u32,
    pub posts: u32,
    pub mean_likes: f64,
}

impl Tastes {
    /// Distinct `(user, post)` numbers, in random order.
    pub fn likes(self, seed: u64) -> Vec<(u32, u32)> {
        let random = &mut random(seed, "tastes");
        let traits = |random: &mut Random| -> [f64; TRAITS] { std::array::from_fn(|_| normal(random)) };
        let posts = Vec::from_iter((0..self.posts).map(|_| (APPEAL_SIGMA * normal(random), traits(random))));
        let mut likes = Vec::new();
        for user in 0..self.users {
            let taste = traits(random);
            let count = (self.mean_likes * log_normal(random, ACTIVITY_SIGMA)).ceil() as usize;
            // The highest scores under Gumbel noise are a weighted draw with no repeats.
            let score = |(post, (appeal, traits)): (u32, &(f64, [f64; TRAITS]))| {
                let matching: f64 = taste.iter().zip(traits).map(|(mine, its)| mine * its).sum();
                (appeal + MATCH_WEIGHT * matching - (-random.random::<f64>().ln()).ln(), post)
            };
            let mut scores = Vec::from_iter((0..).zip(&posts).map(score));
            let (best, ..) =
                scores.select_nth_unstable_by(count.min(posts.len() / 2), |a, b| b.0.total_cmp(&a.0));
            likes.extend(best.iter().map(|(_, post)| (user, *post)));
        }
        likes.sort_unstable();
        likes.shuffle(random);
        likes
    }
}
