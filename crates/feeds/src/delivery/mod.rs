//! The push half: rounds of delivery, and builds of inboxes. No read ever waits for either.

mod build;
mod plan;
mod round;

pub use build::{Begun, Builder, Pulled};
pub use round::{Delivery, Plan, Round};
