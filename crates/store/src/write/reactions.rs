//! Reactions, and the tallies that count them and comments. New ones are kept in memory and written together.

use fanline_model::{Change, Code, Id, Position, Result, Time, UserId};
use foldhash::HashMap;

use super::{Transaction, posts::PostId};
use crate::sql::{Integer, Table, Value, params};

const REACTIONS: Table = Table { name: "reactions", columns: &["post", "reactor", "kind", "created_at"] };
const TALLIES: Table = Table { name: "tallies", columns: &["post", "kind", "total"] };

#[derive(Default)]
pub(super) struct Reactions {
    /// Each user's kinds of reaction to a post, as far as they have been looked up since the last flush.
    kinds: HashMap<(Position, UserId), Vec<String>>,
    unwritten: Vec<[Value<'static>; 4]>,
    untallied: HashMap<(Position, String), i64>,
}

impl Transaction<'_> {
    /// Takes `(post, user)` pairs whose ids have been fetched.
    pub(super) fn fetch_reactions<'n>(
        &mut self,
        pairs: impl Iterator<Item = (&'n Id, &'n Id)>,
    ) -> Result<()> {
        let mut found = Vec::new();
        for (post, user) in pairs {
            if let (PostId::Taken { position, .. }, Some(user)) = (self.post_id(post)?, self.find_user(user)?)
            {
                found.push((position, user));
            }
        }
        self.fetch_kinds(found)
    }

    fn fetch_kinds(&mut self, mut pairs: Vec<(Position, UserId)>) -> Result<()> {
        pairs.retain(|pair| !self.reactions.kinds.contains_key(pair));
        let params: Vec<i64> = pairs.iter().flat_map(|(post, user)| [post.0, user.integer()]).collect();
        let sql = "SELECT kind FROM reactions WHERE post = $1 AND reactor = $2";
        let runs = self.db.all_each(sql, 2, &params, |row| row.text(0).to_owned())?;
        self.reactions.kinds.extend(pairs.into_iter().zip(runs));
        Ok(())
    }

    /// Forgets what was looked up, since the caller may go on to delete it.
    pub(super) fn flush_reactions(&mut self) -> Result<()> {
        let Reactions { unwritten, untallied, .. } = std::mem::take(&mut self.reactions);
        self.db.insert(&REACTIONS, unwritten.as_flattened())?;
        let mut tallies = Vec::from_iter(untallied);
        tallies.sort_unstable();
        let rows: Vec<_> =
            tallies.into_iter().flat_map(|((post, kind), more)| params![post, kind, more]).collect();
        let add = "ON CONFLICT (post, kind) DO UPDATE SET total = tallies.total + excluded.total";
        self.db.insert_or(&TALLIES, &rows, add)
    }

    /// Says whether the reaction is new.
    pub fn react(&mut self, post: &Id, name: &Id, kind: &str, at: Option<Time>) -> Result<bool> {
        self.check_reaction_kind(kind)?;
        let post = self.post_to_engage(post)?;
        let is_new_user = self.find_user(name)?.is_none();
        let user = self.mention("user", name)?;
        if !is_new_user {
            self.fetch_kinds(vec![(post, user)])?;
        }
        let kinds = self.reactions.kinds.entry((post, user)).or_default();
        if kinds.iter().any(|known| known == kind) {
            return Ok(false);
        }
        kinds.push(kind.to_owned());
        let at = at.unwrap_or(self.now).min(self.now);
        self.reactions.unwritten.push(params![post, user, kind.to_owned(), at]);
        self.count_engagement(post, user, kind);
        Ok(true)
    }

    /// Says whether there was one. That may be of a kind which is no longer configured.
    pub fn unreact(&mut self, post: &Id, name: &Id, kind: &str) -> Result<bool> {
        if let (PostId::Taken { position, .. }, Some(user)) =
            (self.post_id(post)?, self.find_living_user("user", name)?)
        {
            let sql = "DELETE FROM reactions WHERE post = $1 AND reactor = $2 AND kind = $3";
            if self.sql()?.execute(sql, &params![position, user, kind])? > 0 {
                return self.discount_engagement(position, user, kind).map(|()| true);
            }
        }
        self.check_reaction_kind(kind).map(|()| false)
    }

    pub(super) fn count_engagement(&mut self, post: Position, user: UserId, kind: &str) {
        *self.reactions.untallied.entry((post, kind.to_owned())).or_default() += 1;
        self.record(Change::Engaged { post, user, kind: kind.to_owned(), added: true });
    }

    /// A deleted post has no tallies left.
    pub(super) fn discount_engagement(&mut self, post: Position, user: UserId, kind: &str) -> Result<()> {
        let sql = "UPDATE tallies SET total = total - 1 WHERE post = $1 AND kind = $2";
        self.sql()?.execute(sql, &params![post, kind])?;
        self.record(Change::Engaged { post, user, kind: kind.to_owned(), added: false });
        Ok(())
    }

    fn check_reaction_kind(&self, kind: &str) -> Result<()> {
        let kinds = &self.rules.reactions;
        match kinds.iter().any(|known| known == kind) {
            true => Ok(()),
            false => {
                Err(Code::InvalidField
                    .because(format!("kind: {kind:.64?} is not one of {}", kinds.join(", "))))
            }
        }
    }
}
