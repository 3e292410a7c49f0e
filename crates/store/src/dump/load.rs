//! Loads a dump in one transaction, so that a server has all of it or none.

use std::io::BufRead;

use fanline_model::{Code, EdgeKind, Flags, Id, Result};
use serde_json::value::RawValue;

use super::{
    Contents, Reader,
    tables::{self, Dumped, Kind, Place},
};
use crate::{
    sql::{Connection, Table, Value},
    write::Transaction,
};

const COUNT_EDGES: &str =
    "INSERT INTO edge_totals SELECT kind, number, sum(outgoing), sum(1 - outgoing), sum(withheld) FROM (
        SELECT kind, owner AS number, 1 AS outgoing, 0 AS withheld FROM edges WHERE kind > 0
        UNION ALL SELECT kind, other, 0, withheld FROM edges WHERE kind > 0
    ) AS ends GROUP BY kind, number";
/// Version 1 did not count reposts.
const COUNT_REPOSTS: &str = r#"
    UPDATE posts SET counting = 1 WHERE repost_of IS NOT NULL AND text_json = '""' AND audience_json IS NULL;
    INSERT INTO tallies (post, kind, total) SELECT repost_of, ',repost', count(*) FROM posts AS repost
    WHERE repost_of IS NOT NULL AND counting = 1 AND EXISTS (SELECT 1 FROM posts WHERE position = repost.repost_of)
    GROUP BY repost_of"#;
const BYTES_IN_AN_INSERT: usize = 256 << 10;

pub fn check_empty(db: &mut dyn Connection) -> Result<()> {
    for table in tables::current() {
        if db.one(&format!("SELECT 1 {} LIMIT 1", table.rows()), &[], |_| ())?.is_some() {
            let detail = format!("a dump loads only into an empty server, and this one has {}", table.name);
            return Err(Code::NotEmpty.because(detail.replace('_', " ")));
        }
    }
    Ok(())
}

pub fn load(transaction: &mut Transaction, reader: &mut Reader<impl BufRead>) -> Result<Contents> {
    let db = transaction.write_directly();
    check_empty(db)?;
    let (mut values, mut bytes) = (Vec::new(), 0);
    let mut next = reader.next_row()?;
    while let Some(dumped) = next {
        parse_row(dumped, reader.row(), &mut values).map_err(|cause| reader.damaged(&cause))?;
        bytes += reader.row().len();
        next = reader.next_row()?;
        if bytes >= BYTES_IN_AN_INSERT || next.is_none_or(|next| next.name != dumped.name) {
            // A repeated row fails here as if the database had. The dump's end tells the two apart.
            insert(db, dumped, &values).map_err(|error| reader.finish().err().unwrap_or(error))?;
            (values, bytes) = (Vec::new(), 0);
        }
    }
    db.execute(COUNT_EDGES, &[])?;
    if reader.version == 1 {
        db.script(COUNT_REPOSTS)?;
    }
    transaction.record_reload(reader.position)?;
    reader.finish()
}

fn insert(db: &mut dyn Connection, dumped: &Dumped, values: &[Value]) -> Result<()> {
    const EDGE_COLUMNS: &[&str] = &["kind", "owner", "other", "created_at", "flags", "label", "expires_at"];
    const COUNTED_EDGE_COLUMNS: &[&str] = &["kind", "owner", "other", "created_at", "flags", "withheld"];
    let table = match dumped.place {
        Place::Table { kept } => Table { name: dumped.name, columns: &dumped.columns[..kept] },
        Place::Edges(_) if dumped.columns.contains(&"withheld") => {
            Table { name: "edges", columns: COUNTED_EDGE_COLUMNS }
        }
        Place::Edges(_) => Table { name: "edges", columns: &EDGE_COLUMNS[..=dumped.columns.len()] },
        Place::FollowsOfVersion1 => Table { name: "edges", columns: &["kind", "owner", "other", "flags"] },
    };
    db.insert(&table, values)
}

/// Adds the row's values as [`insert`] takes them.
fn parse_row(dumped: &Dumped, line: &[u8], values: &mut Vec<Value<'static>>) -> Result<(), String> {
    let Dumped { name, columns, kinds, place, .. } = dumped;
    let cells =
        serde_json::from_slice::<Vec<&RawValue>>(line).ok().filter(|cells| cells.len() == kinds.len());
    let cells = cells.ok_or_else(|| format!("a row of {name} is a list of {} values", kinds.len()))?;
    let start = values.len();
    for ((cell, kind), column) in cells.into_iter().zip(*kinds).zip(*columns) {
        values.push(parse_value(*kind, cell.get()).ok_or_else(|| format!("{name}.{column} is wrong"))?);
    }
    match *place {
        Place::Table { kept } => values.truncate(start + kept),
        Place::Edges(kind) => values.insert(start, (kind as i64).into()),
        Place::FollowsOfVersion1 => {
            let reposts = !matches!(values.pop(), Some(Value::Int(Some(0))));
            values.push(Flags::of_follow(Some(reposts)).0.into());
            values.insert(start, (EdgeKind::Follow as i64).into());
        }
    }
    Ok(())
}

fn parse_value(kind: Kind, json: &str) -> Option<Value<'static>> {
    Some(match (kind, json) {
        (Kind::OptionalInt, "null") => Value::Int(None),
        (Kind::OptionalJson | Kind::OptionalId | Kind::OptionalText, "null") => Value::Text(None),
        (Kind::Int | Kind::OptionalInt, _) => json.parse::<i64>().ok()?.into(),
        (Kind::Id | Kind::OptionalId, _) => serde_json::from_str::<Id>(json).ok()?.to_string().into(),
        (Kind::Text | Kind::OptionalText, _) => serde_json::from_str::<String>(json).ok()?.into(),
        (Kind::Json | Kind::OptionalJson, _) => json.to_owned().into(),
    })
}
