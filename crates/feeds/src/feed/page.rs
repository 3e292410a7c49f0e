//! A page of a chronological feed, from a request's parameters to its bytes.

use fanline_model::{Code, Id, Position, Result};

use super::{
    Feeds,
    filter::Filters,
    render::write_item,
    scan::{Scan, Scope, Sink, Walk},
    viewer::Viewer,
};
use crate::node::{Attempt, Item, View};

/// Enough for most items, so that a page is seldom copied as it grows.
const TYPICAL_ITEM_BYTES: usize = 512;

#[derive(Clone, Copy)]
pub enum Feed<'a> {
    Home { reader: &'a Id },
    Author { author: &'a Id, viewer: Option<&'a Id> },
}

pub struct PageRequest<'a> {
    pub limit: usize,
    pub cursor: Option<&'a str>,
    pub since: Option<&'a str>,
    pub filters: Filters,
}

impl<'a> Feed<'a> {
    /// What a cursor or head of this feed is bound to.
    pub fn binding(self, purpose: &'a str) -> [&'a str; 4] {
        match self {
            Feed::Home { reader } => [purpose, "home", reader, ""],
            Feed::Author { author, viewer } => [purpose, "posts", author, viewer.map_or("", Id::as_str)],
        }
    }
}

/// A page's JSON as it is being written.
pub struct PageWriter {
    out: Vec<u8>,
}

impl PageWriter {
    pub fn new(limit: usize) -> PageWriter {
        let mut out = Vec::with_capacity((limit + 1) * TYPICAL_ITEM_BYTES);
        out.extend_from_slice(br#"{"items":["#);
        PageWriter { out }
    }

    /// Where the next item's JSON goes.
    pub fn next_item(&mut self) -> &mut Vec<u8> {
        if self.out.last() != Some(&b'[') {
            self.out.push(b',');
        }
        &mut self.out
    }

    /// Each field's value must be JSON already.
    pub fn finish(mut self, fields: &[(&str, &str)]) -> Vec<u8> {
        self.out.push(b']');
        for (name, value) in fields {
            [",\"", name, "\":", value].iter().for_each(|part| self.out.extend_from_slice(part.as_bytes()));
        }
        self.out.push(b'}');
        self.out
    }
}

impl Sink for PageWriter {
    fn push(&mut self, viewer: &Viewer, item: &Item, _: bool) -> Attempt<()> {
        write_item(self.next_item(), viewer, item)
    }

    fn checkpoint(&self) -> usize {
        self.out.len()
    }

    fn rewind(&mut self, checkpoint: usize) {
        self.out.truncate(checkpoint);
    }
}

/// A cursor as a JSON value. Its alphabet needs no escaping.
pub fn cursor_json(cursor: Option<String>) -> String {
    cursor.map_or("null".into(), |cursor| ["\"", &cursor, "\""].concat())
}

impl Feeds {
    pub async fn page(&self, feed: Feed<'_>, request: PageRequest<'_>) -> Result<Vec<u8>> {
        let since = request.since.map(|head| self.open_head(feed, "since", head)).transpose()?;
        let resumed = request.cursor.map(|cursor| self.resume(feed, cursor, since)).transpose()?;
        let mut reading = self.node.reading().await?;
        let whose = |view: &View| match feed {
            Feed::Home { reader } => Ok(Some((Some(view.user(reader)?), Scope::Home))),
            Feed::Author { author, viewer } => {
                let (author, viewer) = (view.user(author), Viewer::named(view, viewer));
                let (author, viewer) = (author?, viewer?);
                Ok((!viewer.is_blocked(author)).then(|| (viewer.user(), Scope::Author(author))))
            }
        };
        // The head is taken with the names, or it could cover the first post of someone found not to exist.
        let (whose, head) = reading.resolve(|view| Ok((whose(view)?, view.head()))).await?;
        let (viewer, scope) = whose.ok_or_else(super::lists::user_not_found)?;
        let walk = resumed.unwrap_or(Walk::begin(head, since));

        let mut page = PageWriter::new(request.limit);
        let scan = Scan { viewer, scope, filters: &request.filters, walk, limit: request.limit };
        let scanned = self.scan(&mut reading, scan, &mut page).await?;
        let next = scanned.next.map(|walk| self.signer.sign(&feed.binding("next"), &walk));
        Ok(page.finish(&[
            ("next", &cursor_json(next)),
            ("head", &cursor_json(Some(self.head(feed, walk.head)))),
        ]))
    }

    pub fn head(&self, feed: Feed, position: Position) -> String {
        self.signer.sign(&feed.binding("head"), &position)
    }

    pub fn open_head(&self, feed: Feed, parameter: &str, head: &str) -> Result<Position> {
        self.signer.open(&feed.binding("head"), parameter, head)
    }

    fn resume(&self, feed: Feed, cursor: &str, since: Option<Position>) -> Result<Walk> {
        let walk: Walk = self.signer.open(&feed.binding("next"), "cursor", cursor)?;
        match since.is_none() || since == walk.since {
            true => Ok(walk),
            false => {
                Err(Code::InvalidCursor.because("since: the cursor belongs to a walk with another since"))
            }
        }
    }
}
