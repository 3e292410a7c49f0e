//! A batch, or a stretch of one.

use std::ops::Range;

use fanline_model::{
    Batch, BatchCounts, BatchListMember, BatchReport, BatchUser, Code, CommentEdit, EdgeKind, Flags,
    LeaveOut, LeftOut, MemberEdit,
};

use super::{Decision, ListMember, Origin, Stop, Target, Transaction, edges::Details};
use crate::tables::ProfileRow;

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
    leave_out: Option<LeaveOut>,
    left_out: Vec<LeftOut>,
}

impl Transaction<'_> {
    /// Writes the items in `stretch`, and gives `report` with them counted too. It lists only this stretch's left-out items.
    pub fn batch(
        &mut self,
        batch: &Batch,
        stretch: Range<usize>,
        leave_out: Option<LeaveOut>,
        report: &BatchReport,
    ) -> Decision<BatchReport> {
        self.origin = if batch.follows.len() > MOST_FOLLOWS_REVISED { Origin::Import } else { Origin::Batch };
        let progress = Progress { stretch, offset: 0, is_missing: false, leave_out, left_out: Vec::new() };
        let outcome = self.write_lists(batch, progress, report.clone());
        self.origin = Origin::Request;
        outcome
    }

    fn write_lists(
        &mut self,
        batch: &Batch,
        mut progress: Progress,
        mut report: BatchReport,
    ) -> Decision<BatchReport> {
        let imported = batch.posts.len() > MOST_POSTS_PUSHED;
        // Each list has the same name in the batch, in its report and in an error.
        macro_rules! each {
            ($list:ident, $add:expr) => {
                progress.write(self, stringify!($list), &batch.$list, &mut report.$list, $add)?
            };
        }
        each!(users, |transaction, user| transaction.fill_in_user(user));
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
            let (row, is_new) =
                transaction.comment(&comment.post, &comment.comment(), comment.created_at, None)?;
            if is_new && comment.hidden {
                let hide = CommentEdit { text: None, data: None, mentions: None, hidden: Some(true) };
                transaction.edit_comment(&row.id, &hide, None)?;
            }
            Ok(is_new)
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
        each!(muted_words, |transaction, mute| transaction.mute_word(&mute.user, &mute.word, mute.until));
        each!(reports, |transaction, new| Ok(transaction.report(new)?.1));
        report.left_out = progress.left_out;
        if progress.is_missing { Err(Stop::Missing) } else { Ok(report) }
    }

    /// A user may exist already, since any follow or post names them, and may have edited their profile since an
    /// earlier import. Says whether anything is new.
    fn fill_in_user(&mut self, given: &BatchUser) -> Decision<bool> {
        let Some(user) = self.find_user(&given.id)? else {
            return self.put_user(&given.id, &given.edit(), false).map(|_| true);
        };
        let (row, profiles) = (self.loaded_user(user), &self.tables.profiles);
        if row.is_erased() {
            return Err(Code::IdDeleted.because("id: the user was erased").into());
        }
        let empty = ProfileRow::empty(user);
        let profile = if self.is_new_user(user) { profiles.peek(&user) } else { profiles.get(&user)? };
        let (profile, mut edit) = (profile.unwrap_or(&empty), given.edit());
        let is_new = [
            keep_if(&mut edit.name, profile.name_json == empty.name_json),
            keep_if(&mut edit.data, profile.data_json == empty.data_json),
            keep_if(&mut edit.server_data, profile.server_data_json.is_none()),
            keep_if(&mut edit.public_follows, profile.public_follows.is_none()),
            keep_if(&mut edit.history_days, row.history_days == 0),
            keep_if(&mut edit.private, !row.private),
            keep_if(&mut edit.suspended, !row.suspended),
        ]
        .contains(&true);
        if is_new {
            self.put_user(&given.id, &edit, false)?;
        }
        Ok(is_new)
    }
}

/// Says whether the field is still named.
fn keep_if<T>(field: &mut Option<T>, is_unset: bool) -> bool {
    field.take_if(|_| !is_unset);
    field.is_some()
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
                Err(Stop::Refused(error)) if self.leave_out.is_some_and(|which| which.covers(&error)) => {
                    let (list, code) = (list.into(), error.code.name().into());
                    self.left_out.push(LeftOut { list, index, code, detail: error.detail });
                }
                Err(Stop::Refused(error)) => return Err(error.within(list, index).into()),
            }
        }
        Ok(())
    }
}
