//! Whether a write must succeed.

use serde_json::Value;

use super::{Listed, Model, Op, Pair, Post, holds};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Accepted,
    /// A 202: someone else must agree.
    Requested,
    /// It succeeds and changes nothing, so as not to tell that a group exists.
    Ignored,
    Refused,
    /// The docs do not say; the model goes along with the server.
    Either,
}

use Verdict::{Accepted, Either, Ignored, Refused, Requested};

fn accepted_if(allowed: bool) -> Verdict {
    if allowed { Accepted } else { Refused }
}

/// For an undoing, which may have nothing to undo.
fn sure_if(is_sure: bool) -> Verdict {
    if is_sure { Accepted } else { Either }
}

impl Model {
    pub fn verdict(&self, op: &Op) -> Verdict {
        let erased = |(user, other): &Pair| self.is_erased(user) || self.is_erased(other);
        match op {
            Op::Follow { pair, .. } if erased(pair) || pair.0 == pair.1 || self.blocked(&pair.0, &pair.1) => {
                Refused
            }
            Op::Follow { pair, .. } if self.must_ask_to_follow(pair) => Requested,
            Op::Accept { pair, .. } if self.is_suspended(&pair.0) => Refused,
            Op::Accept { pair, follow_back: true } if self.must_ask_to_follow_back(pair) => Requested,
            Op::Accept { pair, .. } => {
                accepted_if(self.follow_requests.contains(pair) || self.follows.contains(pair))
            }
            Op::Block(pair, true) | Op::Mute(pair, true) => accepted_if(!erased(pair)),
            Op::Unfollow(pair)
            | Op::Decline(pair)
            | Op::RemoveFollower(pair)
            | Op::Block(pair, false)
            | Op::Mute(pair, false) => sure_if(!erased(pair)),
            Op::Post(body) => self.verdict_on_post(body),
            Op::Edit(id, _) | Op::Redate(id, _) if self.post(id).deleted => Refused,
            Op::Edit(id, _) | Op::Redate(id, _) => sure_if(self.may_engage(&self.post(id).author, id)),
            Op::React(reaction, on) => {
                let is_allowed = self.may_engage(&reaction.user, &reaction.target);
                switching(*on, is_allowed, self.reactions.contains(reaction))
            }
            Op::Comment(post, body) => {
                let author = body["author"].as_str().unwrap();
                let parent = body["reply_to"].as_str().map(|id| self.comment(id));
                let fits =
                    parent.is_none_or(|parent| parent.post == *post && self.sees_comment(author, parent));
                accepted_if(self.may_engage(author, post) && fits)
            }
            Op::EditComment(id, _) if self.comment(id).deleted => Refused,
            Op::EditComment(id, _) | Op::DeleteComment(id) => {
                let comment = self.comment(id);
                sure_if(self.may_engage(&comment.author, &comment.post))
            }
            Op::ReactToComment(reaction, on) => {
                let (user, comment) = (&reaction.user, self.comment(&reaction.target));
                let is_allowed = self.may_engage(user, &comment.post) && self.sees_comment(user, comment);
                switching(*on, is_allowed, self.comment_reactions.contains(reaction))
            }
            Op::Seen(user, _)
            | Op::Topic((user, _), true)
            | Op::List((user, _), _)
            | Op::NotificationSettings(user, _) => accepted_if(!self.is_erased(user)),
            Op::Marker((user, post)) => sure_if(self.may_engage(user, post)),
            Op::DeleteGroup(group) => sure_if(self.groups.contains_key(group)),
            Op::Join((user, group), _) => {
                accepted_if(!self.is_erased(user) && self.groups.contains_key(group))
            }
            Op::Leave((user, group)) => sure_if(!self.is_erased(user) && self.groups.contains_key(group)),
            Op::Topic((user, _), false) | Op::DeleteList((user, _)) => sure_if(!self.is_erased(user)),
            Op::ListMember(list, _, false) => sure_if(self.lists.contains_key(list)),
            Op::ListMember(list, _, true) if !self.lists.contains_key(list) => Refused,
            Op::ListMember((owner, _), listed, true) => match listed {
                Listed::User(user) if self.is_erased(user) => Refused,
                Listed::User(user) => sure_if(!self.blocked(owner, user)),
                Listed::Topic(_) => Accepted,
                Listed::Group(group) if !self.groups.contains_key(group) => Refused,
                Listed::Group(group) => sure_if(self.may_read_group(owner, group)),
            },
            Op::Bookmark((user, post), on) => {
                let is_allowed = !self.is_erased(user) && self.may_see(user, self.post(post));
                switching(*on, is_allowed, self.has_saved(user, post))
            }
            Op::Notice(body) if self.deleted_notices.iter().any(|id| body["id"] == *id) => Refused,
            Op::Notice(body) if body["actor"].as_str().is_some_and(|actor| self.is_erased(actor)) => Refused,
            Op::Hide(id, _) => accepted_if(!self.post(id).deleted),
            Op::HideComment(id, _) => {
                let (comment, post) = (self.comment(id), self.post(&self.comment(id).post));
                if comment.deleted || post.deleted { Refused } else { sure_if(!post.is_repost()) }
            }
            Op::MuteWord((user, _), _) => accepted_if(!self.is_erased(user)),
            Op::As(user, _) if self.is_suspended(user) => Refused,
            Op::As(user, op) => self.verdict_on_token(user, op),
            _ => Accepted,
        }
    }

    /// Whether the user may add something to the post.
    fn may_engage(&self, user: &str, post: &str) -> bool {
        let post = self.post(post);
        !self.is_erased(user) && self.may_see(user, post) && !self.is_outside(user, post)
    }

    pub fn may_post_in(&self, user: &str, group: &str) -> bool {
        self.moderates(user, group)
            || self.member(user, group).is_some() && self.groups[group]["posting"] == "members"
    }

    fn verdict_on_post(&self, body: &Value) -> Verdict {
        let author = body["author"].as_str().unwrap();
        if self.is_erased(author)
            || body["group"].as_str().is_some_and(|group| !self.may_post_in(author, group))
        {
            return Refused;
        }
        let Some(named) = body["repost_of"].as_str().map(|id| self.post(id)) else { return Accepted };
        let (original, is_plain) = (self.original(named), body["text"].is_null());
        let has = |field: &str| body.get(field).is_some_and(|value| *value != serde_json::json!([]));
        if is_plain && ["group", "topics", "mentions"].into_iter().any(has) {
            Refused
        } else if self.may_see(author, named) && self.is_open_to_all(named) && self.is_open_to_all(original) {
            Accepted
        } else if self.first_repost(body).is_some() {
            Either
        } else if !self.may_see(author, original)
            || self.is_in_private(original)
            || is_plain && !original.has_plain_public_audience()
        {
            Refused
        } else {
            Either
        }
    }

    fn verdict_on_token(&self, user: &str, op: &Op) -> Verdict {
        let owns = |group: &str| self.role(user, group) == Some("owner");
        let controls = |post: &Post| {
            post.author == user || post.group.as_ref().is_some_and(|group| self.moderates(user, group))
        };
        match op {
            Op::Group(group, _) if self.groups.contains_key(group) => accepted_if(owns(group)),
            Op::Group(group, _) => accepted_if(group.starts_with(&format!("{user}:"))),
            Op::Leave((leaver, _)) if leaver == user => Accepted,
            Op::DeleteGroup(group) if !self.knows_of_group(user, group) => Ignored,
            Op::DeleteGroup(group) => accepted_if(owns(group)),
            Op::Join((joiner, group), _) if self.is_erased(joiner) || !self.groups.contains_key(group) => {
                Refused
            }
            Op::Join((joiner, group), body) => self.verdict_on_joining(user, joiner, group, body),

            Op::Leave((leaver, group)) => {
                accepted_if(owns(group) || self.moderates(user, group) && !self.moderates(leaver, group))
            }
            Op::Delete(post) => accepted_if(controls(self.post(post))),
            Op::DeleteComment(id) => {
                let comment = self.comment(id);
                accepted_if(comment.author == user || controls(self.post(&comment.post)))
            }
            Op::EditComment(id, _) => {
                let comment = self.comment(id);
                accepted_if(comment.author == user && !comment.hidden && self.may_engage(user, &comment.post))
            }
            _ => self.verdict(op),
        }
    }

    fn verdict_on_joining(&self, user: &str, joiner: &str, group: &str, body: &Value) -> Verdict {
        let role = self.role(joiner, group);
        if let Some(wanted) = body["role"].as_str().filter(|_| self.role(user, group) != Some("owner")) {
            return if wanted == role.unwrap_or("member") { Either } else { Refused };
        }
        if joiner != user {
            let is_known = role.is_some() || holds(&self.join_requests, joiner, group);
            return accepted_if(is_known && self.moderates(user, group));
        }
        match self.groups[group]["join"].as_str() {
            _ if role.is_some() => Accepted,
            Some("open") => Accepted,
            Some("request") => Requested,
            _ => Refused,
        }
    }
}

/// For a PUT or DELETE of something that a user leaves on a post. A retry may pass though it is not allowed now.
fn switching(on: bool, is_allowed: bool, is_there: bool) -> Verdict {
    if on && !is_there { accepted_if(is_allowed) } else { sure_if(is_allowed) }
}
