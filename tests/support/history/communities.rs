//! Random writes to groups, topics, lists, bookmarks, private accounts and threads.

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom},
};
use serde_json::{Value, json};

use super::{History, generate::KINDS};
use crate::support::model::{Listed, Model, Op, Pair, Reaction, Verdict};

/// The token of `bo` may make the last.
const GROUPS: [&str; 3] = ["club", "Club/ é", "bo:own"];
const TOPICS: [&str; 7] = ["rust", "Rust", "#RUST", "été", "ÉTÉ", "#a/b c", "club"];
const LISTS: [&str; 2] = ["club", "a/ list"];

fn by(user: &str, op: Op) -> Op {
    Op::As(user.to_owned(), Box::new(op))
}

impl History {
    /// `None` leaves the step to the smaller mixes.
    pub(super) fn community_op(&mut self) -> Option<Op> {
        let founding = self.founding_op().filter(|_| self.chance(60));
        let op = match self.rng.random_range(0..100) {
            _ if founding.is_some() => founding,
            0..13 => self.group_op(),
            13..19 => self.list_op(),
            19..28 => self.private_account_op(),
            28..43 => self.thread_op(),
            43..55 => self.post_op(),
            _ => None,
        }?;
        let fits_a_batch = op.batch_item().is_some() && self.model.verdict(&op) == Verdict::Accepted;
        Some(if fits_a_batch && self.chance(20) { Op::InBatch(Box::new(op)) } else { op })
    }

    /// Makes what there is too little of for the new feeds to have posts.
    fn founding_op(&mut self) -> Option<Op> {
        let listed: usize = self.model.lists.values().map(|list| list.members.len()).sum();
        Some(if self.model.groups.len() < 2 {
            let group = GROUPS.into_iter().filter(|group| !self.model.groups.contains_key(*group));
            let group = group.choose(&mut self.rng)?.to_owned();
            let op = Op::Group(group.clone(), self.group_settings(70));
            if group.starts_with("bo:") && !self.model.is_erased("bo") { by("bo", op) } else { op }
        } else if self.model.members.len() < 5 {
            let role = self.one_of(&["member", "moderator", "owner"]);
            Op::Join((self.living_user(), self.group()), json!({"role": role}))
        } else if self.model.followed_topics.len() < 2 {
            Op::Topic((self.living_user(), self.topic()), true)
        } else if self.model.lists.len() < 2 {
            Op::List(
                (self.living_user(), self.one_of(&LISTS).to_owned()),
                json!({"exclusive": self.chance(50)}),
            )
        } else if listed < 4 {
            self.new_list_member()?
        } else {
            return None;
        })
    }

    fn group_op(&mut self) -> Option<Op> {
        let group = self.group();
        let member = self.user_who(|model, user| model.member(user, &group).is_some());
        let outsider = self.user_who(|model, user| model.member(user, &group).is_none());
        let moderator = self.user_who(|model, user| model.moderates(user, &group));
        let role = self.one_of(&["member", "moderator", "owner"]);
        let request = self.model.join_requests.choose(&mut self.rng).cloned();
        Some(match self.rng.random_range(0..100) {
            0..35 if request.is_some() => self.answer_to_join_request(request?),
            0..45 => by(&outsider, Op::Join((outsider.clone(), group), Value::Null)),
            45..50 => Op::Join((outsider, group), self.some_of(json!({"role": role, "home": false}), 40)),
            50..57 if self.model.member(&member, &group).is_some() => {
                by(&member, Op::Join((member.clone(), group), json!({"home": self.chance(30)})))
            }
            // An owner who gave up the role could not send that again.
            57..63 if member != moderator => by(&moderator, Op::Join((member, group), json!({"role": role}))),
            63..66 => Op::Leave((member, group)),
            66..71 => by(&member, Op::Leave((member.clone(), group))),
            71..77 => by(&moderator, Op::Leave((member, group))),
            77..85 => Op::Group(group, self.group_settings(50)),
            85..91 => by(&moderator, Op::Group(group, self.group_settings(50))),
            91..93 => Op::DeleteGroup(group),
            93..95 => by(&moderator, Op::DeleteGroup(group)),
            _ => {
                let posts = self.model.posts.iter().filter(|post| post.group.as_ref() == Some(&group));
                let post = posts.filter(|post| self.model.may_see(&moderator, post)).choose(&mut self.rng)?;
                by(&moderator, Op::Delete(post.id.clone()))
            }
        })
    }

    fn answer_to_join_request(&mut self, request: Pair) -> Op {
        let moderator = self.user_who(|model, user| model.moderates(user, &request.1));
        by(&moderator, if self.chance(70) { Op::Join(request, Value::Null) } else { Op::Leave(request) })
    }

    fn group_settings(&mut self, percent: u32) -> Value {
        let settings = json!({
            "visibility": self.one_of(&["public", "public", "private"]),
            "join": self.one_of(&["invite", "request", "request", "open"]),
            "posting": self.one_of(&["members", "members", "moderators"]),
            "name": self.new_id("Group "),
        });
        self.some_of(settings, percent)
    }

    fn list_op(&mut self) -> Option<Op> {
        let list = self.model.lists.keys().choose(&mut self.rng)?.clone();
        Some(match self.rng.random_range(0..100) {
            0..25 => self.new_list_member()?,
            25..38 => {
                let member = self.model.lists[&list].members.choose(&mut self.rng)?.clone();
                Op::ListMember(list, member, false)
            }
            38..53 => {
                let exclusive = self.model.lists[&list].fields["exclusive"] == false;
                Op::List(list, json!({"exclusive": exclusive}))
            }
            53..61 => {
                Op::List((list.0, self.one_of(&LISTS).to_owned()), json!({"name": self.new_id("List ")}))
            }
            61..68 => Op::DeleteList(list),
            68..86 => Op::Topic((self.user(), self.topic()), true),
            _ => Op::Topic(self.model.followed_topics.choose(&mut self.rng)?.clone(), false),
        })
    }

    fn new_list_member(&mut self) -> Option<Op> {
        let member = match self.rng.random_range(0..4) {
            0 => Listed::Topic(self.topic()),
            1 => Listed::Group(self.group()),
            _ => Listed::User(self.user()),
        };
        Some(Op::ListMember(self.model.lists.keys().choose(&mut self.rng)?.clone(), member, true))
    }

    fn private_account_op(&mut self) -> Option<Op> {
        let private =
            self.users.iter().filter(|user| self.model.is_private(user)).choose(&mut self.rng).cloned();
        let request = self.model.follow_requests.choose(&mut self.rng).cloned();
        let follow_back = self.chance(40);
        Some(match self.rng.random_range(0..100) {
            0..60 if private.is_none() => Op::Profile(self.living_user(), json!({"private": true})),
            0..20 if request.is_some() => Op::Accept { pair: request?, follow_back },
            20..28 if request.is_some() => Op::Decline(request?),
            28..34 if request.is_some() => Op::Unfollow(request?),
            0..52 => {
                let private = private?;
                let stranger = self.user_who(|model, user| user != private && !model.follows(user, &private));
                Op::Follow { pair: (stranger, private), reposts: None }
            }
            52..62 => Op::Profile(private?, json!({"private": false})),
            62..68 => Op::Profile(self.living_user(), json!({"private": true})),
            68..72 => Op::Accept { pair: self.pair(), follow_back },
            72..82 => Op::RemoveFollower(self.model.follows.choose(&mut self.rng)?.clone()),
            _ => {
                let name = self.new_id("Name ");
                let fields = json!({
                    "name": name, "data": {"face": name}, "server_data": [name], "public_follows": self.chance(80),
                });
                Op::Profile(self.living_user(), self.some_of(fields, 70))
            }
        })
    }

    fn thread_op(&mut self) -> Option<Op> {
        let Some(comment) = self.some_comment().filter(|comment| !self.model.post(&comment.post).deleted)
        else {
            return self.post_id().map(|post| self.new_comment(post, None));
        };
        let viewer = self.user_who(|model, user| model.sees_comment(user, &comment));
        let is_seen = self.model.sees_comment(&viewer, &comment);
        Some(match self.rng.random_range(0..100) {
            0..12 => self.new_comment(comment.post, None),
            12..45 => self.new_comment(comment.post, Some(&comment.id)),
            45..48 => self.post_id().map(|post| self.new_comment(post, Some(&comment.id)))?,
            48..68 => {
                let kind = self.one_of(&["like", "love"]).to_owned();
                Op::ReactToComment(Reaction { target: comment.id, user: viewer, kind }, true)
            }
            68..72 => Op::ReactToComment(self.model.comment_reactions.choose(&mut self.rng)?.clone(), false),
            72..81 => {
                let mut changes = self.comment_extras();
                changes["text"] = self.new_id("edit ").into();
                let edit = Op::EditComment(comment.id, changes);
                if is_seen && self.chance(40) { by(&viewer, edit) } else { edit }
            }
            81..86 if is_seen => by(&viewer, Op::DeleteComment(comment.id)),
            _ => Op::DeleteComment(comment.reply_to?),
        })
    }

    fn new_comment(&mut self, post: String, reply_to: Option<&str>) -> Op {
        let mut body = self.comment_extras();
        body["id"] = self.new_id("c").into();
        body["author"] = self.user_who(|model, user| model.may_see(user, model.post(&post))).into();
        body["text"] = self.new_id("text ").into();
        if let Some(parent) = reply_to {
            body["reply_to"] = parent.into();
        }
        Op::Comment(post, body)
    }

    fn comment_extras(&mut self) -> Value {
        let extras = json!({"data": {"n": self.ids_made}, "mentions": self.mentions()});
        self.some_of(extras, 30)
    }

    /// What a reader does with a post, and the edits that move one between feeds.
    fn post_op(&mut self) -> Option<Op> {
        let post = self.post_id()?;
        let viewer = self.user_who(|model: &Model, user| model.may_see(user, model.post(&post)));
        Some(match self.rng.random_range(0..100) {
            0..35 => {
                // Few users save, so that their bookmarks fill pages.
                let saver = self.model.bookmarks.choose(&mut self.rng).map(|saved| saved.user.clone());
                Op::Bookmark((saver.filter(|_| self.chance(65)).unwrap_or(viewer), post), true)
            }
            35..43 => {
                let saved = self.model.bookmarks.choose(&mut self.rng)?.clone();
                Op::Bookmark((saved.user, saved.post), saved.forgotten || self.chance(30))
            }
            43..55 => Op::Marker((viewer, post)),
            55..72 => {
                // Enough on one post for `latest_reactions` to choose among.
                let target = self.model.reactions.last().map_or(post, |reaction| reaction.target.clone());
                let kind = self.one_of(&["like", "love", "wow"]).to_owned();
                Op::React(Reaction { target, user: viewer, kind }, true)
            }
            _ if self.model.post(&post).is_repost() => return None,
            72..90 => Op::Edit(post, json!({"topics": self.topics()})),
            90..96 => Op::Edit(post, json!({"kind": self.one_of(&KINDS)})),
            _ => Op::Edit(post, json!({"mentions": self.mentions(), "server_data": self.ids_made})),
        })
    }

    /// May give a draft a group, topics, mentions and `server_data`.
    pub(super) fn place_in_communities(&mut self, post: &mut Value) {
        let group = self.group();
        if self.model.groups.contains_key(&group) && self.chance(35) {
            post["author"] = self.user_who(|model, user| model.may_post_in(user, &group)).into();
            post["group"] = group.into();
        }
        if self.chance(50) {
            post["topics"] = self.topics();
        }
        if self.chance(15) {
            post["mentions"] = self.mentions();
            post["server_data"] = json!({"checked": self.ids_made});
        }
    }

    /// Mostly one that exists.
    pub(super) fn group(&mut self) -> String {
        let existing = self.model.groups.keys().choose(&mut self.rng).cloned();
        existing.filter(|_| self.chance(92)).unwrap_or_else(|| self.one_of(&GROUPS).to_owned())
    }

    pub(super) fn topic(&mut self) -> String {
        self.one_of(&TOPICS).to_owned()
    }

    fn topics(&mut self) -> Value {
        (0..self.one_of(&[0, 1, 1, 2, 3])).map(|_| self.topic()).collect()
    }

    pub(super) fn mentions(&mut self) -> Value {
        let count = self.rng.random_range(0..3);
        self.users.sample(&mut self.rng, count).cloned().collect()
    }

    /// Keeps each field by this chance.
    pub(super) fn some_of(&mut self, mut fields: Value, percent: u32) -> Value {
        fields.as_object_mut().unwrap().retain(|_, _| self.chance(percent));
        fields
    }
}
