//! What each accepted write changes.

use serde_json::{Value, json};

use super::{
    Bookmark, Comment, List, Listed, Member, Model, Op, Pair, Post, Verdict, fold, notifications::has,
    ops::merge,
};
use crate::support::micros;

impl Model {
    /// `stored` holds the posts or the comment that it wrote, for the times that the server chose.
    pub fn apply(&mut self, op: &Op, stored: &[Value]) {
        self.note_acts(op);
        self.change(op, stored);
        self.note_undoing();
    }

    fn change(&mut self, op: &Op, stored: &[Value]) {
        match op {
            Op::Follow { pair, .. } if self.must_ask_to_follow(pair) => {
                set(&mut self.follow_requests, pair, true);
            }
            Op::Follow { pair, reposts } => {
                self.add_follow(pair);
                set(&mut self.follows_without_reposts, pair, *reposts == Some(false));
            }
            Op::Unfollow(pair) | Op::RemoveFollower(pair) => self.end_follows(|follow| follow == pair),
            Op::Accept { pair, follow_back } => {
                let back = (pair.1.clone(), pair.0.clone());
                if self.must_ask_to_follow_back(pair) && *follow_back {
                    set(&mut self.follow_requests, &back, true);
                } else if *follow_back {
                    self.add_follow(&back);
                }
                self.add_follow(pair);
            }
            Op::Decline(pair) => set(&mut self.follow_requests, pair, false),
            Op::Block(pair, on) => {
                set(&mut self.blocks, pair, *on);
                self.end_follows(|follow| {
                    *on && (follow == pair || follow.0 == pair.1 && follow.1 == pair.0)
                });
            }
            Op::Mute(pair, on) => set(&mut self.mutes, pair, *on),
            Op::Post(body) => self.add_post(body, &stored[0]),
            Op::Edit(id, changes) => {
                let at = self.post(id).commit;
                self.change_post(at, changes);
                self.posts[at].edited_at = stored[0]["edited_at"].clone();
            }
            Op::Redate(id, created_at) => {
                let at = self.post(id).commit;
                self.posts[at].created_at = *created_at;
            }
            Op::Delete(id) => self.posts.iter_mut().for_each(|post| post.deleted |= post.id == *id),
            Op::Batch { follows, posts } => {
                follows.iter().for_each(|pair| self.add_follow(pair));
                posts.iter().zip(stored).for_each(|(body, stored)| self.add_post(body, stored));
            }
            Op::Profile(user, changes) => {
                set(&mut self.erased, user, false);
                merge(self.profiles.entry(user.clone()).or_default(), changes);
            }
            Op::React(reaction, on) => set(&mut self.reactions, reaction, *on),
            Op::Comment(post, body) => self.add_comment(post, body, &stored[0]),
            Op::EditComment(id, changes) => {
                let comment = self.comments.iter_mut().find(|comment| comment.id == *id).unwrap();
                merge(&mut comment.fields, changes);
                comment.fields["edited_at"] = stored[0]["edited_at"].clone();
            }
            Op::DeleteComment(id) => {
                self.comments.iter_mut().for_each(|comment| comment.deleted |= comment.id == *id);
            }
            Op::ReactToComment(reaction, on) => set(&mut self.comment_reactions, reaction, *on),
            Op::Seen(user, posts) => self.seen.extend(posts.iter().map(|post| (user.clone(), post.clone()))),
            Op::Marker((user, post)) => {
                self.markers.insert(user.clone(), self.post(post).key());
            }
            Op::Group(id, changes) => {
                let defaults = json!({
                    "id": id, "name": null, "data": null, "server_data": null,
                    "visibility": "private", "join": "invite", "posting": "members",
                });
                merge(self.groups.entry(id.clone()).or_insert(defaults), changes);
            }
            Op::DeleteGroup(id) => self.delete_group(id),
            Op::Join(pair, changes) => self.join(pair, changes),
            Op::Leave(pair) => self.leave(|user, group| *user == pair.0 && *group == pair.1),
            Op::Topic((user, topic), on) => set(&mut self.followed_topics, &(user.clone(), fold(topic)), *on),
            Op::List(list, changes) => {
                let empty =
                    List { fields: json!({"id": list.1, "name": null, "exclusive": false}), members: vec![] };
                merge(&mut self.lists.entry(list.clone()).or_insert(empty).fields, changes);
            }
            Op::DeleteList(list) => self.lists.retain(|other, _| other != list),
            Op::ListMember(list, listed, on) => {
                let listed =
                    if let Listed::Topic(topic) = listed { &Listed::Topic(fold(topic)) } else { listed };
                if let Some(list) = self.lists.get_mut(list) {
                    set(&mut list.members, listed, *on);
                }
            }
            Op::Bookmark((user, post), true) if self.has_saved(user, post) => {}
            Op::Bookmark((user, post), true) => {
                self.bookmarks.push(Bookmark { user: user.clone(), post: post.clone(), forgotten: false });
            }
            Op::Bookmark((user, post), false) => {
                for saved in &mut self.bookmarks {
                    saved.forgotten |= saved.user == *user && saved.post == *post;
                }
            }
            Op::Erase(user) => self.erase(user),
            Op::Suspend(user, on) => set(&mut self.suspended, user, *on),
            Op::Hide(id, on) => {
                self.posts.iter_mut().filter(|post| post.id == *id).for_each(|post| post.hidden = *on)
            }
            Op::HideComment(id, on) => self
                .comments
                .iter_mut()
                .filter(|comment| comment.id == *id)
                .for_each(|comment| comment.hidden = *on),
            Op::MuteWord((user, word), on) => set(&mut self.muted_words, &(user.clone(), fold(word)), *on),
            Op::MarkSeen { user, head } => {
                let marks = self.notification_marks.entry(user.clone()).or_default();
                marks.seen = marks.seen.max(head.1);
            }
            Op::MarkRead { user, ids, head } => {
                let mark = head.as_ref().map_or(self.acts.len(), |head| head.1);
                let marks = self.notification_marks.entry(user.clone()).or_default();
                match ids {
                    Some(ids) => marks.read_singly.extend(ids.iter().map(|(_, read)| (read.clone(), mark))),
                    None => marks.read = marks.read.max(mark),
                }
            }
            Op::NotificationSettings(user, changes) => {
                let mut settings = self.notification_settings(user);
                merge(&mut settings, changes);
                self.notification_settings.insert(user.clone(), settings);
            }
            // All that it makes is acts.
            Op::Notice(_) => {}
            Op::DeleteNotice(id) => {
                self.deleted_notices.push(id.clone());
                self.forget_acts(|act| act.notice.as_ref().is_some_and(|body| body["id"] == *id));
            }
            Op::As(user, sent) => match &**sent {
                _ if self.verdict(op) == Verdict::Ignored => {}
                Op::Join(pair, _) if self.verdict(op) == Verdict::Requested => {
                    set(&mut self.join_requests, pair, true);
                }
                Op::Group(group, _) if !self.groups.contains_key(group) => {
                    self.change(sent, stored);
                    self.join(&(user.clone(), group.clone()), &json!({"role": "owner"}));
                }
                _ => self.change(sent, stored),
            },
            Op::InBatch(sent) => match &**sent {
                Op::Group(group, _) if self.groups.contains_key(group) => {}
                Op::Join((user, group), _) if self.member(user, group).is_some() => {}
                Op::List(list, _) if self.lists.contains_key(list) => {}
                Op::Profile(user, fields) => {
                    let stored = self.profiles.get(user).cloned().unwrap_or_default();
                    let mut lacking = fields.as_object().unwrap().clone();
                    lacking.retain(|name, _| {
                        stored[name].is_null() || name == "private" && stored[name] == false
                    });
                    self.change(&Op::Profile(user.clone(), lacking.into()), &[]);
                }
                _ => self.change(sent, stored),
            },
        }
    }

    fn add_post(&mut self, body: &Value, stored: &Value) {
        if self.first_repost(body).is_some() {
            return;
        }
        let commit = self.posts.len();
        self.posts.push(Post {
            commit,
            id: body["id"].as_str().unwrap().to_owned(),
            author: body["author"].as_str().unwrap().to_owned(),
            kind: "post".to_owned(),
            created_at: micros(&stored["created_at"]),
            audience: json!({"to": "public"}),
            repost_of: body["repost_of"].as_str().map(|id| self.original(self.post(id)).commit),
            group: body["group"].as_str().map(String::from),
            ..Post::default()
        });
        self.change_post(commit, body);
    }

    fn change_post(&mut self, commit: usize, fields: &Value) {
        let post = &mut self.posts[commit];
        post.text = fields["text"].as_str().unwrap_or(&post.text).to_owned();
        post.kind = fields["kind"].as_str().unwrap_or(&post.kind).to_owned();
        post.data = fields.get("data").unwrap_or(&post.data).clone();
        post.server_data = fields.get("server_data").unwrap_or(&post.server_data).clone();
        post.audience = fields.get("audience").unwrap_or(&post.audience).clone();
        if let Some(topics) = fields["topics"].as_array() {
            post.topics = topics.iter().map(|topic| fold(topic.as_str().unwrap())).collect();
            post.topics.sort();
            post.topics.dedup();
        }
        if let Some(mentions) = fields["mentions"].as_array() {
            post.mentions = mentions.iter().map(|user| user.as_str().unwrap().to_owned()).collect();
        }
    }

    fn add_comment(&mut self, post: &str, body: &Value, stored: &Value) {
        self.comments.push(Comment {
            id: body["id"].as_str().unwrap().to_owned(),
            post: post.to_owned(),
            author: body["author"].as_str().unwrap().to_owned(),
            reply_to: body["reply_to"].as_str().map(String::from),
            fields: json!({
                "text": body["text"],
                "data": body["data"],
                "mentions": body.get("mentions").unwrap_or(&json!([])),
                "created_at": stored["created_at"],
                "edited_at": null,
            }),
            deleted: false,
            hidden: false,
        });
    }

    fn add_follow(&mut self, pair: &Pair) {
        set(&mut self.follows, pair, true);
        set(&mut self.follow_requests, pair, false);
    }

    /// And requests to follow.
    fn end_follows(&mut self, ends: impl Fn(&Pair) -> bool) {
        for pairs in [&mut self.follows, &mut self.follows_without_reposts, &mut self.follow_requests] {
            pairs.retain(|pair| !ends(pair));
        }
    }

    fn join(&mut self, (user, group): &Pair, changes: &Value) {
        let before = self.member(user, group);
        let role = changes["role"].as_str().or(self.role(user, group)).unwrap_or("member").to_owned();
        let home = changes["home"].as_bool().unwrap_or(before.is_none_or(|member| member.home));
        self.leave(|other_user, other_group| other_user == user && other_group == group);
        self.members.push(Member { group: group.clone(), user: user.clone(), role, home });
    }

    /// Ends the memberships and requests for whose user and group `ends` holds.
    fn leave(&mut self, ends: impl Fn(&String, &String) -> bool) {
        self.members.retain(|member| !ends(&member.user, &member.group));
        self.join_requests.retain(|(user, group)| !ends(user, group));
    }

    fn unlist(&mut self, listed: &Listed) {
        self.lists.values_mut().for_each(|list| set(&mut list.members, listed, false));
    }

    fn delete_group(&mut self, id: &String) {
        self.groups.remove(id);
        self.forget_acts(|act| act.about.group.as_ref() == Some(id));
        self.leave(|_, group| group == id);
        self.unlist(&Listed::Group(id.clone()));
        self.posts.iter_mut().for_each(|post| post.deleted |= post.group.as_ref() == Some(id));
    }

    fn erase(&mut self, user: &String) {
        set(&mut self.erased, user, true);
        self.end_follows(|pair| pair.0 == *user || pair.1 == *user);
        self.leave(|member, _| member == user);
        self.unlist(&Listed::User(user.clone()));
        self.lists.retain(|(owner, _), _| owner != user);
        self.posts.iter_mut().for_each(|post| post.deleted |= post.author == *user);
        self.comments.iter_mut().for_each(|comment| comment.deleted |= comment.author == *user);
        self.bookmarks.iter_mut().for_each(|saved| saved.forgotten |= saved.user == *user);
        self.profiles.remove(user);
        self.markers.remove(user);
        self.notification_marks.remove(user);
        self.notification_settings.remove(user);
        self.forget_acts(|act| act.recipient == *user || act.actor.as_ref() == Some(user));
        // The docs do not say whether these could be sent again.
        self.notices.retain(|body| body["actor"] != *user && !has(&body["to"], user));
        for reactions in [&mut self.reactions, &mut self.comment_reactions] {
            reactions.retain(|reaction| reaction.user != *user);
        }
        for own in [
            &mut self.blocks,
            &mut self.mutes,
            &mut self.seen,
            &mut self.less,
            &mut self.followed_topics,
            &mut self.muted_words,
        ] {
            own.retain(|pair| pair.0 != *user);
        }
    }
}

/// What is there already keeps its place.
fn set<T: Clone + PartialEq>(list: &mut Vec<T>, item: &T, present: bool) {
    if !present {
        list.retain(|other| other != item);
    } else if !list.contains(item) {
        list.push(item.clone());
    }
}
