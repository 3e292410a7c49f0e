//! A walk of the list.

use std::{cmp::Reverse, hash::BuildHasher};

use fanline_model::{
    Code, Id, NotificationId, NotificationSettings, Position, Result, Subject, UserId,
    limits::{PAGE_ITEMS, SCAN_BUDGET},
};
use fanline_store::read::notifications;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::{
    place::Start,
    render::{NotificationExpand, write_notification},
    rules::{Open, Rules},
};
use crate::{
    feed::{
        Feeds,
        expand::Expand,
        page::{PageWriter, check_since, cursor_json},
        scan::Sink,
        viewer::Viewer,
    },
    node::{Attempt, Reading, Stretch, Trace, View, try_all},
};

pub struct NotificationsRequest<'a> {
    pub user: &'a Id,
    pub limit: usize,
    pub cursor: Option<&'a str>,
    pub since: Option<&'a str>,
    pub kinds: Option<&'a [String]>,
    pub expand: NotificationExpand,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Walk {
    start: Start,
    since: Option<Position>,
    /// `None` on the first page.
    below: Option<Position>,
}

/// Notifications with their places, highest first, and the place from which the rest were not looked at.
type Placed<'v> = (Vec<(Position, Open<'v>)>, Option<Position>);

fn binding<'a>(purpose: &'a str, user: &'a Id) -> [&'a str; 3] {
    [purpose, "notifications", user]
}

impl Feeds {
    pub async fn notifications(&self, request: NotificationsRequest<'_>) -> Result<Vec<u8>> {
        let user = request.user;
        let since =
            request.since.map(|head| self.open_notifications_head(user, "since", head)).transpose()?;
        let resumed =
            request.cursor.map(|cursor| self.signer.open::<Walk>(&binding("next", user), "cursor", cursor));
        let resumed = resumed.transpose()?;
        resumed.iter().try_for_each(|walk| check_since(since, walk.since))?;
        let mut reading = self.node.reading().await?;
        // Taken before anything is loaded, so that marking up to it marks nothing that the page lacked.
        let head = resumed.map_or_else(|| self.node.mark().position, |walk| walk.start.head);

        let write = |view: &View| self.write_notifications(view, &request, head, since, resumed);
        let (page, next) = reading.resolve(write).await?;
        let next = next.map(|walk| self.signer.sign(&binding("next", user), &walk));
        let head = self.signer.sign(&binding("head", user), &head);
        Ok(page.finish([("next", cursor_json(next)), ("head", cursor_json(Some(head)))]))
    }

    /// A hash of the longest first page, fully expanded, with the subjects whose change could alter it.
    pub async fn notifications_digest(
        &self,
        reading: &mut Reading<'_>,
        user: &Id,
    ) -> Result<(u64, Vec<Subject>)> {
        let expand = NotificationExpand::ALL;
        let request =
            NotificationsRequest { user, limit: PAGE_ITEMS, cursor: None, since: None, kinds: None, expand };
        let head = self.node.mark().position;
        let digest = |view: &View| {
            let trace = Trace::default();
            let (page, _) = self.write_notifications(&view.tracing(&trace), &request, head, None, None)?;
            Ok((FixedState::default().hash_one(page.finish([])), trace.subjects.take()))
        };
        let (hash, mut subjects) = reading.resolve(digest).await?;
        subjects.sort_unstable();
        subjects.dedup();
        Ok((hash, subjects))
    }

    /// Also gives the rest of the walk, if there is any.
    fn write_notifications(
        &self,
        view: &View,
        request: &NotificationsRequest,
        head: Position,
        since: Option<Position>,
        resumed: Option<Walk>,
    ) -> Attempt<(PageWriter, Option<Walk>)> {
        let &NotificationsRequest { user, limit, kinds, expand, .. } = request;
        let viewer = Viewer::named(view, Some(user))?;
        let first = Stretch::first(viewer.user().expect("it is named"), resumed.and_then(|walk| walk.below));
        let rules = self.rules(&viewer, kinds, Some(first))?;
        let start = Start { head, is_for_following: rules.is_for_following() };
        let walk = resumed.unwrap_or(Walk { start, since, below: None });
        let (placed, unscanned) = walk.scan(&rules, first, limit)?;
        let (mut page, mut outcome) = (PageWriter::new(limit / 2, Expand::default()), Ok(()));
        let mut below = unscanned.map(|place| Position(place.0 + 1));
        for (index, (_, open)) in placed.iter().enumerate() {
            if index == limit || page.is_full() {
                below = Some(placed[index - 1].0);
                break;
            }
            outcome = write_notification(page.next_item(), &rules, *open, expand).and(outcome);
        }
        outcome.map(|()| (page, below.map(|_| Walk { below, ..walk })))
    }

    pub fn open_notifications_head(&self, user: &Id, parameter: &str, head: &str) -> Result<Position> {
        self.signer.open(&binding("head", user), parameter, head)
    }

    pub async fn notification(&self, user: &Id, id: &Id, expand: NotificationExpand) -> Result<Vec<u8>> {
        let not_found = || Code::NotFound.because("id: no such notification");
        let NotificationId(number) = id.parse().map_err(|_| not_found())?;
        let key = (number, self.number_of(user).await?);
        let row = self.node.store.read(move |db| notifications::numbered(db, &[key])).await?.pop().flatten();
        let row = row.ok_or_else(not_found)?;
        let write = |view: &View| {
            let (viewer, mut out) = (Viewer::named(view, Some(user))?, Vec::new());
            let rules = self.rules(&viewer, None, None)?;
            match rules.open(&row)? {
                Some(open) if rules.latest(open)?.is_some() => {
                    write_notification(&mut out, &rules, open, expand).map(|()| Some(out))
                }
                _ => Ok(None),
            }
        };
        self.node.reading().await?.resolve(write).await?.ok_or_else(not_found)
    }

    pub async fn notification_settings(&self, user: &Id) -> Result<NotificationSettings> {
        let user = self.number_of(user).await?;
        Ok(self.node.store.read(move |db| notifications::recipients(db, &[user])).await?[0].settings())
    }

    async fn number_of(&self, user: &Id) -> Result<UserId> {
        self.node.reading().await?.resolve(|view| view.user(user)).await
    }
}

impl Walk {
    /// Rows come in order of their latest act, which no place is above. So a place is settled once they have passed it.
    fn scan<'v>(self, rules: &Rules<'_, 'v>, first: Stretch, limit: usize) -> Attempt<Placed<'v>> {
        let below = self.below.unwrap_or(Position(self.start.head.0 + 1));
        let floor = self.since.unwrap_or_default().max(rules.expired_to);
        let (mut placed, mut passed, mut next) = (Vec::<(Position, Open)>::new(), 0, Some(first));
        let unscanned = 'scan: loop {
            let Some(stretch) = next else { break None };
            let found = rules.notifications(stretch)?;
            let mut rows = &found.rows[..];
            while let Some(place) = rows.first().map(|row| row.place) {
                let settled = placed.iter().filter(|(other, _)| *other > place).count();
                if place <= floor || settled > limit || passed >= SCAN_BUDGET {
                    break 'scan (place > floor).then_some(place);
                }
                // One more than the page, to learn whether it is the last; and more still where rules are biting.
                let (now, later) =
                    rows.split_at(rows.len().min(limit + 1 - settled + passed.saturating_sub(settled)));
                let places =
                    now.iter().filter(|row| row.number < below).map(|row| match rules.open(row)? {
                        Some(open) => Ok(self.start.place(rules, open)?.map(|place| (place, open))),
                        None => Ok(None),
                    });
                placed.extend(
                    try_all(places)?
                        .into_iter()
                        .flatten()
                        .filter(|(place, _)| floor < *place && *place < below),
                );
                (rows, passed) = (later, passed + now.iter().filter(|row| row.place < below).count());
            }
            next = stretch.after(found);
        };
        placed.retain(|(place, _)| unscanned.is_none_or(|unscanned| *place > unscanned));
        placed.sort_unstable_by_key(|(place, _)| Reverse(*place));
        Ok((placed, unscanned))
    }
}
