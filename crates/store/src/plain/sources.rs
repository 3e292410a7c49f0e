//! The users, topics and groups that a feed is made of.

use std::collections::BTreeSet;

use fanline_model::{Position, Result};

use super::{Subject, facts::Facts};
use crate::sql::{Connection, Value, params};

/// How many posts one statement of a scan reads, so that none runs into a time limit.
const SCAN_STEP: i64 = 50_000;

#[derive(Default)]
pub struct Sources {
    pub users: BTreeSet<i64>,
    topics: BTreeSet<String>,
    groups: BTreeSet<i64>,
}

impl Sources {
    pub fn of_feed(db: &mut dyn Connection, reader: i64, subject: &Subject) -> Result<Sources> {
        Ok(match subject {
            Subject::Home => {
                let mut sources =
                    Sources::of_edges(db, "owner = $1 AND kind IN (0, 4, 6)", &params![reader])?;
                sources.users.insert(reader);
                sources
            }
            Subject::Group(id) => {
                let number =
                    db.one("SELECT number FROM groups WHERE id = $1", &params![id], |row| row.int(0))?;
                Sources { groups: number.into_iter().collect(), ..Sources::default() }
            }
            Subject::Topic(topic) => {
                Sources { topics: [topic.name().to_string()].into(), ..Sources::default() }
            }
            Subject::List(id) => {
                let members =
                    "kind IN (8, 9, 10) AND owner = (SELECT number FROM lists WHERE owner = $1 AND id = $2)";
                Sources::of_edges(db, members, &params![reader, id])?
            }
        })
    }

    pub fn of_exclusive_lists(db: &mut dyn Connection, reader: i64) -> Result<Sources> {
        let members = "kind IN (8, 9, 10)
                       AND owner IN (SELECT other FROM edges WHERE kind = 7 AND owner = $1 AND flags = 1)";
        Sources::of_edges(db, members, &params![reader])
    }

    /// The other ends of the edges that meet a condition.
    fn of_edges(db: &mut dyn Connection, condition: &str, params: &[Value]) -> Result<Sources> {
        let mut sources = Sources::default();
        db.query(&format!("SELECT kind, other, label FROM edges WHERE {condition}"), params, &mut |row| {
            match row.int(0) {
                0 | 8 => sources.users.insert(row.int(1)),
                4 | 10 => sources.groups.insert(row.int(1)),
                _ => sources.topics.insert(row.text(2).to_owned()),
            };
        })?;
        Ok(sources)
    }

    pub fn hold(&self, post: &Facts) -> bool {
        let group = post.group.as_ref().map(|group| group.number);
        (group.is_none() && self.users.contains(&post.author))
            || self.has_group_or_topic(group, &post.entry.topics)
    }

    fn has_group_or_topic(&self, group: Option<i64>, topics: &[String]) -> bool {
        group.is_some_and(|group| self.groups.contains(&group))
            || topics.iter().any(|topic| self.topics.contains(topic))
    }

    /// The `created_at` and position of each post in these groups and topics. It reads every post, since the only
    /// index of them is the one that is being checked.
    pub fn scan_groups_and_topics(
        &self,
        db: &mut dyn Connection,
        head: Position,
    ) -> Result<BTreeSet<(i64, i64)>> {
        let mut keys = BTreeSet::new();
        if self.groups.is_empty() && self.topics.is_empty() {
            return Ok(keys);
        }
        let step_end = "SELECT position FROM posts WHERE position > $1 ORDER BY position LIMIT 1 OFFSET $2";
        let step = "SELECT created_at, position, group_number, topics_json FROM posts
                    WHERE position > $1 AND position <= $2 AND (group_number IS NOT NULL OR topics_json IS NOT NULL)";
        let mut after = 0;
        while after < head.0 {
            let end = db.one(step_end, &params![after, SCAN_STEP], |row| row.int(0))?;
            let end = end.map_or(head.0, |end| end.min(head.0));
            db.query(step, &params![after, end], &mut |row| {
                let topics: Vec<String> = serde_json::from_str(row.text(3)).unwrap_or_default();
                if self.has_group_or_topic(row.optional_int(2), &topics) {
                    keys.insert((row.int(0), row.int(1)));
                }
            })?;
            after = end;
        }
        Ok(keys)
    }
}
