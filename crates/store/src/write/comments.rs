//! Making and deleting comments.

use fanline_model::{Code, Comment, Error, Id, NewComment, Result, Tallies, Time, UserId};

use super::{Transaction, json};
use crate::{read::engagement, sql::params};

pub fn comment_not_found() -> Error {
    Code::NotFound.because("id: no such comment")
}

impl Transaction<'_> {
    /// Gives the comment, and whether it is new.
    pub fn comment(&mut self, post_id: &Id, new: &NewComment, at: Option<Time>) -> Result<(Comment, bool)> {
        let post = self.post_to_engage(post_id)?;
        self.find_living_user("author", &new.author)?;
        if let Some(earlier) = new.id.as_ref().map(|id| self.earlier_comment(id)).transpose()?.flatten() {
            return match (&earlier.post, &earlier.author, &earlier.text) == (post_id, &new.author, &new.text)
            {
                true => Ok((earlier, false)),
                false => Err(Code::IdConflict.because("id: this is a comment with other content")),
            };
        }
        let author = self.mention("author", &new.author)?;
        let position = self.take_position();
        let comment = Comment {
            id: new.id.clone().unwrap_or_else(|| Id::generate(position.0)),
            post: post_id.clone(),
            author: new.author.clone(),
            text: new.text.clone(),
            created_at: at.unwrap_or(position.time()).min(position.time()),
        };
        let row = params![position, &comment.id, post, author, comment.created_at, json(&comment.text)];
        self.db.execute("INSERT INTO comments VALUES ($1, $2, $3, $4, $5, $6)", &row)?;
        self.count_engagement(post, author, Tallies::COMMENT);
        Ok((comment, true))
    }

    /// `actor` is a token's user, or `None` for the key.
    pub fn delete_comment(&mut self, id: &Id, actor: Option<&Id>) -> Result<()> {
        let Some(row) = engagement::comment(self.sql()?, id)? else {
            return match (self.comment_grave(id)?, actor) {
                (None, None) => self.bury_comment(id, None),
                (_, None) => Ok(()),
                (Some(Some(author)), Some(actor)) if self.find_user(actor)? == Some(author) => Ok(()),
                _ => Err(comment_not_found()),
            };
        };
        if let Some(actor) = actor.filter(|actor| **actor != row.comment.author)
            && self.living_post(&row.comment.post)?.is_none_or(|post| post.author_name != *actor)
        {
            return Err(Code::Forbidden.because("id: only the comment's author or the post's may delete it"));
        }
        self.db.execute("DELETE FROM comments WHERE position = $1", &params![row.key.position])?;
        self.bury_comment(id, Some(row.author))?;
        self.discount_engagement(row.post, row.author, Tallies::COMMENT)
    }

    pub(super) fn bury_comment(&mut self, id: &Id, author: Option<UserId>) -> Result<()> {
        let sql = "INSERT INTO deleted_comments VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.sql_mut()?.execute(sql, &params![id, author]).map(drop)
    }

    /// The author of a deleted comment, if there is one and if it had one.
    fn comment_grave(&mut self, id: &Id) -> Result<Option<Option<UserId>>> {
        let sql = "SELECT author FROM deleted_comments WHERE id = $1";
        self.db.one(sql, &params![id], |row| row.optional_int(0).map(|_| row.user(0)))
    }

    fn earlier_comment(&mut self, id: &Id) -> Result<Option<Comment>> {
        let sql =
            "SELECT id FROM comments WHERE id = $1 UNION ALL SELECT id FROM deleted_comments WHERE id = $1";
        if self.db.one(sql, &params![id], |_| ())?.is_none() {
            return Ok(None);
        }
        let row = engagement::comment(self.sql()?, id)?;
        Ok(Some(row.ok_or_else(|| Code::IdDeleted.because("id: the comment was deleted"))?.comment))
    }
}
