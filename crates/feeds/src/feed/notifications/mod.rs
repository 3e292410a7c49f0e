//! A user's notifications. The list, the counts and the events all ask [`rules`] which acts the user sees.

mod announce;
mod counts;
mod page;
mod place;
mod render;
mod rules;

pub use announce::Announced;
pub use counts::{Badges, Counts};
pub use page::NotificationsRequest;
pub use render::NotificationExpand;
