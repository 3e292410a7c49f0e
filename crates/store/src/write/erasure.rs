//! Erasing a user, in short steps.
//!
//! What is left to do is in the tables themselves, so any node can carry on after a restart. A step has a transaction
//! to itself: it finds some rows through an index, and removes them as any write would.

use fanline_model::{Change, DeliveryMode, End, Filing, Id, Result, Standing, Time, UserId};

use super::{Decision, Transaction};
use crate::{
    sql::{Connection, params},
    tables::{Erasure, ErasureRow},
};

/// Cheap, and needs no lock.
pub fn has_work(db: &mut dyn Connection) -> Result<bool> {
    let sql = "SELECT coalesce((SELECT min(owner) FROM erasures), (SELECT min(post) FROM purges),
                               (SELECT min(owner) FROM recounts), (SELECT min(owner) FROM suspension_jobs),
                               (SELECT min(expires_at) FROM edges WHERE expires_at <= $1),
                               (SELECT min(refiled_to) FROM groups WHERE refiled_to IS NOT NULL))";
    Ok(db.one(sql, &params![Time::now()], |row| row.optional_int(0))?.flatten().is_some())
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
        let before = self.loaded_user(user).clone();
        self.change_user(user, |row| {
            (row.erased, row.delivery) = (Erasure::Underway, DeliveryMode::Auto);
            (row.history_days, row.private) = (0, false);
        });
        self.record_user_change(&before);
        self.tables.recipients.prefetch(&user);
        self.tables.suspension_jobs.prefetch(&user);
        self.remove_lists(user, |_| true)?;
        self.tables.recipients.get(&user)?;
        self.tables.recipients.remove(&user);
        // A suspension stays, and has nothing left to count.
        self.tables.suspension_jobs.get(&user)?;
        self.tables.suspension_jobs.remove(&user);
        self.tables.erasures.set(user, ErasureRow { owner: user });
        Ok(Some(user))
    }

    /// Takes a step of the erasure of this user, or else of any erasure, or else of the clearing up that other writes leave.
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
            None if self.remove_expired_edges()? || self.suspension_step(None)? => Ok(()),
            None if self.purge()? || self.recount_reposts(None)? => Ok(()),
            None => self.refile_some(),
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
            Self::remove_group_posts_of,
            Self::remove_acts_by,
            Self::remove_notifications_of,
            Self::remove_reports_of,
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
        self.remove_edges_at(&[user.into()], &[End::User], room)
    }

    fn remove_reactions_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        self.remove_reactions_where("reactor BETWEEN $1 AND $1 ORDER BY reactor, post", user.into(), room)
    }

    fn remove_comments_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        self.remove_comments_where("author BETWEEN $1 AND $1 ORDER BY author, post", user.into(), room)
    }

    fn remove_posts_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        let rest =
            "author BETWEEN $1 AND $1 AND group_number IS NULL ORDER BY author DESC, position DESC LIMIT $2";
        self.remove_posts_where(rest, user.into(), room)
    }

    fn remove_group_posts_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        self.remove_filed_posts(&[Filing::in_groups_by(user).0], room)
    }
}
