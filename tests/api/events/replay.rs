//! A back end that has only the events ends up with what the database holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use crate::support::{History, Mix, Setup, seeds};

/// For each table of a dump that is compared, its rows as lists of ids.
type Rows = BTreeMap<&'static str, BTreeSet<Vec<String>>>;

/// A table, the types that add a row and take it away, and the ids of a row.
const TABLES: [(&str, &str, &str, &[&str]); 12] = [
    ("posts", "post.created", "post.deleted", &["post", "author"]),
    ("comments", "comment.created", "comment.deleted", &["comment", "post", "author"]),
    ("reactions", "reaction.added", "reaction.removed", &["post", "user", "kind"]),
    ("comment_reactions", "comment_reaction.added", "comment_reaction.removed", &["comment", "user", "kind"]),
    ("follows", "follow.added", "follow.removed", &["follower", "followee"]),
    ("follow_requests", "follow.requested", "follow.request_removed", &["follower", "followee"]),
    ("blocks", "block.added", "block.removed", &["blocker", "blocked"]),
    ("mutes", "mute.added", "mute.removed", &["muter", "muted"]),
    ("memberships", "member.added", "member.removed", &["user", "group"]),
    ("group_requests", "member.requested", "member.request_removed", &["user", "group"]),
    ("followed_topics", "topic.followed", "topic.unfollowed", &["user", "topic"]),
    ("bookmarks", "bookmark.added", "bookmark.removed", &["user", "post"]),
];

fn no_rows() -> Rows {
    TABLES.iter().map(|(table, ..)| (*table, BTreeSet::new())).collect()
}

/// Follows docs/events.md. No event may add what is there, or take away what is not.
fn replay(events: &[Value]) -> Rows {
    let mut rows = no_rows();
    for event in events {
        let id =
            |field: &str| event[field].as_str().unwrap_or_else(|| panic!("no {field} in {event}")).to_owned();
        for (table, adds, removes, fields) in TABLES {
            let (table, row) =
                (rows.get_mut(table).unwrap(), || fields.iter().map(|field| id(field)).collect());
            assert!(event["type"] != adds || table.insert(row()), "{event} adds what is there");
            assert!(event["type"] != removes || table.remove(&row()), "{event} removes what is not there");
        }
        match id("type").as_str() {
            "post.deleted" => {
                let comments = rows["comments"].iter().filter(|row| row[1] == id("post"));
                for comment in Vec::from_iter(comments.map(|row| row[0].clone())) {
                    take_along(&mut rows, "comment", &comment);
                }
                take_along(&mut rows, "post", &id("post"));
            }
            "comment.deleted" => take_along(&mut rows, "comment", &id("comment")),
            "group.deleted" => take_along(&mut rows, "group", &id("group")),
            _ => {}
        }
    }
    rows
}

/// Drops every row that names something which was deleted.
fn take_along(rows: &mut Rows, field: &str, id: &str) {
    for (table, _, _, fields) in TABLES {
        if let Some(column) = fields.iter().position(|name| *name == field) {
            rows.get_mut(table).unwrap().retain(|row| row[column] != id);
        }
    }
}

fn dumped(dump: &str) -> Rows {
    let (mut tables, mut heading) = (HashMap::<String, Vec<Value>>::new(), Value::Null);
    for line in dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let Value::Array(cells) = line else {
            heading = line["table"].clone();
            continue;
        };
        let columns = heading["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        tables
            .entry(heading["name"].as_str().unwrap().into())
            .or_default()
            .push(columns.zip(cells).collect());
    }
    let table = |name: &str| tables.get(name).into_iter().flatten();
    let find = |name, key: &str, id: &str, number: &Value| {
        table(name).find(|row| row[key] == *number).map(|row| row[id].clone())
    };
    let user = |number: &Value| find("users", "id", "name", number);
    let post = |number: &Value| find("posts", "position", "id", number);
    let comment = |number: &Value| find("comments", "position", "id", number);
    let group = |number: &Value| find("groups", "number", "id", number);

    let mut rows = no_rows();
    // A row that names what is gone, as a bookmark of a deleted post or a deleted comment's placeholder, shows nowhere.
    let mut add = |name, ids: &[Option<Value>]| {
        let ids: Option<Vec<_>> = ids.iter().map(|id| Some(id.as_ref()?.as_str()?.to_owned())).collect();
        rows.get_mut(name).unwrap().extend(ids);
    };
    let cell = |row: &Value, name: &str| Some(row[name].clone());
    table("posts").for_each(|row| add("posts", &[cell(row, "id"), user(&row["author"])]));
    table("comments")
        .for_each(|row| add("comments", &[cell(row, "id"), post(&row["post"]), user(&row["author"])]));
    for row in table("reactions") {
        add("reactions", &[post(&row["post"]), user(&row["reactor"]), cell(row, "kind")]);
        add("comment_reactions", &[comment(&row["post"]), user(&row["reactor"]), cell(row, "kind")]);
    }
    for (name, _, _, fields) in &TABLES[4..] {
        for row in table(name) {
            let other = match fields[1] {
                "group" => group(&row["other"]),
                "topic" => cell(row, "label"),
                "post" => post(&row["other"]),
                _ => user(&row["other"]),
            };
            add(name, &[user(&row["owner"]), other]);
        }
    }
    rows
}

#[tokio::test]
async fn replaying_the_events_of_a_random_history_rebuilds_what_a_dump_holds() {
    let mut ever_held = BTreeSet::new();
    for seed in seeds(2) {
        let server = Setup::new().tiny().start().await;
        let mut history = History::new(seed, Mix::Communities, [server.client.clone()]);
        for _ in 0..6 {
            for _ in 0..50 {
                history.write().await;
            }
            history.write_concurrently().await;
            server.erase().await;
            let held = dumped(&server.get("/v1/dump").await.text);
            for (table, replayed) in replay(&server.events("limit=1000").await) {
                assert_eq!(replayed, held[table], "{table}");
                ever_held.extend(held[table].first().map(|_| table));
            }
        }
    }
    assert!(
        ["posts", "follows", "reactions", "comments", "memberships"].iter().all(|it| ever_held.contains(it))
    );
}
