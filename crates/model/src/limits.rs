//! The fixed limits that users can meet. docs/api.md lists them.

pub const ID_BYTES: usize = 255;
pub const KIND_BYTES: usize = 64;
pub const NAME_BYTES: usize = 1024;
/// A post's `text` and `data` together; also a comment's text and a profile's `data`.
pub const CONTENT_BYTES: usize = 64 << 10;
pub const JSON_DEPTH: usize = 32;
pub const REQUEST_BYTES: usize = 1 << 20;
pub const BATCH_BYTES: usize = 32 << 20;
pub const BATCH_ITEMS: usize = 10_000;
/// An import's batches are larger, since each commit rewrites most pages of the indexes that it touches.
pub const IMPORT_ITEMS: usize = 200_000;
pub const AUDIENCE_USERS: usize = 5_000;
/// The names in all the audience lists of one batch. Each may be a new user, whom every node must hold.
pub const BATCH_AUDIENCE_USERS: usize = 200_000;
/// Blocks made by one user, and likewise mutes.
pub const BLOCKS: usize = 10_000;
/// Seen marks kept for one user; the oldest marks make room for new ones.
pub const SEEN_MARKS: usize = 5_000;
/// Live streams that one user's tokens may hold open on a node.
pub const STREAMS_FOR_A_USER: usize = 32;
pub const PAGE_ITEMS: usize = 200;
pub const DEFAULT_PAGE_ITEMS: usize = 20;
/// Candidates that filters may reject before a request gives back a short page.
pub const SCAN_BUDGET: usize = 2_000;
/// No setting makes an author with more followers than this pushed.
pub const PUSH_CEILING: u64 = 100_000;
