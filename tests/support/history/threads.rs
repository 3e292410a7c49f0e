//! Reads of a conversation, in each shape and order.

use rand::seq::IndexedRandom;

use super::{History, assert_matches, compare::assert_same_reactions};
use crate::support::{encode, ids, model::Comment};

impl History {
    /// Mostly a recent one; it may be deleted.
    pub(super) fn some_comment(&mut self) -> Option<Comment> {
        let oldest = if self.chance(75) { self.model.comments.len().saturating_sub(5) } else { 0 };
        self.model.comments[oldest..].choose(&mut self.rng).cloned()
    }

    pub(super) async fn check_thread(&mut self) {
        let Some(comment) = self.some_comment() else { return };
        let (id, post) = (&comment.id, &comment.post);
        let viewer = self.user_who(|model, user| model.may_see(user, model.post(post)));
        let as_viewer = format!("viewer={}", encode(&viewer));
        let single = self.get(&format!("/v1/comments/{id}?{as_viewer}")).await;
        let reactions = self.get(&format!("/v1/comments/{id}/reactions?limit=200&{as_viewer}")).await;
        if self.model.sees_comment(&viewer, &comment) {
            assert_matches(&single.is(200), &self.model.comment_item(&viewer, &comment, false));
            assert_same_reactions(&reactions.is(200), &self.model.reactions_on_comment(&viewer, &comment));
        } else if self.model.may_fetch_hidden_comment(&viewer, &comment) {
            assert_eq!((&single.is(200)["hidden"], reactions.status), (&true.into(), 404));
        } else {
            assert_eq!([single.status, reactions.status], [404; 2]);
        }
        if !self.model.may_see(&viewer, self.model.post(post)) {
            self.get(&format!("/v1/comments/{id}/replies?{as_viewer}")).await.problem(404);
            return;
        }

        let model = self.model.clone();
        let all = model.comments_on(&viewer, model.post(post));
        self.check_comments(&viewer, &format!("/v1/posts/{post}/comments?"), all).await;
        let mut levels = vec![(format!("/v1/posts/{post}/comments?top_level=true&"), None)];
        while let Some((path, parent)) = levels.pop() {
            let level = model.thread(&viewer, post, parent);
            for comment in &level {
                if comment.id == *id || !model.thread(&viewer, post, Some(&comment.id)).is_empty() {
                    levels.push((format!("/v1/comments/{}/replies?", comment.id), Some(&comment.id)));
                }
            }
            self.check_comments(&viewer, &path, level).await;
        }
    }

    /// `expected` is oldest first.
    async fn check_comments(&mut self, viewer: &str, path: &str, mut expected: Vec<&Comment>) {
        let (order, limit) = (self.one_of(&["oldest", "newest", "top"]), self.one_of(&[1, 2, 20, 20]));
        let with_author = self.chance(50);
        let expand = if with_author { "&expand=author" } else { "" };
        let path = format!("{path}viewer={}&order={order}&limit={limit}{expand}", encode(viewer));
        let given = self.get_all(&path).await;
        self.model.order_comments(viewer, &mut expected, order);
        assert_eq!(ids(&given), expected.iter().map(|comment| comment.id.clone()).collect::<Vec<_>>());
        for (item, comment) in given.as_array().unwrap().iter().zip(expected) {
            assert_matches(item, &self.model.comment_item(viewer, comment, with_author));
        }
    }
}
