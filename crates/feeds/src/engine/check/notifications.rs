//! Compares a user's first page of notifications with plain SQL, and their badge with that page.

use fanline_model::{Code, Id, Position, Result, Time, limits::PAGE_ITEMS};
use fanline_store::{
    log,
    plain::{Notified, PlainFeed, Subject},
    sql::Connection,
};
use serde::Deserialize;

use super::has_happened;
use crate::{
    Engine,
    feed::notifications::{Counts, NotificationsRequest},
};

#[derive(Deserialize)]
struct Page {
    items: Vec<Notified>,
    next: Option<String>,
}

impl Engine {
    /// The first difference, unless a write that came meanwhile could be its cause.
    pub(super) async fn check_notifications(&self, user: &Id) -> Result<Option<String>> {
        let (began, before) = (Time::now(), self.store.read(log::end).await?);
        self.node.reach(before.position).await?;
        let request = NotificationsRequest {
            user,
            limit: PAGE_ITEMS,
            cursor: None,
            since: None,
            kinds: None,
            expand: Default::default(),
        };
        let page: Page = serde_json::from_slice(&self.notifications(request).await?)
            .map_err(|error| Code::Internal.because(format!("a page is malformed: {error}")))?;
        let (badge, user, keep) = (
            self.count_notifications(user, None).await?,
            user.clone(),
            self.options.tuning.keep_notifications,
        );
        let judge = move |db: &mut dyn Connection| {
            let (mut difference, mut is_disturbed) = (None, false);
            // Time alone can change the answer, so it must differ as of both the start and the end.
            for now in [began, Time::now()] {
                let mut plain = PlainFeed::new(db, &user, &Subject::Home, Position::MAX, now)?;
                let ((expected, are_all), consulted) =
                    (plain.notifications(Position(now.minus(keep).0))?, plain.consulted);
                difference =
                    first_difference(&page, &expected, are_all).or_else(|| badge_difference(&page, badge));
                if difference.is_none() {
                    break;
                }
                is_disturbed |= has_happened(db, before, |change| {
                    consulted.is_notified_by(change) || consulted.is_touched_by(change, &[])
                })?;
            }
            Ok(difference.filter(|_| !is_disturbed))
        };
        self.store.read(judge).await
    }
}

fn first_difference(page: &Page, plain: &[Notified], are_all: bool) -> Option<String> {
    // Where a list stops short of the end, nothing is known of what follows.
    let known = |list: &[Notified], is_whole| if is_whole { usize::MAX } else { list.len() };
    let count = known(&page.items, page.next.is_none())
        .min(known(plain, are_all))
        .min(page.items.len().max(plain.len()));
    let at = (0..count).find(|at| page.items.get(*at) != plain.get(*at))?;
    let describe = |Notified { id, actors, actor_count, seen, read }: &Notified| {
        format!("{id} by {actor_count} actors {actors:?} (seen: {seen}, read: {read})")
    };
    let [live, plain] = [&page.items[..], plain].map(|list| list.get(at).map_or("nothing".into(), describe));
    Some(format!("notification {}: the list has {live}, and SQL has {plain}", at + 1))
}

fn badge_difference(page: &Page, badge: Counts) -> Option<String> {
    let mut listed = Counts::default();
    page.items.iter().for_each(|item| listed.add((item.seen, item.read)));
    (page.next.is_none() && listed != badge)
        .then(|| format!("the badge has {badge:?}, and the list of notifications {listed:?}"))
}
