//! A dump: every row of one snapshot as JSON Lines, the same from either database.
//!
//! ```text
//! {"dump":{"version":4,"position":1769851800000000,"created_at":"2026-01-31T09:30:00.000000Z"}}
//! {"table":{"name":"follows","columns":["owner","other","created_at","flags","withheld"]}}
//! [1,2,1769851700000000,0,0]
//! {"end":{"rows":1,"crc32":2839120417}}
//! ```
//!
//! Rows are copied as they are stored, and not replayed as requests. That is what keeps positions, ties,
//! tombstones and unfinished erasures, and what lets a server with other limits load them.

mod chunks;
mod load;
mod reader;
mod tables;
mod write;

use std::collections::BTreeMap;

pub use chunks::Chunks;
use fanline_model::{Position, Time};
pub use load::{check_empty, load};
pub use reader::Reader;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use write::write;

/// Any line but a row, which is an array.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Dump {
        version: usize,
        position: Position,
        created_at: Time,
    },
    Table {
        name: String,
        columns: Vec<String>,
    },
    /// The checksum covers every line before this one, without the line breaks.
    End {
        rows: u64,
        crc32: u32,
    },
}

/// The number of rows in each table of a dump.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = DumpContents)]
pub struct Contents {
    pub rows: BTreeMap<String, u64>,
}

impl Contents {
    pub fn of(&self, table: &str) -> u64 {
        self.rows.get(table).copied().unwrap_or_default()
    }
}
