//! Loads a dump in one transaction, so that a server has all of it or none.

use std::io::BufRead;

use fanline_model::{Change, Code, Id, Result};
use serde_json::value::RawValue;

use super::{
    Contents, Reader,
    tables::{Dumped, Kind, TABLES},
};
use crate::{
    sql::{Connection, Value},
    write::Transaction,
};

const BYTES_IN_AN_INSERT: usize = 256 << 10;

pub fn check_empty(db: &mut dyn Connection) -> Result<()> {
    for Dumped { table, .. } in TABLES {
        if db.one(&format!("SELECT 1 FROM {} LIMIT 1", table.name), &[], |_| ())?.is_some() {
            let detail = format!("a dump loads only into an empty server, and this one has {}", table.name);
            return Err(Code::NotEmpty.because(detail.replace('_', " ")));
        }
    }
    Ok(())
}

pub fn load(transaction: &mut Transaction, reader: &mut Reader<impl BufRead>) -> Result<Contents> {
    check_empty(transaction.sql()?)?;
    let db = transaction.sql_mut()?;
    let (mut values, mut bytes) = (Vec::new(), 0);
    let mut next = reader.next_row()?;
    while let Some(dumped) = next {
        parse_row(dumped, reader.row(), &mut values).map_err(|cause| reader.damaged(&cause))?;
        bytes += reader.row().len();
        next = reader.next_row()?;
        if bytes >= BYTES_IN_AN_INSERT || next.is_none_or(|next| next.table.name != dumped.table.name) {
            // A repeated row fails here as if the database had. The dump's end tells the two apart.
            db.insert(&dumped.table, &values).map_err(|error| reader.finish().err().unwrap_or(error))?;
            (values, bytes) = (Vec::new(), 0);
        }
    }
    transaction.skip_to(reader.position);
    transaction.record(Change::Reloaded);
    reader.finish()
}

fn parse_row(dumped: &Dumped, line: &[u8], values: &mut Vec<Value<'static>>) -> Result<(), String> {
    let Dumped { table, kinds, .. } = dumped;
    let cells =
        serde_json::from_slice::<Vec<&RawValue>>(line).ok().filter(|cells| cells.len() == kinds.len());
    let cells =
        cells.ok_or_else(|| format!("a row of {} is a list of {} values", table.name, kinds.len()))?;
    for ((cell, kind), column) in cells.into_iter().zip(*kinds).zip(table.columns) {
        values
            .push(parse_value(*kind, cell.get()).ok_or_else(|| format!("{}.{column} is wrong", table.name))?);
    }
    Ok(())
}

fn parse_value(kind: Kind, json: &str) -> Option<Value<'static>> {
    Some(match (kind, json) {
        (Kind::OptionalInt, "null") => Value::Int(None),
        (Kind::OptionalJson, "null") => Value::Text(None),
        (Kind::Int | Kind::OptionalInt, _) => json.parse::<i64>().ok()?.into(),
        (Kind::Id, _) => serde_json::from_str::<Id>(json).ok()?.to_string().into(),
        (Kind::Text, _) => serde_json::from_str::<String>(json).ok()?.into(),
        (Kind::Json | Kind::OptionalJson, _) => json.to_owned().into(),
    })
}
