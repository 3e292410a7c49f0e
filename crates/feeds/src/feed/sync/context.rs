//! What has happened to the reader and to their sources since the head.

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
};

use fanline_model::{
    Edge, EdgeKind, End, Filing, Flags, GroupId, Key, ListId, Position, Revision, Source, Subject, TopicId,
    UserId,
};

use super::Sync;
use crate::{
    feed::{
        sources::{Outboxes, Sources},
        viewer::Viewer,
    },
    node::{Dated, Missing, Refiling, try_all},
};

/// Past these, a new page is cheaper than a list of changes. docs/changes.md states them.
const MOST_EDGE_CHANGES: usize = 200;
const MOST_DEPARTURES: usize = 2_000;

pub enum Halt {
    Missing(Missing),
    Reset,
}

impl From<Missing> for Halt {
    fn from(missing: Missing) -> Halt {
        Halt::Missing(missing)
    }
}

/// Tries all before it passes a failure on, so that one load fetches all that they lack.
pub fn all<T>(outcomes: impl Iterator<Item = Result<T, Halt>>) -> Result<Vec<T>, Halt> {
    outcomes.collect::<Vec<_>>().into_iter().collect()
}

/// A change to an edge of the reader's, or of one of their exclusive lists.
pub struct EdgeChange<'v> {
    pub revision: &'v Dated,
    pub edge: Edge,
    /// The end that is not the reader or their list.
    pub far_end: i64,
    pub is_mutual: bool,
}

/// What else could have made a repost a repeat, or ended that.
#[derive(Clone, Copy)]
pub struct Authors {
    pub changed_settings: bool,
    pub limit_history: bool,
}

pub struct Context<'a, 'v> {
    pub viewer: &'a Viewer<'a, 'v>,
    pub reader: UserId,
    pub sync: Sync<'a>,
    pub floor: Key,
    pub edges: Vec<EdgeChange<'v>>,
    authors: Cell<Option<Authors>>,
    subjects: RefCell<Vec<Subject>>,
}

impl<'a, 'v> Context<'a, 'v> {
    pub fn new(viewer: &'a Viewer<'a, 'v>, sync: Sync<'a>, floor: Key) -> Result<Self, Halt> {
        let reader = viewer.user().expect("a home feed has a reader");
        let (edges, authors, subjects) = Default::default();
        let mut context = Context { viewer, reader, sync, floor, edges, authors, subjects };
        let (own, settings) =
            (context.revisions(Subject::reader(reader)), context.revisions(Subject::settings(reader)));
        let was_erased = |(_, was): &Dated| matches!(was, Revision::User { erased: true, .. });
        let settings = settings?;
        if settings.iter().any(was_erased) || !settings.is_empty() && viewer.living().is_none() {
            return Err(Halt::Reset);
        }
        let own = own?;
        let was_exclusive = |(_, was): &Dated| match *was {
            Revision::Edge { edge, flags: Some(flags), .. }
                if edge.kind == EdgeKind::List && flags.has(Flags::EXCLUSIVE) =>
            {
                Some(edge.other)
            }
            _ => None,
        };
        let mut lists: Vec<_> = Sources::home(viewer).exclusive.iter().map(|list| list.other).collect();
        lists.extend(own.iter().filter_map(was_exclusive));
        lists.sort_unstable();
        lists.dedup();
        let of_lists = all(lists.iter().map(|list| context.revisions(Subject::list(ListId(*list)))))?;
        for revision in of_lists.into_iter().flatten().chain(own) {
            if let Revision::Edge { edge, is_mutual, .. } = revision.1
                && (edge.kind != EdgeKind::List || lists.contains(&edge.other))
            {
                let is_incoming = edge.kind.rule().ends[0] == End::User && edge.owning_user() != reader;
                let far_end = if is_incoming { edge.owner } else { edge.other };
                context.edges.push(EdgeChange { revision, edge, far_end, is_mutual });
            }
        }
        // Any post may have a word, and the words of earlier times are not kept.
        let has_other_words = context.edges.iter().any(|change| change.edge.kind == EdgeKind::MutedWord);
        if has_other_words || context.edges.len() > MOST_EDGE_CHANGES {
            Err(Halt::Reset)
        } else {
            Ok(context)
        }
    }

    pub fn revisions(&self, subject: Subject) -> Result<&'v [Dated], Halt> {
        if self.sync.is_for_stream {
            self.subjects.borrow_mut().push(subject);
        }
        self.viewer.view.revisions(subject, self.sync.since)?.ok_or(Halt::Reset)
    }

    /// Those that have been asked about.
    pub fn take_subjects(&self) -> Vec<Subject> {
        self.subjects.take()
    }

    /// They have every post that the feed has held at any time since the head, unless it has left them.
    pub fn outboxes(&self) -> Result<Outboxes<'v>, Halt> {
        let (view, home) = (self.viewer.view, Sources::home(self.viewer));
        let changed = |kind| {
            let is_own = move |edge: &Edge| edge.kind == kind && edge.owning_user() == self.reader;
            self.edges.iter().map(|change| change.edge).filter(is_own).map(|edge| edge.other)
        };
        let mut authors = Cow::Borrowed(home.authors);
        for author in changed(EdgeKind::Follow).map(|author| UserId(author as u32)) {
            if let Err(place) = authors.binary_search(&author) {
                authors.to_mut().insert(place, author);
            }
        }
        let topics = home.topics.iter().map(|topic| topic.other).chain(changed(EdgeKind::Topic));
        let mut filings: Vec<_> = topics.map(|topic| Filing::open_topic(TopicId(topic))).collect();
        if !filings.is_empty() {
            filings.extend(view.get::<Refiling>(&())?.0.iter().copied().map(Filing::group));
            for (_, was) in self.revisions(Subject::DELETED_WHILE_REFILING)? {
                filings.extend(if let Revision::Group(group, _) = was {
                    Some(Filing::group(*group))
                } else {
                    None
                });
            }
        }
        let groups = home.groups.iter().map(|group| group.other).chain(changed(EdgeKind::Member));
        filings.extend(groups.map(|group| Filing::group(GroupId(group))));
        filings.sort_unstable();
        filings.dedup();
        let erased =
            view.leaving().iter().map(|(user, _)| *user).filter(|user| authors.binary_search(user).is_ok());
        let others = filings.into_iter().map(Source::Filed).chain(erased.map(Source::Author)).collect();
        let mut outboxes = Outboxes { own: home.own, authors, others, muted: &[] };
        let suspended = outboxes.suspended(view)?;
        let settings = all(suspended.iter().map(|author| self.revisions(Subject::settings(*author))))?;
        let lately_suspended =
            suspended.into_iter().zip(settings).filter(|(_, revisions)| !revisions.is_empty());
        outboxes.others.extend(lately_suspended.map(|(author, _)| Source::Author(author)));
        Ok(outboxes)
    }

    /// The posts that have left any of those after a position, which is not before the client's head.
    pub fn departed(&self, after: Position) -> Result<Vec<Position>, Halt> {
        let (mut departed, mut halt) = (Vec::new(), None);
        for source in self.outboxes()?.iter() {
            let subject = match source {
                Source::Author(author) | Source::Bookmarks(author) => Subject::posts_of(author),
                Source::Filed(filing) => Subject::filing(filing),
            };
            let revisions = self.revisions(subject).map_err(|stop| halt = Some(stop)).unwrap_or_default();
            for (_, was) in revisions.iter().filter(|(position, _)| *position > after) {
                departed.extend(if let Revision::Departure(post) = was { Some(*post) } else { None });
            }
        }
        departed.sort_unstable();
        departed.dedup();
        halt.or((departed.len() > MOST_DEPARTURES).then_some(Halt::Reset)).map_or(Ok(departed), Err)
    }

    /// Of the users whom the reader follows. It is worked out only if the feed has a repost.
    pub fn authors(&self) -> Result<Authors, Halt> {
        if let Some(authors) = self.authors.get() {
            return Ok(authors);
        }
        let (view, following) = (self.viewer.view, self.viewer.following());
        let settings = all(following.iter().map(|author| self.revisions(Subject::settings(*author))))?;
        let authors = Authors {
            changed_settings: settings.iter().any(|revisions| !revisions.is_empty()),
            limit_history: try_all(following.iter().map(|author| view.author(*author)))?
                .iter()
                .any(|row| row.history_days > 0),
        };
        self.authors.set(Some(authors));
        Ok(authors)
    }
}
