//! Which streams each source's posts go to.
//!
//! It follows the log. An unfollow that races with a stream's start may leave a source listed, which costs the
//! stream only a look at its posts.

use std::{
    collections::{BTreeSet, hash_map::Entry},
    sync::Arc,
};

use fanline_model::{
    Change, Code, Edge, EdgeKind, Filing, GroupId, Id, Position, Result, Subject, TopicId, UserId,
    limits::STREAMS_FOR_A_USER,
};
use foldhash::HashMap;
use tokio::sync::Notify;

/// The most posts that wait for one stream.
const MAILBOX: usize = 256;

pub type Slot = u32;

/// An author or a filing, in eight bytes: a node may list millions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel(i64);

impl Channel {
    pub fn author(author: UserId) -> Channel {
        Channel(-i64::from(author))
    }

    /// What an edge brings into its owner's home feed. A new post of a public group is in its open topics at once.
    pub fn of_edge(kind: EdgeKind, other: i64) -> Option<Channel> {
        match kind {
            EdgeKind::Follow => Some(Channel(-other)),
            EdgeKind::Member => Some(Channel(Filing::group(GroupId(other)).0)),
            EdgeKind::Topic => Some(Channel(Filing::open_topic(TopicId(other)).0)),
            _ => None,
        }
    }
}

pub struct Index {
    /// Every change up to here has been applied.
    position: Position,
    most: usize,
    last_slot: Slot,
    listeners: HashMap<Slot, Listener>,
    /// A reader has no number until they are first mentioned.
    by_name: HashMap<Id, Vec<Slot>>,
    by_reader: BTreeSet<(UserId, Slot)>,
    by_source: BTreeSet<(Channel, Slot)>,
    /// For streams that send changes.
    by_subject: BTreeSet<(Subject, Slot)>,
}

struct Listener {
    by_token: bool,
    reader: Option<UserId>,
    sources: Vec<Channel>,
    /// Sorted.
    subjects: Vec<Subject>,
    mail: Mail,
    wake: Arc<Notify>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mail {
    /// In order of commit.
    pub posts: Vec<Position>,
    pub sources_changed: bool,
    pub subject_changed: bool,
    /// Nothing after this position reached the mailbox, or will until the stream joins again.
    pub lost_after: Option<Position>,
}

impl Index {
    pub fn new(position: Position, most: usize) -> Index {
        let (listeners, by_name, by_reader, by_source, by_subject) = Default::default();
        Index { position, most, last_slot: 0, listeners, by_name, by_reader, by_source, by_subject }
    }

    pub fn add(&mut self, name: &Id, by_token: bool, wake: Arc<Notify>) -> Result<Slot> {
        let own = self.by_name.get(name).into_iter().flatten();
        if by_token && own.filter(|slot| self.listeners[slot].by_token).count() >= STREAMS_FOR_A_USER {
            let detail = format!("user: their tokens already hold {STREAMS_FOR_A_USER} streams open");
            return Err(Code::RateLimited.because(detail));
        }
        if self.listeners.len() >= self.most {
            return Err(Code::Overloaded.because("this node holds as many streams as --max-streams allows"));
        }
        loop {
            self.last_slot = self.last_slot.wrapping_add(1);
            if let Entry::Vacant(free) = self.listeners.entry(self.last_slot) {
                free.insert(Listener {
                    by_token,
                    reader: None,
                    sources: Vec::new(),
                    subjects: Vec::new(),
                    mail: Mail::default(),
                    wake,
                });
                self.by_name.entry(name.clone()).or_default().push(self.last_slot);
                return Ok(self.last_slot);
            }
        }
    }

    pub fn remove(&mut self, name: &Id, slot: Slot) {
        self.unlist(slot);
        self.watch(slot, Vec::new(), self.position);
        self.listeners.remove(&slot);
        let own = self.by_name.get_mut(name).expect("it was added under this name");
        own.retain(|it| *it != slot);
        if own.is_empty() {
            self.by_name.remove(name);
        }
    }

    /// The first of the three steps of joining. From here on, the reader's first mention is noticed.
    pub fn begin_join(&mut self, slot: Slot) {
        self.unlist(slot);
        self.listener(slot).mail = Mail::default();
    }

    /// The second. From here on, changes to their follows are noticed.
    pub fn name_reader(&mut self, slot: Slot, reader: UserId) {
        let listener = self.listener(slot);
        if reader != UserId::STRANGER && listener.mail.lost_after.is_none() {
            listener.reader = Some(reader);
            self.by_reader.insert((reader, slot));
            self.list(slot, Channel::author(reader));
        }
    }

    /// The third, with sources that were read after the second. Every post after the result will reach the
    /// mailbox. `None` if the stream must begin again.
    pub fn finish_join(&mut self, slot: Slot, sources: &[Channel]) -> Option<Position> {
        let listener = self.listener(slot);
        if listener.mail.lost_after.is_some() {
            return None;
        }
        listener.mail.posts.clear();
        listener.sources.reserve_exact(sources.len());
        sources.iter().for_each(|source| self.list(slot, *source));
        Some(self.position)
    }

    /// Replaces the subjects that wake a stream. Says whether a new one may have changed unnoticed since a position.
    pub fn watch(&mut self, slot: Slot, mut subjects: Vec<Subject>, since: Position) -> bool {
        subjects.sort_unstable();
        subjects.dedup();
        subjects.shrink_to_fit();
        let before = std::mem::take(&mut self.listener(slot).subjects);
        for dropped in before.iter().filter(|subject| subjects.binary_search(subject).is_err()) {
            self.by_subject.remove(&(*dropped, slot));
        }
        let size = self.by_subject.len();
        let added = subjects.iter().filter(|subject| before.binary_search(subject).is_err());
        self.by_subject.extend(added.map(|subject| (*subject, slot)));
        self.listener(slot).subjects = subjects;
        self.by_subject.len() > size && self.position > since
    }

    /// Also gives the position up to which the mail is complete.
    pub fn take(&mut self, slot: Slot) -> (Mail, Position) {
        let position = self.position;
        let mail = &mut self.listener(slot).mail;
        let lost_after = mail.lost_after;
        (std::mem::replace(mail, Mail { lost_after, ..Mail::default() }), lost_after.unwrap_or(position))
    }

    /// Gives the number of streams that the change concerned.
    pub fn apply(&mut self, at: Position, change: &Change) -> usize {
        if at <= self.position {
            return 0;
        }
        let concerned = match change {
            _ if self.listeners.is_empty() => Vec::new(),
            Change::Posted { author, in_group, filings, .. } => {
                let channels = filings
                    .iter()
                    .map(|filing| Channel(filing.0))
                    .chain((!in_group).then(|| Channel::author(*author)));
                let mut concerned: Vec<_> =
                    channels.flat_map(|channel| slots(&self.by_source, channel)).collect();
                concerned.sort_unstable();
                concerned.dedup();
                concerned
            }
            Change::EdgeSet { edge, .. } | Change::EdgeRemoved { edge } if home_source(*edge).is_some() => {
                slots(&self.by_reader, edge.owning_user())
            }
            Change::UserAdded { name, .. }
            | Change::TokensEnded { name }
            | Change::SuspensionChanged { name, .. } => self.by_name.get(name).cloned().unwrap_or_default(),
            _ => Vec::new(),
        };
        concerned.iter().for_each(|slot| self.tell(*slot, at, change));
        let watchers = if self.by_subject.is_empty() { 0 } else { self.wake_watchers(change) };
        self.position = at;
        concerned.len() + watchers
    }

    fn wake_watchers(&mut self, change: &Change) -> usize {
        let mut watchers = Vec::new();
        let mut find = |subject| watchers.extend(slots(&self.by_subject, subject));
        change.each_subject(&mut find);
        match change {
            Change::Engaged { post, .. } => find(Subject::post(*post)),
            Change::Notified { user } => find(Subject::reader(*user)),
            Change::Refiled { added, .. } => added.iter().copied().map(Subject::filing).for_each(find),
            _ => {}
        }
        for slot in &watchers {
            let Listener { mail, wake, .. } = self.listener(*slot);
            if !std::mem::replace(&mut mail.subject_changed, true) {
                wake.notify_one();
            }
        }
        watchers.len()
    }

    /// Commits were missed, or the log was replaced: every stream must join again.
    pub fn restart_at(&mut self, position: Position) {
        (self.by_reader, self.by_source) = Default::default();
        for listener in self.listeners.values_mut() {
            (listener.reader, listener.sources) = (None, Vec::new());
            listener.mail.lost_after.get_or_insert(self.position);
            listener.wake.notify_one();
        }
        self.position = position;
    }

    fn tell(&mut self, slot: Slot, at: Position, change: &Change) {
        let complete_to = self.position;
        let Listener { mail, wake, .. } = self.listener(slot);
        wake.notify_one();
        match *change {
            Change::UserAdded { user, .. } => {
                // Until now, the stream could watch nothing of theirs.
                mail.subject_changed = true;
                self.name_reader(slot, user);
            }
            Change::Posted { .. } if mail.posts.len() < MAILBOX => mail.posts.push(at),
            Change::EdgeSet { edge, .. } => {
                mail.sources_changed = true;
                home_source(edge).into_iter().for_each(|source| self.list(slot, source));
            }
            Change::EdgeRemoved { edge } => {
                mail.sources_changed = true;
                home_source(edge).into_iter().for_each(|source| self.drop_source(slot, source));
            }
            // The mailbox is full, or the stream must check its token, as it does when it joins again.
            _ => {
                mail.lost_after.get_or_insert(complete_to);
                self.unlist(slot);
            }
        }
    }

    fn list(&mut self, slot: Slot, source: Channel) {
        if self.by_source.insert((source, slot)) {
            self.listener(slot).sources.push(source);
        }
    }

    fn drop_source(&mut self, slot: Slot, source: Channel) {
        self.by_source.remove(&(source, slot));
        self.listener(slot).sources.retain(|listed| *listed != source);
    }

    fn unlist(&mut self, slot: Slot) {
        let listener = self.listener(slot);
        let (reader, sources) = (listener.reader.take(), std::mem::take(&mut listener.sources));
        reader.iter().for_each(|reader| _ = self.by_reader.remove(&(*reader, slot)));
        sources.iter().for_each(|source| _ = self.by_source.remove(&(*source, slot)));
    }

    fn listener(&mut self, slot: Slot) -> &mut Listener {
        self.listeners.get_mut(&slot).expect("a stream keeps its slot until it is dropped")
    }
}

fn home_source(edge: Edge) -> Option<Channel> {
    Channel::of_edge(edge.kind, edge.other)
}

fn slots<K: Ord + Copy>(pairs: &BTreeSet<(K, Slot)>, key: K) -> Vec<Slot> {
    pairs.range((key, 0)..=(key, Slot::MAX)).map(|(_, slot)| *slot).collect()
}

#[cfg(test)]
mod tests;
