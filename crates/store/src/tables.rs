//! The rows of the tables that the migrations make.

mod moderation;
mod notifications;

use fanline_model::{
    AudienceSpec, AuthorRow, DeliveryMode, Edge, EdgeKind, Filing, Flags, GroupId, Id, Joining, Json, Key,
    ListId, NewComment, Position, Post, Posting, Standing, Time, UserId, Visibility,
};
pub use moderation::{ReportRow, SuspensionJob};
pub use notifications::{ActKey, ActRow, NoticeRow, NotificationKey, NotificationRow, RecipientRow};
use serde::{Deserialize, Serialize};

use crate::events::Place;
use crate::record::{enum_column, record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Erasure {
    None = 0,
    Underway = 1,
    Finished = 2,
}

enum_column!(Erasure, [Erasure::None, Erasure::Underway, Erasure::Finished]);

record! {
    /// All of a user's row that can change. Updating the name too would rewrite its index.
    UserRow in "users" by 1 {
        id: UserId,
        newest_at: Time,
        newest_position: Position,
        last_post: Position,
        last_unpushed: Position,
        history_days: u32,
        erased: Erasure,
        delivery: DeliveryMode,
        followers: u64,
        pulled_since: Option<Time>,
        paced_until: Time,
        follows_changed: Position,
        following: u64,
        posts: u64,
        introduced: u64,
        private: bool,
 follows_imported: Position,
        suspended: bool,
        /// How many of `followers`, and of `following`, are suspended.
        withheld_followers: u64,
        withheld_following: u64,
    }
}

impl UserRow {
    pub fn new(id: UserId) -> UserRow {
        UserRow {
            id,
            newest_at: Key::MIN.created_at,
            newest_position: Key::MIN.position,
            last_post: Position(0),
            last_unpushed: Position(0),
            history_days: 0,
            erased: Erasure::None,
            delivery: DeliveryMode::Auto,
            followers: 0,
            pulled_since: None,
            paced_until: Time(0),
            follows_changed: Position(0),
            following: 0,
            posts: 0,
            introduced: 0,
            private: false,
            follows_imported: Position(0),
            suspended: false,
            withheld_followers: 0,
            withheld_following: 0,
        }
    }

    pub fn is_erased(&self) -> bool {
        self.erased != Erasure::None
    }

    pub fn author(&self) -> AuthorRow {
        AuthorRow {
            newest: Key { created_at: self.newest_at, position: self.newest_position },
            last_post: self.last_post,
            last_unpushed: self.last_unpushed,
            history_days: self.history_days,
            erased: self.is_erased(),
            private: self.private,
            suspended: self.suspended,
        }
    }

    /// Changes what the row says of the user's posts.
    pub fn change_author(&mut self, change: impl FnOnce(&mut AuthorRow)) {
        let mut author = self.author();
        change(&mut author);
        (self.newest_at, self.newest_position) = (author.newest.created_at, author.newest.position);
        (self.last_post, self.last_unpushed) = (author.last_post, author.last_unpushed);
    }

    pub fn standing(&self) -> Standing {
        let UserRow { delivery, followers, pulled_since, paced_until, .. } = *self;
        Standing { delivery, followers, pulled_since, paced_until }
    }

    pub fn change_standing<T>(&mut self, change: impl FnOnce(&mut Standing) -> T) -> T {
        let mut standing = self.standing();
        let outcome = change(&mut standing);
        (self.delivery, self.followers) = (standing.delivery, standing.followers);
        (self.pulled_since, self.paced_until) = (standing.pulled_since, standing.paced_until);
        outcome
    }
}

record! {
    ProfileRow in "profiles" by 1 {
        owner: UserId,
        name_json: String,
        data_json: String,
        server_data_json: Option<String>,
        public_follows: Option<bool>,
    }
}

impl ProfileRow {
    pub fn empty(owner: UserId) -> ProfileRow {
        ProfileRow {
            owner,
            name_json: "null".into(),
            data_json: "null".into(),
            server_data_json: None,
            public_follows: None,
        }
    }
}

record! {
    GroupRow in "groups" by 1 {
        number: GroupId,
        id: Id,
        visibility: Visibility,
        joining: Joining,
        posting: Posting,
        refiled_to: Option<Position>,
        name_json: String,
        data_json: String,
        server_data_json: String,
    }
}

impl GroupRow {
    /// Whether it does not exist for those who are not members.
    pub fn is_secret(&self) -> bool {
        self.visibility == Visibility::Private && self.joining == Joining::Invite
    }
}

record! {
    /// Whether it is exclusive is on the owner's edge to it.
    ListRow in "lists" by 2 {
        owner: UserId,
        id: Id,
        number: ListId,
        name_json: String,
    }
}

record! {
    FilingRow in "filings" by 2 {
        source: Filing,
        position: Position,
        created_at: Time,
        open_topic: Option<Id>,
    }
}

record! {
    /// An erased user whose rows are not all gone yet.
    ErasureRow in "erasures" by 1 {
        owner: UserId,
    }
}

record! {
    RecountRow in "recounts" by 1 {
        owner: UserId,
    }
}

/// Whether a post is in its original's count of reposts. Only one that anyone may see is, or the count would give it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    No = 0,
    Yes = 1,
    /// It would be if its author were neither private nor suspended.
    OncePublic = 2,
}

enum_column!(Counting, [Counting::No, Counting::Yes, Counting::OncePublic]);

record! {
    EndedTokensRow in "ended_tokens" by 1 {
        name: Id,
        ended_at: Time,
    }
}

record! {
    EdgeRow in "edges" by 3 {
        kind: EdgeKind,
        owner: i64,
        other: i64,
        created_at: Option<Time>,
        flags: Flags,
        label: Option<Id>,
        /// Has [`EdgeRow::SUSPENDED_ENDS`].
        withheld: Flags,
        expires_at: Option<Time>,
    }
}

impl EdgeRow {
    /// The owner is suspended, and so is not in the other end's count; and the reverse.
    pub const SUSPENDED_ENDS: [Flags; 2] = [Flags(1), Flags(2)];

    pub fn edge(&self) -> Edge {
        self.kind.between(self.owner, self.other)
    }
}

record! {
    EdgeTotalsRow in "edge_totals" by 2 {
        kind: EdgeKind,
        number: i64,
        outgoing: u64,
        incoming: u64,
        /// How many of `incoming` are of suspended users. Only members are counted so.
        withheld_incoming: u64,
    }
}

record! {
    PostRow in "posts" by 1 {
        position: Position,
        id: Id,
        author: UserId,
        created_at: Time,
        edited_at: Option<Time>,
        repost_of: Option<Position>,
        /// Of the request that made it.
        fingerprint: i64,
        kind: String,
        /// `None` for plain public.
        audience_json: Option<String>,
        text_json: String,
        data_json: String,
        group_number: Option<GroupId>,
        counting: Counting,
        topics_json: Option<String>,
        mentions_json: Option<String>,
        server_data_json: Option<String>,
        hidden: bool,
    }
}

impl PostRow {
    pub fn into_post(self, author_name: Id, group_id: Option<Id>) -> Post {
        Post {
            key: Key { created_at: self.created_at, position: self.position },
            id: self.id,
            author: self.author,
            author_name,
            kind: self.kind,
            text_json: self.text_json,
            data_json: self.data_json,
            edited_at: self.edited_at,
            audience: read_audience(self.audience_json.as_deref()),
            repost_of: self.repost_of,
            group: self.group_number,
            group_id,
            topics: read_ids(self.topics_json.as_deref()),
            mentions_json: self.mentions_json,
            server_data_json: self.server_data_json,
            hidden: self.hidden,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredAudience<A> {
    spec: A,
}

pub fn audience_json(spec: &AudienceSpec) -> Option<String> {
    (*spec != AudienceSpec::default()).then(|| json(&StoredAudience { spec }))
}

pub fn read_audience(json: Option<&str>) -> AudienceSpec {
    let read =
        |json| serde_json::from_str::<StoredAudience<_>>(json).expect("a stored audience is JSON").spec;
    json.map(read).unwrap_or_default()
}

/// An empty list is not stored.
pub fn ids_json(ids: &[Id]) -> Option<String> {
    (!ids.is_empty()).then(|| json(ids))
}

pub fn read_ids(json: Option<&str>) -> Vec<Id> {
    json.map(|json| serde_json::from_str(json).expect("a stored list is JSON")).unwrap_or_default()
}

/// Nor is `null`.
pub fn optional_json(data: &Json) -> Option<String> {
    (!data.is_null()).then(|| data.as_str().to_owned())
}

pub fn read_json(json: Option<&str>) -> Json {
    json.map(|json| Json::parse(json).expect("stored data is JSON")).unwrap_or_default()
}

/// A text or a name, which are stored as JSON.
pub fn read_text<T: serde::de::DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("stored text is JSON")
}

pub fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("the value is plain JSON")
}

record! {
    /// The author is `None` if the id was deleted before anyone had used it.
    PostTombstone in "deleted_posts" by 1 {
        id: Id,
        author: Option<UserId>,
    }
}

record! {
    ReactionRow in "reactions" by 3 {
        post: Position,
        reactor: UserId,
        kind: String,
        created_at: Time,
        withheld: bool,
    }
}

record! {
    CommentRow in "comments" by 1 {
        position: Position,
        id: Id,
        post: Position,
        author: UserId,
        created_at: Time,
        text_json: String,
        reply_to: Option<Position>,
        depth: u32,
        had_replies: bool,
        edited_at: Option<Time>,
        fingerprint: Option<i64>,
        data_json: Option<String>,
        mentions_json: Option<String>,
        hidden: bool,
        withheld: bool,
    }
}

impl CommentRow {
    /// Whether it is in its post's tallies, and in lists.
    pub fn is_counted(&self) -> bool {
        !self.hidden && !self.withheld
    }

    /// Of the request that made it.
    pub fn first_fingerprint(&self) -> i64 {
        self.fingerprint.unwrap_or_else(|| {
            let (text, mentions): (String, _) =
                (read_text(&self.text_json), read_ids(self.mentions_json.as_deref()));
            NewComment::fingerprint(&text, self.data_json.as_deref().unwrap_or("null"), &mentions)
        })
    }

    /// What stays of it after it is deleted, so that its replies keep their place.
    pub fn into_placeholder(self) -> Option<CommentRow> {
        self.had_replies.then(|| CommentRow {
            author: UserId::STRANGER,
            text_json: json(""),
            edited_at: None,
            fingerprint: None,
            data_json: None,
            mentions_json: None,
            ..self
        })
    }
}

record! {
    CommentTombstone in "deleted_comments" by 1 {
        id: Id,
        author: Option<UserId>,
    }
}

record! {
    SeenRow in "seen" by 2 {
        reader: UserId,
        post: Position,
        /// Orders a reader's marks. The latest is the version of them all.
        position: i64,
    }
}

record! {
    MarkerRow in "markers" by 1 {
        reader: UserId,
        post: Position,
        created_at: Time,
        updated_at: Time,
    }
}

record! {
    WebhookRow in "webhooks" by 1 {
        name: Id,
        place: Place,
        holder: i64,
        held_until: Time,
        failures: u32,
        retry_at: Time,
    }
}
