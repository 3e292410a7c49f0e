//! A feed by plain SQL and the rules as the API states them, to check the real one against.
//!
//! It shares no code, cache or derived table with the read pipeline, and is slow. Its SQL spells out the stored numbers
//! of the kinds of edge: 0 follows, 1 blocks, 2 mutes, 4 memberships, 6 followed topics, 7 lists, and 8, 9 and 10
//! a list's users, topics and groups, and 13 muted words.

mod consulted;
mod facts;
mod notifications;
mod sources;

pub use consulted::Consulted;
use facts::Facts;
use fanline_model::{Id, Position, Result, Time, Topic, searchable};
pub use notifications::Notified;
use serde::Deserialize;
use sources::Sources;

use super::sql::{Connection, Value, params};

const DAY: i64 = 24 * 3600 * 1_000_000;

/// One of a reader's feeds.
#[derive(Clone, Debug)]
pub enum Subject {
    Home,
    Group(Id),
    Topic(Topic),
    List(Id),
}

/// What is compared of an item.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Entry {
    pub id: String,
    pub text: String,
    pub created_at: Time,
    pub edited_at: Option<Time>,
    pub repost_of: Option<Original>,
    pub group: Option<String>,
    pub topics: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Original {
    pub id: String,
}

/// One feed of one reader, of the posts up to `head`, at the time `now`.
pub struct PlainFeed<'a> {
    db: &'a mut dyn Connection,
    name: &'a str,
    /// Zero for a user who was never mentioned.
    reader: i64,
    erased: bool,
    is_home: bool,
    sources: Sources,
    /// The members of the reader's exclusive lists, if this is the home feed.
    excluded: Sources,
    muted_words: Vec<String>,
    head: Position,
    now: Time,
    pub consulted: Consulted,
}

impl<'a> PlainFeed<'a> {
    pub fn new(
        db: &'a mut dyn Connection,
        name: &'a Id,
        subject: &Subject,
        head: Position,
        now: Time,
    ) -> Result<PlainFeed<'a>> {
        let sql = "SELECT id, erased FROM users WHERE name = $1";
        let (reader, erased) =
            db.one(sql, &params![name], |row| (row.int(0), row.flag(1)))?.unwrap_or_default();
        let is_home = matches!(subject, Subject::Home);
        let consulted = Consulted::new(db, reader)?;
        let sources = match subject {
            Subject::Home | Subject::List(_) if erased => Sources::default(),
            _ => Sources::of_feed(db, reader, subject)?,
        };
        let excluded = if is_home { Sources::of_exclusive_lists(db, reader)? } else { Sources::default() };
        let sql =
            "SELECT label FROM edges WHERE kind = 13 AND owner = $1 AND coalesce(expires_at, $2 + 1) > $2";
        let muted_words = db.all(sql, &params![reader, now], |row| row.text(0).to_owned())?;
        Ok(PlainFeed {
            db,
            name,
            reader,
            erased,
            is_home,
            sources,
            excluded,
            muted_words,
            head,
            now,
            consulted,
        })
    }

    fn has_muted_word(&self, text: &str, topics: &[String]) -> bool {
        self.muted_words
            .iter()
            .any(|word| topics.contains(word) || searchable(text).contains(&searchable(word)))
    }

    fn is_muted(&self, post: &Facts) -> bool {
        post.muted || !post.own && self.has_muted_word(&post.entry.text, &post.entry.topics)
    }

    pub fn first(&mut self, count: usize) -> Result<Vec<Entry>> {
        let sql = "SELECT created_at, position FROM posts
                   WHERE author = ANY($1) AND group_number IS NULL AND position <= $2
                   AND (created_at, position) < ($3, $4) ORDER BY created_at DESC, position DESC LIMIT $5";
        let in_groups_and_topics = self.sources.scan_groups_and_topics(self.db, self.head)?;
        let (mut entries, mut below, mut limit) = (Vec::new(), (i64::MAX, i64::MAX), count + 50);
        loop {
            let params = params![self.users(), self.head, below.0, below.1, limit];
            let mut keys = self.db.all(sql, &params, |row| (row.int(0), row.int(1)))?;
            keys.extend(in_groups_and_topics.range(..below).rev().take(limit));
            keys.sort_unstable_by(|one, other| other.cmp(one));
            keys.dedup();
            keys.truncate(limit);
            for &(_, position) in &keys {
                if entries.len() == count {
                    return Ok(entries);
                }
                entries.extend(self.entry(position)?);
            }
            let Some(last) = keys.get(limit - 1) else { break };
            (below, limit) = (*last, (limit * 4).min(10_000));
        }
        Ok(entries)
    }

    fn users(&self) -> Value<'static> {
        Value::Ints(self.sources.users.iter().copied().collect())
    }

    fn entry(&mut self, position: i64) -> Result<Option<Entry>> {
        let Some(post) = self.in_feed(position)? else { return Ok(None) };
        if self.is_repeat(&post)? {
            return Ok(None);
        }
        let original = post.repost_of.map(|original| self.visible(original)).transpose()?.flatten();
        Ok(Some(Entry { repost_of: original.map(|it| Original { id: it.entry.id }), ..post.entry }))
    }

    /// The post, if it passes every rule but the one against repeats.
    fn in_feed(&mut self, position: i64) -> Result<Option<Facts>> {
        let Some(post) = self.visible(position)? else { return Ok(None) };
        let mut passes = self.sources.hold(&post) && !self.is_muted(&post) && position <= self.head.0;
        // One who has left a private group can fetch their own posts there, but no feed has them.
        passes &= post.group.as_ref().is_none_or(|group| group.is_readable);
        if self.is_home {
            passes &= post.own || !self.excluded.hold(&post);
            passes &= post.group.as_ref().is_none_or(|group| !group.is_kept_from_home);
        }
        if let Some(original) = post.reposted() {
            passes &= !post.followed_without_reposts && self.visible(original)?.is_some();
        }
        // An item shows its original, and that one's.
        let mut original = post.repost_of;
        for _ in 0..2 {
            let shown = original.map(|position| self.visible(position)).transpose()?.flatten();
            passes &= shown.as_ref().is_none_or(|shown| !self.is_muted(shown));
            original = shown.and_then(|shown| shown.repost_of);
        }
        Ok(passes.then_some(post))
    }

    fn is_repeat(&mut self, post: &Facts) -> Result<bool> {
        let Some(original) = post.reposted() else { return Ok(false) };
        let sql = format!(
            r#"SELECT position FROM posts
               WHERE (position = $2 OR (repost_of = $2 AND text_json = '""' AND author = ANY($1)))
               AND created_at >= $3 - {DAY} AND (created_at, position) < ($3, $4)"#
        );
        let params = params![self.users(), original, post.entry.created_at, post.position];
        for earlier in self.db.all(&sql, &params, |row| row.int(0))? {
            if self.in_feed(earlier)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn visible(&mut self, position: i64) -> Result<Option<Facts>> {
        let post = Facts::of(self.db, self.reader, self.erased, position)?;
        self.consulted.note(position, post.as_ref().map(|post| post.author));
        Ok(post.filter(|post| post.shows_to(self.name, self.now)))
    }
}

/// A user drawn at random: for a group one of its members, and otherwise one who follows someone, if that is
/// easily done. `None` if there are no users.
pub fn random_reader(db: &mut dyn Connection, subject: &Subject) -> Result<Option<Id>> {
    let last = db.one("SELECT max(id) FROM users", &[], |row| row.int(0))?.unwrap_or_default();
    let from = rand::random_range(1..=last.max(1));
    if let Subject::Group(group) = subject {
        let sql = "SELECT name FROM edges JOIN users ON users.id = owner
                   WHERE kind = 4 AND other = (SELECT number FROM groups WHERE id = $1) AND owner >= $2
                   ORDER BY owner LIMIT 1";
        for from in [from, 0] {
            if let Some(member) = db.one(sql, &params![group, from], |row| row.id(0))? {
                return Ok(Some(member));
            }
        }
    }
    let sql = "SELECT name, following FROM users WHERE id >= $1 ORDER BY id LIMIT 8";
    let drawn = db.all(sql, &params![from], |row| (row.id(0), row.flag(1)))?;
    Ok(drawn.into_iter().min_by_key(|(_, follows_someone)| !follows_someone).map(|(name, _)| name))
}
