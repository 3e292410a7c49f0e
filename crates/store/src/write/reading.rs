//! What a reader has seen, and how far they have read.

use fanline_model::{Change, Id, Key, Result, limits::SEEN_MARKS};

use super::{Transaction, posts::PostId};
use crate::sql::{Table, params};

pub const MOST_SEEN_AT_ONCE: usize = 1_000;

const SEEN: Table = Table { name: "seen", columns: &["reader", "post", "position"] };

impl Transaction<'_> {
    /// Passes over ids that are unknown, so that the answer tells nothing about them.
    pub fn mark_seen(&mut self, name: &Id, posts: &[Id]) -> Result<()> {
        let user = self.mention("user", name)?;
        let (mut values, mut distinct) = (Vec::new(), foldhash::HashSet::default());
        for id in posts {
            if let PostId::Taken { position, .. } = self.post_id(id)?
                && distinct.insert(position)
            {
                values.extend(params![user, position, self.take_position()]);
            }
        }
        if !values.is_empty() && self.db.insert_new(&SEEN, &values)?.contains(&true) {
            let sql = "DELETE FROM seen WHERE reader = $1 AND position <= (
                           SELECT position FROM seen WHERE reader = $1 ORDER BY position DESC LIMIT 1 OFFSET $2)";
            self.db.execute(sql, &params![user, SEEN_MARKS])?;
            self.record(Change::Seen { user });
        }
        Ok(())
    }

    pub fn set_marker(&mut self, name: &Id, post: Key) -> Result<()> {
        let row = params![self.mention("user", name)?, post.position, post.created_at, self.now];
        let sql = "INSERT INTO markers VALUES ($1, $2, $3, $4) ON CONFLICT (reader) DO UPDATE
                   SET post = excluded.post, created_at = excluded.created_at, updated_at = excluded.updated_at";
        self.sql_mut()?.execute(sql, &row).map(drop)
    }
}
