//! What each thing costs. Inbox sizes follow from their layout. `cargo bench -- costs` measures those of each database,
//! and the sections `sweep` and `delivery` those of merging and pushing.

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

/// CPU times are over all processes.
pub struct DatabaseCosts {
    /// A page from warm caches, with its HTTP.
    pub page_micros: f64,
    /// A page on a node that has cached nothing, for a reader with blocks, and what each of their follows adds.
    pub cold_page_micros: f64,
    pub cold_follow_micros: f64,
    /// A post, a like or a follow, among nine times as many reads.
    pub write_micros: f64,
    /// The database server's own share of a cold page or a write.
    pub server_share: f64,
    /// From 256 writers, with the database 1 ms away if it is a server.
    pub most_writes_per_second: f64,
    /// With their indexes. A post has about 120 bytes of text.
    pub user_bytes: f64,
    pub follow_bytes: f64,
    pub post_bytes: f64,
}

pub const SQLITE: DatabaseCosts = DatabaseCosts {
    page_micros: 38.0,
    cold_page_micros: 983.0,
    cold_follow_micros: 4.4,
    write_micros: 309.0,
    server_share: 0.0,
    most_writes_per_second: 11_000.0,
    user_bytes: 112.0,
    follow_bytes: 41.0,
    post_bytes: 269.0,
};

/// With Redis.
pub const POSTGRES: DatabaseCosts = DatabaseCosts {
    page_micros: 84.0,
    cold_page_micros: 2_170.0,
    cold_follow_micros: 11.5,
    write_micros: 797.0,
    server_share: 0.66,
    most_writes_per_second: 5_000.0,
    user_bytes: 436.0,
    follow_bytes: 249.0,
    post_bytes: 392.0,
};

/// Looking at one followed author's row.
pub const FOLLOW_MICROS: f64 = 0.015;
/// Merging one cached outbox.
pub const OUTBOX_MICROS: f64 = 0.5;

/// Reading one follower from SQL, active or not.
pub const FOLLOWER_MICROS: f64 = 0.2;
pub const DELIVERY_MICROS: f64 = 0.15;
pub const REDIS_DELIVERY_MICROS: f64 = 2.2;
