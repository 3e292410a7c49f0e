//! Walks over feeds, each page of which is compared with the model as it is at that moment.

use serde_json::Value;

use super::History;
use crate::support::{
    encode, ids,
    model::{Query, Source},
};

/// What the server gave, and the number of posts that the model had then.
type Head = (String, usize);

#[derive(Clone, Debug)]
pub struct Walk {
    query: Query,
    since: Option<Head>,
    head: Option<Head>,
    cursor: Option<Cursor>,
}

/// The server's `next` points somewhere between two posts that the viewer could see at the time.
#[derive(Clone, Debug)]
struct Cursor {
    next: String,
    last_given: usize,
    first_withheld: usize,
}

impl Walk {
    pub fn new(query: Query) -> Walk {
        Walk { query, since: None, head: None, cursor: None }
    }

    /// The walk over what was committed after this one began.
    pub fn poll(&self) -> Walk {
        Walk { since: self.head.clone(), ..Walk::new(self.query.clone()) }
    }

    pub fn has_ended(&self) -> bool {
        self.head.is_some() && self.cursor.is_none()
    }

    fn path(&self, limit: usize) -> String {
        let (query, viewer) = (&self.query, encode(&self.query.viewer));
        let mut path = match &query.source {
            Source::Home => format!("/v1/users/{viewer}/feed?limit={limit}"),
            Source::Author(author) => {
                format!("/v1/users/{}/posts?viewer={viewer}&limit={limit}", encode(author))
            }
        };
        for (name, kinds) in [("kinds", &query.kinds), ("exclude_kinds", &query.exclude_kinds)] {
            if !kinds.is_empty() {
                path += &format!("&{name}={}", kinds.join(","));
            }
        }
        if query.unseen {
            path += "&unseen=true";
        }
        match (&self.cursor, &self.since) {
            (Some(cursor), _) => path + "&cursor=" + &encode(&cursor.next),
            (None, Some((since, _))) => path + "&since=" + &encode(since),
            (None, None) => path,
        }
    }
}

impl History {
    /// Reads and checks the next page. False if the walk has lost its reader or its author.
    pub(super) async fn turn_page(&mut self, walk: &mut Walk, limit: usize) -> bool {
        let reply = self.get(&walk.path(limit)).await;
        let viewer = walk.query.viewer.as_str();
        let gone = match &walk.query.source {
            _ if self.model.is_erased(viewer) => return false,
            Source::Author(author) => self.model.blocked(viewer, author) || self.model.is_erased(author),
            Source::Home => false,
        };
        if gone && reply.status == 404 {
            return false;
        }
        let page = reply.is(200);
        let given = page["head"].as_str().expect("a page has a head");
        let head = walk.head.get_or_insert_with(|| (given.to_owned(), self.model.posts.len()));
        assert_eq!(given, head.0, "the head changed within a walk");

        let since = walk.since.as_ref().map(|since| since.1);
        let rest_after = |post| self.model.walk(&walk.query, since, head.1, post);
        let mut rest = rest_after(walk.cursor.as_ref().map(|cursor| cursor.last_given));
        if let Some(cursor) = &walk.cursor {
            // What was hidden between those two posts, and shows by now, may have been passed.
            let beyond = rest_after(Some(cursor.first_withheld)).len();
            let between =
                rest[..rest.len() - beyond].iter().filter(|post| post.commit != cursor.first_withheld);
            let passed = between.take_while(|post| page["items"][0]["id"] != post.id).count();
            rest.drain(..passed);
        }
        let expected = &rest[..rest.len().min(limit)];
        assert_eq!(ids(&page), expected.iter().map(|post| post.id.clone()).collect::<Vec<_>>(), "{walk:?}");
        for (item, post) in page["items"].as_array().unwrap().iter().zip(expected) {
            self.compare(item, &self.model.item(viewer, post));
        }
        assert_eq!(page["next"].is_string(), rest.len() > limit, "`next`, with {} posts left", rest.len());
        walk.cursor = page["next"].as_str().map(|next| Cursor {
            next: next.to_owned(),
            last_given: rest[limit - 1].commit,
            first_withheld: rest[limit].commit,
        });
        true
    }

    /// Compares every field that the model knows.
    pub(super) fn compare(&self, item: &Value, expected: &Value) {
        self.compare_at(0, item, expected);
    }

    fn compare_at(&self, depth: usize, item: &Value, expected: &Value) {
        for (name, value) in expected.as_object().unwrap() {
            let mut given = item[name].clone();
            match name.as_str() {
                "reactions" | "comments" if self.erasing => continue,
                // How far a chain of quotes is unfolded is the server's choice.
                "repost_of" if depth > 0 && given.is_null() => continue,
                "repost_of" if value.is_object() => {
                    self.compare_at(depth + 1, &given, value);
                    continue;
                }
                "own_reactions" => given.as_array_mut().unwrap().sort_by_key(Value::to_string),
                _ => {}
            }
            assert_eq!(given, *value, "{name} differs:\n  server {item}\n  model  {expected}");
        }
    }
}
