//! What a plain repost does to its original: its count, and its author's notification.

use fanline_model::{Id, NotificationKind, Position, Result, Tallies, UserId};

use super::{Decision, Transaction, acts::About, tables::PostSummary};
use crate::{
    sql::params,
    tables::{ActKey, Counting, RecountRow},
};

/// A batch may have made many users private, and each costs a round trip or two.
const USERS_IN_A_STEP: usize = 50;

fn repost_act(original: &PostSummary, reposter: UserId) -> ActKey {
    ActKey::new(NotificationKind::Repost, reposter, original.key.position, original.author)
}

impl Transaction<'_> {
    pub(super) fn prefetch_repost(&self, original: Position, reposter: UserId) {
        self.tables
            .posts
            .peek(&original)
            .into_iter()
            .for_each(|original| self.prefetch_act(repost_act(original, reposter)));
    }

    // These three do nothing for a post that is not a plain repost.

    pub(super) fn add_repost(&mut self, post: &mut PostSummary) -> Decision<()> {
        let Some(original) = self.reposted(post)? else { return Ok(()) };
        let about = About { repost: Some(post.key.position), ..About::post(original) };
        self.notify(repost_act(original, post.author), &about)?;
        self.settle_repost_count(post)?;
        if post.counting == Counting::Yes { Ok(()) } else { self.touch_original(post) }
    }

    pub(super) fn remove_repost(&mut self, post: &PostSummary) -> Decision<()> {
        let Some(original) = self.reposted(post)? else { return Ok(()) };
        let position = original.key.position;
        self.undo(repost_act(original, post.author))?;
        match post.counting {
            Counting::Yes => self.count_engagement(position, post.author, Tallies::REPOST, false),
            Counting::No | Counting::OncePublic => self.touch_original(post),
        }
    }

    /// For a change that the count does not show. It still bears on `own_repost`, and on which reposts are repeats.
    pub(super) fn touch_original(&mut self, post: &PostSummary) -> Decision<()> {
        if let Some(original) = self.reposted(post)? {
            self.touch(original.key.position, Tallies::REPOST);
        }
        Ok(())
    }

    fn reposted(&self, post: &PostSummary) -> Decision<Option<&PostSummary>> {
        post.reposted().map_or(Ok(None), |original| self.post_at(original))
    }

    /// For a post that is new or has been edited. Its author's row must be loaded.
    pub(super) fn settle_repost_count(&mut self, post: &mut PostSummary) -> Decision<()> {
        let Some(original) = post.reposted() else { return Ok(()) };
        let was_counted = post.counting == Counting::Yes;
        let author = self.loaded_user(post.author);
        post.counting = match (post.is_for_all(), author.private || author.suspended) {
            (false, _) => Counting::No,
            (true, false) => Counting::Yes,
            (true, true) => Counting::OncePublic,
        };
        match post.counting == Counting::Yes {
            is_counted if is_counted == was_counted => Ok(()),
            is_counted => self.count_engagement(original, post.author, Tallies::REPOST, is_counted),
        }
    }

    /// Recounts some reposts of this user, or of any, who has become private or public. Says whether more may be left.
    pub fn recount_reposts(&mut self, name: Option<&Id>) -> Result<bool> {
        let jobs: Vec<RecountRow> = match name {
            Some(name) => {
                self.db.records("WHERE owner = (SELECT id FROM users WHERE name = $1)", &params![name])?
            }
            None => self.db.records("ORDER BY owner LIMIT $1", &params![USERS_IN_A_STEP])?,
        };
        let (may_have_others, mut room) = (jobs.len() == USERS_IN_A_STEP, self.options.erasure_step);
        jobs.iter().for_each(|job| self.tables.users.prefetch(&job.owner));
        for job in jobs {
            room -= self.recount_some(job, room)?;
            if room == 0 {
                return Ok(true);
            }
        }
        Ok(may_have_others)
    }

    /// Gives how many it recounted.
    fn recount_some(&mut self, recount: RecountRow, room: usize) -> Result<usize> {
        let owner = recount.owner;
        let is_private =
            self.decide(|transaction| transaction.user(owner).map(|row| row.private || row.suspended))?;
        let [from, to] = if is_private {
            [Counting::Yes, Counting::OncePublic]
        } else {
            [Counting::OncePublic, Counting::Yes]
        };
        let sql = r#"UPDATE posts SET counting = $3 WHERE position IN (
                         SELECT position FROM posts WHERE author = $1 AND repost_of IS NOT NULL AND text_json = '""'
                         AND counting = $2 LIMIT $4)
                     RETURNING repost_of"#;
        let originals =
            self.write_directly()
                .all(sql, &params![owner, from as i64, to as i64, room], |row| row.position(0))?;
        self.decide(|transaction| {
            originals.iter().for_each(|original| transaction.tables.posts.prefetch(original));
            originals.iter().try_for_each(|original| {
                transaction.count_engagement(*original, owner, Tallies::REPOST, !is_private)
            })
        })?;
        if originals.len() < room {
            self.tables.recounts.learn(owner, recount);
            self.tables.recounts.remove(&owner);
        }
        Ok(originals.len())
    }
}
