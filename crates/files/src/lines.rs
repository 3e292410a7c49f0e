//! Numbered lines of bounded length, whichever way they end. Each item of a JSON array counts as a line.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Cursor, Read},
};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{BadLine, cell::SPREADSHEET_ERRORS, source::Source};

/// Holds the largest post with every character escaped.
pub const LINE_BYTES: usize = 4 << 20;
/// How much of a file decides its layout.
const HEAD_LINES: usize = 200;

#[derive(Clone, Debug)]
pub struct Line {
    pub number: u64,
    pub text: String,
    /// The line break that came before it, for a quoted field that spans lines.
    pub after: &'static str,
}

impl Line {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// A code fence counts too: it comes along when a table is copied from Markdown.
    pub fn is_comment(&self) -> bool {
        let text = self.text.trim_start();
        let is_row = || SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error));
        (text.starts_with(['#', '%']) || text.starts_with("```")) && !is_row()
    }

    pub fn bad(&self, cause: impl Into<String>) -> BadLine {
        BadLine::new(self.number, cause)
    }
}

pub struct Lines {
    source: Source,
    ahead: VecDeque<Line>,
    place: Place,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// The lines and the bytes of text that are behind.
    number: u64,
    offset: u64,
    after_carriage_return: bool,
    in_array: bool,
    ended: bool,
}

impl Lines {
    pub fn new(mut source: Source) -> Result<Lines, BadLine> {
        let (mut start, mut tokens) = (Vec::new(), Vec::new());
        while tokens.len() < 2 && start.len() < LINE_BYTES {
            let Some(byte) = peek(&mut source).map_err(|cause| BadLine::new(1, cause))? else { break };
            source.text.consume(1);
            start.push(byte);
            tokens.extend(Some(byte).filter(|byte| !byte.is_ascii_whitespace()));
        }
        let rest = std::mem::replace(&mut source.text, Box::new(io::empty()));
        source.text = Box::new(Cursor::new(start).chain(rest));
        let in_array = matches!(tokens[..], [b'[', b'{' | b'[' | b']']);
        Ok(Lines { source, ahead: VecDeque::new(), place: Place { in_array, ..Place::default() } })
    }

    /// A second reader of the lines that are still to come.
    pub fn fork(&mut self) -> anyhow::Result<Lines> {
        Ok(Lines {
            source: self.source.fork(self.place.offset)?,
            ahead: self.ahead.clone(),
            place: self.place,
        })
    }

    pub fn is_array(&self) -> bool {
        self.place.in_array
    }

    pub fn is_gzip(&self) -> bool {
        self.source.gzip
    }

    /// The first lines, left to be read again. Of a long opening comment, only the two ends are kept.
    pub fn head(&mut self) -> Result<Vec<Line>, BadLine> {
        let (mut head, mut bytes, mut opening) = (Vec::<Line>::new(), 0, true);
        while head.len() < HEAD_LINES && bytes < LINE_BYTES {
            let Some(line) = self.read().transpose()? else { break };
            opening &= line.is_blank() || line.is_comment();
            if opening && head.len() > 10 {
                bytes -= head.remove(10).text.len();
            }
            bytes += line.text.len();
            head.push(line);
        }
        self.ahead = head.iter().cloned().collect();
        Ok(head)
    }

    /// Drops the lines of the head up to this one.
    pub fn skip_through(&mut self, number: u64) {
        self.ahead.retain(|line| line.number > number);
    }

    fn read(&mut self) -> Option<Result<Line, BadLine>> {
        if self.place.ended {
            return None;
        }
        if self.place.in_array {
            let item = self.read_item();
            self.place.ended = !matches!(item, Ok(Some(_)));
            return item.map_err(|cause| BadLine::new(self.place.number + 1, cause)).transpose();
        }
        self.place.number += 1;
        let (read, number) = (self.read_bytes(), self.place.number);
        self.place.ended = !matches!(read, Ok(Some(_)));
        let line = read.transpose()?.and_then(|(bytes, after)| match String::from_utf8(bytes) {
            Ok(text) => Ok(Line { number, text, after }),
            Err(_) => Err("this is not UTF-8 text; save the file as UTF-8 CSV or JSON Lines".into()),
        });
        Some(line.map_err(|cause| BadLine::new(number, cause)))
    }

    fn consume(&mut self, bytes: usize) {
        self.source.text.consume(bytes);
        self.place.offset += bytes as u64;
    }

    /// Passes white space, and gives the byte after it.
    fn next_token(&mut self) -> Result<Option<u8>, String> {
        loop {
            match peek(&mut self.source)? {
                Some(byte) if byte.is_ascii_whitespace() => self.place.number += u64::from(byte == b'\n'),
                token => return Ok(token),
            }
            self.consume(1);
        }
    }

    fn read_item(&mut self) -> Result<Option<Line>, String> {
        let expected = if self.place.offset == 0 { b'[' } else { b',' };
        let has_mark = self.next_token()? == Some(expected);
        self.consume(usize::from(has_mark));
        match self.next_token()? {
            Some(b'{' | b'[') if has_mark => {}
            Some(b']') => {
                self.consume(1);
                return self
                    .next_token()?
                    .map_or(Ok(None), |_| Err("there is more after the JSON array".into()));
            }
            Some(_) => return Err("expected a comma and a row, or the end of the JSON array".into()),
            None => return Err("the file is truncated: its JSON array is never closed".into()),
        }
        let mut reader =
            serde_json::Deserializer::from_reader(self.source.text.by_ref().take(LINE_BYTES as u64));
        let item = Box::<RawValue>::deserialize(&mut reader);
        let text = item
            .map_err(|error| format!("the row that begins here is not JSON, or too long: {error}"))?
            .get()
            .to_owned();
        let number = self.place.number + 1;
        self.place.number += text.matches('\n').count() as u64;
        self.place.offset += text.len() as u64;
        Ok(Some(Line { number, text, after: "\n" }))
    }

    fn read_bytes(&mut self) -> Result<Option<(Vec<u8>, &'static str)>, String> {
        let mut line = Vec::new();
        let mut after = if self.place.after_carriage_return { "\r" } else { "\n" };
        while let Some(first) = peek(&mut self.source)? {
            if std::mem::take(&mut self.place.after_carriage_return) && first == b'\n' {
                after = "\r\n";
                self.consume(1);
                continue;
            }
            let buffer = self.source.text.fill_buf().map_err(|error| error.to_string())?;
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..length]);
            if line.len() > LINE_BYTES {
                let most = LINE_BYTES >> 20;
                return Err(format!("the line is longer than {most} MiB; each row needs a line of its own"));
            }
            self.place.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some((line, after)));
            }
        }
        Ok((!line.is_empty()).then_some((line, after)))
    }
}

/// The next byte, left to be read.
fn peek(source: &mut Source) -> Result<Option<u8>, String> {
    loop {
        match source.text.fill_buf() {
            Ok(buffer) => return Ok(buffer.first().copied()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if source.gzip => {
                return Err(format!("the gzip file is truncated or damaged ({error})"));
            }
            Err(error) => return Err(format!("the file cannot be read ({error})")),
        }
    }
}

impl Iterator for Lines {
    type Item = Result<Line, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ahead.pop_front().map(Ok).or_else(|| self.read())
    }
}
