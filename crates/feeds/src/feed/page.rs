//! A page of a chronological feed, from a request's parameters to its bytes.

use fanline_model::{Code, GroupId, Id, Position, Result, Topic, UserId, limits::PAGE_BYTES};
use fanline_store::write::{group_not_found, list_not_found};

use super::{
    Feeds,
    expand::Expand,
    filter::Filters,
    lists::user_not_found,
    render::write_item,
    scan::{Scan, Sink, Walk},
    sources::Scope,
    viewer::{Reader, Viewer},
};
use crate::node::{Attempt, Item, Lists, View};

/// Enough for most items, so that a page is seldom copied as it grows.
const TYPICAL_ITEM_BYTES: usize = 600;

#[derive(Clone, Copy)]
pub enum Feed<'a> {
    Home { reader: &'a Id },
    List { reader: &'a Id, list: &'a Id },
    Bookmarks { reader: &'a Id },
    Author { author: &'a Id, viewer: Option<&'a Id> },
    Group { group: &'a Id, viewer: Option<&'a Id> },
    Topic { topic: &'a Topic, viewer: Option<&'a Id> },
}

#[derive(Default)]
pub struct PageRequest<'a> {
    pub limit: usize,
    pub cursor: Option<&'a str>,
    pub since: Option<&'a str>,
    pub at: Option<Place<'a>>,
    pub filters: Filters,
    pub expand: Expand,
    /// Whether a recommendation may show the follows of users who have no `public_follows` of their own.
    pub sees_follows: bool,
}

/// Where to open a feed, other than at its top.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Post(&'a Id),
    Marker,
}

impl<'a> Feed<'a> {
    /// What a cursor or head of this feed is bound to.
    pub fn binding(self, purpose: &'a str) -> [&'a str; 4] {
        let viewer = self.viewer().map_or("", Id::as_str);
        match self {
            Feed::Home { reader } => [purpose, "home", reader, ""],
            Feed::List { list, .. } => [purpose, "list", list, viewer],
            Feed::Bookmarks { reader } => [purpose, "bookmarks", reader, ""],
            Feed::Author { author, .. } => [purpose, "posts", author, viewer],
            Feed::Group { group, .. } => [purpose, "group", group, viewer],
            Feed::Topic { topic, .. } => [purpose, "topic", topic.name(), viewer],
        }
    }

    /// `None` for the key.
    pub fn viewer(self) -> Option<&'a Id> {
        match self {
            Feed::Home { reader } | Feed::List { reader, .. } | Feed::Bookmarks { reader } => Some(reader),
            Feed::Author { viewer, .. } | Feed::Group { viewer, .. } | Feed::Topic { viewer, .. } => viewer,
        }
    }

    /// Looks up the feed's ids, and refuses a feed that does not exist for its viewer.
    pub fn find(self, view: &View, with_seen_marks: bool) -> Attempt<Result<(Option<Reader<'a>>, Scope)>> {
        match self {
            Feed::Author { author, .. } => view.prefetch::<UserId>(author),
            Feed::Group { group, .. } => view.prefetch::<Option<GroupId>>(group),
            _ => {}
        }
        let reader = |name| {
            let reader = Reader::named(view, name)?;
            if with_seen_marks { reader.with_seen_marks(view) } else { Ok(reader) }
        };
        let reader = self.viewer().map(reader).transpose()?;
        let scope = match self {
            Feed::Home { .. } => Ok(Scope::Home),
            Feed::Bookmarks { .. } => Ok(Scope::Bookmarks),
            Feed::Topic { topic, .. } => Ok(Scope::topic(topic.number())),
            Feed::List { reader, list } => {
                view.get::<Lists>(&view.user(reader)?)?.find(list).map(Scope::List).ok_or_else(list_not_found)
            }
            Feed::Author { author, .. } => {
                let author = view.user(author)?;
                if Viewer::new(view, reader)?.is_blocked(author)? {
                    Err(user_not_found())
                } else {
                    Ok(Scope::Author(author))
                }
            }
            Feed::Group { group, .. } => match *view.get::<Option<GroupId>>(group)? {
                Some(group) if Viewer::new(view, reader)?.reads_group(group)? => Ok(Scope::group(group)),
                _ => Err(group_not_found()),
            },
        };
        Ok(scope.map(|scope| (reader, scope)))
    }
}

/// A page's JSON as it is being written.
pub struct PageWriter {
    out: Vec<u8>,
    pub expand: Expand,
}

impl PageWriter {
    pub fn new(limit: usize, expand: Expand) -> PageWriter {
        let mut out = Vec::with_capacity((limit + 1) * TYPICAL_ITEM_BYTES);
        out.extend_from_slice(br#"{"items":["#);
        PageWriter { out, expand }
    }

    /// Where the next item's JSON goes.
    pub fn next_item(&mut self) -> &mut Vec<u8> {
        if self.out.last() != Some(&b'[') {
            self.out.push(b',');
        }
        &mut self.out
    }

    /// Each field's value must be JSON already.
    pub fn finish(mut self, fields: impl IntoIterator<Item = (&'static str, String)>) -> Vec<u8> {
        self.out.push(b']');
        for (name, value) in fields {
            [",\"", name, "\":", &value].iter().for_each(|part| self.out.extend_from_slice(part.as_bytes()));
        }
        self.out.push(b'}');
        self.out
    }
}

impl Sink for PageWriter {
    fn push(&mut self, viewer: &Viewer, item: &Item) -> Attempt<()> {
        let expand = self.expand;
        write_item(self.next_item(), viewer, item, expand)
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
        let upwards = request.cursor.and_then(|cursor| self.open_previous(feed, cursor));
        let resumed = request
            .cursor
            .filter(|_| upwards.is_none())
            .map(|cursor| self.resume(feed, cursor, since))
            .transpose()?;
        let mut reading = self.node.reading().await?;
        // The head is taken before anything is loaded, so that all that is loaded is as new as it.
        let mut head = None;
        let find = |view: &View| {
            let head = *head.get_or_insert(view.head());
            Ok((feed.find(view, request.filters.unseen)?, head))
        };
        let (found, head) = reading.resolve(find).await?;
        let (viewer, scope) = found?;
        let walk = resumed.or(upwards).unwrap_or(Walk::begin(head, since));

        let mut page = PageWriter::new(request.limit, request.expand);
        let mut scan = Scan::new(viewer, scope, &request.filters, walk, request.limit);
        let mut fields = Vec::new();
        // Boxed, so that a page from the top does not pay for the size of their state.
        let next = if upwards.is_some() {
            check_since(since, None)?;
            Box::pin(self.scan_up(&mut reading, feed, scan, &mut page, &mut fields)).await?
        } else {
            if let Some(place) = request.at {
                scan.walk.below =
                    Box::pin(self.open_at(&mut reading, feed, &scan, place, &mut fields)).await?;
            }
            self.scan(&mut reading, scan, &mut page).await?.next
        };
        let next = cursor_json(next.map(|walk| self.signer.sign(&feed.binding("next"), &walk)));
        let head = cursor_json(Some(self.head(feed, walk.head)));
        Ok(page.finish([("next", next), ("head", head)].into_iter().chain(fields)))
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
