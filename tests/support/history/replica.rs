//! The newest part of a home feed, as a client holds it that is told only of changes.

use std::{cmp::Reverse, collections::BTreeSet};

use serde_json::Value;

use super::compare::compare;
use crate::support::{
    encode, ids, micros,
    model::{Key, Model, Op, Query},
};

#[derive(Clone, Debug)]
pub struct Replica {
    pub query: Query,
    pub held: Vec<Value>,
    /// The place down to which it answers for the feed, unless it holds all.
    pub floor: Option<Key>,
    /// What the reader could see at some time since the head.
    could_see: BTreeSet<String>,
    redated: BTreeSet<String>,
    has_other_words: bool,
    /// Whether the reader was erased, or the database replaced, since the head.
    pub is_uprooted: bool,
}

fn created_at(item: &Value) -> i64 {
    micros(&item["created_at"])
}

/// By the time that the client was given, which may be out of date.
fn place(model: &Model, item: &Value) -> Key {
    (created_at(item), model.post(item["id"].as_str().unwrap()).commit)
}

/// A change to a profile is no change to the items that show it.
fn without_profiles(mut item: Value) -> Value {
    match &mut item {
        Value::Object(fields) => {
            fields.remove("author_profile");
            fields.values_mut().for_each(|field| *field = without_profiles(field.take()));
        }
        Value::Array(parts) => parts.iter_mut().for_each(|part| *part = without_profiles(part.take())),
        _ => {}
    }
    item
}

impl Replica {
    pub fn new(query: Query, model: &Model) -> Replica {
        let (could_see, redated) = Default::default();
        let mut replica = Replica {
            query,
            held: vec![],
            floor: None,
            could_see,
            redated,
            has_other_words: false,
            is_uprooted: false,
        };
        replica.observe(model);
        replica
    }

    /// Must be called with each state that the model passes through.
    pub fn observe(&mut self, model: &Model) {
        self.is_uprooted |= model.is_erased(&self.query.viewer);
        for post in &model.posts {
            if !self.could_see.contains(&post.id) && model.may_see(&self.query.viewer, post) {
                self.could_see.insert(post.id.clone());
            }
        }
    }

    /// Must be called with each write that was accepted.
    pub fn observe_write(&mut self, op: &Op) {
        self.has_other_words |= matches!(op, Op::MuteWord((user, _), _) if *user == self.query.viewer);
        if let Op::Redate(id, _) = op {
            self.redated.insert(id.clone());
        }
    }

    /// The client has a head of this moment.
    pub fn move_head(&mut self, model: &Model) {
        self.could_see.clear();
        self.redated.clear();
        (self.is_uprooted, self.has_other_words) = (false, false);
        self.observe(model);
    }

    /// A page of the feed, below what it holds.
    pub fn add_page(&mut self, model: &Model, page: &Value) {
        for item in page["items"].as_array().unwrap() {
            self.held.retain(|held| held["id"] != item["id"]);
            let last = self.held.partition_point(|held| created_at(held) >= created_at(item));
            self.held.insert(last, item.clone());
        }
        self.floor = self.held.last().filter(|_| page["next"].is_string()).map(|last| place(model, last));
    }

    /// First among the posts of its time, unless it is to go below one of them.
    pub fn put(&mut self, item: &Value, below: &Value) {
        self.held.retain(|held| held["id"] != item["id"]);
        let first = self.held.partition_point(|held| created_at(held) > created_at(item));
        let above =
            self.held.iter().position(|held| held["id"] == *below && created_at(held) == created_at(item));
        self.held.insert(above.map_or(first, |above| above + 1), item.clone());
    }

    pub fn is_below_floor(&self, model: &Model, item: &Value) -> bool {
        self.floor.is_some_and(|floor| place(model, item) < floor)
    }

    pub fn remove(&mut self, id: &str) {
        assert!(self.could_see.contains(id), "{} is told of {id}, but could not see it", self.query.viewer);
        self.held.retain(|held| held["id"] != id);
    }

    /// Gives up what lies below the oldest post that is left, and names that post.
    pub fn oldest(&mut self, model: &Model) -> Option<String> {
        let last = self.held.last().filter(|_| self.floor.is_some())?;
        self.floor = Some(place(model, last));
        last["id"].as_str().map(String::from)
    }

    /// It then has no post to name as `oldest`, and must read a first page.
    pub fn has_run_dry(&self) -> bool {
        self.floor.is_some() && self.held.is_empty()
    }

    /// The causes that a history can reach.
    pub fn may_be_reset(&self, oldest: Option<&str>) -> bool {
        self.is_uprooted || self.has_other_words || oldest.is_some_and(|oldest| self.redated.contains(oldest))
    }

    /// For `changes` or `live`: the parameters of its pages but for `limit`, and `oldest`.
    pub fn parameters(&self, oldest: Option<&str>) -> String {
        let filters = self.query.path(1).split_once("limit=1").unwrap().1.to_owned();
        filters + &oldest.map_or(String::new(), |oldest| format!("&oldest={}", encode(oldest)))
    }

    /// With what a new walk would give.
    pub fn compare(&self, model: &Model) -> Result<(), String> {
        let mut feed = model.whole(&self.query);
        feed.retain(|entry| self.floor.is_none_or(|floor| entry.post.key() >= floor));
        let (held, expected) = (ids(&self.held.clone().into()), feed.iter().map(|entry| &entry.post.id));
        if !held.iter().eq(expected.clone()) {
            return Err(format!(
                "{:?} holds\n  {held:?}, and not\n  {:?}",
                self.query,
                Vec::from_iter(expected)
            ));
        }
        self.held.iter().zip(feed).try_for_each(|(item, entry)| {
            compare(item, &without_profiles(model.item(&self.query.viewer, entry.post, &self.query.expand)))
        })
    }

    /// The items of one answer are whole, as they are now, within the client's part and in the feed's order.
    pub fn check_items(&self, model: &Model, items: &[Value]) {
        for item in items {
            let post = model.post(item["id"].as_str().unwrap());
            assert!(model.may_see(&self.query.viewer, post) && !self.is_below_floor(model, item), "{item}");
            super::assert_matches(item, &model.item(&self.query.viewer, post, &self.query.expand));
        }
        assert!(items.is_sorted_by_key(|item| Reverse(place(model, item))), "{items:?}");
    }
}
