//! Those who send a benchmark's requests.

use std::borrow::Cow;

use fanline_model::Id;
use rand::seq::IndexedRandom;

use super::{Graph, Network, Random, User};

pub trait Names {
    fn name(&self, user: User) -> Cow<'_, Id>;
}

pub trait Population: Names {
    fn seed(&self) -> u64;

    /// The active readers, in random order. Each follows someone.
    fn readers(&self) -> &[User];

    /// The author of the next post.
    fn author(&self, random: &mut Random) -> User;

    /// Someone for this reader to follow, popular authors more often. `None` if that draw would not be a new follow.
    fn new_followee(&self, reader: User, random: &mut Random) -> Option<User>;

    /// Every active reader is as likely as any other, so no small hot set carries the load.
    fn reader(&self, random: &mut Random) -> User {
        *self.readers().choose(random).expect("there is a reader")
    }
}

impl Names for Graph {
    fn name(&self, user: User) -> Cow<'_, Id> {
        Cow::Borrowed(Graph::name(self, user))
    }
}

impl Names for Network {
    fn name(&self, user: User) -> Cow<'_, Id> {
        Names::name(&self.graph, user)
    }
}

impl Population for Network {
    fn seed(&self) -> u64 {
        self.habits.seed
    }

    fn readers(&self) -> &[User] {
        &self.readers
    }

    fn author(&self, random: &mut Random) -> User {
        Network::author(self, random)
    }

    fn new_followee(&self, reader: User, random: &mut Random) -> Option<User> {
        self.graph.followees().choose(random).copied().filter(|author| self.may_follow(reader, *author))
    }
}
