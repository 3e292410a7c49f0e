//! The list of facts, and the three places where each kind is kept: in the node's caches, in what one request has
//! loaded, and on that request's list of wants.

use std::hash::Hash;

use fanline_model::{AuthorRow, GroupId, Position, Result, UserId, Visibility};
use fanline_store::inbox::redis::SharedKey;
use foldhash::{HashMap, HashSet};

use super::{
    authors::Authors,
    cache::Cache,
    counts::{CountsAmong, Engagers},
    fact::{Entries, Fact, Sharing, Snapshot},
    groups::{Lists, Refiling},
    item::Item,
    latest::{LatestComments, LatestReactions},
    less::Less,
    notifications::{Acts, CommentJson, NoticeData, Notifications, Recipient},
    reacted::Reacted,
    relations::{EdgeExists, Friends, Relations},
    reposts::{Reposted, Reposts, RepostsWithin},
    revisions::{InHistory, Revised, Revisions},
    seen::{Seen, SeenVersion},
    sharing,
    users::{Affinities, Profile, TokensEnded},
    words::{MutedWords, SearchableText},
};

/// A fact that is on the list below.
pub trait Listed: Fact {
    fn cached<'a>(caches: &'a Caches, key: &Self::Key) -> Option<&'a Self>;
    fn loaded(facts: &Facts) -> &HashMap<Self::Key, Self>;
    fn wanted(wants: &mut Wants) -> &mut Vec<Self::Key>;
}

macro_rules! facts {
    ($($field:ident: $fact:ty = $share:literal $(, shared as $sharing:ident)?;)*) => {
        pub struct Caches { $(pub $field: Cache<<$fact as Fact>::Key, $fact>,)* }

        #[derive(Default)]
        pub struct Facts { $(pub $field: HashMap<<$fact as Fact>::Key, $fact>,)* }

        #[derive(Default)]
        pub struct Wants { $(pub $field: Vec<<$fact as Fact>::Key>,)* }

        impl Caches {
            pub fn new(budget: u64) -> Caches {
                Caches { $($field: Cache::new(budget / 1000 * $share),)* }
            }

            pub fn bytes(&self) -> u64 {
                0 $(+ self.$field.bytes())*
            }

            /// Has the caches of shared facts keep the keys that change, for [`Caches::take_changes`].
            pub fn note_changes(&mut self) {
                $($(self.$field.note_changes(sharing::$sharing.key);)?)*
            }

            pub fn take_changes(&mut self, mut each: impl FnMut(SharedKey)) {
                $(self.$field.take_changes().for_each(&mut each);)*
            }

            pub fn install(&mut self, facts: &Facts, read_at: Position) {
                $(for (key, value) in facts.$field.iter().filter(|(_, value)| value.can_be_cached()) {
                    self.$field.install(key.to_owned(), value.to_owned(), read_at);
                })*
            }
        }

        impl Facts {
            pub fn extend(&mut self, more: Facts) {
                $(extend(&mut self.$field, more.$field);)*
            }

            /// Those that are here of the wanted.
            pub fn part(&self, wants: &Wants) -> Facts {
                Facts { $($field: part(&self.$field, &wants.$field),)* }
            }

            pub fn pack(&self) -> Vec<(SharedKey, Vec<u8>)> {
                let mut entries = Vec::new();
                $($(entries.extend(self.$field.iter().filter_map(|(key, value)| sharing::$sharing.entry(key, value)));)?)*
                entries
            }
        }

        impl Wants {
            /// The keys must be distinct.
            pub fn load(&self, snapshot: &mut Snapshot) -> Result<Facts> {
                Ok(Facts { $($field: load(snapshot, &self.$field)?,)* })
            }

            /// Asks every query of a load, although some facts fail for finding no rows.
            pub fn rehearse(&self, snapshot: &mut Snapshot) {
                $(let _ = load::<$fact>(snapshot, &self.$field);)*
            }

            pub fn keep_distinct(&mut self) {
                $(keep_distinct(&mut self.$field);)*
            }

            /// Leaves as many distinct keys as one request may load at once.
            pub fn trim(&mut self) {
                self.keep_distinct();
                $(self.$field.truncate(<$fact as Fact>::MOST_IN_A_LOAD);)*
            }

            pub fn add(&mut self, more: &Wants) {
                $(self.$field.extend_from_slice(&more.$field);)*
            }

            pub fn count(&self) -> usize {
                0 $(+ self.$field.len())*
            }

            pub fn shared_keys(&self) -> Vec<SharedKey> {
                let mut keys = Vec::new();
                $($(keys.extend(self.$field.iter().filter_map(sharing::$sharing.key));)?)*
                keys
            }

            /// Unpacks the wanted facts that are among the entries, and no longer wants them.
            pub fn take_shared(&mut self, entries: &Entries) -> Facts {
                let mut facts = Facts::default();
                $($(take_shared(&sharing::$sharing, entries, &mut self.$field, &mut facts.$field);)?)*
                facts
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

// The numbers are thousandths of the caches' budget. Outboxes, revised subjects and badges have the rest.
facts! {
    items: Option<Item> = 335, shared as ITEMS;
    searchable_texts: SearchableText = 12;
    muted_words: MutedWords = 3;
    relations: Relations = 80, shared as RELATIONS;
    engagers: Engagers = 40, shared as ENGAGERS;
    names: UserId = 90, shared as NAMES;
    profiles: Profile = 30, shared as PROFILES;
    reacted: Reacted = 25, shared as REACTED;
    counts: CountsAmong = 20;
    friends: Friends = 20;
    notifications: Notifications = 17;
    acts: Acts = 15;
    affinities: Affinities = 11;
    less: Less = 4;
    latest_comments: LatestComments = 15;
    latest_reactions: LatestReactions = 15;
    reposted: Reposted = 15, shared as REPOSTED;
    post_ids: Option<Position> = 10;
    edges: EdgeExists = 10;
    seen: Seen = 10;
    reposts: Reposts = 10;
    reposts_within: RepostsWithin = 10;
    seen_versions: SeenVersion = 5;
    tokens_ended: TokensEnded = 5;
    groups: Option<Visibility> = 5;
    lists: Lists = 5;
    group_ids: Option<GroupId> = 4;
    recipients: Recipient = 4;
    notice_data: NoticeData = 1;
    comments: CommentJson = 2;
    in_history: InHistory = 1;
    refiling: Refiling = 1;
    revisions: Revisions = 0;
    authors: AuthorRow = 0, shared as AUTHORS;
}

impl Wants {
    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// Whether all of these are read straight from an index, by queries that do not depend on each other's answers.
    pub fn are_plain(&self) -> bool {
        let of_users = self.names.len()
            + self.tokens_ended.len()
            + self.authors.len()
            + self.profiles.len()
            + self.relations.len()
            + self.lists.len()
            + self.reacted.len()
            + self.reposted.len();
        let of_posts = self.post_ids.len() + self.items.len() + self.engagers.len() + self.reposts.len();
        of_users + of_posts + self.group_ids.len() + self.groups.len() + self.refiling.len() == self.count()
    }

    /// About how many rows the plain ones take, where those that are lists are fairly long.
    pub fn weight(&self) -> usize {
        self.count() + 512 * self.relations.len() + 64 * (self.engagers.len() + self.reposts.len())
    }

    /// Whether the log says how fresh a snapshot is for all of these.
    pub fn are_logged(&self) -> bool {
        self.seen.is_empty() && self.seen_versions.is_empty()
    }

    /// Whether the load could be large, as against one reader's lists.
    pub fn are_of_posts(&self) -> bool {
        let of_expansions = self.profiles.len()
            + self.latest_comments.len()
            + self.latest_reactions.len()
            + self.comments.len()
            + self.notice_data.len()
            + self.searchable_texts.len();
        self.items.len() + self.engagers.len() + self.reposts.len() + of_expansions > 0
    }
}

impl Facts {
    pub fn drop_posts(&mut self) {
        self.items.clear();
        self.engagers.clear();
        self.searchable_texts.clear();
        self.reposts.clear();
        self.counts.clear();
        self.profiles.clear();
        self.latest_comments.clear();
        self.latest_reactions.clear();
        self.acts.clear();
        self.notifications.clear();
        // Those of users and groups are small, and are needed again.
        self.revisions.retain(|(subject, _), _| subject.0 < 0);
    }

    /// Forgets who the viewer is and whom they know, if the log may have changed that since `read_at`, so that
    /// a newer post is not judged by older blocks. Says whether it did.
    pub fn drop_overtaken(
        &mut self,
        caches: &Caches,
        authors: &Authors,
        revised: &Revised,
        read_at: Position,
    ) -> bool {
        let was_unknown = |(name, user): (_, &UserId)| {
            *user == UserId::STRANGER && caches.names.changed_after(name, read_at)
        };
        let is_overtaken = self.names.iter().any(was_unknown)
            || self.relations.keys().any(|user| caches.relations.changed_after(user, read_at))
            || self.groups.keys().any(|group| caches.groups.changed_after(group, read_at))
            || caches.refiling.changed_after(&(), read_at)
            || self
                .authors
                .keys()
                .any(|user| authors.changed_after(*user, read_at) && authors.get(*user).is_none())
            || self.revisions.keys().any(|(subject, _)| revised.after(*subject, read_at))
            || self.friends.keys().any(|user| caches.friends.changed_after(user, read_at));
        if is_overtaken {
            self.names.retain(|_, user| *user != UserId::STRANGER);
            self.relations.clear();
            self.friends.clear();
            self.edges.clear();
            self.groups.clear();
            self.refiling.clear();
            self.authors.clear();
            self.revisions.clear();
        }
        is_overtaken
    }
}

fn load<F: Fact>(snapshot: &mut Snapshot, keys: &[F::Key]) -> Result<HashMap<F::Key, F>> {
    if keys.is_empty() {
        return Ok(HashMap::default());
    }
    let values = F::load(snapshot, keys)?;
    assert_eq!(keys.len(), values.len(), "a load answers every key, or the read would never end");
    Ok(keys.iter().cloned().zip(values).collect())
}

fn keep_distinct<K: Hash + Eq + Clone>(keys: &mut Vec<K>) {
    if keys.len() > 1 {
        let mut met = HashSet::with_capacity_and_hasher(keys.len(), Default::default());
        keys.retain(|key| met.insert(key.clone()));
    }
}

fn take_shared<F: Fact>(
    sharing: &Sharing<F::Key, F>,
    entries: &Entries,
    wanted: &mut Vec<F::Key>,
    facts: &mut HashMap<F::Key, F>,
) {
    facts.reserve(wanted.len());
    wanted.retain(|key| {
        let Some(fact) = sharing.find(key, entries) else { return true };
        facts.insert(key.clone(), fact);
        false
    });
}

fn part<K: Hash + Eq + Clone, V: Clone>(facts: &HashMap<K, V>, keys: &[K]) -> HashMap<K, V> {
    let mut part = HashMap::with_capacity_and_hasher(keys.len(), Default::default());
    part.extend(keys.iter().filter_map(|key| Some((key.clone(), facts.get(key)?.clone()))));
    part
}

fn extend<K: Hash + Eq, V>(facts: &mut HashMap<K, V>, more: HashMap<K, V>) {
    if facts.is_empty() { *facts = more } else { facts.extend(more) }
}
