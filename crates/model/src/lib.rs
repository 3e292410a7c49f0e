//! Plain types and pure rules, with no I/O.

mod audience;
mod change;
mod error;
mod id;
mod json;
pub mod limits;
mod order;
mod post;
mod push_budget;
mod request;
mod tier;
mod time;

pub use audience::{Audience, AudienceSpec, Reach};
pub use change::{Change, Commit, Edit, Relation};
pub use error::{Code, Error, Result};
pub use id::{Id, UserId};
pub use json::Json;
pub use order::{Key, Mark, Order, Position, Ref};
pub use post::{AuthorRow, Comment, Post, Tallies};
pub use push_budget::{PushBudget, PushRates};
pub use request::{
    Batch, BatchBlock, BatchComment, BatchCounts, BatchFollow, BatchMute, BatchReaction, BatchReport,
    NewComment, NewPost, PostEdit, ProfileEdit, check_kind,
};
pub use tier::{DeliveryMode, Standing, Strategy, Tier, TierRules};
pub use time::{Time, duration};
