//! What a node keeps of notifications. The log drops a user's [`Recipient`] at any change to theirs, and whoever uses
//! the other facts checks them against it.

use std::sync::Arc;

use fanline_model::{NotificationSettings, Position, Result, UserId};
use fanline_store::{
    read::{
        comments,
        notifications::{self, ActsOf, FoundAct},
    },
    tables::{NotificationRow, RecipientRow, json},
};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
    latest::CommentFields,
};

#[derive(Clone)]
pub struct Recipient {
    pub seen_to: Position,
    pub read_to: Position,
    /// No notification from this place down is listed or counted.
    pub past_limit: Position,
    /// Its muted posts are sorted.
    pub settings: Arc<NotificationSettings>,
    pub read_at: Position,
}

impl Fact for Recipient {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, users: &[UserId]) -> Result<Vec<Recipient>> {
        let keep = |(row, past_limit): (RecipientRow, Position)| {
            let mut settings = row.settings();
            settings.muted_posts.sort_unstable();
            Recipient {
                seen_to: row.seen_to,
                read_to: row.read_to,
                past_limit,
                settings: settings.into(),
                read_at: snapshot.position,
            }
        };
        let rows = notifications::recipients(snapshot.db, users)?.into_iter();
        Ok(rows.zip(notifications::first_past_limit(snapshot.db, users)?).map(keep).collect())
    }
}

impl HeapBytes for Recipient {
    fn heap_bytes(&self) -> usize {
        let NotificationSettings { off, muted_posts, .. } = &*self.settings;
        80 + 96 * off.len() + muted_posts.iter().map(|id| 16 + id.heap_bytes()).sum::<usize>()
    }
}

/// A user's next notifications below a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub user: UserId,
    pub below: Position,
    pub count: usize,
    /// Also those from that place on that have acts below it.
    pub with_those_across: bool,
}

#[derive(Clone)]
pub struct Notifications {
    /// Highest place first.
    pub rows: Arc<[NotificationRow]>,
    pub are_last: bool,
    pub read_at: Position,
}

impl Fact for Notifications {
    type Key = Stretch;

    fn load(snapshot: &mut Snapshot, stretches: &[Stretch]) -> Result<Vec<Notifications>> {
        let keys: Vec<_> =
            stretches.iter().map(|stretch| (stretch.user, stretch.below, stretch.count)).collect();
        let mut all = Vec::new();
        for (stretch, mut rows) in stretches.iter().zip(notifications::below(snapshot.db, &keys)?) {
            let are_last = rows.len() < stretch.count;
            if stretch.with_those_across {
                rows.extend(notifications::across(snapshot.db, stretch.user, stretch.below)?);
                rows.sort_unstable_by_key(|row| std::cmp::Reverse(row.place));
            }
            all.push(Notifications { rows: rows.into(), are_last, read_at: snapshot.position });
        }
        Ok(all)
    }
}

impl HeapBytes for Stretch {}

impl HeapBytes for Notifications {
    fn heap_bytes(&self) -> usize {
        let ids = self.rows.iter().flat_map(|row| [&row.post_id, &row.comment_id, &row.label]).flatten();
        size_of_val(&*self.rows) + 16 * self.rows.len() + ids.map(HeapBytes::heap_bytes).sum::<usize>()
    }
}

#[derive(Clone)]
pub struct Acts {
    /// Latest first.
    pub all: Arc<[FoundAct]>,
    pub read_at: Position,
}

impl Fact for Acts {
    type Key = ActsOf;

    fn load(snapshot: &mut Snapshot, keys: &[ActsOf]) -> Result<Vec<Acts>> {
        let all = notifications::acts(snapshot.db, keys)?.into_iter();
        Ok(all.map(|acts| Acts { all: acts.into(), read_at: snapshot.position }).collect())
    }
}

impl HeapBytes for ActsOf {}

impl HeapBytes for Acts {
    fn heap_bytes(&self) -> usize {
        let names = self.all.iter().filter_map(|act| act.name.as_ref());
        16 + size_of_val(&*self.all) + names.map(HeapBytes::heap_bytes).sum::<usize>()
    }
}

/// A notice's `data`, which never changes while its acts stand.
#[derive(Clone)]
pub struct NoticeData(pub Arc<str>);

impl Fact for NoticeData {
    type Key = Position;

    fn load(snapshot: &mut Snapshot, numbers: &[Position]) -> Result<Vec<NoticeData>> {
        let all = notifications::notice_data(snapshot.db, numbers)?.into_iter();
        Ok(all.map(|data| NoticeData(data.as_deref().unwrap_or("null").into())).collect())
    }
}

impl HeapBytes for NoticeData {
    fn heap_bytes(&self) -> usize {
        16 + self.0.len()
    }
}

/// A comment without its counts, or `null`. It holds until its post's counts are touched.
#[derive(Clone)]
pub struct CommentJson {
    pub json: Arc<str>,
    pub read_at: Position,
}

impl Fact for CommentJson {
    type Key = Position;
    const MOST_IN_A_LOAD: usize = 48;

    fn load(snapshot: &mut Snapshot, positions: &[Position]) -> Result<Vec<CommentJson>> {
        let all = comments::numbered(snapshot.db, positions)?.into_iter();
        let all = all.map(|found| json(&found.and_then(CommentFields::of)).into());
        Ok(all.map(|json| CommentJson { json, read_at: snapshot.position }).collect())
    }
}

impl HeapBytes for CommentJson {
    fn heap_bytes(&self) -> usize {
        16 + self.json.len()
    }
}
