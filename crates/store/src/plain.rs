//! A home feed by plain SQL and the rules as the API states them, to check the real one against.
//!
//! It shares no code, cache or derived column with the read pipeline, and is slow.

use fanline_model::{Change, Id, Position, Result, Time};
use serde::Deserialize;

use super::sql::{Connection, Row, params};

const DAY: i64 = 24 * 3600 * 1_000_000;
/// The reader is `$1`. Edges of kind 0 are follows, of kind 1 blocks, and of kind 2 mutes.
const HOME_AUTHORS: &str = "(SELECT other FROM edges WHERE kind = 0 AND owner = $1 UNION ALL SELECT $1)";

/// What is compared of an item.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Entry {
    pub id: String,
    pub text: String,
    pub created_at: Time,
    pub edited_at: Option<Time>,
    pub repost_of: Option<Original>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Original {
    pub id: String,
}

/// One reader's home feed, of the posts up to `head`, at the time `now`.
pub struct PlainFeed<'a> {
    db: &'a mut dyn Connection,
    name: &'a str,
    /// Zero for a user who was never mentioned.
    reader: i64,
    erased: bool,
    pub head: Position,
    pub now: Time,
}

/// A post, and how its author stands to the reader.
struct Facts {
    position: i64,
    entry: Entry,
    repost_of: Option<i64>,
    audience: serde_json::Value,
    own: bool,
    author_erased: bool,
    history_days: i64,
    blocked: bool,
    muted: bool,
    /// If the reader follows the author, whether with their reposts.
    followed: Option<bool>,
    follows_back: bool,
}

impl<'a> PlainFeed<'a> {
    pub fn new(db: &'a mut dyn Connection, name: &'a Id, head: Position, now: Time) -> Result<PlainFeed<'a>> {
        let sql = "SELECT id, erased FROM users WHERE name = $1";
        let (reader, erased) =
            db.one(sql, &params![name], |row| (row.int(0), row.flag(1)))?.unwrap_or_default();
        Ok(PlainFeed { db, name, reader, erased, head, now })
    }

    pub fn first(&mut self, count: usize) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT created_at, position FROM posts
             WHERE author IN {HOME_AUTHORS} AND position <= $2 AND (created_at, position) < ($3, $4)
             ORDER BY created_at DESC, position DESC LIMIT $5"
        );
        let (mut entries, mut below, mut limit) = (Vec::new(), (i64::MAX, i64::MAX), count + 50);
        while !self.erased {
            let params = params![self.reader, self.head, below.0, below.1, limit];
            let keys = self.db.all(&sql, &params, |row| (row.int(0), row.int(1)))?;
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

    /// Whether a change, by now made, could have altered the feed. New posts are past the head.
    pub fn is_touched_by(&mut self, change: &Change) -> Result<bool> {
        let (post, author) = match *change {
            Change::EdgeSet { edge, .. } | Change::EdgeRemoved { edge } => {
                return Ok([edge.owner, edge.other].contains(&self.reader));
            }
            Change::Deleted { key, author, .. } | Change::Redated { to: key, author, .. } => {
                (key.position, Some(author))
            }
            Change::Edited { post } => (post, None),
            Change::UserChanged { user, .. } => (Position(0), Some(user)),
            Change::Reloaded => return Ok(true),
            _ => return Ok(false),
        };
        // The feed has the author, the post, or something that shows either.
        let sql = format!(
            "SELECT 1 WHERE $3 IN {HOME_AUTHORS} OR EXISTS (
                 SELECT 1 FROM posts AS p LEFT JOIN posts AS o ON o.position = p.repost_of
                 LEFT JOIN posts AS q ON q.position = o.repost_of WHERE p.author IN {HOME_AUTHORS}
                 AND ($2 IN (p.position, p.repost_of, o.repost_of) OR $3 IN (o.author, q.author)))"
        );
        Ok(self.db.one(&sql, &params![self.reader, post, author], |_| ())?.is_some())
    }

    fn entry(&mut self, position: i64) -> Result<Option<Entry>> {
        let Some(post) = self.at_home(position)? else { return Ok(None) };
        if self.is_repeat(&post)? {
            return Ok(None);
        }
        let original = post.repost_of.map(|original| self.visible(original)).transpose()?.flatten();
        Ok(Some(Entry { repost_of: original.map(|it| Original { id: it.entry.id }), ..post.entry }))
    }

    /// The post, if it passes every rule but the one against repeats.
    fn at_home(&mut self, position: i64) -> Result<Option<Facts>> {
        let Some(post) = self.visible(position)? else { return Ok(None) };
        let mut passes = (post.own || post.followed.is_some()) && !post.muted && position <= self.head.0;
        if let Some(original) = post.reposted() {
            passes &= post.followed != Some(false) && self.visible(original)?.is_some();
        }
        // An item shows its original, and that one's.
        let mut original = post.repost_of;
        for _ in 0..2 {
            let shown = original.map(|position| self.visible(position)).transpose()?.flatten();
            passes &= shown.as_ref().is_none_or(|shown| !shown.muted);
            original = shown.and_then(|shown| shown.repost_of);
        }
        Ok(passes.then_some(post))
    }

    fn is_repeat(&mut self, post: &Facts) -> Result<bool> {
        let Some(original) = post.reposted() else { return Ok(false) };
        let sql = format!(
            r#"SELECT position FROM posts WHERE (position = $2 OR (repost_of = $2 AND text_json = '""'))
               AND author IN {HOME_AUTHORS} AND created_at >= $3 - {DAY} AND (created_at, position) < ($3, $4)"#
        );
        let params = params![self.reader, original, post.entry.created_at, post.position];
        for earlier in self.db.all(&sql, &params, |row| row.int(0))? {
            if self.at_home(earlier)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn visible(&mut self, position: i64) -> Result<Option<Facts>> {
        let sql =
            "SELECT position, posts.id, text_json, posts.created_at, edited_at, repost_of, audience_json,
                       author, erased, history_days,
                       (SELECT count(*) FROM edges WHERE edges.kind = 1 AND owner = $1 AND other = author)
                           + (SELECT count(*) FROM edges WHERE edges.kind = 1 AND owner = author AND other = $1),
                       (SELECT count(*) FROM edges WHERE edges.kind = 2 AND owner = $1 AND other = author),
                       (SELECT 1 - flags FROM edges WHERE edges.kind = 0 AND owner = $1 AND other = author),
                       (SELECT count(*) FROM edges WHERE edges.kind = 0 AND owner = author AND other = $1)
                   FROM posts JOIN users ON users.id = author WHERE position = $2";
        let post = self.db.one(sql, &params![self.reader, position], |row| Facts::read(row, self.reader))?;
        Ok(post.filter(|post| post.shows_to(self.name, self.now)))
    }
}

impl Facts {
    fn read(row: &dyn Row, reader: i64) -> Facts {
        Facts {
            position: row.int(0),
            entry: Entry {
                id: row.text(1).to_owned(),
                text: serde_json::from_str(row.text(2)).unwrap_or_default(),
                created_at: row.time(3),
                edited_at: row.optional_int(4).map(Time),
                repost_of: None,
            },
            repost_of: row.optional_int(5),
            audience: serde_json::from_str(row.text(6)).unwrap_or_default(),
            own: row.int(7) == reader,
            author_erased: row.flag(8),
            history_days: row.int(9),
            blocked: row.flag(10),
            muted: row.flag(11),
            followed: row.optional_int(12).map(|reposts| reposts != 0),
            follows_back: row.flag(13),
        }
    }

    fn reposted(&self) -> Option<i64> {
        self.repost_of.filter(|_| self.entry.text.is_empty())
    }

    fn shows_to(&self, reader: &str, now: Time) -> bool {
        let audience = &self.audience["spec"];
        let lists =
            |list: &str| audience[list].as_array().is_some_and(|names| names.iter().any(|it| it == reader));
        let reaches = match audience["to"].as_str() {
            Some("friends") => self.followed.is_some() && self.follows_back,
            Some("only") => lists("only"),
            _ => true,
        };
        let too_old =
            self.history_days > 0 && now.0 - self.entry.created_at.0 > self.history_days.saturating_mul(DAY);
        !self.author_erased && (self.own || (reaches && !lists("except") && !self.blocked && !too_old))
    }
}

/// A user drawn at random, leaning to those who follow someone. `None` if there are no users.
pub fn random_reader(db: &mut dyn Connection) -> Result<Option<Id>> {
    let last = db.one("SELECT max(id) FROM users", &[], |row| row.int(0))?.unwrap_or_default();
    let sql = "SELECT name, following FROM users WHERE id >= $1 ORDER BY id LIMIT 8";
    let drawn = db.all(sql, &params![rand::random_range(1..=last.max(1))], |row| (row.id(0), row.flag(1)))?;
    Ok(drawn.into_iter().min_by_key(|(_, follows_someone)| !follows_someone).map(|(name, _)| name))
}
