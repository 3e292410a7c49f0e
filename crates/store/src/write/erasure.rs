//! Removal in short steps: of erased users' rows, and of deleted posts' reactions and comments.
//!
//! What is left to do is in the tables themselves, so any node can carry on after a restart. A step has a transaction
//! to itself: it finds some rows through an index, and removes them as any write would.

use fanline_model::{Change, DeliveryMode, EdgeKind, Id, Position, Result, Standing, UserId};

use super::{
    Decision, Stop, Transaction,
    tables::{IdUse, PostSummary, by_post_and_reactor},
};
use crate::{
    record::Record,
    sql::{Connection, Row, Value, params},
    tables::{CommentRow, EdgeRow, Erasure, ErasureRow, ReactionRow},
};

/// Removing this much text takes about as long as removing one more row.
const BYTES_LIKE_A_ROW: usize = 2_048;
/// Deleted posts that one step clears up after.
const PURGES_IN_A_STEP: usize = 64;

/// Cheap, and needs no lock.
pub fn has_work(db: &mut dyn Connection) -> Result<bool> {
    let sql = "SELECT (SELECT min(owner) FROM erasures), (SELECT min(post) FROM purges)";
    Ok(db.one(sql, &[], |row| row.optional_int(0).or(row.optional_int(1)))?.flatten().is_some())
}

impl Transaction<'_> {
    /// Hides the user at once, and takes the first step, which is the only one that most users need.
    pub fn erase_user(&mut self, name: &Id) -> Result<()> {
        let user = self.decide(|transaction| transaction.hide_user(name))?;
        if let Some(user) = user {
            let db = self.write_directly();
            for sql in [
                "DELETE FROM profiles WHERE owner = $1",
                "DELETE FROM markers WHERE reader = $1",
                "DELETE FROM seen WHERE reader = $1",
            ] {
                db.execute(sql, &params![user])?;
            }
            self.tables.seen_versions.set(user, (user, 0));
            self.remove_some_of(user)?;
        }
        Ok(())
    }

    /// `None` if they were erased before. Even a user who was never mentioned is marked, so that a write which arrives
    /// late is refused.
    fn hide_user(&mut self, name: &Id) -> Decision<Option<UserId>> {
        if self.find_user(name)?.is_some_and(|user| self.loaded_user(user).is_erased()) {
            return Ok(None);
        }
        let user = self.mention("user", name)?;
        self.change_user(user, |row| {
            (row.erased, row.history_days, row.delivery) = (Erasure::Underway, 0, DeliveryMode::Auto)
        });
        self.tables.erasures.set(user, ErasureRow { owner: user });
        self.record_user_change(user);
        Ok(Some(user))
    }

    /// Takes a step of the erasure of this user, or else of any erasure, or else clears up after deleted posts.
    pub fn erase_step(&mut self, name: Option<&Id>) -> Result<()> {
        let next = match name {
            Some(name) => {
                self.db.records("WHERE owner = (SELECT id FROM users WHERE name = $1)", &params![name])?
            }
            None => self.db.records("ORDER BY owner LIMIT 1", &[])?,
        };
        match next.into_iter().next() {
            Some(erasure @ ErasureRow { owner }) => {
                self.tables.erasures.learn(owner, erasure);
                self.remove_some_of(owner)
            }
            None => self.purge(),
        }
    }

    fn remove_some_of(&mut self, user: UserId) -> Result<()> {
        self.decide(|transaction| transaction.user(user).map(drop))?;
        let mut room = self.options.erasure_step;
        for remove in [
            Self::remove_edges_of,
            Self::remove_reactions_of,
            Self::remove_comments_of,
            Self::remove_posts_of,
        ] {
            room = room.saturating_sub(remove(self, user, room)?);
            if room == 0 {
                return Ok(());
            }
        }
        self.tables.erasures.remove(&user);
        self.change_user(user, |row| {
            row.erased = Erasure::Finished;
            row.change_standing(|standing| *standing = Standing::default());
        });
        self.record(Change::ErasureFinished { user });
        Ok(())
    }

    // Each of these gives how much of its room it used. It has used it all if there may be more to remove.

    fn remove_edges_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        let owned = EdgeKind::ALL.into_iter().map(|kind| (kind, "owner"));
        let received =
            EdgeKind::ALL.into_iter().filter(|kind| !kind.rule().outlives_other).map(|kind| (kind, "other"));
        let select = |(kind, end)| format!("{} WHERE kind = {} AND {end} = $1", EdgeRow::SELECT, kind as i64);
        let sql = owned.chain(received).map(select).collect::<Vec<_>>().join(" UNION ALL ") + " LIMIT $2";
        let rows = self
            .db
            .all(&sql, &params![user, room], EdgeRow::read)?
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let edges: Vec<_> = rows.iter().map(EdgeRow::edge).collect();
        rows.into_iter().for_each(|row| self.tables.edges.learn(row.edge(), row));
        self.remove_each(&edges, |transaction, edge| transaction.remove_edge(*edge))
    }

    fn remove_reactions_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        let rest = "WHERE reactor BETWEEN $1 AND $1 ORDER BY reactor, post LIMIT $2";
        let rows = self.db.records(rest, &params![user, room])?;
        self.remove_found_reactions(rows)
    }

    fn remove_found_reactions(&mut self, rows: Vec<ReactionRow>) -> Result<usize> {
        let (count, groups) = (rows.len(), by_post_and_reactor(rows));
        let keys: Vec<_> = groups.iter().map(|(key, _)| *key).collect();
        groups.into_iter().for_each(|(key, rows)| self.tables.reactions.learn(key, rows));
        self.remove_each(&keys, |transaction, (post, user)| {
            transaction.remove_reactions(*post, *user, |_| true)
        })?;
        Ok(count)
    }

    fn remove_comments_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        self.remove_comments_where("author BETWEEN $1 AND $1 ORDER BY author, post", user.into(), room)
    }

    fn remove_comments_where(&mut self, condition: &str, value: Value, room: usize) -> Result<usize> {
        let sql = format!(
            "SELECT position, id, post, author, created_at, '', octet_length(text_json) FROM comments WHERE {condition} LIMIT $2"
        );
        let (rows, used) = self.find_within(&sql, value, room, 6, CommentRow::read)?;
        let mut ids = Vec::new();
        for row in rows {
            let row = row?;
            ids.push(row.id.clone());
            self.tables.comments.learn(row.id.clone(), IdUse::Taken(row));
        }
        self.remove_each(&ids, |transaction, id| transaction.remove_comment(id)).map(|_| used)
    }

    fn remove_posts_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        let sql = format!(
            "SELECT {}, octet_length(text_json) + octet_length(data_json) FROM posts
             WHERE author BETWEEN $1 AND $1 ORDER BY author DESC, position DESC LIMIT $2",
            PostSummary::COLUMNS
        );
        let (posts, used) =
            self.find_within(&sql, user.into(), room, PostSummary::WIDTH, PostSummary::read)?;
        let positions: Vec<_> = posts.iter().map(|post| post.key.position).collect();
        for post in posts {
            self.tables.post_ids.learn(post.id.clone(), IdUse::Taken(post.key.position));
            self.tables.posts.learn(post.key.position, post);
        }
        self.remove_each(&positions, |transaction, post| transaction.remove_post(*post)).map(|_| used)
    }

    fn purge(&mut self) -> Result<()> {
        let sql = "SELECT post FROM purges ORDER BY post LIMIT $1";
        let posts: Vec<Position> = self.db.all(sql, &params![PURGES_IN_A_STEP], |row| row.position(0))?;
        let room = self.options.erasure_step;
        let reactions = self.db.records("WHERE post = ANY($1) LIMIT $2", &params![&posts[..], room])?;
        let room = room - self.remove_found_reactions(reactions)?;
        if room > 0
            && self.remove_comments_where("post = ANY($1)", posts[..].into(), room)? < room
            && !posts.is_empty()
        {
            self.write_directly().execute("DELETE FROM purges WHERE post = ANY($1)", &params![&posts[..]])?;
        }
        Ok(())
    }

    /// The first rows of a query that fit in `room`, given the column with their size, and the room that they take.
    fn find_within<T>(
        &mut self,
        sql: &str,
        value: Value,
        room: usize,
        size_column: usize,
        read: impl Fn(&dyn Row) -> T,
    ) -> Result<(Vec<T>, usize)> {
        let (mut rows, mut used) = (Vec::new(), 0);
        self.db.query(sql, &[value, room.into()], &mut |row| {
            if used < room {
                used += 1 + row.int(size_column) as usize / BYTES_LIKE_A_ROW;
                rows.push(read(row));
            }
        })?;
        Ok((rows, used))
    }

    /// Every thing is tried before a missing row is passed on, so that one load fetches all that they lack.
    fn remove_each<T>(
        &mut self,
        things: &[T],
        remove: impl Fn(&mut Transaction, &T) -> Decision<()>,
    ) -> Result<usize> {
        self.decide(|transaction| {
            let stops = things
                .iter()
                .filter_map(|thing| transaction.attempt(|transaction| remove(transaction, thing)).err());
            stops.reduce(|first: Stop, _| first).map_or(Ok(things.len()), Err)
        })
    }
}
