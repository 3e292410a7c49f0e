//! Follows, blocks and mutes.

use fanline_model::{BatchFollow, Change, Code, Edit, Error, Id, Relation, Result, Time, UserId, limits};
use foldhash::HashSet;

use super::Transaction;
use crate::sql::{Integer, Table, params};

const FOLLOWS: Table = Table { name: "follows", columns: &["follower", "followee", "reposts"] };

impl Transaction<'_> {
    pub fn follow(&mut self, follow: &BatchFollow) -> Result<()> {
        let (user, other) = self.pair(Relation::Follow, &follow.follower, &follow.followee)?;
        if !self.blocked_among(&[(user, other)])?.is_empty() {
            return Err(Code::Blocked.because("followee: one of the two blocks the other"));
        }
        let row = params![user, other, follow.reposts.unwrap_or(true)];
        // Refused before anything is written, so that the group need not start again.
        let is_full = self.user(user).following >= self.rules.max_follows;
        if is_full
            && self
                .db
                .one("SELECT reposts FROM follows WHERE follower = $1 AND followee = $2", &row[..2], |_| ())?
                .is_none()
        {
            return Err(self.too_many_follows(user));
        }
        let update =
            "UPDATE follows SET reposts = $3 WHERE follower = $1 AND followee = $2 AND reposts <> $3";
        if self.db.insert_new(&FOLLOWS, &row)? == [true] {
            self.count_follow(user, other, follow);
        } else if self.db.execute(update, &row)? > 0 {
            self.record_follow_change(user, other);
        }
        Ok(())
    }

    fn count_follow(&mut self, user: UserId, other: UserId, follow: &BatchFollow) {
        self.count_relation(Relation::Follow, user, other, 1);
        if follow.reposts == Some(false) {
            self.record_follow_change(user, other);
        }
    }

    fn record_follow_change(&mut self, user: UserId, other: UserId) {
        self.record(Change::Related { relation: Relation::Follow, user, other, edit: Edit::Changed });
    }

    /// Gives the number that were new. One across a block is skipped: the block would have ended it.
    pub(super) fn follow_all(&mut self, follows: &[BatchFollow]) -> Result<u64> {
        let pair = |(index, it): (usize, &BatchFollow)| {
            self.pair(Relation::Follow, &it.follower, &it.followee)
                .map_err(|error| error.within("follows", index))
        };
        let pairs = follows.iter().enumerate().map(pair).collect::<Result<Vec<_>>>()?;
        let mut dealt_with = self.blocked_among(&pairs)?;
        let wanted: Vec<_> =
            pairs.into_iter().enumerate().filter(|(_, pair)| dealt_with.insert(*pair)).collect();
        let row = |&(index, (user, other)): &(usize, (UserId, UserId))| {
            params![user, other, follows[index].reposts.unwrap_or(true)]
        };
        let were_new = self.db.insert_new(&FOLLOWS, &wanted.iter().flat_map(row).collect::<Vec<_>>())?;
        let mut added = 0;
        for ((index, (user, other)), _) in wanted.into_iter().zip(were_new).filter(|(_, is_new)| *is_new) {
            self.count_follow(user, other, &follows[index]);
            if self.user(user).following > self.rules.max_follows {
                return Err(self.too_many_follows(user).within("follows", index));
            }
            added += 1;
        }
        Ok(added)
    }

    fn too_many_follows(&self, user: UserId) -> Error {
        let (name, most) = (self.user(user).name.as_str(), self.rules.max_follows);
        Code::LimitReached
            .because(format!("follower: {name:?} already follows {most} users, which is --max-follows"))
    }

    /// Makes a block or a mute, and says whether it is new.
    pub fn shun(&mut self, relation: Relation, name: &Id, other: &Id, at: Option<Time>) -> Result<bool> {
        let (user, other) = self.pair(relation, name, other)?;
        let (table, field, _) = words(relation);
        let sql = format!("INSERT INTO {table} VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        if self.db.execute(&sql, &params![user, other, at.unwrap_or(self.now).min(self.now)])? == 0 {
            return Ok(false);
        }
        self.count_relation(relation, user, other, 1);
        let row = self.user(user);
        if row.blocks.max(row.mutes) > limits::BLOCKS as u64 {
            let detail = format!("{field}: a user can have at most {} {table}", limits::BLOCKS);
            return Err(Code::LimitReached.because(detail));
        }
        if relation == Relation::Block {
            self.remove_relation(Relation::Follow, user, other)?;
            self.remove_relation(Relation::Follow, other, user)?;
        }
        Ok(true)
    }

    /// The other user may have been erased: blocks and mutes outlast that.
    pub fn end_relation(&mut self, relation: Relation, name: &Id, other: &Id) -> Result<()> {
        match (self.find_living_user(words(relation).1, name)?, self.find_user(other)?) {
            (Some(user), Some(other)) => self.remove_relation(relation, user, other),
            _ => Ok(()),
        }
    }

    /// Both users' rows must have been fetched.
    pub(super) fn remove_relation(&mut self, relation: Relation, user: UserId, other: UserId) -> Result<()> {
        let sql = match relation {
            Relation::Follow => "DELETE FROM follows WHERE follower = $1 AND followee = $2",
            Relation::Block => "DELETE FROM blocks WHERE owner = $1 AND other = $2",
            Relation::Mute => "DELETE FROM mutes WHERE owner = $1 AND other = $2",
        };
        if self.db.execute(sql, &params![user, other])? > 0 {
            self.count_relation(relation, user, other, -1);
        }
        Ok(())
    }

    /// Logs a row that came or went, and keeps both users' counts true.
    pub(super) fn count_relation(&mut self, relation: Relation, user: UserId, other: UserId, by: i64) {
        let edit = if by > 0 { Edit::Began } else { Edit::Ended };
        let position = self.record(Change::Related { relation, user, other, edit });
        let row = self.user_mut(user);
        let count = match relation {
            Relation::Follow => &mut row.following,
            Relation::Block => &mut row.blocks,
            Relation::Mute => &mut row.mutes,
        };
        *count = count.saturating_add_signed(by);
        if relation == Relation::Follow {
            row.follows_changed = position;
            let tiers = self.rules.tiers;
            let standing = &mut self.user_mut(other).standing;
            standing.followers = standing.followers.saturating_add_signed(by);
            tiers.settle(standing, position.time());
        }
    }

    fn pair(&mut self, relation: Relation, name: &Id, other: &Id) -> Result<(UserId, UserId)> {
        let (_, field, other_field) = words(relation);
        if name == other {
            let detail =
                format!("{other_field}: {:?} is also the {field}, and cannot be both", name.as_str());
            return Err(Code::InvalidField.because(detail));
        }
        Ok((self.mention(field, name)?, self.mention(other_field, other)?))
    }

    fn blocked_among(&mut self, pairs: &[(UserId, UserId)]) -> Result<HashSet<(UserId, UserId)>> {
        let blocks_someone = |user: &UserId| self.user(*user).blocks > 0;
        let suspects: Vec<_> = pairs.iter().filter(|(a, b)| blocks_someone(a) || blocks_someone(b)).collect();
        let params: Vec<i64> = suspects.iter().flat_map(|(a, b)| [a.integer(), b.integer()]).collect();
        let sql = "SELECT owner FROM blocks WHERE owner = $1 AND other = $2
                   UNION ALL SELECT owner FROM blocks WHERE owner = $2 AND other = $1";
        let runs = self.db.all_each(sql, 2, &params, |_| ())?.into_iter().zip(suspects);
        Ok(runs.filter(|(blocks, _)| !blocks.is_empty()).map(|(_, pair)| *pair).collect())
    }
}

/// The relation's table, and what a request calls its two users.
fn words(relation: Relation) -> (&'static str, &'static str, &'static str) {
    match relation {
        Relation::Follow => ("follows", "follower", "followee"),
        Relation::Block => ("blocks", "blocker", "blocked"),
        Relation::Mute => ("mutes", "muter", "muted"),
    }
}
