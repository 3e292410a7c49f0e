//! What each version of a dump holds. That is every table but the log, events, revisions, webhooks and settings, which
//! belong to one installation, and `edge_totals`, which is counted again.

use std::sync::LazyLock;

use Kind::{Id, Int, Json, OptionalId, OptionalInt, OptionalJson, OptionalText, Text};
use fanline_model::{EdgeKind, End};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Int,
    OptionalInt,
    Id,
    OptionalId,
    Text,
    OptionalText,
    /// Stored as text, and dumped as the JSON that it is.
    Json,
    OptionalJson,
}

pub struct Dumped {
    pub name: &'static str,
    pub columns: &'static [&'static str],
    pub kinds: &'static [Kind],
    /// How many of the first columns are the key.
    pub key: usize,
    pub place: Place,
}

/// Where a dumped table's rows are stored.
#[derive(Clone, Copy)]
pub enum Place {
    /// In the table of that name. Its columns that the dump lacks take their defaults, and it has lost any after the
    /// first `kept`.
    Table {
        kept: usize,
    },
    Edges(EdgeKind),
    /// Version 1 had whether reposts are shown, in place of flags and a time.
    FollowsOfVersion1,
}

macro_rules! table {
    ($name:ident [$($key:ident $key_kind:ident),+] $($column:ident $kind:ident),*) => {
        Dumped {
            name: stringify!($name),
            columns: &[$(stringify!($key),)+ $(stringify!($column)),*],
            kinds: &[$($key_kind,)+ $($kind),*],
            key: [$(stringify!($key)),+].len(),
            place: Place::Table { kept: [$($key_kind,)+ $($kind),*].len() },
        }
    };
}

/// The version that this release writes. It goes up with any change to [`current`].
pub const VERSION: usize = 4;

/// The tables of a version, in order.
pub fn of_version(version: usize) -> Option<&'static [Dumped]> {
    static VERSIONS: LazyLock<[Vec<Dumped>; VERSION]> =
        LazyLock::new(|| [version_1(), version_2(), version_3(), version_4()]);
    VERSIONS.get(version.checked_sub(1)?).map(Vec::as_slice)
}

pub fn current() -> &'static [Dumped] {
    of_version(VERSION).expect("this release knows its own version")
}

fn version_4() -> Vec<Dumped> {
    let wider = [
        table!(users [id Int] name Id, newest_at Int, newest_position Int, last_post Int, last_unpushed Int,
            history_days Int, erased Int, delivery Int, followers Int, pulled_since OptionalInt, paced_until Int,
            follows_changed Int, following Int, posts Int, introduced Int, private Int, follows_imported Int,
            suspended Int, withheld_followers Int, withheld_following Int),
        table!(posts [position Int] id Id, author Int, created_at Int, edited_at OptionalInt, repost_of OptionalInt,
            fingerprint Int, kind Text, audience_json OptionalJson, text_json Json, data_json Json,
            group_number OptionalInt, counting Int, topics_json OptionalJson, mentions_json OptionalJson,
            server_data_json OptionalJson, hidden Int),
        table!(reactions [post Int, reactor Int, kind Text] created_at Int, withheld Int),
        table!(comments [position Int] id Id, post Int, author Int, created_at Int, text_json Json,
            reply_to OptionalInt, depth Int, had_replies Int, edited_at OptionalInt, fingerprint OptionalInt,
            data_json OptionalJson, mentions_json OptionalJson, hidden Int, withheld Int),
        table!(notifications [number Int, recipient Int] kind Int, target Int, part Int, post OptionalInt,
            post_id OptionalId, comment_id OptionalId, label OptionalId, own_kind OptionalText, latest Int, place Int,
            changed Int, read_to Int, acts Int, standing Int, actors Int, hidden Int),
        table!(acts [actor Int, target Int, kind Int, recipient Int, notice Int] number Int, part Int, position Int,
            created_at Int, undone OptionalInt, repost OptionalInt, withheld Int),
    ];
    let counted_edges = [EdgeKind::Follow, EdgeKind::Member].map(|kind| {
        of_kind(kind, table!(edges [owner Int, other Int] created_at OptionalInt, flags Int, withheld Int))
    });
    let mut tables = version_3();
    for table in wider.into_iter().chain(counted_edges) {
        let place = tables.iter().position(|earlier| earlier.name == table.name).expect("version 3 has it");
        tables[place] = table;
    }
    tables.extend([
        of_kind(
            EdgeKind::MutedWord,
            table!(edges [owner Int, other Int] created_at OptionalInt, flags Int, label Id, expires_at OptionalInt),
        ),
        table!(suspension_jobs [owner Int] suspended Int, stage Int, after_json Json),
        table!(reports [number Int] id Id, fingerprint Int, reporter Int, accused Int, post_id OptionalId,
            comment_id OptionalId, state Int, created_at Int, closed_at OptionalInt, reason_json Json, note_json Json),
    ]);
    tables
}

fn version_3() -> Vec<Dumped> {
    let mut tables = version_2();
    let tallies = tables.iter_mut().find(|table| table.name == "tallies").expect("version 2 has them");
    *tallies = table!(tallies [post Int, kind Text] total Int, changed Int);
    tables[0] = table!(users [id Int] name Id, newest_at Int, newest_position Int, last_post Int, last_unpushed Int,
        history_days Int, erased Int, delivery Int, followers Int, pulled_since OptionalInt, paced_until Int,
        follows_changed Int, following Int, posts Int, introduced Int, private Int, follows_imported Int);
    tables.push(edges(&EdgeKind::Less));
    tables.extend([
        table!(notifications [number Int, recipient Int] kind Int, target Int, part Int, post OptionalInt,
            post_id OptionalId, comment_id OptionalId, label OptionalId, own_kind OptionalText, latest Int, place Int,
            changed Int, read_to Int, acts Int, standing Int, actors Int),
        table!(acts [actor Int, target Int, kind Int, recipient Int, notice Int] number Int, part Int, position Int,
            created_at Int, undone OptionalInt, repost OptionalInt),
        table!(notices [number Int] id Id, fingerprint OptionalInt, actor Int, target Int, recipients_json Json,
            data_json OptionalJson),
        table!(recipients [owner Int] seen_to Int, read_to Int, senders Int, off_json Json,
            muted_posts_json OptionalJson),
    ]);
    tables
}

const EDGE_KINDS_OF_VERSION_2: usize = 12;

fn version_2() -> Vec<Dumped> {
    let mut tables = vec![
        table!(users [id Int] name Id, newest_at Int, newest_position Int, last_post Int, last_unpushed Int,
            history_days Int, erased Int, delivery Int, followers Int, pulled_since OptionalInt, paced_until Int,
            follows_changed Int, following Int, posts Int, introduced Int, private Int),
        table!(erasures [owner Int]),
        table!(recounts [owner Int]),
        table!(ended_tokens [name Id] ended_at Int),
        table!(profiles [owner Int] name_json Json, data_json Json, server_data_json OptionalJson,
            public_follows OptionalInt),
        table!(groups [number Int] id Id, visibility Int, joining Int, posting Int, refiled_to OptionalInt,
            name_json Json, data_json Json, server_data_json Json),
        table!(lists [owner Int, id Id] number Int, name_json Json),
        table!(posts [position Int] id Id, author Int, created_at Int, edited_at OptionalInt, repost_of OptionalInt,
            fingerprint Int, kind Text, audience_json OptionalJson, text_json Json, data_json Json,
            group_number OptionalInt, counting Int, topics_json OptionalJson, mentions_json OptionalJson,
            server_data_json OptionalJson),
        table!(filings [source Int, position Int] created_at Int, open_topic OptionalId),
        table!(deleted_posts [id Id] author OptionalInt),
        table!(purges [post Int]),
        table!(reactions [post Int, reactor Int, kind Text] created_at Int),
        table!(comments [position Int] id Id, post Int, author Int, created_at Int, text_json Json,
            reply_to OptionalInt, depth Int, had_replies Int, edited_at OptionalInt, fingerprint OptionalInt,
            data_json OptionalJson, mentions_json OptionalJson),
        table!(deleted_comments [id Id] author OptionalInt),
        table!(tallies [post Int, kind Text] total Int),
        table!(seen [reader Int, post Int] position Int),
        table!(markers [reader Int] post Int, created_at Int, updated_at Int),
    ];
    tables.extend(EdgeKind::ALL[..EDGE_KINDS_OF_VERSION_2].iter().map(edges));
    tables
}

fn edges(kind: &EdgeKind) -> Dumped {
    let columns = match kind.rule().ends {
        [_, End::Topic] => table!(edges [owner Int, other Int] created_at OptionalInt, flags Int, label Id),
        _ => table!(edges [owner Int, other Int] created_at OptionalInt, flags Int),
    };
    of_kind(*kind, columns)
}

fn of_kind(kind: EdgeKind, columns: Dumped) -> Dumped {
    Dumped { name: kind.rule().plural, place: Place::Edges(kind), ..columns }
}

fn version_1() -> Vec<Dumped> {
    let users = table!(users [id Int] name Id, newest_at Int, newest_position Int, last_post Int, last_unpushed Int,
        history_days Int, erased Int, delivery Int, followers Int, pulled_since OptionalInt, paced_until Int,
        follows_changed Int, following Int, posts Int, blocks Int, mutes Int);
    vec![
        Dumped { place: Place::Table { kept: users.columns.len() - 2 }, ..users },
        table!(erasures [owner Int]),
        table!(profiles [owner Int] name_json Json, data_json Json),
        Dumped {
            place: Place::FollowsOfVersion1,
            ..table!(follows [follower Int, followee Int] reposts Int)
        },
        Dumped {
            place: Place::Edges(EdgeKind::Block),
            ..table!(blocks [owner Int, other Int] created_at Int)
        },
        Dumped { place: Place::Edges(EdgeKind::Mute), ..table!(mutes [owner Int, other Int] created_at Int) },
        table!(posts [position Int] id Id, author Int, created_at Int, edited_at OptionalInt, repost_of OptionalInt,
            fingerprint Int, kind Text, audience_json OptionalJson, text_json Json, data_json Json),
        table!(deleted_posts [id Id] author OptionalInt),
        table!(purges [post Int]),
        table!(reactions [post Int, reactor Int, kind Text] created_at Int),
        table!(comments [position Int] id Id, post Int, author Int, created_at Int, text_json Json),
        table!(deleted_comments [id Id] author OptionalInt),
        table!(tallies [post Int, kind Text] total Int),
        table!(seen [reader Int, post Int] position Int),
        table!(markers [reader Int] post Int, created_at Int, updated_at Int),
    ]
}

impl Dumped {
    /// The `FROM` and `WHERE` of a query for its rows, to which `AND` can be added.
    pub fn rows(&self) -> String {
        match self.place {
            Place::Edges(kind) => format!("FROM edges WHERE kind = {}", kind as i64),
            _ => format!("FROM {} WHERE 1 = 1", self.name),
        }
    }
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
                   WHERE t.type = 'table' AND t.name NOT IN ('log', 'events', 'revisions', 'webhooks', 'settings', 'edge_totals')";
        let stored =
            db.all(sql, &[], |row| format!("{}.{} {}", row.text(0), row.text(1), row.int(2))).unwrap();
        let dumped = current().iter().flat_map(|dumped| {
            let (table, first): (_, &[&str]) = match dumped.place {
                Place::Edges(_) => ("edges", &["kind"]),
                _ => (dumped.name, &[]),
            };
            let place_in_key = move |place| if place <= first.len() + dumped.key { place } else { 0 };
            let columns = (1..).zip(first.iter().chain(dumped.columns));
            columns.map(move |(place, column)| format!("{table}.{column} {}", place_in_key(place)))
        });
        assert_eq!(BTreeSet::from_iter(dumped), BTreeSet::from_iter(stored));
    }
}
