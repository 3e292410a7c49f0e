//! A row of `users`, to and from its columns.

use fanline_model::{AuthorRow, DeliveryMode, Id, Key, Position, Standing, Time, UserId};

use super::sql::{Row, Table, Value, params};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Erasure {
    None = 0,
    Underway = 1,
    Finished = 2,
}

#[derive(Clone, Debug)]
pub struct UserRow {
    pub id: UserId,
    pub name: Id,
    pub author: AuthorRow,
    pub erasure: Erasure,
    pub standing: Standing,
    pub follows_changed: Position,
    pub following: u64,
    pub posts: u64,
    pub blocks: u64,
    pub mutes: u64,
}

macro_rules! columns {
    ($($column:literal),*) => {
        pub const SELECT: &str = concat!("SELECT id", $(", ", $column,)* ", name FROM users");
        pub const UPDATE: Table = Table { name: "users", columns: &["id", $($column),*] };
        pub const INSERT: Table = Table { name: "users", columns: &["id", $($column,)* "name"] };
    };
}

impl UserRow {
    columns!(
        "newest_at",
        "newest_position",
        "last_post",
        "last_unpushed",
        "history_days",
        "erased",
        "delivery",
        "followers",
        "pulled_since",
        "paced_until",
        "follows_changed",
        "following",
        "posts",
        "blocks",
        "mutes"
    );

    pub fn new(id: UserId, name: Id) -> UserRow {
        UserRow {
            id,
            name,
            author: AuthorRow::NEW,
            erasure: Erasure::None,
            standing: Standing::default(),
            follows_changed: Position(0),
            following: 0,
            posts: 0,
            blocks: 0,
            mutes: 0,
        }
    }

    /// From a row of [`UserRow::SELECT`].
    pub fn read(row: &dyn Row) -> UserRow {
        UserRow {
            id: row.user(0),
            author: UserRow::read_author(row),
            erasure: [Erasure::None, Erasure::Underway, Erasure::Finished][row.int(6) as usize],
            standing: Standing {
                delivery: [DeliveryMode::Auto, DeliveryMode::Push, DeliveryMode::Pull][row.int(7) as usize],
                followers: row.int(8) as u64,
                pulled_since: row.optional_int(9).map(Time),
                paced_until: row.time(10),
            },
            follows_changed: row.position(11),
            following: row.int(12) as u64,
            posts: row.int(13) as u64,
            blocks: row.int(14) as u64,
            mutes: row.int(15) as u64,
            name: row.id(16),
        }
    }

    /// Needs only the first seven columns.
    pub fn read_author(row: &dyn Row) -> AuthorRow {
        AuthorRow {
            newest: Key { created_at: row.time(1), position: row.position(2) },
            last_post: row.position(3),
            last_unpushed: row.position(4),
            history_days: row.int(5) as u32,
            erased: row.flag(6),
        }
    }

    /// In the order of [`UserRow::UPDATE`].
    pub fn values(&self) -> [Value<'static>; 16] {
        let UserRow { author, standing, .. } = self;
        params![
            self.id,
            author.newest.created_at,
            author.newest.position,
            author.last_post,
            author.last_unpushed,
            author.history_days,
            self.erasure as i64,
            standing.delivery as i64,
            standing.followers,
            standing.pulled_since,
            standing.paced_until,
            self.follows_changed,
            self.following,
            self.posts,
            self.blocks,
            self.mutes,
        ]
    }
}
