//! The writes, and how each is sent.

use serde_json::{Value, json};

use super::{Gathering, Head, Listed, Pair, Reaction};
use crate::support::{encode, time};

/// A `bool` chooses between PUT and DELETE. A `Pair` begins with the user whom the write is about.
#[derive(Clone, Debug)]
pub enum Op {
    Follow {
        pair: Pair,
        reposts: Option<bool>,
    },
    Unfollow(Pair),
    /// The second user accepts the first as a follower.
    Accept {
        pair: Pair,
        follow_back: bool,
    },
    Decline(Pair),
    RemoveFollower(Pair),
    Block(Pair, bool),
    Mute(Pair, bool),
    Post(Value),
    Edit(String, Value),
    /// Gives a post another `created_at`.
    Redate(String, i64),
    Delete(String),
    Batch {
        follows: Vec<Pair>,
        posts: Vec<Value>,
    },
    Profile(String, Value),
    React(Reaction, bool),
    /// On this post.
    Comment(String, Value),
    EditComment(String, Value),
    DeleteComment(String),
    ReactToComment(Reaction, bool),
    Seen(String, Vec<String>),
    Marker(Pair),
    Group(String, Value),
    DeleteGroup(String),
    Join(Pair, Value),
    Leave(Pair),
    Topic(Pair, bool),
    List(Pair, Value),
    DeleteList(Pair),
    ListMember(Pair, Listed, bool),
    Bookmark(Pair, bool),
    Erase(String),
    Suspend(String, bool),
    Hide(String, bool),
    HideComment(String, bool),
    MuteWord(Pair, bool),
    MarkSeen {
        user: String,
        head: Head,
    },
    MarkRead {
        user: String,
        ids: Option<Vec<(String, Gathering)>>,
        head: Option<Head>,
    },
    NotificationSettings(String, Value),
    /// One of the application's own notifications.
    Notice(Value),
    DeleteNotice(String),
    /// Sent with this user's token. All others are sent with the key.
    As(String, Box<Op>),
    /// Sent as the one item of a batch.
    InBatch(Box<Op>),
}

impl Op {
    /// Method, path and body. Each is safe to send twice.
    pub fn request(&self) -> (&'static str, String, Value) {
        let user = |user: &str| format!("/v1/users/{}", encode(user));
        let post = |post: &str| format!("/v1/posts/{}", encode(post));
        let comment = |comment: &str| format!("/v1/comments/{}", encode(comment));
        let group = |group: &str| format!("/v1/groups/{}", encode(group));
        let member = |pair: &Pair| format!("{}/members/{}", group(&pair.1), encode(&pair.0));
        let relation = |name, pair: &Pair| format!("{}/{name}/{}", user(&pair.0), encode(&pair.1));
        let reverse = |name, pair: &Pair| format!("{}/{name}/{}", user(&pair.1), encode(&pair.0));
        let reaction = |target: String, reaction: &Reaction| {
            format!("{target}/reactions/{}/{}", reaction.kind, encode(&reaction.user))
        };
        let switch = |on: bool, path| (if on { "PUT" } else { "DELETE" }, path, Value::Null);
        match self {
            Op::Follow { pair, reposts } => {
                ("PUT", relation("following", pair), json!(reposts.map(|on| json!({"reposts": on}))))
            }
            Op::Unfollow(pair) => switch(false, relation("following", pair)),
            Op::Accept { pair, follow_back } => {
                ("PUT", reverse("requests", pair), json!(follow_back.then(|| json!({"follow_back": true}))))
            }
            Op::Decline(pair) => switch(false, reverse("requests", pair)),
            Op::RemoveFollower(pair) => switch(false, reverse("followers", pair)),
            Op::Block(pair, on) => switch(*on, relation("blocks", pair)),
            Op::Mute(pair, on) => switch(*on, relation("mutes", pair)),
            Op::Post(body) => ("POST", "/v1/posts".into(), body.clone()),
            Op::Edit(id, body) => ("PATCH", post(id), body.clone()),
            Op::Redate(id, at) => ("PATCH", post(id), json!({"created_at": time(*at)})),
            Op::Delete(id) => switch(false, post(id)),
            Op::Batch { follows, posts } => {
                let follows: Value =
                    follows.iter().map(|(a, b)| json!({"follower": a, "followee": b})).collect();
                ("POST", "/v1/batch".into(), json!({"follows": follows, "posts": posts}))
            }
            Op::Profile(id, body) => ("PUT", user(id), body.clone()),
            Op::React(given, on) => switch(*on, reaction(post(&given.target), given)),
            Op::Comment(id, body) => ("POST", post(id) + "/comments", body.clone()),
            Op::EditComment(id, body) => ("PATCH", comment(id), body.clone()),
            Op::DeleteComment(id) => switch(false, comment(id)),
            Op::ReactToComment(given, on) => switch(*on, reaction(comment(&given.target), given)),
            Op::Seen(id, posts) => ("POST", user(id) + "/seen", json!({"posts": posts})),
            Op::Marker((id, post)) => ("PUT", user(id) + "/marker", json!({"post": post})),
            Op::Group(id, body) => ("PUT", group(id), body.clone()),
            Op::DeleteGroup(id) => switch(false, group(id)),
            Op::Join(pair, body) => ("PUT", member(pair), body.clone()),
            Op::Leave(pair) => switch(false, member(pair)),
            Op::Topic(pair, on) => switch(*on, relation("topics", pair)),
            Op::List(pair, body) => ("PUT", relation("lists", pair), body.clone()),
            Op::DeleteList(pair) => switch(false, relation("lists", pair)),
            Op::ListMember(pair, listed, on) => {
                let (kind, id) = listed.parts();
                switch(*on, format!("{}/{kind}s/{}", relation("lists", pair), encode(id)))
            }
            Op::Bookmark(pair, on) => switch(*on, relation("bookmarks", pair)),
            Op::Erase(id) => switch(false, user(id)),
            Op::Suspend(id, on) => ("PUT", user(id), json!({"suspended": on})),
            Op::Hide(id, on) => ("PATCH", post(id), json!({"hidden": on})),
            Op::HideComment(id, on) => ("PATCH", comment(id), json!({"hidden": on})),
            Op::MuteWord(pair, on) => switch(*on, relation("muted-words", pair)),
            Op::MarkSeen { user: id, head } => {
                ("POST", user(id) + "/notifications/seen", json!({"head": head.0}))
            }
            Op::MarkRead { user: id, ids, head } => {
                let ids = ids.as_ref().map(|ids| ("ids", ids.iter().map(|(id, _)| id.as_str()).collect()));
                let head = head.as_ref().map(|head| ("head", json!(head.0)));
                ("POST", user(id) + "/notifications/read", ids.into_iter().chain(head).collect())
            }
            Op::NotificationSettings(id, body) => ("PUT", user(id) + "/notifications/settings", body.clone()),
            Op::Notice(body) => ("POST", "/v1/notifications".into(), body.clone()),
            Op::DeleteNotice(id) => switch(false, format!("/v1/notifications/{}", encode(id))),
            Op::As(_, op) => op.request(),
            Op::InBatch(op) => {
                let (list, item) = op.batch_item().expect("a batch can hold it");
                ("POST", "/v1/batch".into(), json!({list: [item]}))
            }
        }
    }

    pub fn without_token(&self) -> &Op {
        if let Op::As(_, op) = self { op } else { self }
    }

    /// The list of a batch that can hold this write, and its item there.
    pub fn batch_item(&self) -> Option<(&'static str, Value)> {
        let (list, mut item, fields) = match self {
            Op::Profile(id, fields) => ("users", json!({"id": id}), fields),
            Op::Group(id, fields) => ("groups", json!({"id": id}), fields),
            Op::Join((user, group), fields) => ("members", json!({"group": group, "user": user}), fields),
            Op::List((owner, id), fields) => ("lists", json!({"owner": owner, "id": id}), fields),
            Op::Topic((user, topic), true) => ("topics", json!({"user": user, "topic": topic}), &Value::Null),
            Op::ListMember((owner, list), listed, true) => {
                let (kind, id) = listed.parts();
                ("list_members", json!({"owner": owner, "list": list, kind: id}), &Value::Null)
            }
            Op::Bookmark((user, post), true) => {
                ("bookmarks", json!({"user": user, "post": post}), &Value::Null)
            }
            Op::ReactToComment(Reaction { target, user, kind }, true) => {
                ("comment_reactions", json!({"comment": target, "user": user, "kind": kind}), &Value::Null)
            }
            _ => return None,
        };
        merge(&mut item, fields);
        Some((list, item))
    }
}

impl Listed {
    /// Its kind and its id.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Listed::User(id) => ("user", id),
            Listed::Topic(id) => ("topic", id),
            Listed::Group(id) => ("group", id),
        }
    }
}

/// Changes the fields that `changes` names.
pub(super) fn merge(fields: &mut Value, changes: &Value) {
    for (name, value) in changes.as_object().into_iter().flatten() {
        fields[name] = value.clone();
    }
}
