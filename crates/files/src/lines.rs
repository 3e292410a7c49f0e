//! Numbered lines of bounded length, whichever way they end.

use std::{collections::VecDeque, io};

use super::{BadLine, Source, ids::SPREADSHEET_ERRORS};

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
    number: u64,
    after_carriage_return: bool,
    ended: bool,
}

impl Lines {
    pub fn new(source: Source) -> Lines {
        Lines { source, ahead: VecDeque::new(), number: 0, after_carriage_return: false, ended: false }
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
        if self.ended {
            return None;
        }
        self.number += 1;
        let read = self.read_bytes();
        self.ended = !matches!(read, Ok(Some(_)));
        let line = read.transpose()?.and_then(|(bytes, after)| match String::from_utf8(bytes) {
            Ok(text) => Ok(Line { number: self.number, text, after }),
            Err(_) => Err("this is not UTF-8 text; save the file as UTF-8 CSV or JSON Lines".into()),
        });
        Some(line.map_err(|cause| BadLine::new(self.number, cause)))
    }

    fn read_bytes(&mut self) -> Result<Option<(Vec<u8>, &'static str)>, String> {
        let mut line = Vec::new();
        let mut after = if self.after_carriage_return { "\r" } else { "\n" };
        loop {
            let buffer = match self.source.text.fill_buf() {
                Ok(buffer) => buffer,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if self.source.gzip => {
                    return Err(format!("the gzip file is truncated or damaged ({error})"));
                }
                Err(error) => return Err(format!("the file cannot be read ({error})")),
            };
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some((line, after)));
            }
            if std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                after = "\r\n";
                self.source.text.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..length]);
            if line.len() > LINE_BYTES {
                let most = LINE_BYTES >> 20;
                return Err(format!("the line is longer than {most} MiB; each row needs a line of its own"));
            }
            self.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.source.text.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some((line, after)));
            }
        }
    }
}

impl Iterator for Lines {
    type Item = Result<Line, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ahead.pop_front().map(Ok).or_else(|| self.read())
    }
}
