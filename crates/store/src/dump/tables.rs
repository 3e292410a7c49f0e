//! What a dump holds: every table but the log and the settings, which belong to one installation.

use Kind::{Id, Int, Json, OptionalInt, OptionalJson, Text};

use crate::sql::Table;

#[derive(Clone, Copy)]
pub enum Kind {
    Int,
    OptionalInt,
    Id,
    Text,
    /// Stored as text, and dumped as the JSON that it is.
    Json,
    OptionalJson,
}

pub struct Dumped {
    pub table: Table,
    pub kinds: &'static [Kind],
    /// How many of the first columns are the primary key.
    pub key: usize,
}

macro_rules! tables {
    ($($name:ident [$($key:ident $key_kind:ident),+] $($column:ident $kind:ident),*;)*) => {
        pub const TABLES: &[Dumped] = &[$(Dumped {
            table: Table { name: stringify!($name), columns: &[$(stringify!($key),)+ $(stringify!($column)),*] },
            kinds: &[$($key_kind,)+ $($kind),*],
            key: [$(stringify!($key)),+].len(),
        }),*];
    };
}

tables! {
    users [id Int] name Id, newest_at Int, newest_position Int, last_post Int, last_unpushed Int,
        history_days Int, erased Int, delivery Int, followers Int, pulled_since OptionalInt, paced_until Int,
        follows_changed Int, following Int, posts Int, blocks Int, mutes Int;
    erasures [owner Int];
    profiles [owner Int] name_json Json, data_json Json;
    follows [follower Int, followee Int] reposts Int;
    blocks [owner Int, other Int] created_at Int;
    mutes [owner Int, other Int] created_at Int;
    posts [position Int] id Id, author Int, created_at Int, edited_at OptionalInt, repost_of OptionalInt,
        fingerprint Int, kind Text, audience_json OptionalJson, text_json Json, data_json Json;
    deleted_posts [id Id] author OptionalInt;
    purges [post Int];
    reactions [post Int, reactor Int, kind Text] created_at Int;
    comments [position Int] id Id, post Int, author Int, created_at Int, text_json Json;
    deleted_comments [id Id] author OptionalInt;
    tallies [post Int, kind Text] total Int;
    seen [reader Int, post Int] position Int;
    markers [reader Int] post Int, created_at Int, updated_at Int;
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{
        migrations,
        sql::{Backend, Dialect},
        sqlite::Sqlite,
    };

    #[test]
    fn a_dump_has_every_column_of_the_schema_and_knows_the_keys() {
        let folder = tempfile::tempdir().unwrap();
        let mut db = Sqlite::open(folder.path()).unwrap().connect().unwrap();
        migrations::migrate(&mut *db, Dialect::Sqlite).unwrap();
        let sql = "SELECT t.name, c.name, c.pk FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
                   WHERE t.type = 'table' AND t.name NOT IN ('log', 'settings')";
        let stored =
            db.all(sql, &[], |row| format!("{}.{} {}", row.text(0), row.text(1), row.int(2))).unwrap();
        let dumped = TABLES.iter().flat_map(|Dumped { table, key, .. }| {
            let place_in_key = move |at| if at < *key { at + 1 } else { 0 };
            let columns = table.columns.iter().enumerate();
            columns.map(move |(at, column)| format!("{}.{column} {}", table.name, place_in_key(at)))
        });
        assert_eq!(BTreeSet::from_iter(dumped), BTreeSet::from_iter(stored));
    }
}
