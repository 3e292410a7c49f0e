//! A follow graph held in memory, in both directions.

use fanline_model::Id;
use foldhash::HashMap;

/// A user's number in a [`Graph`], from 0.
pub type User = u32;

#[derive(Clone)]
pub struct Graph {
    names: Vec<Id>,
    following: Lists,
    followers: Lists,
}

impl Graph {
    /// Takes `(follower, followee)` pairs, and drops repeats and self-follows.
    pub fn new(names: Vec<Id>, mut follows: Vec<(User, User)>) -> Graph {
        follows.retain(|(follower, followee)| follower != followee);
        let reversed = follows.iter().map(|&(follower, followee)| (followee, follower)).collect();
        Graph {
            following: Lists::new(names.len(), follows),
            followers: Lists::new(names.len(), reversed),
            names,
        }
    }

    /// As `new`, with users named by their numbers.
    pub fn numbered(users: u32, follows: Vec<(User, User)>) -> Graph {
        Graph::new((0..users).map(|user| Id::trusted(user.to_string())).collect(), follows)
    }

    pub fn users(&self) -> std::ops::Range<User> {
        0..self.names.len() as User
    }

    pub fn name(&self, user: User) -> &Id {
        &self.names[user as usize]
    }

    /// In ascending order.
    pub fn following(&self, user: User) -> &[User] {
        self.following.of(user)
    }

    /// In ascending order.
    pub fn followers(&self, user: User) -> &[User] {
        self.followers.of(user)
    }

    /// Every `(follower, followee)`.
    pub fn follows(&self) -> impl Iterator<Item = (User, User)> {
        self.users().flat_map(|user| self.following(user).iter().map(move |&followee| (user, followee)))
    }

    /// The followee of every follow, so that a draw from it is a draw by popularity.
    pub fn followees(&self) -> &[User] {
        &self.following.members
    }

    /// The users with the most followers, largest first.
    pub fn largest(&self, count: usize) -> Vec<User> {
        let mut users: Vec<User> = self.users().collect();
        users.sort_by_key(|&user| std::cmp::Reverse(self.followers(user).len()));
        users.truncate(count);
        users
    }
}

/// Numbers users in order of first mention.
#[derive(Default)]
pub struct GraphBuilder {
    numbers: HashMap<Id, User>,
    names: Vec<Id>,
    follows: Vec<(User, User)>,
}

impl GraphBuilder {
    pub fn follow(&mut self, follower: Id, followee: Id) {
        let follow = (self.number(follower), self.number(followee));
        self.follows.push(follow);
    }

    pub fn finish(self) -> Graph {
        Graph::new(self.names, self.follows)
    }

    fn number(&mut self, name: Id) -> User {
        *self.numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as User - 1
        })
    }
}

/// A list for each user, all in one array.
#[derive(Clone)]
struct Lists {
    starts: Vec<usize>,
    members: Vec<User>,
}

impl Lists {
    fn new(users: usize, mut pairs: Vec<(User, User)>) -> Lists {
        pairs.sort_unstable();
        pairs.dedup();
        let starts = (0..=users).map(|user| pairs.partition_point(|pair| (pair.0 as usize) < user)).collect();
        Lists { starts, members: pairs.into_iter().map(|pair| pair.1).collect() }
    }

    fn of(&self, user: User) -> &[User] {
        &self.members[self.starts[user as usize]..self.starts[user as usize + 1]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_and_self_follows_are_dropped_and_both_directions_agree() {
        let mut builder = GraphBuilder::default();
        for (follower, followee) in [("a", "b"), ("c", "b"), ("a", "b"), ("c", "c"), ("b", "a")] {
            builder.follow(follower.parse().unwrap(), followee.parse().unwrap());
        }
        let graph = builder.finish();
        assert_eq!(graph.follows().collect::<Vec<_>>(), [(0, 1), (1, 0), (2, 1)]);
        assert_eq!(graph.followers(1), [0, 2]);
        assert_eq!(graph.name(graph.largest(1)[0]).as_str(), "b");
    }
}
