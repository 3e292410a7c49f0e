//! Applies commits to the authors table and the caches.

use std::{collections::VecDeque, sync::Arc};

use fanline_model::{
    AuthorRow, Change, Commit, Edge, EdgeKind, Flags, Mark, Position, Post, Ref, Source, Tallies, Time,
    UserId,
};
use fanline_store::{inbox::redis::SharedKey, write::Committed};
use tokio::sync::{broadcast, watch};

use super::{
    authors::Authors,
    engagements::Engagements,
    facts::Caches,
    item::{Engaged, Item},
    outbox::Outboxes,
    recent::Recent,
    revisions::Revised,
    seen::SeenVersion,
    sharing,
};

use crate::options::Budget;

/// Outboxes' part of the caches' budget, in percent.
const OUTBOX_SHARE: u64 = 14;
/// The same for the list of revised subjects, in thousandths.
const REVISED_SHARE: u64 = 15;
/// Holds the changes of a few seconds at the highest rate of writes.
const SHARED_CHANGES_BYTES: u64 = 4 << 20;
const JUST_LEFT_KEPT: usize = 64;
/// A commit with more changes than this is an import, and only what is needed is done to the caches.
const FEW_CHANGES: usize = 2_048;

pub struct State {
    /// Changes whenever the node starts afresh, so that nothing read before is mixed with what comes after.
    pub generation: u64,
    pub recent: Recent,
    pub authors: Authors,
    /// Erased and suspended users whose reactions and comments may still be in the tallies, each with a position by which
    /// they were hidden.
    pub leaving: Vec<(UserId, Position)>,
    /// The last few who have left the tallies. A request that is under way may have loaded what they left.
    pub just_left: VecDeque<UserId>,
    pub last_erasure_finished: Position,
    pub caches: Caches,
    pub outboxes: Outboxes,
    pub revised: Revised,
    /// The changes that the shared cache may not have been told of. It stays empty if there is none.
    pub shared_changes: Revised<SharedKey>,
    is_sharing: bool,
    pub engagements: Engagements,
    /// Is told each time that the node starts afresh.
    pub resets: watch::Sender<()>,
    pub subscribers: broadcast::Sender<Arc<Commit>>,
    /// A commit of this node's writer that did not follow on from what had been applied.
    pub last_own_commit: Option<Mark>,
    /// The commits after the first of these, up to the second, are this node's own.
    own_run: (Position, Position),
    /// Transactions that this node has flushed.
    pub own_commits: u64,
    pub budget: Budget,
}

impl State {
    pub fn new(budget: Budget, is_sharing: bool) -> State {
        let (mut caches, mut outboxes) =
            (Caches::new(budget.caches), Outboxes::new(budget.caches / 100 * OUTBOX_SHARE));
        if is_sharing {
            caches.note_changes();
            outboxes.note_changes(sharing::OUTBOXES.key);
        }
        State {
            generation: 0,
            recent: Recent::starting_at(Mark::default()),
            authors: Authors::new(0, UserId::STRANGER),
            just_left: VecDeque::new(),
            leaving: Vec::new(),
            last_erasure_finished: Position(0),
            caches,
            outboxes,
            revised: Revised::new(Position(0), 0),
            shared_changes: Revised::new(Position(0), 0),
            is_sharing,
            engagements: Engagements::new(budget.engagements),
            resets: watch::Sender::new(()),
            subscribers: broadcast::Sender::new(256),
            last_own_commit: None,
            own_run: Default::default(),
            own_commits: 0,
            budget,
        }
    }

    pub fn reset(&mut self, mark: Mark, last_user: UserId, leaving: Vec<UserId>) {
        *self = State {
            generation: self.generation + 1,
            recent: Recent::starting_at(mark),
            authors: Authors::new(self.budget.authors, last_user),
            leaving: leaving.into_iter().map(|user| (user, mark.position)).collect(),
            revised: Revised::new(mark.position, self.budget.caches / 1000 * REVISED_SHARE),
            shared_changes: Revised::new(mark.position, SHARED_CHANGES_BYTES),
            subscribers: self.subscribers.clone(),
            last_own_commit: self.last_own_commit,
            own_commits: self.own_commits,
            // The making of an empty database was nobody's write.
            own_run: if last_user == UserId::STRANGER {
                (Position(0), mark.position)
            } else {
                Default::default()
            },
            resets: self.resets.clone(),
            ..State::new(self.budget, self.is_sharing)
        };
        self.resets.send_replace(());
        self.announce(Commit { mark, at: Time::now(), changes: vec![(mark.position, Change::Reloaded)] });
    }

    pub fn cache_bytes(&self) -> u64 {
        self.caches.bytes() + self.outboxes.bytes() + self.authors.bytes()
    }

    /// It may be one of this node's own, if that is being applied or is from before the node started.
    pub fn last_commit_of_others(&self) -> Position {
        let (end, (run_start, run_end)) = (self.recent.end().position, self.own_run);
        if end <= run_end { run_start } else { end }
    }

    pub fn has_applied_own_commits(&self) -> bool {
        self.last_own_commit.is_none()
    }

    /// The log has been read to its end by a query that began after `own_commit` was made.
    pub fn caught_up_with(&mut self, own_commit: Option<Mark>) {
        if self.last_own_commit == own_commit {
            self.last_own_commit = None;
        }
    }

    /// `is_alone` says that no other node writes to the database.
    pub fn committed_here(&mut self, Committed { logged, saved }: Committed, is_alone: bool) {
        self.own_commits += 1;
        if let Some((previous, commit)) = logged {
            self.logged_here(previous, commit, saved.fresh_posts);
        }
        // Marks have no position, so any load that began before the next commit may have missed them.
        let at = Position(self.recent.end().position.0 + 1);
        for (reader, number) in saved.seen_versions.into_iter().filter(|_| is_alone) {
            self.caches.seen_versions.replace(reader, SeenVersion { number, other_nodes_write: false }, at);
        }
    }

    fn logged_here(&mut self, previous: Mark, commit: Commit, posts: Vec<Post>) {
        let mark = commit.mark;
        let (run_start, run_end) = self.own_run;
        self.own_run =
            (if previous.position == run_end { run_start } else { previous.position }, mark.position);
        if !commit.reloads() {
            self.apply_after(previous, commit);
        }
        if !self.recent.holds(mark) {
            self.last_own_commit = Some(mark);
            return;
        }
        for post in posts {
            let position = post.key.position;
            self.caches.post_ids.install(post.id.clone(), Some(position), position);
            self.caches.items.install(position, Some(Item::new(post)), position);
        }
    }

    /// Does nothing unless the commit is the next one.
    pub fn apply_after(&mut self, previous: Mark, commit: Commit) {
        if self.recent.end() == previous {
            let is_small = commit.changes.len() <= FEW_CHANGES;
            commit.changes.iter().for_each(|(position, change)| self.apply(*position, change, is_small));
            self.rewrite_counts(&commit);
            self.record_shared_changes(commit.mark.position);
            self.recent.push_mark(commit.mark);
            self.announce(commit);
        }
    }

    fn record_shared_changes(&mut self, at: Position) {
        let authors = self.authors.take_changes();
        if self.is_sharing {
            let mut record = |key| self.shared_changes.record(key, at);
            authors
                .iter()
                .filter_map(sharing::AUTHORS.key)
                .chain(self.outboxes.take_changes())
                .for_each(&mut record);
            self.caches.take_changes(record);
        }
    }

    fn announce(&self, commit: Commit) {
        // An error says only that nobody is listening.
        let _ = self.subscribers.send(Arc::new(commit));
    }

    /// Once for each post, however many reactions the commit brought it.
    fn rewrite_counts(&mut self, commit: &Commit) {
        let mut rewritten = foldhash::HashSet::default();
        for (at, change) in commit.changes.iter().rev() {
            if let Change::Engaged { post, .. } = change
                && rewritten.insert(post)
            {
                self.caches.items.update(post, *at, |item| item.iter_mut().for_each(Item::rewrite_counts));
            }
        }
    }

    fn apply(&mut self, at: Position, change: &Change, is_small: bool) {
        change.each_subject(|subject| self.revised.record(subject, at));
        let caches = &mut self.caches;
        match *change {
            Change::UserAdded { user, ref name } => {
                caches.names.forget(name, at);
                caches.profiles.forget(&user, at);
                self.authors.last_user = user;
                if is_small {
                    self.authors.install(user, AuthorRow::NEW, at);
                }
            }
            Change::UserChanged { user, history_days, erased, private } => {
                caches.profiles.forget(&user, at);
                let row = self.authors.change(user, at);
                if erased || private && row.as_ref().is_none_or(|row| !row.private) {
                    self.engagements.user_hidden_at = at;
                }
                if let Some(row) = row {
                    (row.history_days, row.erased, row.private) = (history_days, erased, private);
                }
                match erased {
                    true => self.leaving.push((user, at)),
                    false => self.just_left.retain(|other| *other != user),
                }
            }
            Change::ErasureFinished { user } => {
                self.last_erasure_finished = at;
                self.finish_leaving(user);
            }
            Change::SuspensionChanged { user, ref name, suspended } => {
                caches.tokens_ended.forget(name, at);
                self.authors.change(user, at).into_iter().for_each(|row| row.suspended = suspended);
                self.engagements.user_hidden_at = at;
                self.just_left.retain(|other| *other != user);
                self.leaving.retain(|(other, _)| *other != user);
                self.leaving.extend(suspended.then_some((user, at)));
            }
            Change::SuspensionCounted { user, suspended: true } => self.finish_leaving(user),
            // The log says nothing of a reaction that comes or goes while it is withheld.
            Change::SuspensionCounted { user, suspended: false } => caches.reacted.forget(&user, at),
            Change::TokensEnded { ref name } => caches.tokens_ended.forget(name, at),
            Change::EdgeSet { edge, flags } => self.apply_edge(edge, Some(flags), at, is_small),
            Change::EdgeRemoved { edge } => self.apply_edge(edge, None, at, is_small),
            Change::Posted { key, author, pushed, repost_of, in_group, ref filings } => {
                caches.items.forget(&key.position, at);
                if !in_group {
                    if let Some(row) = self.authors.change(author, at) {
                        if is_small {
                            self.outboxes.start(author, row, at);
                        }
                        row.record_post(key);
                        if !pushed {
                            row.record_unpushed(key, at);
                        }
                    }
                    self.outboxes.add(Source::Author(author), key, at);
                }
                filings.iter().for_each(|filing| self.outboxes.add(Source::Filed(*filing), key, at));
                self.forget_reposts(repost_of, author, at);
            }
            Change::Refiled { key, ref removed, ref added } => {
                removed.iter().for_each(|filing| self.outboxes.remove(Source::Filed(*filing), key, at));
                added.iter().for_each(|filing| self.outboxes.add(Source::Filed(*filing), key, at));
            }
            Change::GroupChanged { group, ref id, refiling } => {
                caches.groups.forget(&group, at);
                caches.group_ids.forget(id, at);
                if refiling {
                    caches.refiling.forget(&(), at);
                }
            }
            Change::Edited { post } => {
                caches.items.forget(&post, at);
                caches.searchable_texts.forget(&post, at);
            }
            Change::Redated { from, to, author, repost_of } => {
                caches.items.forget(&from.position, at);
                self.authors.change(author, at).into_iter().for_each(|row| row.record_unpushed(to, at));
                self.unfile(Ref { key: from, author }, repost_of, at);
                self.outboxes.add(Source::Author(author), to, at);
            }
            Change::Deleted { key, author, repost_of } => {
                caches.items.update(&key.position, at, |item| *item = None);
                self.unfile(Ref { key, author }, repost_of, at);
            }
            Change::Engaged { post, user, ref kind, added } => {
                let engaged = Engaged { at, user, added };
                caches
                    .items
                    .update(&post, at, |item| item.iter_mut().for_each(|item| item.tally(kind, engaged)));
                caches.engagers.update(&post, at, |engagers| engagers.record(user, kind, added));
                caches.affinities.forget(&user, at);
                self.engagements.record(user, post, kind, added);
                if Tallies::is_reaction(kind) {
                    caches.reacted.update(&user, at, |reacted| reacted.record(post, kind, added));
                }
            }
            Change::Notified { user } => caches.recipients.forget(&user, at),
            Change::ActRevised { .. } => {}
            // It erases the log before it, so it is never the next commit.
            Change::Reloaded => {}
        }
    }

    fn finish_leaving(&mut self, user: UserId) {
        self.leaving.retain(|(other, _)| *other != user);
        self.just_left.truncate(JUST_LEFT_KEPT - 1);
        self.just_left.push_front(user);
    }

    /// The edge has no flags if it was removed.
    fn apply_edge(&mut self, edge: Edge, flags: Option<Flags>, at: Position, is_small: bool) {
        let caches = &mut self.caches;
        match is_small {
            _ if !edge.kind.shapes_feeds() => {}
            true => caches.relations.update(&edge.owner, at, |relations| relations.set(edge, flags, at)),
            false => caches.relations.forget(&edge.owner, at),
        }
        match edge.kind {
            EdgeKind::Follow => {
                [edge.owning_user(), edge.other_user()].iter().for_each(|end| caches.friends.forget(end, at))
            }
            EdgeKind::Block => {
                caches.relations.update(&edge.other, at, |relations| {
                    relations.set_blocker(edge.owning_user(), flags.is_some(), at)
                });
                caches.edges.forget(&edge, at);
            }
            EdgeKind::MutedWord => caches.muted_words.forget(&edge.owning_user(), at),
            EdgeKind::Less => caches.less.forget(&edge.owning_user(), at),
            EdgeKind::List => caches.lists.forget(&edge.owning_user(), at),
            EdgeKind::Bookmark => self.outboxes.forget(Source::Bookmarks(edge.owning_user()), at),
            _ => {}
        }
    }

    fn forget_reposts(&mut self, original: Option<Position>, reposter: UserId, at: Position) {
        if let Some(original) = original {
            self.caches.reposts.forget(&original, at);
            self.caches.reposted.forget(&(reposter, None), at);
        }
    }

    /// Takes a post away from its place.
    fn unfile(&mut self, post: Ref, repost_of: Option<Position>, at: Position) {
        self.forget_reposts(repost_of, post.author, at);
        self.outboxes.remove(Source::Author(post.author), post.key, at);
        self.recent.push_delete(at, post);
    }
}
