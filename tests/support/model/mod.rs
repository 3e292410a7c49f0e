//! The naive model: plain lists, filtered anew for each question. It shares no code with the server.

mod views;
mod writes;

use serde_json::Value;
pub use views::{Query, Source};
pub use writes::{Op, Verdict};

#[derive(Clone, Debug)]
pub struct Post {
    /// Its place in the order of commit, and in `Model::posts`.
    pub commit: usize,
    pub id: String,
    pub author: String,
    pub kind: String,
    pub text: String,
    pub data: Value,
    pub created_at: i64,
    pub edited_at: Value,
    pub audience: Value,
    pub repost_of: Option<usize>,
    pub deleted: bool,
}

impl Post {
    pub fn key(&self) -> (i64, usize) {
        (self.created_at, self.commit)
    }

    /// With text it would be a quote, which is an ordinary post.
    pub fn is_repost(&self) -> bool {
        self.repost_of.is_some() && self.text.is_empty()
    }

    pub fn may_be_reposted(&self) -> bool {
        self.audience["to"] == "public" && self.audience["except"].as_array().is_none_or(Vec::is_empty)
    }

    fn lists(&self, list: &str, user: &str) -> bool {
        self.audience[list].as_array().is_some_and(|users| users.iter().any(|listed| listed == user))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reaction {
    pub post: String,
    pub user: String,
    pub kind: String,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: String,
    pub post: String,
    pub author: String,
}

/// Who did it, and to whom or what.
pub type Pair = (String, String);

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub posts: Vec<Post>,
    pub follows: Vec<Pair>,
    pub follows_without_reposts: Vec<Pair>,
    pub blocks: Vec<Pair>,
    pub mutes: Vec<Pair>,
    pub seen: Vec<Pair>,
    pub reactions: Vec<Reaction>,
    pub comments: Vec<Comment>,
    pub history_days: Vec<(String, i64)>,
    pub erased: Vec<String>,
}

fn holds(pairs: &[Pair], first: &str, second: &str) -> bool {
    pairs.iter().any(|pair| pair.0 == first && pair.1 == second)
}

impl Model {
    pub fn post(&self, id: &str) -> &Post {
        self.posts.iter().find(|post| post.id == id).expect("the model knows the post")
    }

    pub fn follows(&self, user: &str, other: &str) -> bool {
        holds(&self.follows, user, other)
    }

    pub fn are_friends(&self, user: &str, other: &str) -> bool {
        self.follows(user, other) && self.follows(other, user)
    }

    /// Either way.
    pub fn blocked(&self, user: &str, other: &str) -> bool {
        holds(&self.blocks, user, other) || holds(&self.blocks, other, user)
    }

    pub fn is_erased(&self, user: &str) -> bool {
        self.erased.iter().any(|erased| erased == user)
    }
}
