//! What the users of a graph do: who reads, who posts how often, and what they have posted so far.

use std::time::Duration;

use fanline_model::{Id, NewPost, Time};
use rand::{
    distr::{Distribution, weighted::WeightedIndex},
    seq::SliceRandom,
};

use super::{Graph, Random, Social, User, log_normal, random, sentence};

const HISTORY: Duration = Duration::from_secs(30 * 24 * 3600);
/// With this spread, the busiest tenth of the authors write about 60% of the posts.
const POSTING_SIGMA: f64 = 1.5;
/// Authors with more followers than this post at least ten times as often as the average.
const FAMOUS: usize = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// The share of the members who read their feeds.
    pub active: f64,
    /// The posts of the 30 days up to `now`.
    pub posts: u64,
    pub now: Time,
    pub seed: u64,
}

#[derive(Clone)]
pub struct Network {
    pub graph: Graph,
    pub habits: Habits,
    /// The active readers, in random order. Each follows someone.
    pub readers: Vec<User>,
    pub social: Social,
    /// How many sentences each post of the history has.
    pub sentences: usize,
    posting: WeightedIndex<f64>,
}

pub struct PastPost {
    pub id: Id,
    pub author: User,
    pub text: String,
    pub created_at: Time,
}

impl Network {
    /// Users from number `members` on neither read nor post. One of the members must follow someone.
    pub fn new(graph: Graph, members: u32, habits: Habits) -> Network {
        let mut readers: Vec<User> = (0..members).filter(|&user| !graph.following(user).is_empty()).collect();
        readers.shuffle(&mut random(habits.seed, "readers"));
        readers.truncate(((readers.len() as f64 * habits.active).round() as usize).max(1));

        let random = &mut random(habits.seed, "rates");
        let rates = (0..members).map(|user| {
            let least = if graph.followers(user).len() > FAMOUS { 10.0 } else { 0.0 };
            log_normal(random, POSTING_SIGMA).max(least)
        });
        let posting = WeightedIndex::new(rates).expect("there is a member, and rates are positive");
        Network { graph, habits, readers, social: Social::default(), sentences: 1, posting }
    }

    /// Gives the readers blocks and mutes, and likes to the posts that they see most.
    pub fn with_social(self) -> Network {
        Network { social: Social::of(&self), ..self }
    }

    /// The others whose posts are in this user's feed.
    pub fn unmuted_follows(&self, user: User) -> impl Iterator<Item = User> {
        self.graph.following(user).iter().copied().filter(move |&author| !self.social.muted(user, author))
    }

    /// Whether a follow between the two would be new, and allowed.
    pub fn may_follow(&self, follower: User, followee: User) -> bool {
        follower != followee
            && self.graph.following(follower).binary_search(&followee).is_err()
            && !self.social.blocked(follower, followee)
    }

    /// The id of the post with this number in the history.
    pub fn post_id(number: u64) -> Id {
        Id::trusted(format!("p{number:09}"))
    }

    /// The author of the next post.
    pub fn author(&self, random: &mut Random) -> User {
        self.posting.sample(random) as User
    }

    /// Oldest first, each at a time of its own.
    pub fn history(&self) -> impl Iterator<Item = PastPost> {
        let mut random = random(self.habits.seed, "history");
        let start = self.habits.now.minus(HISTORY);
        let gap = (HISTORY.as_micros() as u64 / self.habits.posts.max(1)).max(1);
        (0..self.habits.posts).map(move |number| PastPost {
            id: Network::post_id(number),
            author: self.author(&mut random),
            text: Vec::from_iter((0..self.sentences).map(|_| sentence(&mut random))).join(". "),
            created_at: start.plus(Duration::from_micros(number * gap)),
        })
    }

    pub fn request_for(&self, post: PastPost) -> NewPost {
        let by_author = NewPost::by(self.graph.name(post.author).clone());
        NewPost { id: Some(post.id), text: Some(post.text), created_at: Some(post.created_at), ..by_author }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Shape;

    fn network() -> Network {
        let habits = Habits { active: 0.25, posts: 20_000, now: Time::now(), seed: 1 };
        Network::new(Shape::of(1_000).graph(1), 1_000, habits)
    }

    #[test]
    fn the_stated_share_of_the_members_is_active() {
        let readers = network().readers;
        assert_eq!(readers.len(), 250);
        assert!(readers.iter().all(|&reader| reader < 1_000));
    }

    #[test]
    fn the_history_is_in_order_and_a_tenth_of_the_authors_write_half_of_it() {
        let network = network();
        let history: Vec<PastPost> = network.history().collect();
        assert!(history.is_sorted_by(|a, b| a.created_at < b.created_at));
        assert!(history[19_999].created_at < network.habits.now);
        let mut counts = [0; 1_000];
        history.iter().for_each(|post| counts[post.author as usize] += 1);
        counts.sort_unstable();
        assert!(counts[900..].iter().sum::<u32>() > 10_000);
    }
}
