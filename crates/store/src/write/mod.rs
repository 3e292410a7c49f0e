//! Every write, as methods of one transaction.
//!
//! The log's lock makes this the only writer, so rows that were read once stay true. Users, posts and
//! reactions are kept in memory and written together at the end: a group of them costs the same few statements as one.

mod batch;
mod comments;
mod erasure;
mod posts;
mod reactions;
mod reading;
mod relations;
mod users;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use comments::comment_not_found;
use fanline_model::{
    Change, Commit, DeliveryMode, Id, Key, Mark, Position, Post, PushBudget, Reach, Result, Standing,
    Strategy, TierRules, Time,
};
use foldhash::HashMap;
pub use posts::{Created, post_not_found};
use posts::{NewRow, PostId};
use reactions::Reactions;
pub use reading::MOST_SEEN_AT_ONCE;
use users::Users;

use super::{
    Size, log,
    sql::{Connection, Lock},
};
use crate::Options;

/// The settings that writes obey, and what the writer shares with the rest of the node.
pub struct Rules {
    tiers: TierRules,
    max_follows: u64,
    default_audience: Reach,
    reactions: Vec<String>,
    erasure_step: usize,
    pub(super) push_budget: PushBudget,
    pub(super) shedding: AtomicBool,
    pub(super) commits: AtomicU64,
}

impl Rules {
    pub fn new(options: &Options) -> Rules {
        Rules {
            tiers: options.tiers,
            max_follows: options.max_follows,
            default_audience: options.default_audience,
            reactions: options.reactions.clone(),
            erasure_step: options.erasure_step,
            push_budget: PushBudget::new(options.push_rates),
            shedding: AtomicBool::new(false),
            commits: AtomicU64::new(0),
        }
    }

    fn pushes(&self, author: &mut Standing, post: Key) -> bool {
        let is_forced = self.tiers.strategy == Strategy::Push || author.delivery == DeliveryMode::Push;
        self.tiers.admit(author, post)
            && !self.shedding.load(Ordering::Relaxed)
            && (is_forced || self.push_budget.pay_for(author.followers, post.position.time()))
    }
}

/// The rows that a write will look up.
#[derive(Default)]
pub struct Names {
    users: Vec<Id>,
    posts: Vec<Id>,
    /// Whether it will look up those users' reactions to those posts.
    reactions: bool,
}

impl Names {
    pub fn of<'a>(users: impl IntoIterator<Item = &'a Id>, posts: impl IntoIterator<Item = &'a Id>) -> Names {
        let (users, posts) = (users.into_iter().cloned().collect(), posts.into_iter().cloned().collect());
        Names { users, posts, reactions: false }
    }

    pub fn of_reaction(user: &Id, post: &Id) -> Names {
        Names { reactions: true, ..Names::of([user], [post]) }
    }
}

pub struct Committed {
    /// The log's end before this commit.
    pub previous: Mark,
    pub commit: Commit,
    /// New posts that readers will soon ask for, as they were when made.
    pub posts: Vec<Post>,
}

pub struct Transaction<'a> {
    db: &'a mut dyn Connection,
    rules: &'a Rules,
    now: Time,
    previous: Mark,
    last: Position,
    changes: Vec<(Position, Change)>,
    edits: u64,
    users: Users,
    post_ids: HashMap<Id, PostId>,
    unwritten_posts: Vec<NewRow>,
    fresh_posts: Vec<Post>,
    reactions: Reactions,
}

impl<'a> Transaction<'a> {
    pub(super) fn begin(db: &'a mut dyn Connection, rules: &'a Rules, size: Size) -> Result<Transaction<'a>> {
        let now = db.begin_write(Lock::Log)?;
        if size == Size::Large {
            db.expect_many_rows()?;
        }
        let previous = log::end(db)?;
        Ok(Transaction {
            db,
            rules,
            now,
            previous,
            last: previous.position,
            changes: Vec::new(),
            edits: 0,
            users: Users::default(),
            post_ids: HashMap::default(),
            unwritten_posts: Vec::new(),
            fresh_posts: Vec::new(),
            reactions: Reactions::default(),
        })
    }

    pub(super) fn prefetch(&mut self, names: &[&Names]) -> Result<()> {
        self.fetch_users(names.iter().flat_map(|names| &names.users))?;
        self.fetch_post_ids(names.iter().flat_map(|names| &names.posts))?;
        let reacting = names.iter().filter(|names| names.reactions);
        self.fetch_reactions(reacting.flat_map(|names| names.posts.iter().zip(&names.users)))
    }

    /// Grows with everything that would have to be undone.
    pub(super) fn edits(&self) -> u64 {
        self.edits
    }

    /// The connection, for reading. New users, posts and reactions are there; changes to users' rows are not.
    pub fn sql(&mut self) -> Result<&mut dyn Connection> {
        self.insert_new_users()?;
        self.insert_new_posts()?;
        self.flush_reactions()?;
        Ok(self.db)
    }

    /// The connection, for changing rows.
    pub fn sql_mut(&mut self) -> Result<&mut dyn Connection> {
        self.edits += 1;
        self.sql()
    }

    /// No later change will be given a position at or before this one.
    pub fn skip_to(&mut self, position: Position) {
        self.last = self.last.max(position);
    }

    pub fn record(&mut self, change: Change) -> Position {
        let position = self.take_position();
        self.changes.push((position, change));
        position
    }

    fn next_position(&self) -> Position {
        Position((self.last.0 + 1).max(self.now.0))
    }

    fn take_position(&mut self) -> Position {
        self.edits += 1;
        self.last = self.next_position();
        self.last
    }

    pub(super) fn rollback(self) -> Result<()> {
        self.db.rollback()
    }

    pub(super) fn commit(mut self) -> Result<Option<Committed>> {
        if self.edits == 0 {
            return self.rollback().map(|()| None);
        }
        // Every commit is in the log, so that a restore which loses it is noticed.
        if self.last == self.previous.position {
            self.take_position();
        }
        self.sql()?;
        self.update_changed_users()?;
        let commit =
            Commit { mark: Mark { position: self.last, tag: rand::random() }, changes: self.changes };
        log::append(self.db, &commit)?;
        self.db.commit()?;
        Ok(Some(Committed { previous: self.previous, commit, posts: self.fresh_posts }))
    }
}

fn json(value: &(impl serde::Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("the value is plain JSON")
}
