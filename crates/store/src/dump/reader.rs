//! Reads a dump line by line, and vouches at its end that it was whole.

use std::io::{BufRead, Read};

use fanline_model::{Code, Error, Position, Result};
use flate2::Crc;

use super::{
    Contents, Record,
    tables::{self, Dumped, VERSION},
};

/// Holds the largest post with its largest audience.
const LINE_BYTES: u64 = 16 << 20;

pub struct Reader<R> {
    input: R,
    line: Vec<u8>,
    number: u64,
    crc: Crc,
    /// The rows of each table that has begun.
    counts: Vec<u64>,
    ended: bool,
    tables: &'static [Dumped],
    pub(super) version: usize,
    /// The end of the log when the dump was made.
    pub(super) position: Position,
}

impl<R: BufRead> Reader<R> {
    /// Reads the first line.
    pub fn new(input: R) -> Result<Reader<R>> {
        let (line, counts, position) = (Vec::new(), Vec::new(), Position(0));
        let mut reader = Reader {
            input,
            line,
            number: 0,
            crc: Crc::new(),
            counts,
            ended: false,
            tables: &[],
            version: 0,
            position,
        };
        reader.read_more()?;
        // The version is looked at first, since another one may lay out the rest differently.
        let opening: serde_json::Value = serde_json::from_slice(&reader.line).unwrap_or_default();
        let version = opening["dump"]["version"].as_u64().map_or(VERSION, |version| version as usize);
        let Some(tables) = tables::of_version(version) else {
            let cause = format!(
                "the dump has version {version}, and this release reads up to {VERSION}; upgrade Fanline"
            );
            return Err(reader.bad(&cause));
        };
        let Ok(Record::Dump { position, .. }) = serde_json::from_value(opening) else {
            return Err(reader.bad("this is not the start of a dump made by `fanline export`"));
        };
        reader.crc.update(&reader.line);
        Ok(Reader { position, tables, version, ..reader })
    }

    /// Moves to the next row, and gives its table. `None` once the end has been read and found right.
    pub(super) fn next_row(&mut self) -> Result<Option<&'static Dumped>> {
        while !self.ended {
            self.read_more()?;
            let crc_before = self.crc.sum();
            self.crc.update(&self.line);
            if let (Some(b'['), Some(count)) = (self.line.first(), self.counts.last_mut()) {
                *count += 1;
                return Ok(Some(&self.tables[self.counts.len() - 1]));
            }
            match (serde_json::from_slice(&self.line), self.tables.get(self.counts.len())) {
                (Ok(Record::Table { name, columns }), Some(table))
                    if name == table.name && columns == table.columns =>
                {
                    self.counts.push(0);
                }
                (Ok(Record::End { rows, crc32 }), None) => self.end(rows, crc32 == crc_before)?,
                _ => return Err(self.damaged("this line does not belong here")),
            }
        }
        Ok(None)
    }

    pub(super) fn row(&self) -> &[u8] {
        &self.line
    }

    /// Reads whatever is left.
    pub fn finish(&mut self) -> Result<Contents> {
        while self.next_row()?.is_some() {}
        let rows = self.tables.iter().zip(&self.counts).map(|(dumped, count)| (dumped.name.into(), *count));
        Ok(Contents { rows: rows.collect() })
    }

    fn end(&mut self, rows: u64, checksum_matches: bool) -> Result<()> {
        let found: u64 = self.counts.iter().sum();
        if found != rows {
            return Err(self.damaged(&format!("it was written with {rows} rows, and has {found}")));
        }
        if !checksum_matches {
            return Err(self.damaged("its checksum does not match"));
        }
        self.ended = true;
        if self.read()? { Err(self.damaged("there is more after its end")) } else { Ok(()) }
    }

    /// Reads a line that must be there.
    fn read_more(&mut self) -> Result<()> {
        let is_there = self.read()?;
        let is_last = is_there && self.input.fill_buf().is_ok_and(<[u8]>::is_empty);
        let is_end = || matches!(serde_json::from_slice(&self.line), Ok(Record::End { .. }));
        let is_foreign = || self.counts.is_empty() && !self.line.starts_with(b"{\"");
        if !is_there || (is_last && !is_end() && !is_foreign()) {
            return Err(self.bad("the dump is truncated: it stops here, before its end record"));
        }
        Ok(())
    }

    /// Says whether there was another line with something on it.
    fn read(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            self.number += 1;
            let read = self.input.by_ref().take(LINE_BYTES).read_until(b'\n', &mut self.line);
            let length = read.map_err(|error| self.bad(&format!("the dump is truncated: {error}")))?;
            if length as u64 == LINE_BYTES {
                return Err(self.damaged("this line is longer than any row"));
            }
            self.line.truncate(self.line.trim_ascii_end().len());
            if length == 0 || !self.line.is_empty() {
                return Ok(length > 0);
            }
        }
    }

    pub(super) fn damaged(&self, cause: &str) -> Error {
        self.bad(&format!("the dump is damaged or was edited: {cause}"))
    }

    fn bad(&self, cause: &str) -> Error {
        Code::InvalidField.because(format!("line {}: {cause}", self.number))
    }
}
