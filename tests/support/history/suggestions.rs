//! Whom to follow. Scores may still count a deleted post or an erased follower, so tests/api/suggestions checks the order.

use rand::RngExt;

use super::History;
use crate::support::{encode, field, ids};

impl History {
    pub(super) async fn check_suggestions(&mut self, reader: &str) {
        let (is_key, limit) = (self.rng.random_bool(0.5), self.one_of(&[1, 20]));
        let viewer = if is_key { String::new() } else { format!("&viewer={}", encode(reader)) };
        let walk =
            self.get_all(&format!("/v1/users/{}/suggestions?limit={limit}{viewer}", encode(reader))).await;
        let (given, model) = (ids(&walk), &self.model);
        for (at, (user, reason)) in given.iter().zip(field(&walk, "reason")).enumerate() {
            assert!(model.may_suggest(reader, user) && !given[..at].contains(user), "{user} in {walk}");
            assert_eq!(reason == "follows_you", model.follows(user, reader), "{user} in {walk}");
            let has_votes = model.votes(reader, user, is_key) > 0.0;
            assert!(reason != "friends_of_friends" || has_votes || self.erasing, "{user} in {walk}");
        }
        let expected = model.suggestions(reader, &self.users, is_key);
        for suggested in expected.iter().filter(|suggested| suggested.reason != "engaged_with") {
            assert!(given.contains(&suggested.user), "no {suggested:?} in {walk}");
        }
    }
}
