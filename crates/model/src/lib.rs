//! Ids, keys, changes, limits, and the rules as pure functions. It does no I/O.

mod audience;
mod batch;
mod change;
mod edge;
mod error;
mod id;
mod json;
pub mod limits;
mod order;
mod post;
mod push_budget;
mod request;
mod source;
mod tier;
mod time;

pub use audience::{AudienceSpec, Reach};
pub use batch::{
    Batch, BatchBlock, BatchComment, BatchCounts, BatchFollow, BatchMute, BatchReaction, BatchReport,
};
pub use change::{Change, Commit};
pub use edge::{Edge, EdgeKind, EdgeLimit, EdgeRule, Flags};
pub use error::{Code, Error, Result};
pub use id::{Id, UserId};
pub use json::Json;
pub use order::{Key, Mark, Order, Position, Ref};
pub use post::{AuthorRow, Comment, Post, Tallies};
pub use push_budget::{PushBudget, PushRates};
pub use request::{NewComment, NewPost, PostEdit, ProfileEdit, check_kind};
pub use source::Source;
pub use tier::{DeliveryMode, Standing, Strategy, Tier, TierRules};
pub use time::{Time, duration};
