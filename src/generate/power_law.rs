//! Graphs in which a few users have most of the followers.

use rand::{
    distr::{Distribution, weighted::WeightedIndex},
    seq::index,
};

use super::{Graph, User, log_normal, random};

/// Half of the default `--max-follows`, which leaves room to follow more.
const MOST_FOLLOWS: usize = 5_000;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// At least 2.
    pub members: u32,
    pub mean_follows: f64,
    /// The followers of user 0: up to half of the members, and for the rest extra accounts that follow no one else.
    pub celebrity_followers: u32,
}

impl Shape {
    /// 20 follows each, and a celebrity who reaches 1,000,000 followers at 100,000 members.
    pub fn of(members: u32) -> Shape {
        Shape { members, mean_follows: 20.0, celebrity_followers: members.min(100_000) * 10 }
    }

    /// Follower counts obey Zipf's law and follow counts are log-normal. Users are named by their numbers.
    pub fn graph(&self, seed: u64) -> Graph {
        let random = &mut random(seed, "graph");
        let others = self.members as usize - 1;
        let popularity = WeightedIndex::new((1..=others).map(|rank| 1.0 / rank as f64)).expect("two members");
        let mut follows = Vec::new();
        let mut last_follower = vec![User::MAX; self.members as usize];
        for follower in 0..self.members {
            let wanted = (self.mean_follows * log_normal(random, 1.0)).round() as usize;
            let enough = follows.len() + wanted.clamp(1, MOST_FOLLOWS).min(others / 2);
            while follows.len() < enough {
                let followee = 1 + popularity.sample(random);
                if followee != follower as usize && last_follower[followee] != follower {
                    last_follower[followee] = follower;
                    follows.push((follower, followee as User));
                }
            }
        }

        let among_members = self.celebrity_followers.min(self.members / 2);
        let users = self.members + self.celebrity_followers - among_members;
        let members =
            index::sample(random, others, among_members as usize).into_iter().map(|at| at as User + 1);
        follows.extend(members.chain(self.members..users).map(|follower| (follower, 0)));
        Graph::numbered(users, follows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_one_graph_and_another_seed_another() {
        let follows = |seed| Shape::of(200).graph(seed).follows().collect::<Vec<_>>();
        assert_eq!(follows(1), follows(1));
        assert_ne!(follows(1), follows(2));
    }

    #[test]
    fn the_graph_has_its_celebrity_its_mean_and_a_heavy_tail() {
        let graph = Shape::of(2_000).graph(1);
        assert_eq!(graph.followers(0).len(), 20_000);
        let mean = (graph.followees().len() - 20_000) as f64 / 2_000.0;
        assert!((18.0..22.0).contains(&mean), "{mean}");
        let largest = graph.largest(1_000);
        assert!(graph.followers(largest[1]).len() > 100 * graph.followers(largest[999]).len());
    }

    #[test]
    fn the_smallest_shapes_have_follows() {
        for members in 2..6 {
            assert!(!Shape::of(members).graph(1).followees().is_empty());
        }
    }
}
