//! Feeds that are opened at a post or at the marker, and paged both ways from there.

use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::{History, walks::Walk};
use crate::support::{
    encode,
    model::{Key, Query, Source},
};

impl History {
    pub(super) async fn open_in_the_middle(&mut self, limit: usize) {
        let query = self.query();
        match query.source {
            Source::Bookmarks => {}
            Source::Home if self.chance(50) => self.open_at_marker(query.expand, limit).await,
            _ => self.open_at_post(query, limit).await,
        }
    }

    async fn open_at_marker(&mut self, expand: Vec<&'static str>, limit: usize) {
        let reader = self.user_who(|model, user| model.markers.contains_key(user));
        let (newer, marker) = (json!(self.model.newer(&reader)), self.model.markers.get(&reader).copied());
        let shown = self.get(&format!("/v1/users/{}/marker", encode(&reader))).await.is(200);
        assert_eq!(shown["newer"], newer, "{shown}");
        let query = Query { expand, ..Query::home(&reader) };
        let page = self.page_both_ways(query, "at_marker=true", marker.unwrap_or((i64::MAX, 0)), limit).await;
        assert_eq!(page.expect("a home feed is there")["newer"], newer);
    }

    async fn open_at_post(&mut self, query: Query, limit: usize) {
        let in_feed = self.model.whole(&query).choose(&mut self.rng).map(|entry| entry.post.id.clone());
        let Some(id) = in_feed.filter(|_| self.chance(65)).or_else(|| self.post_id()) else { return };
        let post = self.model.post(&id).clone();
        if self.model.may_see(&query.viewer, &post) {
            self.page_both_ways(query, &format!("at={id}"), post.key(), limit).await;
        } else {
            self.get(&format!("{}&at={id}", query.path(limit))).await.problem(404);
        }
    }

    /// Goes up by a few pages, and leaves the way down from each for later. Gives the first.
    async fn page_both_ways(&mut self, query: Query, at: &str, place: Key, limit: usize) -> Option<Value> {
        let path = query.path(limit);
        let reply = self.get(&format!("{path}&{at}")).await;
        let first = self.page_unless_gone(&query, reply)?;
        let head = (first["head"].as_str().expect("a page has a head").to_owned(), self.model.head(&query));
        let mut start = self.model.whole(&query).iter().filter(|entry| entry.post.key() > place).count();
        let (mut page, mut end) = (first.clone(), start + limit);
        for _ in 0..4 {
            let feed = self.model.whole(&query);
            self.compare_page(&query, &page, &feed[start..end.min(feed.len())]);
            assert_eq!(page["head"], first["head"], "the head changed within a walk");
            assert_eq!(page["previous"].is_string(), start > 0, "`previous`, with {start} posts above");
            let next = page["next"].as_str();
            assert!(next.is_some() || end >= feed.len(), "no `next` after {end} of {}", feed.len());
            if let Some(next) = next.filter(|_| end >= feed.len()) {
                // A page that was read upwards has not looked below itself.
                assert_ne!(page, first, "`next` at the end");
                let below = self.get(&format!("{path}&cursor={}", encode(next))).await.is(200);
                assert_eq!((&below["items"], &below["next"]), (&json!([]), &Value::Null));
            } else if let Some(next) = next {
                let mut below = Walk::below(query.clone(), head.clone(), next, [feed[end - 1], feed[end]]);
                if self.chance(50) {
                    self.turn_page(&mut below, limit).await;
                }
                self.pause(below);
            }
            let Some(previous) = page["previous"].as_str() else { break };
            page = self.get(&format!("{path}&cursor={}", encode(previous))).await.is(200);
            (start, end) = (start.saturating_sub(limit), start);
        }
        Some(first)
    }
}
