//! Random writes of a moderator, and muted words.

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom},
};
use serde_json::json;

use super::History;
use crate::support::model::Op;

/// The last two are topics too.
const WORDS: [&str; 7] = ["cat", "CAT", "Edit", "text", "猫", "#Rust", "été"];
const TEXTS: [&str; 6] =
    ["A Cat, asleep", "concatenated cats", "私は猫が好き", "RUST is here", "cat", "edited"];

impl History {
    /// `None` leaves the step to the smaller mixes. About half of these undo another, so that feeds are seldom empty.
    pub(super) fn moderating_op(&mut self) -> Option<Op> {
        let model = &self.model;
        let suspended =
            model.suspended.iter().filter(|user| !model.is_erased(user)).choose(&mut self.rng).cloned();
        let hidden =
            model.posts.iter().filter(|post| post.hidden).choose(&mut self.rng).map(|post| post.id.clone());
        let hidden_comment = model.comments.iter().filter(|comment| comment.hidden).choose(&mut self.rng);
        let hidden_comment = hidden_comment.map(|comment| comment.id.clone());
        let muted = model.muted_words.choose(&mut self.rng).cloned();
        Some(match self.rng.random_range(0..100) {
            0..5 if model.suspended.len() < 2 => Op::Suspend(self.living_user(), true),
            0..9 => Op::Suspend(suspended?, false),
            9..13 => Op::Hide(self.post_id()?, true),
            13..16 => Op::Hide(hidden?, false),
            16..19 => Op::HideComment(self.some_comment()?.id, true),
            19..21 => Op::HideComment(hidden_comment?, false),
            21..24 => Op::MuteWord((self.user(), self.one_of(&WORDS).to_owned()), true),
            24..25 => Op::MuteWord(muted?, false),
            25..29 => {
                let post = self.post_id().filter(|id| !self.model.post(id).is_repost())?;
                Op::Edit(post, json!({"text": self.one_of(&TEXTS)}))
            }
            29..31 => Op::EditComment(self.some_comment()?.id, json!({"text": self.one_of(&TEXTS)})),
            _ => return None,
        })
    }
}
