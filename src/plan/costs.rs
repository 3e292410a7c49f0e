//! What each thing costs. Inbox sizes follow from their layout; cache sizes and CPU times are estimates for a
//! 2 GHz server core.

/// An inbox in the process, besides its entries.
pub const INBOX_BYTES: f64 = 224.0;
pub const ENTRY_BYTES: f64 = 24.0;
/// An inbox that is not full has grown by a quarter at a time, and has half of the last step to spare.
pub const ROOM_TO_GROW: f64 = 1.125;
pub const REDIS_INBOX_BYTES: f64 = 200.0;
pub const REDIS_ENTRY_BYTES: f64 = 23.4;

/// What the caches hold of a user, a follow and a post of a few sentences.
pub const CACHED_USER_BYTES: f64 = 1_000.0;
pub const CACHED_FOLLOW_BYTES: f64 = 4.0;
pub const CACHED_POST_BYTES: f64 = 600.0;

/// A first page from warm caches, with its HTTP.
pub const PAGE_MICROS: f64 = 30.0;
/// Looking at one followed author's row.
pub const FOLLOW_MICROS: f64 = 0.015;
/// Merging one cached outbox.
pub const OUTBOX_MICROS: f64 = 0.5;
/// A durable post, in a commit that it shares with others.
pub const POST_MICROS: f64 = 100.0;
/// Reading one follower from SQL, active or not.
pub const FOLLOWER_MICROS: f64 = 0.2;
pub const DELIVERY_MICROS: f64 = 0.15;
pub const REDIS_DELIVERY_MICROS: f64 = 2.2;
