//! Removal in bounded steps: of erased users' rows, of deleted posts' reactions and comments, and of old log.
//!
//! What is left to do is in the tables themselves, so any node can carry on after a restart.

use std::time::Duration;

use fanline_model::{Change, DeliveryMode, Id, Position, Relation, Result, Tallies, Time, UserId};

use super::{Names, Transaction};
use crate::{
    Erasure, Size, Store, log, read,
    sql::{Connection, params},
};

const LOG_ROWS_IN_A_STEP: usize = 2_000;

impl Store {
    /// Takes one step, and says whether there was one to take.
    pub async fn erase_step(&self) -> Result<bool> {
        // Asked first without the log's lock, since there is nearly never anything to do.
        if self.read(|db| Ok(next_user(db)?.is_none() && next_post(db)?.is_none())).await? {
            return Ok(false);
        }
        self.write(Size::Large, Names::default(), |transaction| transaction.erase_step()).await?;
        Ok(true)
    }

    /// Says whether there may be more to trim.
    pub async fn trim_log(&self, keep: Duration) -> Result<bool> {
        let before = Position(Time::now().minus(keep).0);
        if self.read(log::start).await? >= before {
            return Ok(false);
        }
        let trim = move |transaction: &mut Transaction| {
            let trimmed = log::trim(transaction.db, before, LOG_ROWS_IN_A_STEP)?;
            transaction.edits += trimmed;
            Ok(trimmed == LOG_ROWS_IN_A_STEP as u64)
        };
        self.write(Size::Large, Names::default(), trim).await
    }
}

impl Transaction<'_> {
    /// Hides the user at once. The first step is taken now, and is the only one that most users need.
    pub fn erase_user(&mut self, name: &Id) -> Result<()> {
        if self.find_user(name)?.is_some_and(|user| self.user(user).author.erased) {
            return Ok(());
        }
        // Even a user who was never mentioned is marked, so that a write which arrives late is refused.
        let user = self.mention("user", name)?;
        let row = self.user_mut(user);
        (row.erasure, row.author.erased, row.author.history_days) = (Erasure::Underway, true, 0);
        row.standing.delivery = DeliveryMode::Auto;
        let db = self.sql_mut()?;
        db.execute("INSERT INTO erasures VALUES ($1)", &params![user])?;
        db.execute("DELETE FROM profiles WHERE owner = $1", &params![user])?;
        db.execute("DELETE FROM markers WHERE reader = $1", &params![user])?;
        db.execute("DELETE FROM seen WHERE reader = $1", &params![user])?;
        self.record(Change::Seen { user });
        self.record_user_change(user);
        self.remove_some_of(user).map(drop)
    }

    fn erase_step(&mut self) -> Result<()> {
        if let Some(user) = next_user(self.db)? {
            self.fetch_numbered_users([user])?;
            self.remove_some_of(user)?;
            return Ok(());
        }
        let mut room = self.rules.erasure_step;
        while room > 0
            && let Some(post) = next_post(self.db)?
        {
            room -= self.purge_some_of(post, room)?.max(1);
        }
        Ok(())
    }

    /// Says whether the erasure is now finished.
    pub(super) fn remove_some_of(&mut self, user: UserId) -> Result<bool> {
        let mut room = self.rules.erasure_step;
        for remove in [Self::remove_relations, Self::remove_engagement, Self::remove_posts] {
            room -= remove(self, user, room)?;
            if room == 0 {
                return Ok(false);
            }
        }
        self.sql_mut()?.execute("DELETE FROM erasures WHERE owner = $1", &params![user])?;
        let row = self.user_mut(user);
        (row.erasure, row.standing) = (Erasure::Finished, Default::default());
        self.record(Change::ErasureFinished { user });
        Ok(true)
    }

    fn remove_relations(&mut self, user: UserId, room: usize) -> Result<usize> {
        let lists = [
            (Relation::Follow, "follows", "followee", "follower"),
            (Relation::Follow, "follows", "follower", "followee"),
            (Relation::Block, "blocks", "owner", "other"),
            (Relation::Mute, "mutes", "owner", "other"),
        ];
        let mut removed = 0;
        for (relation, table, this, that) in lists {
            let sql = format!(
                "DELETE FROM {table} WHERE {this} = $1
                 AND {that} IN (SELECT {that} FROM {table} WHERE {this} = $1 LIMIT $2) RETURNING {that}"
            );
            let others = self.sql_mut()?.all(&sql, &params![user, room - removed], |row| row.user(0))?;
            self.fetch_numbered_users(others.iter().copied())?;
            removed += others.len();
            for other in others {
                let (from, to) = if this == "followee" { (other, user) } else { (user, other) };
                self.count_relation(relation, from, to, -1);
            }
        }
        Ok(removed)
    }

    fn remove_engagement(&mut self, user: UserId, room: usize) -> Result<usize> {
        let sql = "DELETE FROM reactions WHERE (post, reactor, kind) IN (
                       SELECT post, reactor, kind FROM reactions WHERE reactor = $1 LIMIT $2) RETURNING post, kind";
        let reactions =
            self.sql()?.all(sql, &params![user, room], |row| (row.position(0), row.text(1).to_owned()))?;
        for (post, kind) in &reactions {
            self.discount_engagement(*post, user, kind)?;
        }
        let comments = self.remove_comments("author", user.0.into(), room - reactions.len())?;
        for post in &comments {
            self.discount_engagement(*post, user, Tallies::COMMENT)?;
        }
        Ok(reactions.len() + comments.len())
    }

    /// Gives the post of each comment removed.
    fn remove_comments(&mut self, column: &str, value: i64, room: usize) -> Result<Vec<Position>> {
        let sql = format!(
            "DELETE FROM comments WHERE position IN (SELECT position FROM comments WHERE {column} = $1 LIMIT $2)
             RETURNING id, author, post"
        );
        let rows =
            self.db.all(&sql, &params![value, room], |row| (row.id(0), row.user(1), row.position(2)))?;
        rows.into_iter()
            .map(|(id, author, post)| self.bury_comment(&id, Some(author)).map(|()| post))
            .collect()
    }

    fn remove_posts(&mut self, user: UserId, room: usize) -> Result<usize> {
        let sql = "SELECT created_at, position, author, id, repost_of FROM posts WHERE author = $1
                   ORDER BY created_at DESC LIMIT $2";
        let posts = self.sql()?.all(sql, &params![user, room], |row| {
            (row.id(3), read::posts::reference(row), row.optional_int(4).map(Position))
        })?;
        posts.iter().try_for_each(|(id, post, repost_of)| self.remove_post(id, *post, *repost_of))?;
        Ok(posts.len())
    }

    /// Nothing can reach these rows any more, so no change is logged for them.
    fn purge_some_of(&mut self, post: Position, room: usize) -> Result<usize> {
        let sql = "DELETE FROM reactions WHERE (post, reactor, kind) IN (
                       SELECT post, reactor, kind FROM reactions WHERE post = $1 LIMIT $2)";
        let mut removed = self.sql_mut()?.execute(sql, &params![post, room])? as usize;
        removed += self.remove_comments("post", post.0, room - removed)?.len();
        if removed < room {
            self.db.execute("DELETE FROM purges WHERE post = $1", &params![post])?;
        }
        Ok(removed)
    }
}

fn next_user(db: &mut dyn Connection) -> Result<Option<UserId>> {
    db.one("SELECT owner FROM erasures ORDER BY owner LIMIT 1", &[], |row| row.user(0))
}

fn next_post(db: &mut dyn Connection) -> Result<Option<Position>> {
    db.one("SELECT post FROM purges ORDER BY post LIMIT 1", &[], |row| row.position(0))
}
