//! What is stored of one user, as lines of JSON. Each part is a list of fields over one index.

use std::{io::Write, sync::LazyLock};

use fanline_model::{EdgeKind, End, Flags, Result, Role, UserId};

use crate::{
    sql::{Connection, Row, Value},
    tables::{json, read_audience},
};

/// A row with a text may have 64 KiB.
const TEXTS_IN_A_READ: usize = 32;
const ROWS_IN_A_READ: usize = 500;
const CHUNK_BYTES: usize = 64 << 10;

/// How a column is written.
#[derive(Clone, Copy)]
enum As {
    Text,
    /// It is stored as JSON.
    Json,
    List,
    Time,
    Flag,
    Audience,
    Role,
}

struct Part {
    kind: &'static str,
    /// Each has a name, and the SQL for its value.
    fields: Vec<(&'static str, String, As)>,
    /// A table called `this`, and a condition in which the user is `$1`.
    from: String,
    /// The columns of the index, from the one with the user on. Only `kind` and `id` are text.
    key: &'static [&'static str],
    limit: usize,
}

/// How far an export has come.
#[derive(Clone, Default)]
pub struct Place {
    part: usize,
    /// The key of the last row that was written.
    after: Vec<Value<'static>>,
}

/// The next lines, and where to go on. `None` after the last.
pub fn next(db: &mut dyn Connection, user: UserId, mut place: Place) -> Result<(Vec<u8>, Option<Place>)> {
    static PARTS: LazyLock<Vec<Part>> = LazyLock::new(parts);
    let mut out = Vec::new();
    while let Some(part) = PARTS.get(place.part) {
        if out.len() >= CHUNK_BYTES {
            return Ok((out, Some(place)));
        }
        if !part.write_some(db, user, &mut place.after, &mut out)? {
            place = Place { part: place.part + 1, after: Vec::new() };
        }
    }
    Ok((out, None))
}

impl Part {
    fn new(kind: &'static str, from: &str, key: &'static [&'static str]) -> Part {
        Part { kind, fields: Vec::new(), from: from.into(), key, limit: ROWS_IN_A_READ }
    }

    fn with(mut self, fields: &[(&'static str, &str, As)]) -> Part {
        self.fields.extend(fields.iter().map(|(name, sql, form)| (*name, sql.to_string(), *form)));
        if fields.iter().any(|(_, _, form)| matches!(form, As::Json)) {
            self.limit = TEXTS_IN_A_READ;
        }
        self
    }

    /// Says whether there may be more.
    fn write_some(
        &self,
        db: &mut dyn Connection,
        user: UserId,
        after: &mut Vec<Value<'static>>,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let Part { fields, from, key, limit, .. } = self;
        let values = Vec::from_iter(fields.iter().map(|(_, sql, _)| sql.as_str())).join(", ");
        // One user's rows are passed by the rest of the key. Those of their lists are passed by all of it.
        let order = Vec::from_iter(key.iter().map(|column| format!("this.{column}")));
        let skipped = usize::from(key.len() > 1 && from.contains("BETWEEN"));
        let (key, columns, order) = (&key[skipped..], order[skipped..].join(", "), order.join(", "));
        let slots = Vec::from_iter((0..key.len()).map(|index| format!("${}", index + 2))).join(", ");
        let rest = if after.is_empty() { String::new() } else { format!("AND ({columns}) > ({slots})") };

        let sql = format!("SELECT {values}, {columns} FROM {from} {rest} ORDER BY {order} LIMIT {limit}");
        let params = Vec::from_iter([user.into()].into_iter().chain(after.iter().cloned()));
        let (mut rows, mut is_full) = (0, false);
        db.query(&sql, &params, &mut |row| {
            is_full |= out.len() >= CHUNK_BYTES;
            if !is_full {
                self.write_line(row, out);
                let value = |(index, column): (usize, &&str)| match *column {
                    "kind" | "id" => Value::from(row.text(fields.len() + index).to_owned()),
                    _ => Value::from(row.int(fields.len() + index)),
                };
                (*after, rows) = (key.iter().enumerate().map(value).collect(), rows + 1);
            }
        })?;
        Ok(is_full || rows == *limit)
    }

    fn write_line(&self, row: &dyn Row, out: &mut Vec<u8>) {
        write!(out, r#"{{"type":"{}""#, self.kind).expect("a Vec takes any write");
        for (column, (name, _, form)) in self.fields.iter().enumerate() {
            let value = match form {
                As::Text => json(&row.optional_text(column)),
                As::Json => row.optional_text(column).unwrap_or("null").into(),
                As::List => row.optional_text(column).unwrap_or("[]").into(),
                As::Time => json(&row.optional_int(column).map(fanline_model::Time)),
                As::Flag => json(&row.flag(column)),
                As::Audience => json(&read_audience(row.optional_text(column))),
                As::Role => json(&Role::of(Flags(row.int(column) as u32))),
            };
            write!(out, r#","{name}":{value}"#).expect("a Vec takes any write");
        }
        out.extend_from_slice(b"}\n");
    }
}

/// The SQL for the id of the thing whose number is in a column of `this`.
fn id_of(end: End, column: &str) -> String {
    match end {
        End::User => format!("(SELECT name FROM users WHERE users.id = this.{column})"),
        End::Group => format!("(SELECT id FROM groups WHERE number = this.{column})"),
        End::Post => format!("(SELECT id FROM posts WHERE position = this.{column})"),
        End::List => format!("(SELECT id FROM lists WHERE owner = $1 AND number = this.{column})"),
        End::Topic => "label".into(),
    }
}

fn comment_id(column: &str) -> String {
    format!("(SELECT id FROM comments WHERE position = this.{column})")
}

fn parts() -> Vec<Part> {
    let created_at = ("created_at", "created_at", As::Time);
    let writing = [
        ("id", "id", As::Text),
        ("text", "text_json", As::Json),
        ("data", "data_json", As::Json),
        ("mentions", "mentions_json", As::List),
        created_at,
        ("edited_at", "edited_at", As::Time),
        ("hidden", "hidden", As::Flag),
    ];
    let posts = |from, key| {
        Part::new("post", from, key).with(&writing).with(&[
            ("kind", "kind", As::Text),
            ("audience", "audience_json", As::Audience),
            ("group", &id_of(End::Group, "group_number"), As::Text),
            ("topics", "topics_json", As::List),
            ("repost_of", &id_of(End::Post, "repost_of"), As::Text),
            ("server_data", "server_data_json", As::Json),
        ])
    };
    let post = id_of(End::Post, "post");
    let post = ("post", post.as_str(), As::Text);
    // The user's filing of their posts in groups has their own number.
    let in_groups = "(SELECT filings.position, id, text_json, data_json, mentions_json, posts.created_at, edited_at,
                             hidden, kind, audience_json, group_number, topics_json, repost_of, server_data_json
                      FROM filings CROSS JOIN posts WHERE source = $1 AND posts.position = filings.position)
                     AS this WHERE 1 = 1";
    let mut parts = vec![
        posts("posts AS this WHERE author BETWEEN $1 AND $1 AND group_number IS NULL", &["author", "position"]),
posts(in_groups, &["position"]),
        Part::new("comment", "comments AS this WHERE author BETWEEN $1 AND $1", &["author", "post", "position"])
            .with(&writing)
            .with(&[post, ("reply_to", &comment_id("reply_to"), As::Text)]),
        Part::new("reaction", "reactions AS this WHERE reactor BETWEEN $1 AND $1", &["reactor", "post", "kind"]).with(&[
            post,
            ("comment", &comment_id("post"), As::Text),
            ("kind", "kind", As::Text),
            created_at,
        ]),
        Part::new("list", "lists AS this WHERE owner = $1", &["id"]).with(&[
            ("id", "id", As::Text),
            ("name", "name_json", As::Json),
            (
                "exclusive",
                &format!(
                    "(SELECT flags FROM edges AS e WHERE e.kind = {} AND e.owner = $1 AND e.other = this.number)",
                    EdgeKind::List as i64
                ),
                As::Flag,
            ),
        ]),
    ];
    parts.extend(EdgeKind::ALL.into_iter().filter_map(own_edges));
    parts.extend([
        received_edges("follower", EdgeKind::Follow),
        received_edges("follower_request", EdgeKind::FollowRequest),
        Part::new("seen", "seen AS this WHERE reader = $1", &["post"]).with(&[post]),
        Part::new("marker", "markers AS this WHERE reader = $1", &["reader"])
            .with(&[post, ("updated_at", "updated_at", As::Time)]),
        // A moderator's note is not the reporter's.
        Part::new(
            "report",
            "reports AS this WHERE reporter BETWEEN $1 AND $1",
            &["reporter", "state", "number"],
        )
        .with(&[
            ("id", "id", As::Text),
            ("post", "post_id", As::Text),
            ("comment", "comment_id", As::Text),
            (
                "user",
                &format!(
                    "CASE WHEN coalesce(post_id, comment_id) IS NULL THEN {} END",
                    id_of(End::User, "accused")
                ),
                As::Text,
            ),
            ("reason", "reason_json", As::Json),
            created_at,
            ("closed_at", "closed_at", As::Time),
        ]),
    ]);
    parts
}

/// Those of the user and of their lists.
fn own_edges(kind: EdgeKind) -> Option<Part> {
    let reposts = Some(("reposts", format!("1 - (flags & {})", Flags::WITHOUT_REPOSTS.0), As::Flag));
    let (name, detail) = match kind {
        EdgeKind::Follow => ("follow", reposts),
        EdgeKind::FollowRequest => ("follow_request", reposts),
        EdgeKind::Block => ("block", None),
        EdgeKind::Mute => ("mute", None),
        EdgeKind::Member => ("membership", Some(("role", "flags".into(), As::Role))),
        EdgeKind::GroupRequest => ("group_request", None),
        EdgeKind::Topic => ("followed_topic", None),
        EdgeKind::List => return None,
        EdgeKind::ListUser | EdgeKind::ListTopic | EdgeKind::ListGroup => {
            ("list_member", Some(("list", id_of(End::List, "owner"), As::Text)))
        }
        EdgeKind::Bookmark => ("bookmark", None),
        EdgeKind::Less => ("less", None),
        EdgeKind::MutedWord => ("muted_word", Some(("until", "expires_at".into(), As::Time))),
    };
    let rule = kind.rule();
    let (owners, key): (_, &[_]) = match rule.ends[0] {
        End::List => ("IN (SELECT number FROM lists WHERE owner = $1)", &["owner", "other"]),
        _ => ("BETWEEN $1 AND $1", &["owner", "other"]),
    };
    let from = format!("edges AS this WHERE kind = {} AND owner {owners}", kind as i64);
    let mut part = Part::new(name, &from, key).with(&[
        (rule.fields[1], &id_of(rule.ends[1], "other"), As::Text),
        ("created_at", "created_at", As::Time),
    ]);
    part.fields.extend(detail);
    if kind == EdgeKind::Member {
        part = part.with(&[("home", &format!("flags & {} = 0", Flags::NOT_AT_HOME.0), As::Flag)]);
    }
    Some(part)
}

/// As the user's own lists give them. Who blocks or mutes them is not theirs to know.
fn received_edges(name: &'static str, kind: EdgeKind) -> Part {
    let from = format!(
        "edges AS this WHERE kind = {} AND other BETWEEN $1 AND $1
         AND (SELECT erased + suspended FROM users WHERE id = this.owner) = 0",
        kind as i64
    );
    // Read from `this`, it would make SQLite walk everyone's edges.
    let created_at = "(SELECT created_at FROM edges AS e
        WHERE e.kind = this.kind AND e.owner = this.owner AND e.other = this.other)";
    Part::new(name, &from, &["other", "owner"])
        .with(&[("follower", &id_of(End::User, "owner"), As::Text), ("created_at", created_at, As::Time)])
}
