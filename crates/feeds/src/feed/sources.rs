//! The set of sources that a feed merges.

use fanline_model::{EdgeKind, Source, UserId};

use crate::node::{Item, Relations, View};

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// One author, who for a home feed is its reader.
    pub own: UserId,
    /// Sorted.
    pub authors: &'a [UserId],
}

impl<'a> Sources<'a> {
    pub const NONE: Sources<'a> = Sources { own: UserId::STRANGER, authors: &[] };

    /// An erased user's follows are hidden before they are removed.
    pub fn home(view: &View, reader: UserId, relations: &'a Relations) -> Sources<'a> {
        match view.author(reader).erased {
            true => Sources::NONE,
            false => Sources { own: reader, authors: relations.of(EdgeKind::Follow) },
        }
    }

    pub fn one(Source::Author(author): Source) -> Sources<'a> {
        Sources { own: author, ..Sources::NONE }
    }

    pub fn iter(&self) -> impl Iterator<Item = Source> + use<'a> {
        self.authors.iter().copied().chain([self.own]).map(Source::Author)
    }

    pub fn has_author(&self, author: UserId) -> bool {
        author == self.own || self.authors.binary_search(&author).is_ok()
    }

    /// One of these sources that the post is filed under.
    pub fn find(&self, item: &Item) -> Option<Source> {
        self.has_author(item.author).then_some(Source::Author(item.author))
    }

    pub fn hold(&self, item: &Item) -> bool {
        self.find(item).is_some()
    }
}
