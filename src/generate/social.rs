//! The blocks, mutes and likes that make a page cost what it does in real use.

use std::cmp::Reverse;

use foldhash::HashMap;
use rand::{RngExt, seq::index};

use super::{Network, User, random};

const BLOCKS_BY_EACH_READER: usize = 3;
/// A reader mutes one in this many of those they follow.
const MUTE_ONE_IN: usize = 20;
/// One post in this many is popular.
const POPULAR_ONE_IN: u64 = 1_000;
const LIKES: std::ops::RangeInclusive<usize> = 100..=500;
const PAGE_ITEMS: usize = 20;

#[derive(Clone, Default, Hash)]
pub struct Social {
    /// `(blocker, blocked)`, sorted. Neither follows the other, so a block leaves the graph as it is.
    pub blocks: Vec<(User, User)>,
    /// `(muter, muted)`, sorted. The muter follows the muted.
    pub mutes: Vec<(User, User)>,
    /// The posts that are on the most first pages, by their numbers in the history, with those who like them.
    pub likes: Vec<(u64, Vec<User>)>,
}

impl Social {
    pub fn of(network: &Network) -> Social {
        let mut social = Social { blocks: blocks(network), mutes: mutes(network), likes: Vec::new() };
        let (users, random) = (network.graph.users().len(), &mut random(network.habits.seed, "likes"));
        for post in social.most_seen_posts(network) {
            let count = random.random_range(LIKES).min(users);
            let likers = index::sample(random, users, count).into_iter().map(|user| user as User);
            social.likes.push((post, likers.collect()));
        }
        social
    }

    /// Whether either of the two blocks the other.
    pub fn blocked(&self, one: User, other: User) -> bool {
        [(one, other), (other, one)].iter().any(|pair| self.blocks.binary_search(pair).is_ok())
    }

    pub fn muted(&self, reader: User, author: User) -> bool {
        self.mutes.binary_search(&(reader, author)).is_ok()
    }

    fn most_seen_posts(&self, network: &Network) -> Vec<u64> {
        let mut posts_by = vec![Vec::new(); network.graph.users().len()];
        network.history().zip(0..).for_each(|(post, number)| posts_by[post.author as usize].push(number));
        let mut appearances = HashMap::<u64, u32>::default();
        for &reader in &network.readers {
            let authors = network.graph.following(reader).iter().filter(|&&by| !self.muted(reader, by));
            let newest = authors.flat_map(|&author| posts_by[author as usize].iter().rev().take(PAGE_ITEMS));
            let mut feed = Vec::from_iter(newest.copied());
            feed.sort_unstable();
            feed.iter().rev().take(PAGE_ITEMS).for_each(|&post| *appearances.entry(post).or_default() += 1);
        }
        let mut posts = Vec::from_iter(appearances.keys().copied());
        posts.sort_unstable_by_key(|post| Reverse((appearances[post], *post)));
        posts.truncate(network.habits.posts.div_ceil(POPULAR_ONE_IN) as usize);
        posts
    }
}

/// In a very dense graph, a reader may find no stranger to block.
fn blocks(network: &Network) -> Vec<(User, User)> {
    let (graph, random) = (&network.graph, &mut random(network.habits.seed, "blocks"));
    let follows = |follower, followee| graph.following(follower).binary_search(&followee).is_ok();
    let mut blocks = Vec::new();
    for &reader in &network.readers {
        let draws = (0..4 * BLOCKS_BY_EACH_READER).map(|_| random.random_range(graph.users()));
        let strangers =
            draws.filter(|&other| other != reader && !follows(reader, other) && !follows(other, reader));
        blocks.extend(strangers.take(BLOCKS_BY_EACH_READER).map(|stranger| (reader, stranger)));
    }
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

/// Each reader mutes someone, unless that would leave them no one.
fn mutes(network: &Network) -> Vec<(User, User)> {
    let random = &mut random(network.habits.seed, "mutes");
    let mut mutes = Vec::new();
    for &reader in &network.readers {
        let following = network.graph.following(reader);
        let count = following.len().div_ceil(MUTE_ONE_IN).min(following.len() - 1);
        mutes.extend(index::sample(random, following.len(), count).iter().map(|at| (reader, following[at])));
    }
    mutes.sort_unstable();
    mutes
}

#[cfg(test)]
mod tests {
    use fanline_model::Time;

    use crate::generate::{Habits, Network, Shape};

    fn network() -> Network {
        let habits = Habits { active: 0.1, posts: 20_000, now: Time::now(), seed: 1 };
        let shape = Shape { members: 2_000, mean_follows: 20.0, celebrity_followers: 0 };
        Network::new(shape.graph(1), 2_000, habits).with_social()
    }

    #[test]
    fn every_reader_blocks_only_strangers_and_mutes_some_but_not_all_of_their_follows() {
        let network = network();
        let Network { graph, social, .. } = &network;
        assert!(graph.follows().all(|(follower, followee)| !social.blocked(follower, followee)));
        for &reader in &network.readers {
            assert!(social.blocks.iter().any(|&(blocker, _)| blocker == reader));
            let (follows, shown) = (graph.following(reader).len(), network.unmuted_follows(reader).count());
            assert!(shown > 0 && (shown < follows || follows == 1), "{shown} of {follows}");
        }
    }

    #[test]
    fn most_first_pages_hold_a_post_with_hundreds_of_likes() {
        let network = network();
        let authors = Vec::from_iter(network.history().map(|post| post.author));
        let is_popular =
            |post| network.social.likes.iter().any(|(liked, by)| *liked == post && by.len() >= 100);
        let sees_one = |&&reader: &&u32| {
            let shown = Vec::from_iter(network.unmuted_follows(reader));
            let feed = (0..20_000).rev().filter(|&post| shown.contains(&authors[post as usize]));
            feed.take(20).any(is_popular)
        };
        let readers = network.readers.iter().filter(sees_one).count();
        assert!(readers * 2 > network.readers.len(), "{readers}");
    }
}
