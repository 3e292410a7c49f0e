//! What a moderator has taken down, and muted words.

use super::{Comment, Model, Post};

impl Model {
    pub fn is_suspended(&self, user: &str) -> bool {
        self.suspended.iter().any(|suspended| suspended == user)
    }

    pub(super) fn is_taken_down(&self, post: &Post) -> bool {
        post.hidden || self.is_suspended(&post.author)
    }

    /// An author can still fetch their hidden post by its id.
    pub fn may_fetch_hidden_post(&self, viewer: &str, post: &Post) -> bool {
        post.hidden && !post.deleted && post.author == viewer && !self.is_suspended(viewer)
    }

    pub fn may_fetch_hidden_comment(&self, viewer: &str, comment: &Comment) -> bool {
        let is_own = comment.author == viewer && !self.is_suspended(viewer);
        comment.hidden && !comment.deleted && is_own && self.may_see(viewer, self.post(&comment.post))
    }

    pub(super) fn has_muted_word(&self, reader: &str, text: &str) -> bool {
        let text = text.to_lowercase();
        let is_in_text = |word: &str| match word.chars().all(|letter| ('一'..='龯').contains(&letter)) {
            true => text.contains(word),
            false => text.split(|letter: char| !letter.is_alphanumeric()).any(|other| other == word),
        };
        self.muted_words.iter().any(|(user, word)| user == reader && is_in_text(word))
    }

    pub(super) fn is_muted_by_word(&self, reader: &str, post: &Post) -> bool {
        let has_topic = post.topics.iter().any(|topic| super::holds(&self.muted_words, reader, topic));
        post.author != reader && (has_topic || self.has_muted_word(reader, &post.text))
    }
}
