//! What a feed is made of, and the outboxes that a merge of it reads.

use std::{borrow::Cow, slice};

use fanline_model::{
    EdgeKind, Filing, Flags, GroupId, ListId, Position, Source, TopicId, UserId, Visibility,
};

use super::viewer::{Viewer, listed};
use crate::node::{Attempt, Item, Link, Refiling, Relations, View, try_all, try_filter};

/// With more pairs of a topic and a private group than this, the groups are merged whole, and filtered.
const MOST_PAIRS: usize = 2_048;

/// Which feed, once its ids have been looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Home,
    List(ListId),
    Group(Link),
    Topic(Link),
    Author(UserId),
    Bookmarks,
}

/// Users, topics and groups. Each list is sorted.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// One more author, who for a home feed is its reader.
    pub own: UserId,
    pub authors: &'a [UserId],
    pub topics: &'a [Link],
    pub groups: &'a [Link],
    /// The lists whose members are kept out.
    pub exclusive: &'a [Link],
    /// If these are a list's members.
    pub list: Option<ListId>,
    /// None of the above has changed since.
    pub changed: Position,
    bookmarks_of: Option<UserId>,
}

/// How a post comes into a feed. Where several hold, the first of these is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Author,
    Group,
    Topic,
    Bookmark,
}

/// Why a home feed does without a post of one of its sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeptOut {
    GroupNotAtHome,
    ExclusiveList,
}

/// The sources of a merge. They have every post that the feed holds, and few others.
pub struct Outboxes<'a> {
    pub own: UserId,
    /// Sorted.
    pub authors: Cow<'a, [UserId]>,
    /// These are always opened, even an erased or suspended author.
    pub others: Vec<Source>,
    /// Those of the authors whom a merge passes over. Sorted.
    pub muted: &'a [UserId],
}

impl Scope {
    pub fn group(group: GroupId) -> Scope {
        Scope::Group(Link { kind: EdgeKind::ListGroup, other: group.0, flags: Flags::NONE })
    }

    pub fn topic(topic: TopicId) -> Scope {
        Scope::Topic(Link { kind: EdgeKind::ListTopic, other: topic.0, flags: Flags::NONE })
    }

    pub fn sources<'a>(&'a self, viewer: &Viewer<'_, 'a>) -> Attempt<Sources<'a>> {
        Ok(match self {
            Scope::Home => Sources::home(viewer),
            Scope::List(list) => Sources::list(*list, viewer.view.relations(*list)?),
            Scope::Group(group) => Sources { groups: slice::from_ref(group), ..Sources::NONE },
            Scope::Topic(topic) => Sources { topics: slice::from_ref(topic), ..Sources::NONE },
            Scope::Author(author) => Sources { own: *author, ..Sources::NONE },
            Scope::Bookmarks => {
                Sources { bookmarks_of: viewer.living().map(|(user, _)| user), ..Sources::NONE }
            }
        })
    }

    /// Whether mutes and the rule against repeats apply.
    pub fn is_mixed(self) -> bool {
        !matches!(self, Scope::Author(_) | Scope::Bookmarks)
    }
}

impl<'a> Sources<'a> {
    const NONE: Sources<'static> = Sources {
        own: UserId::STRANGER,
        authors: &[],
        topics: &[],
        groups: &[],
        exclusive: &[],
        list: None,
        changed: Position(0),
        bookmarks_of: None,
    };

    pub fn home(viewer: &Viewer<'_, 'a>) -> Sources<'a> {
        viewer.living().map_or(Sources::NONE, |(reader, relations)| Sources {
            own: reader,
            authors: relations.of(EdgeKind::Follow),
            topics: relations.links(EdgeKind::Topic),
            groups: relations.links(EdgeKind::Member),
            exclusive: relations.links(EdgeKind::List),
            changed: relations.changed,
            ..Sources::NONE
        })
    }

    fn list(list: ListId, members: &'a Relations) -> Sources<'a> {
        Sources {
            authors: members.of(EdgeKind::ListUser),
            topics: members.links(EdgeKind::ListTopic),
            groups: members.links(EdgeKind::ListGroup),
            list: Some(list),
            changed: members.changed,
            ..Sources::NONE
        }
    }

    pub fn has_author(&self, author: UserId) -> bool {
        author == self.own || listed(self.authors, author)
    }

    /// Whether a post that the viewer may see is in the feed, mutes and repeats aside.
    pub fn hold(&self, viewer: &Viewer, item: &Item) -> Attempt<bool> {
        Ok(self.way(viewer, item)?.is_some() && self.why_kept_out(viewer, item)?.is_none())
    }

    pub fn way(&self, viewer: &Viewer, item: &Item) -> Attempt<Option<Way>> {
        let has_topic = || item.topics().iter().any(|topic| Link::find(self.topics, *topic).is_some());
        Ok(match item.group() {
            _ if self.bookmarks_of.is_some() => Some(Way::Bookmark),
            None if self.has_author(item.author) => Some(Way::Author),
            Some(group) if !viewer.reads_group(group)? => None,
            Some(group) if Link::find(self.groups, group).is_some() => Some(Way::Group),
            _ => has_topic().then_some(Way::Topic),
        })
    }

    pub fn why_kept_out(&self, viewer: &Viewer, item: &Item) -> Attempt<Option<KeptOut>> {
        let membership = item.group().and_then(|group| Link::find(self.groups, group));
        if membership.is_some_and(|flags| flags.has(Flags::NOT_AT_HOME)) {
            return Ok(Some(KeptOut::GroupNotAtHome));
        }
        for list in self.exclusive.iter().filter(|_| item.author != self.own) {
            if Sources::list(ListId(list.other), viewer.view.relations(list.other)?)
                .way(viewer, item)?
                .is_some()
            {
                return Ok(Some(KeptOut::ExclusiveList));
            }
        }
        Ok(None)
    }

    /// `without` are sorted, and are left out as authors only.
    pub fn outboxes(&self, viewer: &Viewer, without: &[UserId]) -> Attempt<Outboxes<'a>> {
        let exclusive =
            |list: &Link| Ok(Sources::list(ListId(list.other), viewer.view.relations(list.other)?));
        let exclusive = try_all(self.exclusive.iter().map(exclusive))?;
        let is_unfiltered = self.list.is_none() && exclusive.is_empty() && without.is_empty();
        let filtered = if is_unfiltered { &[] } else { self.authors };
        viewer.view.require_authors(filtered.iter().copied().chain([self.own]))?;
        let is_wanted = |author: &UserId| {
            let is_listed = || *author != self.own && exclusive.iter().any(|list| list.has_author(*author));
            !listed(without, *author) && !is_listed() && matches!(viewer.is_shut_out_by(*author), Ok(false))
        };
        let authors = match is_unfiltered {
            true => Cow::Borrowed(self.authors),
            false => self.authors.iter().copied().filter(is_wanted).collect(),
        };
        let mut others: Vec<_> = self.bookmarks_of.map(Source::Bookmarks).into_iter().collect();
        if !(self.groups.is_empty() && self.topics.is_empty()) {
            others.extend(self.filings(viewer, &exclusive)?.into_iter().map(Source::Filed));
        }
        Ok(Outboxes {
            own: Some(self.own).filter(is_wanted).unwrap_or(UserId::STRANGER),
            authors,
            others,
            muted: &[],
        })
    }

    fn filings(&self, viewer: &Viewer, exclusive: &[Sources]) -> Attempt<Vec<Filing>> {
        let is_listed = |link: &Link| {
            exclusive.iter().any(|list| {
                Link::find(list.groups, link.other).or(Link::find(list.topics, link.other)).is_some()
            })
        };
        let groups =
            self.groups.iter().filter(|group| !group.flags.has(Flags::NOT_AT_HOME) && !is_listed(group));
        let if_read = |group: GroupId| Ok(viewer.reads_group(group)?.then_some(Filing::group(group)));
        let groups = try_all(groups.map(|group| if_read(GroupId(group.other))));
        let topics: Vec<_> =
            self.topics.iter().filter(|topic| !is_listed(topic)).map(|topic| TopicId(topic.other)).collect();
        let apart = if topics.is_empty() { Vec::new() } else { self.groups_filed_apart(viewer)? };

        let mut filings: Vec<_> = groups?.into_iter().flatten().collect();
        filings.extend(topics.iter().copied().map(Filing::open_topic));
        if viewer.user().is_none() {
            filings.extend(topics.iter().copied().map(Filing::topic_in_any_group));
        } else if topics.len() * apart.len() > MOST_PAIRS {
            filings.extend(apart.into_iter().map(Filing::group));
        } else {
            filings.extend(
                topics
                    .iter()
                    .flat_map(|topic| apart.iter().map(|group| Filing::topic_in_group(*topic, *group))),
            );
        }
        // An exclusive list does not keep out the reader's own posts.
        filings.extend(exclusive.first().map(|_| Filing::in_groups_by(self.own)));
        Ok(filings)
    }

    /// The groups, other than these sources' own, that the viewer reads and whose posts an open topic may lack.
    fn groups_filed_apart(&self, viewer: &Viewer) -> Attempt<Vec<GroupId>> {
        let refiling = viewer.view.get::<Refiling>(&()).map(|groups| &groups.0[..]);
        let joined = viewer.memberships().iter().map(|group| GroupId(group.other));
        let candidates = joined.map(|group| (group, Visibility::Private));
        let candidates = candidates.chain(
            refiling.iter().flat_map(|groups| groups.iter().map(|group| (*group, Visibility::Public))),
        );
        let candidates = candidates.filter(|(group, _)| Link::find(self.groups, *group).is_none());
        let found = try_all(
            candidates
                .map(|(group, needed)| Ok((viewer.visibility(group)? == Some(needed)).then_some(group))),
        )?;
        refiling.map(|_| found.into_iter().flatten().collect())
    }
}

impl<'a> Outboxes<'a> {
    /// All that an inbox is built from.
    pub fn followed(reader: UserId, relations: &'a Relations) -> Outboxes<'a> {
        Outboxes {
            own: reader,
            authors: relations.of(EdgeKind::Follow).into(),
            others: Vec::new(),
            muted: &[],
        }
    }

    pub fn has_author(&self, author: UserId) -> bool {
        author == self.own || listed(&self.authors, author)
    }

    pub fn is_muted(&self, source: Source) -> bool {
        matches!(source, Source::Author(author) if listed(self.muted, author))
    }

    /// The authors whose outboxes a merge passes over until their suspension ends.
    pub fn suspended(&self, view: &View) -> Attempt<Vec<UserId>> {
        let authors = self.authors.iter().copied().chain([self.own]);
        try_filter(authors, |author| Ok(view.author(author)?.suspended))
    }

    pub fn count(&self) -> usize {
        self.authors.len() + 1 + self.others.len()
    }

    /// `index` is below [`Outboxes::count`].
    pub fn at(&self, index: usize) -> Source {
        match index.checked_sub(self.authors.len()) {
            None => Source::Author(self.authors[index]),
            Some(0) => Source::Author(self.own),
            Some(rest) => self.others[rest - 1],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Source> {
        (0..self.count()).map(|index| self.at(index))
    }
}
