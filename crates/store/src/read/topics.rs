//! Which topics are in use.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use fanline_model::{Filing, Id, Result, Time, UserId, Visibility, searchable};

use super::sight::is_blocked;
use crate::{
    sql::{Connection, Row, params},
    tables::{GroupRow, read_audience, read_ids},
};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_COUNTED: u32 = 7;
const USES_COUNTED: usize = 5_000;
/// Private users' posts are told apart only here, so more are looked at.
const USES_LOOKED_AT: usize = 10 * USES_COUNTED;

struct Use {
    topic: Id,
    author: UserId,
    at: Time,
    is_across_block: bool,
}

/// The topics with the most distinct authors of recent posts that anyone may see, and those numbers. It leaves out those
/// that the viewer has muted.
pub fn trending(db: &mut dyn Connection, viewer: UserId, now: Time, limit: usize) -> Result<Vec<(Id, u64)>> {
    let (public, day) = (Visibility::Public as i64, DAY.as_micros());
    let query = |filings: &str, topics: &str| {
        format!(
            "SELECT {topics}, author, used_at, {}, CASE WHEN open_topic IS NULL THEN audience_json END FROM (
                 SELECT open_topic, position, created_at AS used_at FROM filings
                 WHERE {filings} AND created_at >= $2 ORDER BY created_at DESC LIMIT {USES_LOOKED_AT}
             ) AS used CROSS JOIN posts CROSS JOIN users
             WHERE posts.position = used.position AND users.id = author AND erased + suspended + hidden = 0 AND {topics} IS NOT NULL
             AND (history_days = 0 OR ($3 - used_at) / {day} < history_days)
             AND (group_number IS NULL AND private = 0
                  OR (SELECT visibility FROM groups WHERE number = group_number) = {public})
             ORDER BY used_at DESC LIMIT {USES_COUNTED}",
            is_blocked("$1", "author")
        )
    };
    let read = |row: &dyn Row, topic| Use {
        topic,
        author: row.user(1),
        at: row.time(2),
        is_across_block: row.flag(3),
    };
    let (from, sql) = (now.minus(DAY * DAYS_COUNTED), query("open_topic IS NOT NULL", "open_topic"));
    let mut uses = db.all(&sql, &params![viewer, from, now], |row| read(row, row.id(0)))?;

    // A group that has just become public has posts that are not yet filed under their open topics.
    let sql = query("source = $4 AND position > $5", "topics_json");
    let rest = format!("WHERE refiled_to IS NOT NULL AND visibility = {public}");
    for group in db.records::<GroupRow>(&rest, &[])? {
        db.query(
            &sql,
            &params![viewer, from, now, Filing::group(group.number), group.refiled_to],
            &mut |row| {
                if read_audience(row.optional_text(4)).is_open() {
                    uses.extend(read_ids(row.optional_text(0)).into_iter().map(|topic| read(row, topic)));
                }
            },
        )?;
        uses.sort_by_key(|used| Reverse(used.at));
        uses.truncate(USES_COUNTED);
    }

    let mut authors = BTreeMap::<_, BTreeSet<_>>::new();
    for used in uses.into_iter().filter(|used| !used.is_across_block) {
        authors.entry(used.topic).or_default().insert(used.author);
    }
    let muted = super::muted_words::of(db, &[viewer], now)?.concat();
    let muted = Vec::from_iter(muted.iter().filter_map(|row| row.label.as_deref()).map(searchable));
    authors.retain(|topic, _| {
        muted.is_empty() || {
            let topic = searchable(topic);
            !muted.iter().any(|word| topic.contains(word))
        }
    });
    let mut trends: Vec<_> =
        authors.into_iter().map(|(topic, authors)| (topic, authors.len() as u64)).collect();
    trends.sort_by_key(|(_, authors)| Reverse(*authors));
    trends.truncate(limit);
    Ok(trends)
}
