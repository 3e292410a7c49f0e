//! The badge: the list's own rules, stopped at 100.

use fanline_model::{GroupId, Id, NotificationKind, Position, Result, Subject};
use fanline_store::tables::NotificationRow;
use serde::Serialize;
use utoipa::ToSchema;

use super::rules::Rules;
use crate::{
    feed::{Feeds, viewer::Viewer},
    node::{Attempt, Reading, Stretch, View, try_all},
};

const MOST_COUNTED: usize = 100;
/// A stream learns of changes to any further ones within a minute.
const MOST_WATCHED: usize = 1_024;

/// Each is up to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = NotificationCounts)]
pub struct Counts {
    unseen: usize,
    unread: usize,
}

impl Feeds {
    /// With `watched`, also notes the posts, authors and groups whose change could change the counts.
    pub async fn count_notifications(
        &self,
        reading: &mut Reading<'_>,
        name: &Id,
        kinds: Option<&[String]>,
        mut watched: Option<&mut Vec<Subject>>,
    ) -> Result<Counts> {
        let (mut counts, mut next) = (Counts::default(), None);
        // One stretch at a time, so that passing over many that are hidden does not hold the node's lock.
        loop {
            let count = |view: &View| {
                let viewer = Viewer::named(view, Some(name))?;
                let stretch = next.unwrap_or(Stretch::first(viewer.user().expect("it is named"), None));
                let rules = self.rules(&viewer, kinds, Some(stretch))?;
                let (found, mut counts) = (rules.notifications(stretch)?, counts);
                let mut rows = &found.rows[..];
                while rows.first().is_some_and(|row| counts.can_grow(&rules, row.place)) {
                    let (now, later) = rows.split_at(rows.len().min(MOST_COUNTED));
                    let due = now.iter().filter(|row| counts.could_count(rules.marks(row, row.place)));
                    if let Some(watched) = watched.as_mut().filter(|watched| watched.len() < MOST_WATCHED) {
                        due.clone().for_each(|row| watch(view, row, watched));
                    }
                    try_all(due.map(|row| marks(&rules, row)))?
                        .into_iter()
                        .flatten()
                        .for_each(|marks| counts.add(marks));
                    rows = later;
                }
                Ok((counts, stretch.after(found).filter(|next| counts.can_grow(&rules, next.below))))
            };
            (counts, next) = reading.resolve(count).await?;
            if next.is_none() {
                return Ok(counts);
            }
            reading.drop_posts();
        }
    }
}

impl Counts {
    /// Whether any notification from this place down could add to them.
    fn can_grow(self, rules: &Rules, place: Position) -> bool {
        place > rules.expired_to
            && self.could_count((place <= rules.recipient.seen_to, place <= rules.recipient.read_to))
    }

    fn could_count(self, (is_seen, is_read): (bool, bool)) -> bool {
        !is_seen && self.unseen < MOST_COUNTED || !is_read && self.unread < MOST_COUNTED
    }

    pub(crate) fn add(&mut self, (is_seen, is_read): (bool, bool)) {
        self.unseen = MOST_COUNTED.min(self.unseen + usize::from(!is_seen));
        self.unread = MOST_COUNTED.min(self.unread + usize::from(!is_read));
    }
}

/// `None` if the list leaves it out.
fn marks<'v>(rules: &Rules<'_, 'v>, row: &'v NotificationRow) -> Attempt<Option<(bool, bool)>> {
    let latest = rules.open(row)?.map_or(Ok(None), |open| rules.latest(open))?;
    Ok(latest.map(|act| rules.marks(row, act.row.position)))
}

fn watch(view: &View, row: &NotificationRow, watched: &mut Vec<Subject>) {
    if row.kind == NotificationKind::GroupRequest {
        watched.push(Subject::visibility(GroupId(row.target)));
    }
    // One that is not loaded yet is noted by the next attempt.
    let item = |post: Option<Position>| view.item(post?).ok().flatten();
    let post = item(row.post);
    for item in post.into_iter().chain(post.and_then(|post| item(post.reposted()))) {
        watched.extend([Subject::post(item.key.position), Subject::settings(item.author)]);
        watched.extend(item.group().map(Subject::visibility));
    }
}
