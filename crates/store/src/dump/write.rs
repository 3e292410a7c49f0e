//! Writes a dump, a bounded number of rows at a time.

use fanline_model::{Result, Time};
use flate2::Crc;
use serde::Serialize;

use super::{
    Record,
    tables::{Dumped, Kind, VERSION, current},
};
use crate::{
    log,
    sql::{Connection, Row, Value},
};

const ROWS_IN_A_QUERY: usize = 5_000;
const CHUNK_BYTES: usize = 128 << 10;

/// `db` must be inside a snapshot. An error from `send` ends the dump.
pub fn write(db: &mut dyn Connection, send: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
    let mut out = Output { chunk: Vec::new(), crc: Crc::new(), sent: Ok(()), send };
    out.record(&Record::Dump { version: VERSION, position: log::end(db)?.position, created_at: Time::now() });
    let mut rows = 0;
    for dumped in current() {
        let columns = dumped.columns.iter().map(|column| column.to_string()).collect();
        out.record(&Record::Table { name: dumped.name.into(), columns });
        rows += write_rows(db, dumped, &mut out)?;
    }
    out.record(&Record::End { rows, crc32: out.crc.sum() });
    out.flush();
    out.sent
}

fn write_rows(db: &mut dyn Connection, dumped: &Dumped, out: &mut Output) -> Result<u64> {
    let Dumped { columns, kinds, key, .. } = dumped;
    let (columns, key_columns) = (columns.join(", "), columns[..*key].join(", "));
    let slots = (1..=*key).map(|slot| format!("${slot}")).collect::<Vec<_>>().join(", ");
    let (mut total, mut after) = (0, Vec::new());
    loop {
        let rest = if after.is_empty() { String::new() } else { format!("AND ({key_columns}) > ({slots})") };
        let sql = format!(
            "SELECT {columns} {} {rest} ORDER BY {key_columns} LIMIT {ROWS_IN_A_QUERY}",
            dumped.rows()
        );
        let (mut rows, mut last) = (0, Vec::new());
        db.query(&sql, &after, &mut |row| {
            out.line(|line| write_row(line, kinds, row));
            rows += 1;
            if rows == ROWS_IN_A_QUERY {
                last.extend(kinds[..*key].iter().enumerate().map(|(at, kind)| match kind {
                    Kind::Int => Value::from(row.int(at)),
                    _ => Value::from(row.text(at).to_owned()),
                }));
            }
        })?;
        out.sent.clone()?;
        total += rows as u64;
        if last.is_empty() {
            return Ok(total);
        }
        after = last;
    }
}

fn write_row(line: &mut Vec<u8>, kinds: &[Kind], row: &dyn Row) {
    for (at, kind) in kinds.iter().enumerate() {
        line.push(if at == 0 { b'[' } else { b',' });
        match kind {
            Kind::Int | Kind::OptionalInt => write_json(line, &row.optional_int(at)),
            Kind::Id | Kind::OptionalId | Kind::Text | Kind::OptionalText => {
                write_json(line, &row.optional_text(at))
            }
            Kind::Json | Kind::OptionalJson => {
                line.extend_from_slice(row.optional_text(at).unwrap_or("null").as_bytes())
            }
        }
    }
    line.push(b']');
}

fn write_json(line: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(line, value).expect("the value is plain JSON");
}

struct Output<'a> {
    chunk: Vec<u8>,
    crc: Crc,
    /// A query cannot be stopped from inside, so a failure waits here until it ends.
    sent: Result<()>,
    send: &'a mut dyn FnMut(Vec<u8>) -> Result<()>,
}

impl Output<'_> {
    fn record(&mut self, record: &Record) {
        self.line(|line| write_json(line, record));
    }

    fn line(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.chunk.len();
        write(&mut self.chunk);
        self.crc.update(&self.chunk[start..]);
        self.chunk.push(b'\n');
        if self.chunk.len() >= CHUNK_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let chunk = std::mem::take(&mut self.chunk);
        if self.sent.is_ok() {
            self.sent = (self.send)(chunk);
        }
    }
}
