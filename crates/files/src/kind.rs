//! The kinds of file, each declared as its fields and the names that their columns go by.

use Holds::{Flag, Id, Key, List, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Users,
    Follows,
    Posts,
    Reactions,
    Comments,
    Blocks,
    Mutes,
    Groups,
    Members,
}

pub struct Field {
    /// As in the API.
    pub name: &'static str,
    pub holds: Holds,
    /// Groups of other names, the surest first, without their punctuation. The field's own is surer still, unless it
    /// is in the first: beside `user_id`, an `id` may only number the rows.
    pub others: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    /// An id that every row needs.
    Key,
    Id,
    /// True or false. A time, as in `suspended_at`, is true.
    Flag,
    List,
    Value,
}

const fn field(name: &'static str, holds: Holds, others: &'static [&'static str]) -> Field {
    Field { name, holds, others }
}

const AUTHOR: Field = field(
    "author",
    Key,
    &["authorid postauthor", "userid accountid", "user username account screenname", "creatorid", "creator"],
);
const USER: Field = field(
    "user",
    Key,
    &["userid accountid profileid", "username account", "actorid actor reader liker memberid member"],
);
const POST: Field = field(
    "post",
    Key,
    &[
        "postid statusid tweetid itemid activityid",
        "tweet item",
        "targetid target objectid object likeableid commentableid",
        "articleid storyid photoid videoid movieid songid trackid albumid artistid productid",
    ],
);
const CREATED_AT: Field = field(
    "created_at",
    Value,
    &[
        "created postedat publishedat likedat reactedat joinedat blockedat mutedat",
        "timestamp datetime",
        "date time at",
    ],
);
const DATA: Field = field("data", Value, &[]);
const SERVER_DATA: Field = field("server_data", Value, &[]);
const HIDDEN: Field = field("hidden", Flag, &["ishidden hiddenat"]);
const MENTIONS: Field = field("mentions", List, &[]);

const USERS: &[Field] = &[
    field("id", Key, &["id userid accountid uid", "username user handle screenname login"]),
    field("name", Value, &["displayname", "fullname"]),
    field("private", Flag, &["isprivate protected isprotected"]),
    field("suspended", Flag, &["issuspended suspendedat"]),
    field("history_days", Value, &[]),
    field("public_follows", Flag, &[]),
    DATA,
    SERVER_DATA,
];
const POSTS: &[Field] = &[
    AUTHOR,
    field("id", Id, &["postid tweetid statusid"]),
    field("text", Value, &["content body message fulltext tweet caption postcontent"]),
    field("kind", Value, &["type"]),
    DATA,
    CREATED_AT,
    field("audience", Value, &["visibility privacy"]),
    field("repost_of", Id, &["repostofid reblogofid retweetofid"]),
    field("group", Id, &["groupid"]),
    field("topics", List, &[]),
    MENTIONS,
    SERVER_DATA,
    HIDDEN,
];
const REACTIONS: &[Field] = &[
    USER,
    POST,
    field("comment", Id, &["commentid"]),
    field("kind", Value, &["reaction reactiontype emoji", "type action event eventtype"]),
    CREATED_AT,
];
const COMMENTS: &[Field] = &[
    POST,
    AUTHOR,
    field("id", Id, &["id commentid"]),
    field("text", Value, &["content body message comment commenttext commentcontent"]),
    field("reply_to", Id, &["replytoid inreplyto inreplytoid parentcommentid", "parent parentid"]),
    CREATED_AT,
    DATA,
    MENTIONS,
    HIDDEN,
];
const GROUPS: &[Field] = &[
    field("id", Key, &["id groupid", "group slug"]),
    field("name", Value, &["groupname title"]),
    field("visibility", Value, &["privacy"]),
    field("join", Value, &[]),
    field("posting", Value, &[]),
    DATA,
    SERVER_DATA,
];
const MEMBERS: &[Field] = &[
    field("group", Key, &["groupid", "communityid community teamid team"]),
    USER,
    field("role", Value, &[]),
    field("home", Flag, &[]),
    CREATED_AT,
];

// In these, the two users' columns are told apart together: see `columns::pairs`.
const FOLLOWS: &[Field] = &[
    field("follower", Key, &["follower followers followedby subscriber"]),
    field("followee", Key, &["followee followees followed follows subscribedto followable", "following"]),
    field("reposts", Flag, &["showreposts showreblogs showboosts wantretweets"]),
];
const BLOCKS: &[Field] = &[
    field("blocker", Key, &["blocker blockedby"]),
    field("blocked", Key, &["blocked blockee", "blocking"]),
    CREATED_AT,
];
const MUTES: &[Field] =
    &[field("muter", Key, &["muter mutedby"]), field("muted", Key, &["muted mutee", "muting"]), CREATED_AT];

impl Kind {
    pub fn fields(self) -> &'static [Field] {
        match self {
            Kind::Users => USERS,
            Kind::Follows => FOLLOWS,
            Kind::Posts => POSTS,
            Kind::Reactions => REACTIONS,
            Kind::Comments => COMMENTS,
            Kind::Blocks => BLOCKS,
            Kind::Mutes => MUTES,
            Kind::Groups => GROUPS,
            Kind::Members => MEMBERS,
        }
    }

    /// As the command has it, in the plural.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn has(self, field: &str) -> bool {
        self.fields().iter().any(|own| own.name == field)
    }

    /// Whether a row is two users, which are its first two fields.
    pub fn is_pair(self) -> bool {
        matches!(self, Kind::Follows | Kind::Blocks | Kind::Mutes)
    }
}
