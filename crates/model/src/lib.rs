//! Ids, keys, changes, limits, and the rules as pure functions. It does no I/O.

mod audience;
mod batch;
mod change;
mod edge;
mod error;
mod event;
mod flags;
mod group;
mod id;
mod json;
pub mod limits;
mod notification;
mod order;
mod post;
mod push_budget;
mod report;
mod request;
mod revision;
mod source;
mod tier;
mod time;
mod topic;
mod words;

pub use audience::{AudienceSpec, Reach};
pub use batch::{
    Batch, BatchBlock, BatchBookmark, BatchComment, BatchCommentReaction, BatchCounts, BatchFollow,
    BatchGroup, BatchList, BatchListMember, BatchMember, BatchMute, BatchMutedWord, BatchReaction,
    BatchReport, BatchTopic, BatchUser, LeaveOut, LeftOut,
};
pub use change::{Change, Commit};
pub use edge::{Edge, EdgeKind, EdgeRule, End};
pub use error::{Code, Error, Result};
pub use event::{Event, EventType, Named};
pub use flags::Flags;
pub use group::{GroupEdit, GroupId, Joining, ListEdit, ListId, MemberEdit, Posting, Role, Visibility};
pub use id::{Id, UserId};
pub use json::Json;
pub use notification::{
    NewNotice, NotificationId, NotificationKind, NotificationSettings, NotificationSettingsEdit, Senders,
};
pub use order::{Key, Mark, Order, Position, Ref};
pub use post::{AuthorRow, Post, Tallies};
pub use push_budget::{PushBudget, PushRates};
pub use report::{NewReport, ReportEdit, ReportState, Reported};
pub use request::{CommentEdit, NewComment, NewPost, PostEdit, ProfileEdit, check_kind, check_time};
pub use revision::{PostVersion, Revision, Subject};
pub use source::{Filing, Source};
pub use tier::{DeliveryMode, Standing, Strategy, Tier, TierRules};
pub use time::{Time, duration};
pub use topic::{Topic, TopicId};
pub use words::{WordMute, searchable};
