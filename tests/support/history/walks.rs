//! Walks over feeds, each page of which is compared with the model as it is at that moment.

use serde_json::Value;

use super::{History, assert_matches};
use crate::support::{
    Reply, encode, ids,
    model::{Entry, Head, Query, Source},
};

#[derive(Clone, Debug)]
pub struct Walk {
    pub(super) query: Query,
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

    /// The walk on from a page whose `next` lies between these two entries.
    pub(super) fn below(query: Query, head: Head, next: &str, [last, withheld]: [Entry; 2]) -> Walk {
        let cursor =
            Cursor { next: next.to_owned(), last_given: last.number, first_withheld: withheld.number };
        Walk { query, since: None, head: Some(head), cursor: Some(cursor) }
    }

    /// The walk over what was committed after this one began.
    pub fn poll(&self) -> Walk {
        Walk { since: self.head.clone(), ..Walk::new(self.query.clone()) }
    }

    pub fn has_ended(&self) -> bool {
        self.head.is_some() && self.cursor.is_none()
    }

    fn path(&self, limit: usize) -> String {
        let path = self.query.path(limit);
        match (&self.cursor, &self.since) {
            (Some(cursor), _) => path + "&cursor=" + &encode(&cursor.next),
            (None, Some((since, _))) => path + "&since=" + &encode(since),
            (None, None) => path,
        }
    }
}

impl History {
    /// Reads and checks the next page. False if the walk has lost its reader or its source.
    pub(super) async fn turn_page(&mut self, walk: &mut Walk, limit: usize) -> bool {
        let reply = self.get(&walk.path(limit)).await;
        let Some(page) = self.page_unless_gone(&walk.query, reply) else { return false };
        let given = page["head"].as_str().expect("a page has a head");
        let head = walk.head.get_or_insert_with(|| (given.to_owned(), self.model.head(&walk.query)));
        assert_eq!(given, head.0, "the head changed within a walk");

        let since = walk.since.as_ref().map(|since| since.1);
        let rest_after = |post| self.model.walk(&walk.query, since, head.1, post);
        let mut rest = rest_after(walk.cursor.as_ref().map(|cursor| cursor.last_given));
        if let Some(cursor) = &walk.cursor {
            // What was hidden between those two posts, and shows by now, may have been passed.
            let beyond = rest_after(Some(cursor.first_withheld)).len();
            let between =
                rest[..rest.len() - beyond].iter().filter(|entry| entry.number != cursor.first_withheld);
            let passed = between.take_while(|entry| page["items"][0]["id"] != entry.post.id).count();
            rest.drain(..passed);
        }
        self.compare_page(&walk.query, &page, &rest[..rest.len().min(limit)]);
        assert_eq!(page["next"].is_string(), rest.len() > limit, "`next`, with {} posts left", rest.len());
        walk.cursor = page["next"].as_str().map(|next| Cursor {
            next: next.to_owned(),
            last_given: rest[limit - 1].number,
            first_withheld: rest[limit].number,
        });
        true
    }

    pub(super) fn page_unless_gone(&self, query: &Query, reply: Reply) -> Option<Value> {
        if self.model.is_erased(&query.viewer) {
            return None;
        }
        if !self.model.may_read(query) {
            reply.problem(404);
            return None;
        }
        let is_gone =
            |author: &str| self.model.blocked(&query.viewer, author) || self.model.is_erased(author);
        match &query.source {
            Source::Author(author) if reply.status == 404 && is_gone(author) => None,
            _ => Some(reply.is(200)),
        }
    }

    pub(super) fn compare_page(&self, query: &Query, page: &Value, expected: &[Entry]) {
        let expected_ids: Vec<_> = expected.iter().map(|entry| entry.post.id.clone()).collect();
        assert_eq!(ids(page), expected_ids, "the server's and the model's posts for {query:?}");
        for (item, entry) in page["items"].as_array().unwrap().iter().zip(expected) {
            assert_matches(item, &self.model.item(&query.viewer, entry.post, &query.expand));
        }
    }
}
