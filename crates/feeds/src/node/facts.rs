//! The list of facts, and the three places where each kind is kept: in the node's caches, in what one request has
//! loaded, and on that request's list of wants.

use fanline_model::{Position, Result, UserId};
use foldhash::HashMap;

use super::{
    cache::Cache,
    counts::{CountsAmong, Engagers},
    fact::{Fact, Snapshot},
    item::Item,
    reacted::Reacted,
    relations::{EdgeExists, Friends, Relations},
    reposts::{Reposts, RepostsWithin},
    seen::{Seen, SeenVersion},
    users::{Affinities, TokensEnded},
};

/// A fact that is on the list below.
pub trait Listed: Fact {
    fn cached<'a>(caches: &'a Caches, key: &Self::Key) -> Option<&'a Self>;
    fn loaded(facts: &Facts) -> &HashMap<Self::Key, Self>;
    fn wanted(wants: &mut Wants) -> &mut Vec<Self::Key>;
}

macro_rules! facts {
    ($($field:ident: $fact:ty = $percent:literal,)*) => {
        pub struct Caches { $(pub $field: Cache<<$fact as Fact>::Key, $fact>,)* }

        #[derive(Default)]
        pub struct Facts { $(pub $field: HashMap<<$fact as Fact>::Key, $fact>,)* }

        #[derive(Default)]
        pub struct Wants { $(pub $field: Vec<<$fact as Fact>::Key>,)* }

        impl Caches {
            pub fn new(budget: u64) -> Caches {
                Caches { $($field: Cache::new(budget / 100 * $percent),)* }
            }

            pub fn bytes(&self) -> u64 {
                0 $(+ self.$field.bytes())*
            }

            pub fn install(&mut self, facts: &Facts, read_at: Position) {
                $(for (key, value) in facts.$field.iter().filter(|(_, value)| value.can_be_cached()) {
                    self.$field.install(key.to_owned(), value.to_owned(), read_at);
                })*
            }
        }

        impl Facts {
            pub fn extend(&mut self, more: Facts) {
                $(self.$field.extend(more.$field);)*
            }
        }

        impl Wants {
            pub fn load(&self, snapshot: &mut Snapshot) -> Result<Facts> {
                Ok(Facts { $($field: load(snapshot, &self.$field)?,)* })
            }
        }

        $(impl Listed for $fact {
            fn cached<'a>(caches: &'a Caches, key: &Self::Key) -> Option<&'a Self> {
                caches.$field.get(key)
            }

            fn loaded(facts: &Facts) -> &HashMap<Self::Key, Self> {
                &facts.$field
            }

            fn wanted(wants: &mut Wants) -> &mut Vec<Self::Key> {
                &mut wants.$field
            }
        })*
    };
}

// The numbers are percentages of the caches' budget. Outboxes have the rest.
facts! {
    items: Option<Item> = 55,
    relations: Relations = 8,
    engagers: Engagers = 4,
    names: UserId = 3,
    reacted: Reacted = 3,
    counts: CountsAmong = 2,
    friends: Friends = 2,
    affinities: Affinities = 2,
    post_ids: Option<Position> = 1,
    edges: EdgeExists = 1,
    seen: Seen = 1,
    seen_versions: SeenVersion = 1,
    tokens_ended: TokensEnded = 1,
    reposts: Reposts = 1,
    reposts_within: RepostsWithin = 1,
}

impl Wants {
    /// Whether the load could be large, as against one reader's lists.
    pub fn are_of_posts(&self) -> bool {
        !(self.items.is_empty() && self.engagers.is_empty() && self.reposts.is_empty())
    }
}

impl Facts {
    pub fn drop_posts(&mut self) {
        self.items.clear();
        self.engagers.clear();
        self.reposts.clear();
        self.counts.clear();
    }

    /// Forgets who the viewer is and whom they know, if the log may have changed that since `read_at`, so that
    /// a newer post is not judged by older blocks. Says whether it did.
    pub fn drop_overtaken(&mut self, caches: &Caches, read_at: Position) -> bool {
        let was_unknown = |(name, user): (_, &UserId)| {
            *user == UserId::STRANGER && caches.names.changed_after(name, read_at)
        };
        let is_overtaken = self.names.iter().any(was_unknown)
            || self.relations.keys().any(|user| caches.relations.changed_after(user, read_at))
            || self.friends.keys().any(|user| caches.friends.changed_after(user, read_at));
        if is_overtaken {
            self.names.retain(|_, user| *user != UserId::STRANGER);
            self.relations.clear();
            self.friends.clear();
            self.edges.clear();
        }
        is_overtaken
    }
}

fn load<F: Fact>(snapshot: &mut Snapshot, keys: &[F::Key]) -> Result<HashMap<F::Key, F>> {
    if keys.is_empty() {
        return Ok(HashMap::default());
    }
    let keys: Vec<_> = keys.iter().collect::<foldhash::HashSet<_>>().into_iter().cloned().collect();
    let values = F::load(snapshot, &keys)?;
    assert_eq!(keys.len(), values.len(), "a load answers every key, or the read would never end");
    Ok(keys.into_iter().zip(values).collect())
}
