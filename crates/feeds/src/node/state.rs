//! Applies commits to the authors table and the caches.

use std::sync::Arc;

use fanline_model::{AuthorRow, Change, Commit, Edit, Id, Mark, Position, Ref, Relation, Tallies, UserId};
use fanline_store::write::Committed;
use tokio::sync::broadcast;

use super::{Item, Recent, facts::Shelves, outbox::Outboxes};

/// Outboxes' part of the caches' budget, in percent.
const OUTBOX_SHARE: u64 = 14;
/// A commit with more changes than this is an import, and only what is needed is done to the caches.
const FEW_CHANGES: usize = 2_048;

pub struct State {
    /// Changes whenever the node starts afresh, so that nothing read before is mixed with what comes after.
    pub generation: u64,
    pub recent: Recent,
    pub authors: Vec<AuthorRow>,
    /// Erased users whose reactions and comments may still be in the tallies. Sorted.
    pub being_erased: Vec<UserId>,
    pub shelves: Shelves,
    pub outboxes: Outboxes,
    pub subscribers: broadcast::Sender<Arc<Commit>>,
    /// A commit of this node's writer that did not follow on from what had been applied.
    pub last_own_commit: Option<Mark>,
    budget: u64,
}

impl State {
    pub fn new(budget: u64) -> State {
        State {
            generation: 0,
            recent: Recent::starting_at(Mark::default()),
            authors: vec![AuthorRow::NEW],
            being_erased: Vec::new(),
            shelves: Shelves::new(budget),
            outboxes: Outboxes::new(budget / 100 * OUTBOX_SHARE),
            subscribers: broadcast::Sender::new(256),
            last_own_commit: None,
            budget,
        }
    }

    pub fn reset(&mut self, mark: Mark, authors: Vec<AuthorRow>, being_erased: Vec<UserId>) {
        *self = State {
            generation: self.generation + 1,
            recent: Recent::starting_at(mark),
            authors,
            being_erased,
            subscribers: self.subscribers.clone(),
            last_own_commit: self.last_own_commit,
            ..State::new(self.budget)
        };
        self.announce(Commit { mark, changes: vec![(mark.position, Change::Reloaded)] });
    }

    pub fn cache_bytes(&self) -> u64 {
        self.shelves.bytes() + self.outboxes.bytes()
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

    pub fn committed_here(&mut self, Committed { previous, commit, posts }: Committed) {
        let mark = commit.mark;
        if !commit.reloads() {
            self.apply_after(previous, commit);
        }
        if !self.recent.holds(mark) {
            self.last_own_commit = Some(mark);
            return;
        }
        for post in posts {
            let position = post.key.position;
            self.shelves.items.install(position, Some(Item::new(&post, Tallies::default())), position);
            self.shelves.post_ids.install(post.id, Some(position), position);
        }
    }

    /// Does nothing unless the commit is the next one.
    pub fn apply_after(&mut self, previous: Mark, commit: Commit) {
        if self.recent.end() == previous {
            let is_small = commit.changes.len() <= FEW_CHANGES;
            commit.changes.iter().for_each(|(position, change)| self.apply(*position, change, is_small));
            self.recent.push_mark(commit.mark);
            self.announce(commit);
        }
    }

    fn announce(&self, commit: Commit) {
        // An error says only that nobody is listening.
        let _ = self.subscribers.send(Arc::new(commit));
    }

    fn apply(&mut self, at: Position, change: &Change, is_small: bool) {
        let shelves = &mut self.shelves;
        match *change {
            Change::UserAdded { user, ref name } => {
                shelves.names.forget(&Id::trusted(name), at);
                // Growing by an eighth keeps the table's cost for each user close to a row's size.
                if self.authors.len() == self.authors.capacity() {
                    self.authors.reserve_exact(self.authors.len() / 8 + 64);
                }
                self.authors.resize(user.0 as usize + 1, AuthorRow::NEW);
            }
            Change::UserChanged { user, history_days, erased } => {
                let row = &mut self.authors[user.0 as usize];
                if erased && !row.erased {
                    self.being_erased.insert(self.being_erased.partition_point(|it| *it < user), user);
                }
                (row.history_days, row.erased) = (history_days, erased);
            }
            Change::ErasureFinished { user } => self.being_erased.retain(|it| *it != user),
            Change::Related { relation, user, other, edit } => {
                if relation == Relation::Follow && edit != Edit::Changed && is_small {
                    shelves.relations.update(&user, at, |it| it.set_follow(other, edit == Edit::Began, at));
                } else {
                    shelves.relations.forget(&user, at);
                }
                match relation {
                    Relation::Follow => [user, other].iter().for_each(|end| shelves.friends.forget(end, at)),
                    Relation::Block => shelves.relations.forget(&other, at),
                    Relation::Mute => {}
                }
            }
            Change::Posted { key, author, pushed, repost_of } => {
                let row = &mut self.authors[author.0 as usize];
                if is_small {
                    self.outboxes.start(author, row, at);
                }
                row.record_post(key, pushed);
                self.outboxes.add(Ref { key, author }, at);
                repost_of.iter().for_each(|original| shelves.reposts.forget(original, at));
            }
            Change::Edited { post } => shelves.items.forget(&post, at),
            Change::Deleted { key, author, repost_of } => {
                shelves.items.update(&key.position, at, |item| *item = None);
                repost_of.iter().for_each(|original| shelves.reposts.forget(original, at));
                self.outboxes.remove(Ref { key, author }, at);
                self.recent.push_delete(at, Ref { key, author });
            }
            Change::Engaged { post, user, ref kind, added } => {
                let by = if added { 1 } else { -1 };
                shelves.items.update(&post, at, |item| item.iter_mut().for_each(|item| item.tally(kind, by)));
                shelves.engagers.forget(&post, at);
                shelves.affinities.forget(&user, at);
                if kind != Tallies::COMMENT {
                    shelves.reacted.update(&user, at, |reacted| reacted.record(post, kind, added));
                }
            }
            Change::Seen { user } => shelves.seen.forget(&user, at),
            // It erases the log before it, so it is never the next commit.
            Change::Reloaded => {}
        }
    }
}
