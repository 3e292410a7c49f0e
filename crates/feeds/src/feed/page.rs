//! A page of a chronological feed, from a request's parameters to its bytes.

use fanline_model::{Code, Id, Position, Result, Source, UserId, limits::PAGE_BYTES};

use super::{
    Feeds,
    filter::Filters,
    render::write_item,
    scan::{Scan, Scope, Sink, Walk},
    viewer::{Reader, Viewer},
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
    fn push(&mut self, viewer: &Viewer, item: &Item) -> Attempt<()> {
        write_item(self.next_item(), viewer, item)
    }

    fn checkpoint(&self) -> usize {
        self.out.len()
    }

    fn rewind(&mut self, checkpoint: usize) {
        self.out.truncate(checkpoint);
        // Many requests may be waiting for a load, each with part of a long page.
        self.out.shrink_to(PAGE_BYTES / 8);
    }

    fn is_full(&self) -> bool {
        self.out.len() >= PAGE_BYTES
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
        let reader = |view: &View, name| {
            let reader = Reader::named(view, name)?;
            if request.filters.unseen { reader.with_seen_marks(view) } else { Ok(reader) }
        };
        let whose = |view: &View| match feed {
            Feed::Home { reader: name } => Ok(Some((Some(reader(view, name)?), Scope::Home))),
            Feed::Author { author, viewer } => {
                view.prefetch::<UserId>(author);
                let (viewer, author) =
                    (viewer.map(|name| reader(view, name)).transpose()?, view.user(author)?);
                Ok((!Viewer::new(view, viewer)?.is_blocked(author)?)
                    .then_some((viewer, Scope::One(Source::Author(author)))))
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
        check_since(since, walk.since).map(|()| walk)
    }
}

/// A request may repeat the `since` of its cursor's walk, or leave it out.
pub fn check_since(asked: Option<Position>, of_walk: Option<Position>) -> Result<()> {
    match asked.is_none() || asked == of_walk {
        true => Ok(()),
        false => Err(Code::InvalidCursor.because("since: the cursor belongs to a walk with another since")),
    }
}
