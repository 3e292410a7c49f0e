//! Everything that a read can ask a [`View`](super::View) for, and how each is loaded.

use std::hash::Hash;

use fanline_model::{Id, Position, Ref, Result, Tallies, UserId};
use fanline_store::{
    read::{
        Among,
        engagement::{self, Engagement},
        posts::{self, RepostWindow},
        relations::{self, Relations},
        signals, users,
    },
    sql::Connection,
};
use foldhash::HashMap;

use super::{
    Item, Reacted,
    shelf::{HeapBytes, Shelf},
};

/// A post with more reactions, comments or reposts than this is asked about by viewer, not kept whole.
const FEW: usize = 256;
/// How many of a reader's reactions, and of their comments, count towards affinity.
const AFFINITY_SAMPLE: usize = 256;

pub trait Fact: Clone + Send + Sized + 'static {
    type Key: Hash + Eq + Clone + Send;

    /// One value for each of these distinct keys, in their order.
    fn load(db: &mut dyn Connection, keys: &[Self::Key]) -> Result<Vec<Self>>;

    /// False for a value that no change in the log would displace.
    fn can_be_cached(&self) -> bool {
        true
    }
}

/// A user's number; [`UserId::STRANGER`] if they were never mentioned.
impl Fact for UserId {
    type Key = Id;

    fn load(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<UserId>> {
        Ok(users::numbers(db, names)?.into_iter().map(|user| user.unwrap_or(UserId::STRANGER)).collect())
    }
}

/// Where a post was created. It may have been deleted since.
impl Fact for Option<Position> {
    type Key = Id;

    fn load(db: &mut dyn Connection, ids: &[Id]) -> Result<Vec<Self>> {
        posts::positions(db, ids)
    }

    fn can_be_cached(&self) -> bool {
        self.is_some()
    }
}

impl Fact for Option<Item> {
    type Key = Position;

    fn load(db: &mut dyn Connection, positions: &[Position]) -> Result<Vec<Self>> {
        let rows = posts::at(db, positions)?.into_iter().zip(engagement::tallies(db, positions)?);
        Ok(rows.map(|(post, tallies)| post.map(|post| Item::new(&post, tallies))).collect())
    }
}

impl Fact for Relations {
    type Key = UserId;

    fn load(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Relations>> {
        relations::of(db, users)
    }
}

/// Sorted.
#[derive(Clone)]
pub struct Friends(pub Box<[UserId]>);

impl Fact for Friends {
    type Key = UserId;

    fn load(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Friends>> {
        Ok(relations::friends(db, users)?.into_iter().map(Friends).collect())
    }
}

/// Sorted.
#[derive(Clone)]
pub struct Seen(pub Box<[Position]>);

impl Fact for Seen {
    type Key = UserId;

    fn load(db: &mut dyn Connection, readers: &[UserId]) -> Result<Vec<Seen>> {
        Ok(posts::seen(db, readers)?.into_iter().map(|posts| Seen(posts.into())).collect())
    }
}

/// How much a reader has lately engaged with each author, sorted.
#[derive(Clone)]
pub struct Affinities(Box<[(UserId, u32)]>);

impl Affinities {
    pub fn points(&self, author: UserId) -> u32 {
        self.0.binary_search_by_key(&author, |(it, _)| *it).map_or(0, |index| self.0[index].1)
    }
}

impl Fact for Affinities {
    type Key = UserId;

    fn load(db: &mut dyn Connection, readers: &[UserId]) -> Result<Vec<Affinities>> {
        let all = signals::affinities(db, readers, AFFINITY_SAMPLE)?;
        Ok(all.into_iter().map(|authors| Affinities(authors.into())).collect())
    }
}

/// Every reaction and comment on a post, if there are few.
#[derive(Clone)]
pub struct Engagers(pub Option<Box<[Engagement]>>);

impl Engagers {
    pub fn are_few(tallies: &Tallies) -> bool {
        tallies.reaction_total() + tallies.comments <= FEW as i64
    }
}

impl Fact for Engagers {
    type Key = Position;

    fn load(db: &mut dyn Connection, posts: &[Position]) -> Result<Vec<Engagers>> {
        Ok(engagement::on(db, posts, FEW + 1)?.into_iter().map(|all| Engagers(if_few(all))).collect())
    }
}

/// A post's counts among some users, and among everyone, from one snapshot.
#[derive(Clone)]
pub struct TalliesAmong {
    pub these: Tallies,
    pub everyone: Tallies,
}

impl Fact for TalliesAmong {
    type Key = (Position, Among);

    fn load(db: &mut dyn Connection, keys: &[Self::Key]) -> Result<Vec<Self>> {
        let load = |(post, users): &Self::Key| {
            let everyone = engagement::tallies(db, &[*post])?.remove(0);
            Ok(TalliesAmong { these: engagement::tallies_among(db, *post, &users.0)?, everyone })
        };
        keys.iter().map(load).collect()
    }
}

/// Every repost and quote of a post, if there are few.
#[derive(Clone)]
pub struct Reposts(pub Option<Box<[Ref]>>);

impl Fact for Reposts {
    type Key = Position;

    fn load(db: &mut dyn Connection, originals: &[Position]) -> Result<Vec<Reposts>> {
        Ok(posts::reposts(db, originals, FEW + 1)?.into_iter().map(|all| Reposts(if_few(all))).collect())
    }
}

/// Some reposts of a much reposted post.
#[derive(Clone)]
pub struct RepostsAmong(pub Box<[Ref]>);

impl Fact for RepostsAmong {
    type Key = RepostWindow;

    fn load(db: &mut dyn Connection, windows: &[RepostWindow]) -> Result<Vec<Self>> {
        windows.iter().map(|window| Ok(RepostsAmong(posts::reposts_among(db, window)?.into()))).collect()
    }
}

fn if_few<T>(all: Vec<T>) -> Option<Box<[T]>> {
    (all.len() <= FEW).then(|| all.into())
}

/// Says where each kind of fact is kept: in the node, in one request, and on that request's list of wants.
pub trait Filed: Fact {
    fn cached<'a>(shelves: &'a Shelves, key: &Self::Key) -> Option<&'a Self>;
    fn loaded(facts: &Facts) -> &HashMap<Self::Key, Self>;
    fn wanted(wants: &mut Wants) -> &mut Vec<Self::Key>;
}

macro_rules! file {
    (cached { $($shelf:ident: $cached:ty = $percent:literal,)* } per_request { $($list:ident: $passing:ty,)* }) => {
        pub struct Shelves { $(pub $shelf: Shelf<<$cached as Fact>::Key, $cached>,)* }

        impl Shelves {
            pub fn new(budget: u64) -> Shelves {
                Shelves { $($shelf: Shelf::new(budget / 100 * $percent),)* }
            }

            pub fn bytes(&self) -> u64 {
                0 $(+ self.$shelf.bytes())*
            }

            pub fn install(&mut self, facts: &Facts, read_at: Position) {
                $(for (key, value) in facts.$shelf.iter().filter(|(_, value)| value.can_be_cached()) {
                    self.$shelf.install(key.to_owned(), value.to_owned(), read_at);
                })*
            }
        }

        file!(@all $($shelf: $cached, |shelves, key| shelves.$shelf.get(key);)* $($list: $passing, |_shelves, _key| None;)*);
    };
    (@all $($field:ident: $fact:ty, |$shelves:ident, $key:ident| $cached:expr;)*) => {
        #[derive(Default)]
        pub struct Facts { $($field: HashMap<<$fact as Fact>::Key, $fact>,)* }

        #[derive(Default)]
        pub struct Wants { $($field: Vec<<$fact as Fact>::Key>,)* }

        impl Facts {
            pub fn extend(&mut self, more: Facts) {
                $(self.$field.extend(more.$field);)*
            }
        }

        impl Wants {
            pub fn load(&self, db: &mut dyn Connection) -> Result<Facts> {
                Ok(Facts { $($field: load(db, &self.$field)?,)* })
            }
        }

        $(impl Filed for $fact {
            fn cached<'a>($shelves: &'a Shelves, $key: &Self::Key) -> Option<&'a Self> {
                $cached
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
file! {
    cached {
        items: Option<Item> = 64,
        relations: Relations = 8,
        names: UserId = 3,
        reacted: Reacted = 3,
        friends: Friends = 2,
        affinities: Affinities = 2,
        post_ids: Option<Position> = 1,
        seen: Seen = 1,
        engagers: Engagers = 1,
        reposts: Reposts = 1,
    }
    per_request {
        tallies_among: TalliesAmong,
        reposts_among: RepostsAmong,
    }
}

impl Facts {
    pub fn drop_items(&mut self) {
        self.items.clear();
        self.engagers.clear();
        self.reposts.clear();
        self.tallies_among.clear();
    }

    /// Forgets who the viewer is and whom they know, if the log may have changed that since `read_at`, so that
    /// a newer post is not judged by older blocks. Says whether it did.
    pub fn drop_overtaken(&mut self, shelves: &Shelves, read_at: Position) -> bool {
        let is_overtaken = self
            .names
            .iter()
            .any(|(name, user)| *user == UserId::STRANGER && shelves.names.changed_after(name, read_at))
            || self.relations.keys().any(|user| shelves.relations.changed_after(user, read_at))
            || self.friends.keys().any(|user| shelves.friends.changed_after(user, read_at));
        if is_overtaken {
            self.names.retain(|_, user| *user != UserId::STRANGER);
            self.relations.clear();
            self.friends.clear();
        }
        is_overtaken
    }
}

fn load<F: Fact>(db: &mut dyn Connection, keys: &[F::Key]) -> Result<HashMap<F::Key, F>> {
    if keys.is_empty() {
        return Ok(HashMap::default());
    }
    let keys: Vec<_> = keys.iter().collect::<foldhash::HashSet<_>>().into_iter().cloned().collect();
    let values = F::load(db, &keys)?;
    Ok(keys.into_iter().zip(values).collect())
}

macro_rules! heap_bytes {
    ($($type:ty: |$it:ident| $bytes:expr;)*) => {$(
        impl HeapBytes for $type {
            fn heap_bytes(&self) -> usize {
                let $it = self;
                $bytes
            }
        }
    )*};
}

heap_bytes! {
    UserId: |_it| 0;
    Position: |_it| 0;
    Option<Position>: |_it| 0;
    Id: |it| it.len().next_multiple_of(16);
    Relations: |it| [&it.follows, &it.without_reposts, &it.blocked, &it.muted].map(|list| size_of_val(&**list)).iter().sum();
    Friends: |it| size_of_val(&*it.0);
    Affinities: |it| size_of_val(&*it.0);
    Seen: |it| size_of_val(&*it.0);
    Engagers: |it| it.0.as_ref().map_or(0, |all| all.len() * (size_of::<Engagement>() + 16));
    Reposts: |it| it.0.as_deref().map_or(0, size_of_val);
}
