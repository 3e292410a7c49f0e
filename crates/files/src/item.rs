//! What a row becomes: an item of a batch.

use fanline_model::{
    BatchBlock, BatchBookmark, BatchComment, BatchCommentReaction, BatchFollow, BatchGroup, BatchMember,
    BatchMute, BatchReaction, BatchTopic, BatchUser, Id, NewComment, NewPost,
};
use foldhash::HashMap;
use serde::Serialize;

use crate::{Place, audience, excerpt, kind::Kind, values::Values};

#[derive(Clone, Debug)]
pub struct Entry {
    pub place: Place,
    /// Checked. A post or a comment has an id.
    pub item: Item,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Item {
    User(BatchUser),
    Group(BatchGroup),
    Member(BatchMember),
    Follow(BatchFollow),
    Post(Box<NewPost>),
    Reaction(BatchReaction),
    Comment(BatchComment),
    Block(BatchBlock),
    Mute(BatchMute),
    Topic(BatchTopic),
    Bookmark(BatchBookmark),
    CommentReaction(BatchCommentReaction),
}

impl Item {
    pub(crate) fn read(kind: Kind, row: &Values) -> Result<Item, String> {
        Ok(match kind {
            Kind::Users => Item::User(BatchUser {
                id: row.key("id")?,
                name: row.filled("name").map(str::to_owned),
                data: row.json("data")?,
                server_data: row.json("server_data")?,
                private: row.flag("private")?,
                history_days: row.parsed("history_days", days)?,
                public_follows: row.flag("public_follows")?,
                suspended: row.flag("suspended")?,
            }),
            Kind::Follows => Item::Follow(BatchFollow {
                follower: row.key("follower")?,
                followee: row.key("followee")?,
                reposts: row.flag("reposts")?,
            }),
            Kind::Posts => Item::Post(Box::new(NewPost {
                id: row.id("id")?,
                author: row.key("author")?,
                text: row.text()?,
                kind: row.filled("kind").map(str::to_owned),
                data: row.json("data")?,
                created_at: row.created_at()?,
                audience: row.parsed("audience", audience::parse)?,
                repost_of: row.id("repost_of")?,
                group: row.id("group")?,
                topics: row.list("topics")?,
                mentions: row.list("mentions")?,
                server_data: row.json("server_data")?,
                hidden: row.flag("hidden")? == Some(true),
            })),
            Kind::Reactions => {
                let (user, created_at) = (row.key("user")?, row.created_at()?);
                let kind = row.filled("kind").unwrap_or("like").to_owned();
                match row.id("comment")? {
                    Some(comment) => {
                        Item::CommentReaction(BatchCommentReaction { comment, user, kind, created_at })
                    }
                    None => Item::Reaction(BatchReaction { post: row.key("post")?, user, kind, created_at }),
                }
            }
            Kind::Comments => Item::Comment(BatchComment {
                id: row.id("id")?,
                post: row.key("post")?,
                author: row.key("author")?,
                text: row.text()?.unwrap_or_default(),
                created_at: row.created_at()?,
                reply_to: row.id("reply_to")?,
                data: row.json("data")?,
                mentions: row.list("mentions")?,
                hidden: row.flag("hidden")? == Some(true),
            }),
            Kind::Blocks => Item::Block(BatchBlock {
                blocker: row.key("blocker")?,
                blocked: row.key("blocked")?,
                created_at: row.created_at()?,
            }),
            Kind::Mutes => Item::Mute(BatchMute {
                muter: row.key("muter")?,
                muted: row.key("muted")?,
                created_at: row.created_at()?,
            }),
            Kind::Groups => Item::Group(BatchGroup {
                id: row.key("id")?,
                name: row.filled("name").map(str::to_owned),
                data: row.json("data")?,
                server_data: row.json("server_data")?,
                visibility: row.word("visibility")?,
                join: row.word("join")?,
                posting: row.word("posting")?,
            }),
            Kind::Members => Item::Member(BatchMember {
                group: row.key("group")?,
                user: row.key("user")?,
                role: row.word("role")?,
                home: row.flag("home")?,
                created_at: row.created_at()?,
            }),
        })
    }

    /// Finds what would refuse a whole batch, whatever is stored.
    pub(crate) fn check(&self) -> Result<(), String> {
        let outcome = match self {
            Item::User(user) => user.edit().check(),
            Item::Group(group) => group.edit().check(),
            Item::Post(post) => post.check(),
            Item::Comment(comment) => comment.comment().check(),
            Item::Block(BatchBlock { blocker: one, blocked: other, .. })
            | Item::Mute(BatchMute { muter: one, muted: other, .. })
                if one == other =>
            {
                return Err(format!("{} is both of the users", excerpt(one)));
            }
            _ => Ok(()),
        };
        outcome.map_err(|error| error.detail)
    }

    /// The list of a batch that holds it.
    pub fn list(&self) -> &'static str {
        match self {
            Item::User(_) => "users",
            Item::Group(_) => "groups",
            Item::Member(_) => "members",
            Item::Follow(_) => "follows",
            Item::Post(_) => "posts",
            Item::Reaction(_) => "reactions",
            Item::Comment(_) => "comments",
            Item::Block(_) => "blocks",
            Item::Mute(_) => "mutes",
            Item::Topic(_) => "topics",
            Item::Bookmark(_) => "bookmarks",
            Item::CommentReaction(_) => "comment_reactions",
        }
    }

    /// Its id and the id of the item of its own list that it needs, if it is a post or a comment.
    pub fn id_and_parent(&self) -> (Option<&Id>, Option<&Id>) {
        match self {
            Item::Post(post) => (post.id.as_ref(), post.repost_of.as_ref()),
            Item::Comment(comment) => (comment.id.as_ref(), comment.reply_to.as_ref()),
            _ => (None, None),
        }
    }
}

fn days(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("expected a number of days, not {}", excerpt(text)))
}

/// Gives an id to each post and comment that has none, so that a second import adds nothing.
#[derive(Default)]
pub struct DerivedIds {
    /// How often each content has come.
    occurrences: HashMap<i64, u32>,
}

impl DerivedIds {
    /// An id depends on the content and not on the line, so that mending or adding other rows changes none.
    /// Identical rows are numbered. The time comes first to keep an index compact.
    pub fn fill(&mut self, item: &mut Item) {
        let (content, time, id) = match item {
            Item::Post(post) if post.id.is_none() => (post.fingerprint(), post.created_at, &mut post.id),
            Item::Comment(comment) if comment.id.is_none() => {
                let mut names = vec![comment.post.clone(), comment.author.clone()];
                names.extend(comment.reply_to.clone());
                let content = NewComment::fingerprint(&comment.text, comment.data.as_str(), &names);
                (content, comment.created_at, &mut comment.id)
            }
            _ => return,
        };
        let time = time.unwrap_or_default().0;
        // A comment's fingerprint leaves out its time.
        let occurrence = self.occurrences.entry(content ^ time).or_default();
        *occurrence += 1;
        *id = Some(Id::trusted(match *occurrence {
            1 => format!("{time:014x}{content:016x}"),
            repeat => format!("{time:014x}{content:016x}-{repeat}"),
        }));
    }
}
