//! Every table that writes touch, held in memory.

use fanline_model::{
    AudienceSpec, Change, Edge, EdgeKind, Event, GroupId, Id, Key, Position, Post, PostVersion, Reach,
    Revision, Subject, UserId,
};

use super::rows::{Rows, Undo};
use crate::{
    record::Column,
    sql::Row,
    tables::{
        ActKey, ActRow, CommentRow, CommentTombstone, Counting, EdgeRow, EdgeTotalsRow, EndedTokensRow,
        ErasureRow, FilingRow, GroupRow, ListRow, MarkerRow, NoticeRow, NotificationKey, NotificationRow,
        PostRow, PostTombstone, ProfileRow, ReactionRow, RecipientRow, RecountRow, ReportRow, SeenRow,
        SuspensionJob, UserRow, WebhookRow, audience_json, read_audience, read_ids,
    },
};

/// What became of an id that a caller chose. One that has no row is free.
#[derive(Clone, PartialEq)]
pub enum IdUse<T, Tombstone> {
    Taken(T),
    Deleted(Tombstone),
}

/// What writes need to know of a post, which is far less than its text.
#[derive(Clone, PartialEq)]
pub struct PostSummary {
    pub key: Key,
    pub id: Id,
    pub author: UserId,
    pub repost_of: Option<Position>,
    pub fingerprint: i64,
    pub has_text: bool,
    pub is_open: bool,
    pub counting: Counting,
    pub group: Option<GroupId>,
    pub topics: Vec<Id>,
    pub kind: String,
    pub audience_json: Option<String>,
    pub hidden: bool,
}

impl PostSummary {
    pub const COLUMNS: &str =
        "position, id, author, created_at, repost_of, fingerprint, octet_length(text_json) > 2,
                               audience_json, counting, group_number, topics_json, kind, hidden";

    pub const WIDTH: usize = 13;

    pub fn read(row: &dyn Row) -> PostSummary {
        PostSummary {
            key: Key { position: row.position(0), created_at: row.time(3) },
            id: row.id(1),
            author: row.user(2),
            repost_of: row.optional_int(4).map(Position),
            fingerprint: row.int(5),
            has_text: row.flag(6),
            is_open: read_audience(row.optional_text(7)).is_open(),
            counting: Counting::read(row, 8).unwrap_or(Counting::No),
            group: row.optional_int(9).map(GroupId),
            topics: read_ids(row.optional_text(10)),
            kind: row.text(11).to_owned(),
            audience_json: row.optional_text(7).map(str::to_owned),
            hidden: row.flag(12),
        }
    }

    /// Whether its audience is open to all, and no moderator has hidden it.
    pub fn is_for_all(&self) -> bool {
        self.is_open && !self.hidden
    }

    /// What to keep of it when it becomes `next`, or is deleted. A small edit must not store a large audience again.
    pub fn revision(&self, next: Option<&PostSummary>) -> Revision {
        const LONG_AUDIENCE: usize = 256;
        let mut version = self.version();
        if next.is_some_and(|next| next.version() == version && next.hidden == self.hidden) {
            return Revision::Content;
        }
        let is_long = self.audience_json.as_ref().is_some_and(|json| json.len() > LONG_AUDIENCE);
        if is_long && next.is_some_and(|next| next.audience_json == self.audience_json) {
            let nobody = AudienceSpec { to: Reach::Only, only: Some(Vec::new()), except: None };
            (version.audience_json, version.has_next_audience) = (audience_json(&nobody), true);
        }
        if self.hidden { Revision::HiddenPost(Box::new(version)) } else { Revision::Post(Box::new(version)) }
    }

    fn version(&self) -> PostVersion {
        let PostSummary { key, id, author, repost_of, has_text, kind, audience_json, group, topics, .. } =
            self.clone();
        PostVersion {
            key,
            id,
            author,
            repost_of,
            has_text,
            kind,
            audience_json,
            group,
            topics,
            has_next_audience: false,
        }
    }

    /// The post that this one reposts, if it is a repost and not a quote.
    pub fn reposted(&self) -> Option<Position> {
        self.repost_of.filter(|_| !self.has_text)
    }
}

/// What a reaction needs to know of a comment.
#[derive(Clone, PartialEq)]
pub struct CommentSummary {
    pub position: Position,
    pub id: Id,
    pub post: Position,
    pub author: UserId,
}

impl From<&CommentRow> for CommentSummary {
    fn from(row: &CommentRow) -> CommentSummary {
        CommentSummary { position: row.position, id: row.id.clone(), post: row.post, author: row.author }
    }
}

#[derive(Clone, PartialEq)]
pub struct DeletedComment {
    pub tombstone: CommentTombstone,
    /// Known only if this transaction deleted it.
    pub placeholder: Option<CommentRow>,
}

#[derive(Default)]
pub struct Tables {
    /// Each name's user, with the name again for saving.
    pub names: Rows<Id, (UserId, Id)>,
    pub users: Rows<UserId, UserRow>,
    /// The highest number in the database. It is loaded with the first name that has no user.
    pub last_stored_user: Option<UserId>,
    pub profiles: Rows<UserId, ProfileRow>,
    pub erasures: Rows<UserId, ErasureRow>,
    pub recounts: Rows<UserId, RecountRow>,
    pub suspension_jobs: Rows<UserId, SuspensionJob>,
    pub reports: Rows<Id, ReportRow>,
    /// How many of each user's reports are open.
    pub open_reports: Rows<UserId, u64>,
    /// Comments whose notifications are to be hidden, or shown again.
    pub hidden_comments: Vec<(Position, bool)>,
    pub ended_tokens: Rows<Id, EndedTokensRow>,
    pub edges: Rows<Edge, EdgeRow>,
    pub edge_totals: Rows<(EdgeKind, i64), EdgeTotalsRow>,
    pub group_ids: Rows<Id, GroupId>,
    pub groups: Rows<GroupId, GroupRow>,
    /// All of one user's lists.
    pub lists: Rows<UserId, Vec<ListRow>>,
    /// One user's plain reposts of one post, some of which may have been deleted.
    pub reposts: Rows<(Position, UserId), Vec<Position>>,
    /// Each with whether it is added or removed. The last word on a row counts.
    pub filings: Vec<(FilingRow, bool)>,
    /// Deleted groups and lists.
    pub purges: Vec<i64>,
    /// Deleted posts and comments, including those that this transaction made.
    pub deleted: Vec<Position>,
    /// The comments that exist, by position.
    pub comment_places: Rows<Position, CommentSummary>,
    pub post_ids: Rows<Id, IdUse<Position, PostTombstone>>,
    pub posts: Rows<Position, PostSummary>,
    /// Loaded only to be edited.
    pub whole_posts: Rows<Position, PostRow>,
    /// All of one user's reactions to one post.
    pub reactions: Rows<(Position, UserId), Vec<ReactionRow>>,
    pub comments: Rows<Id, IdUse<CommentRow, DeletedComment>>,
    /// A post, a kind, and what to add to its count.
    pub tallies: Vec<(Position, String, i64)>,
    pub notifications: Rows<NotificationKey, NotificationRow>,
    pub notification_numbers: Rows<(Position, UserId), NotificationKey>,
    pub acts: Rows<ActKey, ActRow>,
    /// How many of one actor's notices stand in one notification. The key's `notice` is zero.
    pub standing_notices: Rows<ActKey, i64>,
    pub notices: Rows<Id, NoticeRow>,
    pub recipients: Rows<UserId, RecipientRow>,
    pub moderators: Rows<GroupId, Vec<UserId>>,
    /// Those who were told of a request to join a group.
    pub told: Rows<Edge, Vec<UserId>>,
    pub revisions: Vec<(Subject, Position, Revision)>,
    pub events: Vec<Event>,
    pub changes: Vec<(Position, Change)>,
    /// New posts that readers will soon ask for, as they were when made.
    pub fresh_posts: Vec<Post>,
    pub seen: Rows<(UserId, Position), SeenRow>,
    /// The `position` of each reader's latest mark.
    pub seen_versions: Rows<UserId, (UserId, i64)>,
    pub markers: Rows<UserId, MarkerRow>,
    pub webhooks: Rows<Id, WebhookRow>,
}

const PARTS: usize = 42;
/// The last parts hold marks and webhooks' places, which are not in the log.
const MARK_PARTS: usize = 4;

#[derive(Clone, Copy)]
pub struct Savepoint([usize; PARTS]);

/// What a node may want to keep of a commit, beyond its changes.
#[derive(Default)]
pub struct Saved {
    pub fresh_posts: Vec<Post>,
    pub seen_versions: Vec<(UserId, i64)>,
}

impl Tables {
    fn parts(&mut self) -> [&mut dyn Undo; PARTS] {
        [
            &mut self.names,
            &mut self.users,
            &mut self.profiles,
            &mut self.erasures,
            &mut self.recounts,
            &mut self.suspension_jobs,
            &mut self.reports,
            &mut self.open_reports,
            &mut self.hidden_comments,
            &mut self.ended_tokens,
            &mut self.edges,
            &mut self.edge_totals,
            &mut self.group_ids,
            &mut self.groups,
            &mut self.lists,
            &mut self.reposts,
            &mut self.filings,
            &mut self.purges,
            &mut self.deleted,
            &mut self.comment_places,
            &mut self.post_ids,
            &mut self.posts,
            &mut self.whole_posts,
            &mut self.reactions,
            &mut self.comments,
            &mut self.tallies,
            &mut self.notifications,
            &mut self.notification_numbers,
            &mut self.acts,
            &mut self.standing_notices,
            &mut self.notices,
            &mut self.recipients,
            &mut self.moderators,
            &mut self.told,
            &mut self.revisions,
            &mut self.events,
            &mut self.changes,
            &mut self.fresh_posts,
            &mut self.seen,
            &mut self.seen_versions,
            &mut self.markers,
            &mut self.webhooks,
        ]
    }

    pub fn savepoint(&mut self) -> Savepoint {
        Savepoint(self.parts().map(|part| part.changes()))
    }

    pub fn undo_to(&mut self, savepoint: Savepoint) {
        self.parts().into_iter().zip(savepoint.0).for_each(|(part, changes)| part.undo_to(changes));
    }

    pub fn has_logged_changes(&mut self) -> bool {
        self.savepoint().0[..PARTS - MARK_PARTS].iter().any(|changes| *changes > 0)
    }

    pub fn has_changed_marks(&mut self) -> bool {
        self.savepoint().0[PARTS - MARK_PARTS..].iter().any(|changes| *changes > 0)
    }
}
