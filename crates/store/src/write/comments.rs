//! Making and deleting comments.

use fanline_model::{Code, Comment, Error, Id, NewComment, Tallies, Time, UserId};

use super::{Actor, Decision, Transaction, tables::IdUse};
use crate::tables::{CommentRow, CommentTombstone, json};

pub fn comment_not_found() -> Error {
    Code::NotFound.because("id: no such comment")
}

impl Transaction<'_> {
    /// Gives the comment, and whether it is new.
    pub fn comment(&mut self, post_id: &Id, new: &NewComment, at: Option<Time>) -> Decision<(Comment, bool)> {
        self.prefetch_comment(post_id, new);
        let post = self.named_post("post", post_id)?;
        self.find_living_user("author", &new.author)?;
        if let Some(earlier) = self.earlier_comment(post_id, new)? {
            return Ok((earlier, false));
        }
        let author = self.mention("author", &new.author)?;
        let (position, now) = self.tick();
        let id = new.id.clone().unwrap_or_else(|| Id::generate(position.0));
        let created_at = at.unwrap_or(now).min(now);
        let row = CommentRow { position, id, post, author, created_at, text_json: json(&new.text) };
        let comment = as_requested(&row, post_id, new);
        self.tables.comments.set(row.id.clone(), IdUse::Taken(row));
        self.count_engagement(post, author, Tallies::COMMENT, true)?;
        Ok((comment, true))
    }

    /// Answers a request whose id has been used before.
    pub fn earlier_comment(&self, post_id: &Id, new: &NewComment) -> Decision<Option<Comment>> {
        self.prefetch_comment(post_id, new);
        let Some(id_use) = new.id.as_ref().map(|id| self.tables.comments.get(id)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let row = match id_use {
            IdUse::Taken(row) if self.post_at(row.post)?.is_some() => row,
            _ => return Err(Code::IdDeleted.because("id: the comment was deleted").into()),
        };
        let is_same = self.find_post(post_id)? == Some(row.post)
            && self.find_user(&new.author)? == Some(row.author)
            && row.text_json == json(&new.text);
        match is_same {
            true => Ok(Some(as_requested(row, post_id, new))),
            false => Err(Code::IdConflict.because("id: this is a comment with other content").into()),
        }
    }

    fn prefetch_comment(&self, post_id: &Id, new: &NewComment) {
        self.tables.post_ids.prefetch(post_id);
        self.tables.names.prefetch(&new.author);
        new.id.iter().for_each(|id| self.tables.comments.prefetch(id));
    }

    pub fn delete_comment(&mut self, id: &Id, actor: Actor) -> Decision<()> {
        self.tables.comments.prefetch(id);
        let acting_user = actor.map(|name| self.find_user(name)).transpose()?.flatten();
        let is_actor = |user: Option<UserId>| actor.is_none() || user.is_some() && user == acting_user;
        let (post, author) = match self.tables.comments.get(id)? {
            Some(IdUse::Taken(row)) => (self.post_at(row.post)?, row.author),
            Some(IdUse::Deleted(tombstone)) if is_actor(tombstone.author) => return Ok(()),
            // So that a create which arrives late is refused.
            None if actor.is_none() => {
                self.tables
                    .comments
                    .set(id.clone(), IdUse::Deleted(CommentTombstone { id: id.clone(), author: None }));
                return Ok(());
            }
            _ => return Err(comment_not_found().into()),
        };
        match post {
            _ if is_actor(Some(author)) => self.remove_comment(id),
            Some(post) if is_actor(Some(post.author)) && !self.loaded_user(post.author).is_erased() => {
                self.remove_comment(id)
            }
            _ => Err(Code::Forbidden
                .because("id: only the comment's author or the post's may delete it")
                .into()),
        }
    }

    pub(super) fn remove_comment(&mut self, id: &Id) -> Decision<()> {
        let Some(&IdUse::Taken(CommentRow { post, author, .. })) = self.tables.comments.get(id)? else {
            return Ok(());
        };
        self.tables
            .comments
            .set(id.clone(), IdUse::Deleted(CommentTombstone { id: id.clone(), author: Some(author) }));
        self.count_engagement(post, author, Tallies::COMMENT, false)
    }
}

fn as_requested(row: &CommentRow, post: &Id, new: &NewComment) -> Comment {
    let (author, text) = (new.author.clone(), new.text.clone());
    Comment { id: row.id.clone(), post: post.clone(), author, text, created_at: row.created_at }
}
