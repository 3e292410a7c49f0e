//! A batch, or a stretch of one.

use std::ops::Range;

use fanline_model::{Batch, BatchCounts, BatchReport, Code, EdgeKind, Flags, Id, Time};

use super::{Decision, Stop, Transaction};

/// The posts of a larger batch are an import: nobody is waiting for them, and they are not pushed.
const MOST_POSTS_PUSHED: usize = 100;

/// Goes through a batch's lists in order.
struct Progress {
    /// The items to write, counted through all lists.
    stretch: Range<usize>,
    /// Where the next list begins.
    offset: usize,
    /// Once a row is missing, later items are tried only to find what else the same load should fetch.
    is_missing: bool,
}

impl Transaction<'_> {
    /// Writes the items in `stretch`, and gives `report` with them counted too.
    pub fn batch(
        &mut self,
        batch: &Batch,
        stretch: Range<usize>,
        report: &BatchReport,
    ) -> Decision<BatchReport> {
        let (mut progress, mut report) = (Progress { stretch, offset: 0, is_missing: false }, report.clone());
        let imported = batch.posts.len() > MOST_POSTS_PUSHED;
        progress.write(self, "follows", &batch.follows, &mut report.follows, |transaction, follow| {
            let ends = [&follow.follower, &follow.followee];
            match transaction.add_past_edge(EdgeKind::Follow, ends, Flags::of_follow(follow.reposts), None) {
                // The block would have ended it.
                Err(Stop::Refused(error)) if error.code == Code::Blocked => Ok(false),
                outcome => outcome,
            }
        })?;
        progress.write(self, "posts", &batch.posts, &mut report.posts, |transaction, post| {
            Ok(transaction.add_post(post, imported)?.is_none())
        })?;
        progress.write(
            self,
            "reactions",
            &batch.reactions,
            &mut report.reactions,
            |transaction, reaction| {
                transaction.react(&reaction.post, &reaction.user, &reaction.kind, reaction.created_at)
            },
        )?;
        progress.write(self, "comments", &batch.comments, &mut report.comments, |transaction, comment| {
            Ok(transaction.comment(&comment.post, &comment.comment(), comment.created_at)?.1)
        })?;
        progress.write(self, "blocks", &batch.blocks, &mut report.blocks, |transaction, block| {
            transaction.add_past_edge(
                EdgeKind::Block,
                [&block.blocker, &block.blocked],
                Flags::NONE,
                block.created_at,
            )
        })?;
        progress.write(self, "mutes", &batch.mutes, &mut report.mutes, |transaction, mute| {
            transaction.add_past_edge(
                EdgeKind::Mute,
                [&mute.muter, &mute.muted],
                Flags::NONE,
                mute.created_at,
            )
        })?;
        if progress.is_missing { Err(Stop::Missing) } else { Ok(report) }
    }

    fn add_past_edge(
        &mut self,
        kind: EdgeKind,
        [owner, other]: [&Id; 2],
        flags: Flags,
        at: Option<Time>,
    ) -> Decision<bool> {
        let edge = self.name_edge(kind, owner, other)?;
        self.add_edge(edge, flags, at)
    }
}

impl Progress {
    /// `add` says whether the item is new.
    fn write<T>(
        &mut self,
        transaction: &mut Transaction,
        list: &str,
        items: &[T],
        counts: &mut BatchCounts,
        add: impl Fn(&mut Transaction, &T) -> Decision<bool>,
    ) -> Decision<()> {
        let within = |place: usize| place.saturating_sub(self.offset).min(items.len());
        let indexes = within(self.stretch.start)..within(self.stretch.end);
        self.offset += items.len();
        for index in indexes {
            match transaction.attempt(|transaction| add(transaction, &items[index])) {
                Ok(true) => counts.added += 1,
                Ok(false) => counts.skipped += 1,
                Err(Stop::Missing) => self.is_missing = true,
                Err(Stop::Refused(_)) if self.is_missing => {}
                Err(Stop::Refused(error)) if error.code == Code::IdDeleted => {
                    (counts.skipped, counts.deleted) = (counts.skipped + 1, counts.deleted + 1);
                }
                Err(Stop::Refused(error)) => return Err(error.within(list, index).into()),
            }
        }
        Ok(())
    }
}
