//! The naive model: plain lists, filtered anew for each question. It shares no code with the server.

mod acts;
mod feeds;
mod items;
mod moderation;
mod notifications;
mod ops;
mod suggestions;
mod verdicts;
mod visibility;
mod writes;

use std::collections::BTreeMap;

pub use acts::{Act, Gathering};
pub use feeds::{Entry, Query, Source};
pub use ops::Op;
use serde_json::Value;
pub use verdicts::Verdict;

/// A post's place in a feed: its `created_at`, and then its commit.
pub type Key = (i64, usize);

/// What the server gave, and the number of the next entry or act in the model then.
pub type Head = (String, usize);

#[derive(Clone, Debug, Default)]
pub struct Post {
    /// Its place in the order of commit, and in `Model::posts`.
    pub commit: usize,
    pub id: String,
    pub author: String,
    pub kind: String,
    pub text: String,
    pub data: Value,
    pub server_data: Value,
    pub created_at: i64,
    pub edited_at: Value,
    pub audience: Value,
    pub repost_of: Option<usize>,
    pub group: Option<String>,
    /// Folded and sorted.
    pub topics: Vec<String>,
    pub mentions: Vec<String>,

    pub deleted: bool,
    pub hidden: bool,
}

impl Post {
    pub fn key(&self) -> Key {
        (self.created_at, self.commit)
    }

    /// With text it would be a quote, which is an ordinary post.
    pub fn is_repost(&self) -> bool {
        self.repost_of.is_some() && self.text.is_empty()
    }

    pub fn has_plain_public_audience(&self) -> bool {
        self.audience["to"] == "public" && self.audience["except"].as_array().is_none_or(Vec::is_empty)
    }

    fn lists(&self, list: &str, user: &str) -> bool {
        self.audience[list].as_array().is_some_and(|users| users.iter().any(|listed| listed == user))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reaction {
    /// A post or a comment.
    pub target: String,
    pub user: String,
    pub kind: String,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: String,
    pub post: String,
    pub author: String,
    pub reply_to: Option<String>,
    /// `text`, `data`, `mentions`, `created_at` and `edited_at`.
    pub fields: Value,
    pub deleted: bool,
    pub hidden: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub group: String,
    pub user: String,
    pub role: String,
    pub home: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Listed {
    User(String),
    Topic(String),
    Group(String),
}

#[derive(Clone, Debug)]
pub struct List {
    /// `id`, `name` and `exclusive`.
    pub fields: Value,
    pub members: Vec<Listed>,
}

#[derive(Clone, Debug)]
pub struct Bookmark {
    pub user: String,
    pub post: String,
    pub forgotten: bool,
}

/// Who did it, and to whom or what.
pub type Pair = (String, String);

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub posts: Vec<Post>,
    pub follows: Vec<Pair>,
    pub follows_without_reposts: Vec<Pair>,
    pub follow_requests: Vec<Pair>,
    pub blocks: Vec<Pair>,
    pub mutes: Vec<Pair>,
    pub seen: Vec<Pair>,
    pub less: Vec<Pair>,
    /// Oldest first, as are comments and bookmarks.
    pub reactions: Vec<Reaction>,
    pub comment_reactions: Vec<Reaction>,
    pub comments: Vec<Comment>,
    pub bookmarks: Vec<Bookmark>,
    /// The fields that each user's PUTs have named.
    pub profiles: BTreeMap<String, Value>,
    /// Each group's fields.
    pub groups: BTreeMap<String, Value>,
    pub members: Vec<Member>,
    pub join_requests: Vec<Pair>,
    pub followed_topics: Vec<Pair>,
    /// By owner and id.
    pub lists: BTreeMap<Pair, List>,
    pub markers: BTreeMap<String, Key>,
    pub erased: Vec<String>,
    pub suspended: Vec<String>,
    pub muted_words: Vec<Pair>,
    pub acts: Vec<Act>,
    /// The bodies of the application's own notifications.
    pub notices: Vec<Value>,
    pub deleted_notices: Vec<String>,
    pub notification_marks: BTreeMap<String, notifications::Marks>,
    pub notification_settings: BTreeMap<String, Value>,
    /// These two hold what the server chose, once it has been shown.
    pub notification_ids: BTreeMap<Gathering, String>,
    pub act_times: BTreeMap<usize, i64>,
}

pub fn holds(pairs: &[Pair], first: &str, second: &str) -> bool {
    pairs.iter().any(|pair| pair.0 == first && pair.1 == second)
}

/// The name that Fanline gives back for a topic.
pub fn fold(topic: &str) -> String {
    topic.strip_prefix('#').unwrap_or(topic).to_lowercase()
}

impl Model {
    pub fn post(&self, id: &str) -> &Post {
        self.posts.iter().find(|post| post.id == id).expect("the model knows the post")
    }

    pub fn comment(&self, id: &str) -> &Comment {
        self.comments.iter().find(|comment| comment.id == id).expect("the model knows the comment")
    }

    /// What a plain repost points at, and any other post itself.
    pub fn original<'a>(&'a self, post: &'a Post) -> &'a Post {
        if post.is_repost() { &self.posts[post.repost_of.unwrap()] } else { post }
    }

    fn reposts_of(&self, original: &Post) -> Vec<&Post> {
        let counts = |post: &&Post| post.repost_of == Some(original.commit) && post.is_repost();
        self.posts.iter().filter(counts).filter(|post| !post.deleted).collect()
    }

    /// The plain repost that makes a request for another needless.
    pub fn first_repost(&self, body: &Value) -> Option<&Post> {
        let named = self.post(body["repost_of"].as_str().filter(|_| body["text"].is_null())?);
        self.reposts_of(self.original(named)).into_iter().find(|repost| body["author"] == repost.author)
    }

    pub fn setting(&self, user: &str, field: &str) -> &Value {
        self.profiles.get(user).map_or(&Value::Null, |profile| &profile[field])
    }

    pub fn is_private(&self, user: &str) -> bool {
        self.setting(user, "private") == true
    }

    pub fn follows(&self, user: &str, other: &str) -> bool {
        holds(&self.follows, user, other)
    }

    pub fn must_ask_to_follow(&self, (user, other): &Pair) -> bool {
        self.is_private(other) && !self.follows(user, other)
    }

    /// One who asks to follow has agreed to be followed back. One who follows already has not.
    fn must_ask_to_follow_back(&self, (follower, user): &Pair) -> bool {
        self.follows(follower, user) && self.must_ask_to_follow(&(user.clone(), follower.clone()))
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

    pub fn member(&self, user: &str, group: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.user == user && member.group == group)
    }

    pub fn role(&self, user: &str, group: &str) -> Option<&str> {
        self.member(user, group).map(|member| member.role.as_str())
    }

    pub fn moderates(&self, user: &str, group: &str) -> bool {
        matches!(self.role(user, group), Some("moderator" | "owner"))
    }

    pub fn has_saved(&self, user: &str, post: &str) -> bool {
        self.bookmarks.iter().any(|saved| saved.user == user && saved.post == post && !saved.forgotten)
    }
}
