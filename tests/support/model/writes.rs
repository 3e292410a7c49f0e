//! The writes: how each is sent, whether it must succeed, and what it changes.

use serde_json::{Value, json};

use super::{Comment, Model, Pair, Post, Reaction};
use crate::support::{encode, micros, time};

#[derive(Clone, Debug)]
pub enum Op {
    Follow {
        pair: Pair,
        reposts: Option<bool>,
    },
    Unfollow(Pair),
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
    Comment(Comment, bool),
    Seen(String, Vec<String>),
    Erase(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Accepted,
    Refused,
    /// The API guide does not say; the model goes along with the server.
    Either,
}

impl Op {
    /// Method, path and body. Each is safe to send twice.
    pub fn request(&self) -> (&'static str, String, Value) {
        let user = |user: &str| format!("/v1/users/{}", encode(user));
        let post = |post: &str| format!("/v1/posts/{}", encode(post));
        let relation = |name, pair: &Pair| format!("{}/{name}/{}", user(&pair.0), encode(&pair.1));
        let switch = |on: bool, path| (if on { "PUT" } else { "DELETE" }, path, Value::Null);
        match self {
            Op::Follow { pair, reposts } => {
                ("PUT", relation("following", pair), json!(reposts.map(|on| json!({"reposts": on}))))
            }
            Op::Unfollow(pair) => switch(false, relation("following", pair)),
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
            Op::React(it, on) => {
                switch(*on, format!("{}/reactions/{}/{}", post(&it.post), it.kind, encode(&it.user)))
            }
            Op::Comment(it, true) => {
                let body = json!({"id": it.id, "author": it.author, "text": format!("text of {}", it.id)});
                ("POST", post(&it.post) + "/comments", body)
            }
            Op::Comment(it, false) => switch(false, format!("/v1/comments/{}", encode(&it.id))),
            Op::Seen(id, posts) => ("POST", user(id) + "/seen", json!({"posts": posts})),
            Op::Erase(id) => switch(false, user(id)),
        }
    }
}

impl Model {
    pub fn verdict(&self, op: &Op) -> Verdict {
        let erased = |(user, other): &Pair| self.is_erased(user) || self.is_erased(other);
        let refused_if = |refused| if refused { Verdict::Refused } else { Verdict::Accepted };
        let engaging = |user: &str, post: &str| match self.post(post) {
            post if post.deleted || self.is_erased(user) => Verdict::Refused,
            post if self.may_see(user, post) => Verdict::Accepted,
            _ => Verdict::Either,
        };
        match op {
            Op::Follow { pair, .. } => {
                refused_if(erased(pair) || pair.0 == pair.1 || self.blocked(&pair.0, &pair.1))
            }
            Op::Block(pair, true) | Op::Mute(pair, true) => refused_if(erased(pair)),
            Op::Unfollow(pair) | Op::Block(pair, false) | Op::Mute(pair, false) if erased(pair) => {
                Verdict::Either
            }
            Op::Post(body) => self.verdict_on_post(body),
            Op::Edit(id, _) | Op::Redate(id, _) if self.post(id).deleted => Verdict::Refused,
            Op::Edit(id, _) | Op::Redate(id, _) if !self.may_see(&self.post(id).author, self.post(id)) => {
                Verdict::Either
            }
            Op::React(it, true) => engaging(&it.user, &it.post),
            Op::React(it, false) if engaging(&it.user, &it.post) != Verdict::Accepted => Verdict::Either,
            Op::Comment(it, true) => engaging(&it.author, &it.post),
            Op::Comment(it, false) if engaging(&it.author, &it.post) != Verdict::Accepted => Verdict::Either,
            Op::Seen(user, _) => refused_if(self.is_erased(user)),
            _ => Verdict::Accepted,
        }
    }

    fn verdict_on_post(&self, body: &Value) -> Verdict {
        let author = body["author"].as_str().unwrap();
        let Some(named) = body["repost_of"].as_str().map(|id| self.post(id)) else {
            return if self.is_erased(author) { Verdict::Refused } else { Verdict::Accepted };
        };
        let original = self.original(named);
        if self.is_erased(author) || original.deleted || body["text"].is_null() && !original.may_be_reposted()
        {
            Verdict::Refused
        } else if self.may_see(author, named) && named.may_be_reposted() && original.may_be_reposted() {
            Verdict::Accepted
        } else {
            Verdict::Either
        }
    }

    fn original<'a>(&'a self, post: &'a Post) -> &'a Post {
        if post.is_repost() { &self.posts[post.repost_of.unwrap()] } else { post }
    }

    /// Applies an accepted write. `stored` holds the posts that it wrote, for the times that the server chose.
    pub fn apply(&mut self, op: &Op, stored: &[Value]) {
        match op {
            Op::Follow { pair, reposts } => {
                set(&mut self.follows, pair, true);
                set(&mut self.follows_without_reposts, pair, *reposts == Some(false));
            }
            Op::Unfollow(pair) => self.end_follows(|follow| follow == pair),
            Op::Block(pair, on) => {
                set(&mut self.blocks, pair, *on);
                self.end_follows(|it| *on && (it == pair || it.0 == pair.1 && it.1 == pair.0));
            }
            Op::Mute(pair, on) => set(&mut self.mutes, pair, *on),
            Op::Post(body) => self.add_post(body, &stored[0]),
            Op::Edit(id, changes) => {
                let at = self.post(id).commit;
                change(&mut self.posts[at], changes);
                self.posts[at].edited_at = stored[0]["edited_at"].clone();
            }
            Op::Redate(id, created_at) => {
                let at = self.post(id).commit;
                self.posts[at].created_at = *created_at;
            }
            Op::Delete(id) => self.posts.iter_mut().for_each(|post| post.deleted |= post.id == *id),
            Op::Batch { follows, posts } => {
                follows.iter().for_each(|pair| set(&mut self.follows, pair, true));
                posts.iter().zip(stored).for_each(|(body, stored)| self.add_post(body, stored));
            }
            Op::Profile(user, changes) => {
                set(&mut self.erased, user, false);
                if let Some(days) = changes.get("history_days") {
                    self.history_days.retain(|(author, _)| author != user);
                    self.history_days.extend(days.as_i64().map(|days| (user.clone(), days)));
                }
            }
            Op::React(reaction, on) => set(&mut self.reactions, reaction, *on),
            Op::Comment(comment, true) => self.comments.push(comment.clone()),
            Op::Comment(comment, false) => self.comments.retain(|it| it.id != comment.id),
            Op::Seen(user, posts) => self.seen.extend(posts.iter().map(|post| (user.clone(), post.clone()))),
            Op::Erase(user) => self.erase(user),
        }
    }

    fn add_post(&mut self, body: &Value, stored: &Value) {
        let mut post = Post {
            commit: self.posts.len(),
            id: body["id"].as_str().unwrap().to_owned(),
            author: body["author"].as_str().unwrap().to_owned(),
            kind: body["kind"].as_str().unwrap_or("post").to_owned(),
            text: String::new(),
            data: Value::Null,
            created_at: micros(&stored["created_at"]),
            edited_at: Value::Null,
            audience: json!({"to": "public"}),
            repost_of: body["repost_of"].as_str().map(|id| self.original(self.post(id)).commit),
            deleted: false,
        };
        change(&mut post, body);
        self.posts.push(post);
    }

    fn end_follows(&mut self, ends: impl Fn(&Pair) -> bool) {
        self.follows.retain(|pair| !ends(pair));
        self.follows_without_reposts.retain(|pair| !ends(pair));
    }

    fn erase(&mut self, user: &String) {
        set(&mut self.erased, user, true);
        self.end_follows(|pair| pair.0 == *user || pair.1 == *user);
        self.posts.iter_mut().for_each(|post| post.deleted |= post.author == *user);
        self.reactions.retain(|reaction| reaction.user != *user);
        self.comments.retain(|comment| comment.author != *user);
        self.history_days.retain(|(author, _)| author != user);
        for own in [&mut self.blocks, &mut self.mutes, &mut self.seen] {
            own.retain(|pair| pair.0 != *user);
        }
    }
}

fn change(post: &mut Post, fields: &Value) {
    post.text = fields["text"].as_str().unwrap_or(&post.text).to_owned();
    post.data = fields.get("data").unwrap_or(&post.data).clone();
    post.audience = fields.get("audience").unwrap_or(&post.audience).clone();
}

fn set<T: Clone + PartialEq>(list: &mut Vec<T>, item: &T, present: bool) {
    list.retain(|other| other != item);
    list.extend(present.then(|| item.clone()));
}
