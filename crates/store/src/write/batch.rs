//! A batch, or a stretch of one.

use std::ops::Range;

use fanline_model::{Batch, BatchCounts, BatchListMember, BatchReport, Code, EdgeKind, Flags, MemberEdit};

use super::{Decision, ListMember, Origin, Stop, Target, Transaction, edges::Details};

/// The posts of a larger batch are an import: nobody is waiting for them, and they are not pushed.
const MOST_POSTS_PUSHED: usize = 100;

/// With more follows, a batch resets the syncs of the users whom they name, which costs it nothing.
const MOST_FOLLOWS_REVISED: usize = 100;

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
        self.origin = if batch.follows.len() > MOST_FOLLOWS_REVISED { Origin::Import } else { Origin::Batch };
        let outcome = self.write_lists(batch, stretch, report);
        self.origin = Origin::Request;
        outcome
    }

    fn write_lists(
        &mut self,
        batch: &Batch,
        stretch: Range<usize>,
        report: &BatchReport,
    ) -> Decision<BatchReport> {
        let (mut progress, mut report) = (Progress { stretch, offset: 0, is_missing: false }, report.clone());
        let imported = batch.posts.len() > MOST_POSTS_PUSHED;
        // Each list has the same name in the batch, in its report and in an error.
        macro_rules! each {
            ($list:ident, $add:expr) => {
                progress.write(self, stringify!($list), &batch.$list, &mut report.$list, $add)?
            };
        }
        each!(groups, |transaction, group| {
            let is_new = transaction.find_group(&group.id)?.is_none();
            Ok(is_new.then(|| transaction.create_group(&group.id, &group.edit())).is_some())
        });
        each!(members, |transaction, member| {
            let edit = MemberEdit { role: member.role, home: member.home };
            transaction.add_member(&member.group, &member.user, edit, member.created_at)
        });
        each!(follows, |transaction, follow| {
            let edge = transaction.name_edge(EdgeKind::Follow, [&follow.follower, &follow.followee], None)?;
            match transaction.add_follow(edge, Flags::of_follow(follow.reposts).into()) {
                // The block would have ended it.
                Err(Stop::Refused(error)) if error.code == Code::Blocked => Ok(false),
                outcome => outcome,
            }
        });
        each!(posts, |transaction, post| Ok(transaction.add_post(post, imported, None)?.is_none()));
        each!(reactions, |transaction, reaction| {
            transaction.react(
                &Target::Post(reaction.post.clone()),
                &reaction.user,
                &reaction.kind,
                reaction.created_at,
            )
        });
        each!(comments, |transaction, comment| {
            Ok(transaction.comment(&comment.post, &comment.comment(), comment.created_at, None)?.1)
        });
        each!(blocks, |transaction, block| {
            let edge = transaction.name_edge(EdgeKind::Block, [&block.blocker, &block.blocked], None)?;
            transaction.add_shunning(edge, Details { created_at: block.created_at, ..Details::default() })
        });
        each!(mutes, |transaction, mute| {
            let edge = transaction.name_edge(EdgeKind::Mute, [&mute.muter, &mute.muted], None)?;
            transaction.add_shunning(edge, Details { created_at: mute.created_at, ..Details::default() })
        });
        each!(topics, |transaction, follow| transaction.follow_topic(&follow.user, &follow.topic));
        each!(lists, |transaction, list| match transaction.find_list(&list.owner, &list.id)? {
            Some(_) => Ok(false),
            None => transaction.put_list(&list.owner, &list.id, &list.edit()).map(|_| true),
        });
        each!(list_members, |transaction, member| {
            transaction.add_to_list([&member.owner, &member.list], &list_member(member)?, None)
        });
        each!(bookmarks, |transaction, mark| transaction.mark_post(
            EdgeKind::Bookmark,
            &mark.user,
            &mark.post
        ));
        each!(comment_reactions, |transaction, reaction| {
            let target = Target::Comment(reaction.comment.clone());
            transaction.react(&target, &reaction.user, &reaction.kind, reaction.created_at)
        });
        each!(less, |transaction, mark| transaction.mark_post(EdgeKind::Less, &mark.user, &mark.post));
        if progress.is_missing { Err(Stop::Missing) } else { Ok(report) }
    }
}

fn list_member(member: &BatchListMember) -> Decision<ListMember> {
    match (&member.user, &member.topic, &member.group) {
        (Some(user), None, None) => Ok(ListMember::User(user.clone())),
        (None, Some(topic), None) => Ok(ListMember::Topic(topic.clone())),
        (None, None, Some(group)) => Ok(ListMember::Group(group.clone())),
        _ => Err(Code::InvalidField.because("user: name exactly one of user, topic and group").into()),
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
