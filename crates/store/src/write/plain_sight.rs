//! The easy case of who may see what, decided among the writes. Most reactions and comments are of this case, and so
//! share their group's round trips where a node would have to load each user apart.

use fanline_model::{EdgeKind, Id, UserId};

use super::{Decision, Target, Transaction, tables::IdUse};

impl Transaction<'_> {
    /// True only if the user surely sees the post or comment, and may add to it. Otherwise a node must decide.
    pub fn plainly_sees(&self, name: &Id, target: &Target) -> Decision<bool> {
        self.tables.names.prefetch(name);
        let (post, commenter) = match target {
            Target::Post(id) => (self.find_post(id)?, None),
            Target::Comment(id) => match self.tables.comments.get(id)? {
                Some(IdUse::Taken(comment)) if comment.is_counted() => {
                    (Some(comment.post), Some(comment.author))
                }
                _ => (None, None),
            },
        };
        let Some(post) = post.map_or(Ok(None), |post| self.post_at(post))? else { return Ok(false) };
        let user = self.find_user(name)?;
        // All are asked before any can stop the write, so that one load fetches what they lack.
        let sees_commenter = commenter.map_or(Ok(true), |commenter| self.sees_user(user, commenter));
        let (sees_author, is_shut_out) =
            (self.sees_user(user, post.author), self.is_shut_out(name, post.group));
        if !(sees_commenter? && sees_author? && !is_shut_out?)
            || self.living_post(post.key.position)?.is_none()
        {
            return Ok(false);
        }
        let author = self.loaded_user(post.author);
        let is_limited = author.history_days > 0 || author.private && post.group.is_none();
        Ok(post.is_for_all() && post.reposted().is_none() && !is_limited)
    }

    fn sees_user(&self, user: Option<UserId>, other: UserId) -> Decision<bool> {
        let row = self.user(other);
        let is_blocked =
            user.map_or(Ok(false), |user| self.is_across_block(EdgeKind::Block.between(user, other)));
        Ok(!row?.author().is_gone() && !is_blocked?)
    }
}
