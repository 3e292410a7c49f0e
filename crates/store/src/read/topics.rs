//! Which topics are in use.

use std::time::Duration;

use fanline_model::{Id, Result, Time, UserId, Visibility};

use super::sight::is_blocked;
use crate::sql::{Connection, params};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_COUNTED: u32 = 7;
const USES_COUNTED: usize = 5_000;
/// Private users' posts are told apart only here, so more are looked at.
const USES_LOOKED_AT: usize = 10 * USES_COUNTED;

/// The topics with the most distinct authors of recent posts that anyone may see, and those numbers.
pub fn trending(db: &mut dyn Connection, viewer: UserId, now: Time, limit: usize) -> Result<Vec<(Id, u64)>> {
    let (public, day) = (Visibility::Public as i64, DAY.as_micros());
    let sql = format!(
        "SELECT open_topic, count(DISTINCT author) AS authors FROM (
             SELECT open_topic, author FROM (
                 SELECT open_topic, position, created_at AS used_at FROM filings
                 WHERE open_topic IS NOT NULL AND created_at >= $2 ORDER BY created_at DESC LIMIT {USES_LOOKED_AT}
             ) AS used CROSS JOIN posts CROSS JOIN users
             WHERE posts.position = used.position AND users.id = author AND erased = 0
             AND (history_days = 0 OR ($3 - used_at) / {day} < history_days)
             AND (group_number IS NULL AND private = 0
                  OR (SELECT visibility FROM groups WHERE number = group_number) = {public})
             ORDER BY used_at DESC LIMIT {USES_COUNTED}
         ) AS counted WHERE NOT {} GROUP BY open_topic ORDER BY authors DESC, open_topic LIMIT $4",
        is_blocked("$1", "author")
    );
    db.all(&sql, &params![viewer, now.minus(DAY * DAYS_COUNTED), now, limit], |row| {
        (row.id(0), row.int(1) as u64)
    })
}
