//! Random writes that notify, undo and redo, and those that mark and filter notifications.

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom},
};
use serde_json::{Value, json};

use super::History;
use crate::support::model::{Act, Op, Reaction};

/// The last two are the application's own.
pub const NOTIFICATION_KINDS: [&str; 12] = [
    "reaction",
    "repost",
    "quote",
    "reply",
    "comment",
    "mention",
    "follow",
    "follow_request",
    "follow_accepted",
    "group_request",
    "reminder",
    "prize",
];

impl History {
    /// `None` leaves the step to the smaller mixes.
    pub(super) fn notifying_op(&mut self) -> Option<Op> {
        match self.rng.random_range(0..100) {
            0..8 => self.toggle_an_act(),
            8..14 => self.join_an_act(),
            14..18 => self.mentioning_edit(),
            18..26 => self.marking_op(),
            26..30 => Some(self.settings_op()),
            30..36 => self.notice_op(),
            _ => None,
        }
    }

    /// Mostly a recent one.
    fn some_act(&mut self, suits: impl Fn(&Act) -> bool) -> Option<Act> {
        let among = self.one_of(&[3, 10, 1000]);
        let acts = self.model.acts.iter().rev().filter(|act| act.notice.is_none() && suits(act));
        acts.take(among).choose(&mut self.rng).cloned()
    }

    /// Undoes an act, or does it again.
    fn toggle_an_act(&mut self) -> Option<Op> {
        let act = self.some_act(|act| !["quote", "reply", "comment"].contains(&act.about.kind.as_str()))?;
        let (actor, redoes) = (act.actor.clone()?, act.undone);
        let (forth, back) = ((actor.clone(), act.recipient.clone()), (act.recipient.clone(), actor.clone()));
        Some(match act.about.kind.as_str() {
            "reaction" | "repost" if redoes => self.do_likewise(&act, actor)?,
            "reaction" => {
                let target = act.about.comment.as_ref().or(act.about.post.as_ref())?;
                let mut all = self.model.reactions.iter().chain(&self.model.comment_reactions);
                let reaction = all.find(|reaction| reaction.user == actor && reaction.target == *target)?;
                reacting(&act, reaction.clone(), false)
            }
            "repost" => {
                let again = json!({"author": actor, "repost_of": act.about.post});
                Op::Delete(self.model.first_repost(&again)?.id.clone())
            }
            "mention" => {
                let changes = json!({"mentions": Vec::from_iter(redoes.then_some(act.recipient))});
                match act.about.comment {
                    Some(comment) => Op::EditComment(comment, changes),
                    None => Op::Edit(act.about.post?, changes),
                }
            }
            "group_request" => {
                let pair = (actor.clone(), act.about.group?);
                Op::As(actor, Box::new(if redoes { Op::Join(pair, Value::Null) } else { Op::Leave(pair) }))
            }
            "follow_accepted" if redoes => self.follow(back),
            "follow_accepted" => Op::Unfollow(back),
            _ if redoes => self.follow(forth),
            _ => Op::Unfollow(forth),
        })
    }

    /// Adds an actor to a notification.
    fn join_an_act(&mut self) -> Option<Op> {
        let act = self.some_act(|act| ["reaction", "repost"].contains(&act.about.kind.as_str()))?;
        let post = act.about.post.as_deref()?;
        let actor = self.user_who(|model, user| model.may_see(user, model.post(post)));
        self.do_likewise(&act, actor)
    }

    fn do_likewise(&mut self, act: &Act, actor: String) -> Option<Op> {
        if act.about.kind == "repost" {
            let mut repost = json!({"id": self.new_id("p"), "author": actor, "repost_of": act.about.post});
            if self.chance(30) {
                repost["audience"] = self.audience();
            }
            return Some(Op::Post(repost));
        }
        let target = act.about.comment.clone().or(act.about.post.clone())?;
        let kind = self.one_of(&["like", "love"]).to_owned();
        Some(reacting(act, Reaction { target, user: actor, kind }, true))
    }

    fn mentioning_edit(&mut self) -> Option<Op> {
        let changes = json!({"mentions": self.mentions()});
        if self.chance(50) {
            return Some(Op::EditComment(self.some_comment()?.id, changes));
        }
        self.post_id().filter(|id| !self.model.post(id).is_repost()).map(|id| Op::Edit(id, changes))
    }

    /// From a page that a user was shown, perhaps some steps ago.
    fn marking_op(&mut self) -> Option<Op> {
        let mut page = self.pages_shown.choose(&mut self.rng)?.clone();
        page.ids.retain(|_| self.chance(50));
        let ids = Some(page.ids).filter(|ids| !ids.is_empty());
        let (user, head) = (page.user.clone(), page.head);
        let op = match self.rng.random_range(0..10) {
            0..3 => Op::MarkSeen { user, head },
            3..4 => Op::MarkRead { user, ids: None, head: Some(head) },
            4..7 => Op::MarkRead { user, ids: Some(ids?), head: None },
            _ => Op::MarkRead { user, ids: Some(ids?), head: Some(head) },
        };
        Some(if self.chance(50) { Op::As(page.user, Box::new(op)) } else { op })
    }

    /// Most of them take a filter off again, so that lists are seldom empty.
    fn settings_op(&mut self) -> Op {
        let filtering = self.model.notification_settings.keys().choose(&mut self.rng).cloned();
        let user = filtering.filter(|_| self.chance(70)).unwrap_or_else(|| self.user());
        let act = self.some_act(|act| act.recipient == user && act.about.post.is_some());
        let post = act.and_then(|act| act.about.post).map(|id| self.model.post(&id).clone());
        let quoted = post.as_ref().and_then(|post| post.repost_of).map(|at| self.model.posts[at].id.clone());
        let muted = quoted.or(post.map(|post| post.id)).filter(|_| self.chance(60));
        let count = self.one_of(&[0, 0, 1, 3]);
        let settings = json!({
            "off": NOTIFICATION_KINDS.sample(&mut self.rng, count).collect::<Vec<_>>(),
            "muted_posts": Vec::from_iter(muted),
            "from": self.one_of(&["everyone", "everyone", "following"]),
        });
        Op::NotificationSettings(user, self.some_of(settings, 70))
    }

    fn notice_op(&mut self) -> Option<Op> {
        let earlier = self.model.notices.iter().rev().take(4).choose(&mut self.rng).cloned();
        Some(match self.rng.random_range(0..10) {
            0..2 => Op::DeleteNotice(earlier?["id"].as_str()?.to_owned()),
            2..3 => Op::Notice(earlier?),
            _ => {
                let optional = json!({
                    "actor": self.user(), "target": self.one_of(&["race", "a/ é"]), "data": {"n": self.ids_made},
                });
                let mut body = self.some_of(optional, 60);
                let count = self.rng.random_range(1..5);
                body["to"] = self.users.sample(&mut self.rng, count).cloned().collect();
                body["id"] = self.new_id("n").into();
                body["kind"] = self.one_of(&["reminder", "reminder", "prize"]).into();
                Op::Notice(body)
            }
        })
    }
}

fn reacting(act: &Act, reaction: Reaction, on: bool) -> Op {
    if act.about.comment.is_some() { Op::ReactToComment(reaction, on) } else { Op::React(reaction, on) }
}
