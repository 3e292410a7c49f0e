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
/// An import's batches are larger, since they are stored in several transactions.
pub const IMPORT_ITEMS: usize = 200_000;
pub const AUDIENCE_USERS: usize = 5_000;
/// Blocks made by one user, and likewise mutes.
pub const BLOCKS: u64 = 10_000;
/// One user's groups, and likewise their followed topics, and their requests of each sort.
pub const MEMBERSHIPS: u64 = 2_000;
pub const FOLLOWED_TOPICS: u64 = 2_000;
pub const REQUESTS: u64 = 2_000;
pub const LISTS: u64 = 200;
/// Every home page asks each of these about each post.
pub const EXCLUSIVE_LISTS: usize = 20;
pub const LISTED_USERS: u64 = 5_000;
pub const LISTED_TOPICS: u64 = 500;
pub const LISTED_GROUPS: u64 = 500;
pub const BOOKMARKS: u64 = 100_000;
/// Posts that one user wants less of.
pub const LESS_MARKS: u64 = 10_000;
pub const MUTED_WORDS: u64 = 500;
/// Reports by one user that no moderator has closed.
pub const OPEN_REPORTS: u64 = 1_000;
/// A report's reason, and likewise its note.
pub const REPORT_TEXT_BYTES: usize = 2_000;
pub const TOPICS_OF_A_POST: usize = 20;
pub const MENTIONS: usize = 50;
pub const REPLY_DEPTH: u32 = 100;
/// Of one of the application's own notifications.
pub const NOTICE_RECIPIENTS: usize = 1_000;
pub const NOTICE_BYTES: usize = 16 << 10;
/// A user's list and badge look no further, whether these are shown or hidden.
pub const NOTIFICATIONS: usize = 10_000;
pub const KINDS_OFF: usize = 100;
pub const MUTED_POSTS: usize = 1_000;
/// Those who are told of a request to join a group.
pub const MODERATORS_TOLD: usize = 100;
/// Groups, and users whom nobody had mentioned, that one user's tokens may ever bring into being.
pub const USERS_INTRODUCED: u64 = 1_000;
/// Seen marks kept for one user; the oldest marks make room for new ones.
pub const SEEN_MARKS: usize = 5_000;
pub const SEEN_AT_ONCE: usize = 1_000;
/// Live streams that one user's tokens may hold open on a node.
pub const STREAMS_FOR_A_USER: usize = 32;
pub const PAGE_ITEMS: usize = 200;
/// A page takes no further item once it is this long.
pub const PAGE_BYTES: usize = 1 << 20;
pub const DEFAULT_PAGE_ITEMS: usize = 20;
/// In an answer, and in a webhook's request.
pub const EVENTS_AT_ONCE: usize = 1_000;
pub const DEFAULT_EVENTS: usize = 100;
pub const WAIT_FOR_EVENTS: std::time::Duration = std::time::Duration::from_secs(60);
pub const WEBHOOKS: usize = 32;
/// Candidates that filters may reject before a request gives back a short page.
pub const SCAN_BUDGET: usize = 2_000;
/// No setting makes an author with more followers than this pushed.
pub const PUSH_CEILING: u64 = 100_000;
/// Readers fall into this many partitions. Few enough that a step carries many inboxes, and enough to spread over a Redis Cluster.
pub const PARTITIONS: usize = 32;
