//! What is stored of posts and their authors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AudienceSpec, GroupId, Id, Key, Position, Time, UserId};

#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub key: Key,
    pub id: Id,
    pub author: UserId,
    pub author_name: Id,
    pub kind: String,
    /// Kept as a JSON string, quotes and all: pages splice it in, and PostgreSQL's text cannot hold NUL.
    pub text_json: String,
    pub data_json: String,
    pub edited_at: Option<Time>,
    pub audience: AudienceSpec,
    pub repost_of: Option<Position>,
    pub group: Option<GroupId>,
    /// `None` also if the group has been deleted.
    pub group_id: Option<Id>,
    pub topics: Vec<Id>,
    pub mentions_json: Option<String>,
    pub server_data_json: Option<String>,
    pub hidden: bool,
}

impl Post {
    /// A repost has no text; with text it is a quote, which is an ordinary post.
    pub fn is_repost(&self) -> bool {
        self.repost_of.is_some() && self.text_json == "\"\""
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tallies {
    pub reactions: BTreeMap<String, i64>,
    pub comments: i64,
    pub reposts: i64,
}

impl Tallies {
    /// The kinds under which comments and plain reposts are counted. No reaction can have them.
    pub const COMMENT: &str = "";
    pub const REPOST: &str = ",repost";

    pub fn is_reaction(kind: &str) -> bool {
        kind != Tallies::COMMENT && kind != Tallies::REPOST
    }

    pub fn add(&mut self, kind: &str, count: i64) {
        match kind {
            Tallies::COMMENT => return self.comments += count,
            Tallies::REPOST => return self.reposts += count,
            _ => {}
        }
        let total = self.reactions.entry(kind.to_owned()).or_default();
        *total += count;
        if *total <= 0 {
            self.reactions.remove(kind);
        }
    }

    pub fn subtract(&mut self, other: &Tallies) {
        self.comments = (self.comments - other.comments).max(0);
        self.reposts = (self.reposts - other.reposts).max(0);
        other.reactions.iter().for_each(|(kind, count)| self.add(kind, -count));
    }

    /// Reactions, comments and reposts together.
    pub fn total(&self) -> i64 {
        self.reaction_total() + self.comments + self.reposts
    }

    pub fn reaction_total(&self) -> i64 {
        self.reactions.values().sum()
    }
}

/// What a read needs to know of an author before it opens their outbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuthorRow {
    /// No post of theirs outside groups has a later key. Deletes do not lower it.
    pub newest: Key,
    /// Zero if there is none.
    pub last_post: Position,
    pub last_unpushed: Position,
    /// Zero if all of their history shows.
    pub history_days: u32,
    pub erased: bool,
    pub private: bool,
    pub suspended: bool,
}

impl AuthorRow {
    pub const NEW: AuthorRow = AuthorRow {
        newest: Key::MIN,
        last_post: Position(0),
        last_unpushed: Position(0),
        history_days: 0,
        erased: false,
        private: false,
        suspended: false,
    };

    /// Whether others see them as deleted.
    pub fn is_gone(&self) -> bool {
        self.erased || self.suspended
    }

    pub fn record_post(&mut self, key: Key) {
        self.newest = self.newest.max(key);
        self.last_post = key.position;
    }

    /// A change at this position put a post where no inbox has it.
    pub fn record_unpushed(&mut self, key: Key, at: Position) {
        self.newest = self.newest.max(key);
        self.last_unpushed = self.last_unpushed.max(at);
    }
}
