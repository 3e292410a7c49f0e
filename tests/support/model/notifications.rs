//! The list and the badge that a user's acts make.

use serde_json::{Value, json};

use super::{Act, Gathering, Model, holds};

/// All acts numbered below a mark are marked.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub seen: usize,
    pub read: usize,
    pub read_singly: Vec<(Gathering, usize)>,
}

pub struct Notification<'a> {
    pub gathering: Gathering,
    /// Those that are shown, latest first.
    pub acts: Vec<&'a Act>,
    pub seen: bool,
    pub read: bool,
}

impl Model {
    pub fn notification_settings(&self, user: &str) -> Value {
        let defaults = || json!({"off": [], "muted_posts": [], "from": "everyone"});
        self.notification_settings.get(user).map_or_else(defaults, Value::clone)
    }

    /// The rules that only some kinds have.
    fn admits(&self, act: &Act, actor: &str) -> bool {
        let (recipient, about) = (act.recipient.as_str(), &act.about);
        match (about.kind.as_str(), about.post.as_deref().map(|id| self.post(id))) {
            ("reaction", Some(post)) => self.sees_engagement(recipient, post, actor),
            ("repost", Some(post)) => self
                .reposts_of(post)
                .iter()
                .any(|repost| repost.author == actor && self.may_see_at_any_age(recipient, repost)),
            ("group_request", _) => self.moderates(recipient, about.group.as_deref().unwrap()),
            _ => true,
        }
    }

    fn is_shown(&self, act: &Act, settings: &Value) -> bool {
        let (recipient, about) = (act.recipient.as_str(), &act.about);
        let actor_passes = act.actor.as_deref().is_none_or(|actor| {
            !self.blocked(recipient, actor)
                && !self.is_suspended(actor)
                && !holds(&self.mutes, recipient, actor)
                && (settings["from"] == "everyone" || self.follows(recipient, actor))
                && self.admits(act, actor)
        });
        let post_passes = about.post.as_deref().map(|id| self.post(id)).is_none_or(|post| {
            let quoted = post.repost_of.filter(|_| about.kind == "quote").map(|at| &self.posts[at]);
            self.may_see(recipient, post)
                && !self.is_outside(recipient, post)
                && !quoted.into_iter().chain([post]).any(|post| has(&settings["muted_posts"], &post.id))
        });
        // One who is suspended is still told of reactions to their own comments.
        let comment_passes = about.comment.as_deref().map(|id| self.comment(id)).is_none_or(|comment| {
            self.sees_comment(recipient, comment)
                || comment.author == recipient && !comment.deleted && !comment.hidden
        });
        let has_muted_word = match (about.kind.as_str(), &about.comment, &about.post) {
            ("reaction" | "repost", ..) => false,
            (_, Some(id), _) => {
                self.has_muted_word(recipient, self.comment(id).fields["text"].as_str().unwrap())
            }
            (_, None, post) => {
                post.as_ref().is_some_and(|id| self.is_muted_by_word(recipient, self.post(id)))
            }
        };
        actor_passes
            && post_passes
            && !has_muted_word
            && comment_passes
            && !has(&settings["off"], &about.kind)
    }

    /// The whole list, of these kinds or of all.
    pub fn notifications(&self, user: &str, kinds: &[&str]) -> Vec<Notification<'_>> {
        let settings = self.notification_settings(user);
        let marks = self.notification_marks.get(user).cloned().unwrap_or_default();
        let mut list = Vec::<Notification>::new();
        for act in self.acts.iter().rev().filter(|act| act.recipient == user && !act.forgotten && !act.undone)
        {
            if !self.is_shown(act, &settings) || !kinds.is_empty() && !kinds.contains(&&*act.about.kind) {
                continue;
            }
            let gathering = act.gathering();
            if let Some(known) = list.iter_mut().find(|known| known.gathering == gathering) {
                known.acts.push(act);
                continue;
            }
            let is_read_singly =
                marks.read_singly.iter().any(|(read, mark)| *read == gathering && act.number < *mark);
            let (seen, read) = (act.number < marks.seen, act.number < marks.read || is_read_singly);
            list.push(Notification { gathering, acts: vec![act], seen, read });
        }
        list
    }

    pub fn badge(&self, user: &str, kinds: &[&str]) -> Value {
        let list = self.notifications(user, kinds);
        let unseen = list.iter().filter(|notification| !notification.seen).take(100).count();
        let unread = list.iter().filter(|notification| !notification.read).take(100).count();
        json!({"unseen": unseen, "unread": unread})
    }

    /// Without `id` and `at`, which the server chooses.
    pub fn notification_item(&self, notification: &Notification, expand: &[&str]) -> Value {
        let Act { recipient, about, notice, .. } = notification.acts[0];
        let mut actors = Vec::<&str>::new();
        for actor in notification.acts.iter().filter_map(|act| act.actor.as_deref()) {
            if !actors.contains(&actor) {
                actors.push(actor);
            }
        }
        let latest = &actors[..actors.len().min(3)];
        let mut item = json!({
            "kind": about.kind,
            "post": about.post,
            "comment": about.comment,
            "group": about.group,
            "target": about.target,
            "data": notice.as_ref().map(|body| &body["data"]),
            "actors": latest,
            "actor_count": actors.len(),
            "seen": notification.seen,
            "read": notification.read,
        });
        if expand.contains(&"author") {
            item["actor_profiles"] = latest.iter().map(|actor| self.profile(actor)).collect();
        }
        if expand.contains(&"post") {
            item["post_item"] = about.post.as_ref().map(|id| self.item(recipient, self.post(id), &[])).into();
        }
        if expand.contains(&"comment") {
            let comment = about.comment.as_ref().map(|id| self.comment(id));
            item["comment_item"] = comment.map(|comment| self.comment_without_counts(comment, false)).into();
        }
        item
    }
}

pub(super) fn has(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|names| names.iter().any(|listed| listed == name))
}
