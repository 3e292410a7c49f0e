//! Making, editing and deleting comments.

use fanline_model::{
    Code, CommentEdit, Error, EventType, Id, NewComment, NotificationKind, Position, Tallies, Time, UserId,
    limits::REPLY_DEPTH,
};

use super::{
    Actor, Decision, Origin, Transaction,
    acts::About,
    mentions::Writing,
    tables::{DeletedComment, IdUse},
};
use crate::tables::{CommentRow, CommentTombstone, ids_json, json, optional_json, read_ids, read_text};

/// The same for a comment that is hidden and for one that never was.
pub fn comment_not_found(field: &str) -> Error {
    Code::NotFound.because(format!("{field}: no such comment"))
}

impl Transaction<'_> {
    /// The comment that a request names in `field`.
    pub(super) fn named_comment(&self, field: &str, id: &Id) -> Decision<&CommentRow> {
        match self.tables.comments.get(id)? {
            Some(IdUse::Taken(row)) if self.post_at(row.post)?.is_some() => Ok(row),
            Some(_) => Err(Code::IdDeleted.because(format!("{field}: the comment was deleted")).into()),
            None => Err(comment_not_found(field).into()),
        }
    }

    /// Gives the comment, and whether it is new.
    pub fn comment(
        &mut self,
        post_id: &Id,
        new: &NewComment,
        at: Option<Time>,
        actor: Actor,
    ) -> Decision<(CommentRow, bool)> {
        self.prefetch_comment(post_id, new);
        let post = self.named_post("post", post_id)?;
        self.find_living_user("author", &new.author)?;
        if let Some(earlier) = self.earlier_comment(post_id, new)? {
            return Ok((earlier, false));
        }
        let parent = new.reply_to.as_ref().map(|id| self.reply_to(id, post)).transpose()?;
        let author = self.mention("author", &new.author)?;
        let (position, now) = self.tick();
        let row = CommentRow {
            position,
            id: new.id.clone().unwrap_or_else(|| Id::generate(position.0)),
            post,
            author,
            created_at: at.unwrap_or(now).min(now),
            text_json: json(&new.text),
            reply_to: parent.map(|(parent, _)| parent),
            depth: parent.map_or(0, |(_, depth)| depth + 1),
            had_replies: false,
            edited_at: None,
            fingerprint: None,
            data_json: optional_json(&new.data),
            mentions_json: ids_json(&new.mentions),
            hidden: false,
            withheld: self.loaded_user(author).suspended,
        };
        self.tables.comments.set(row.id.clone(), IdUse::Taken(row.clone()));
        self.tables.comment_places.set(position, (&row).into());
        self.emit(
            EventType::CommentCreated,
            [(&row.id).into(), post_id.into(), author.into(), new.reply_to.as_ref().into()],
        );
        self.announce(&self.comment_writing(&row)?, &new.mentions, actor)?;
        self.count_new(post, author, Tallies::COMMENT, row.is_counted())?;
        Ok((row, true))
    }

    fn comment_writing(&self, row: &CommentRow) -> Decision<Writing> {
        let parent = row.reply_to.map_or(Ok(None), |parent| self.tables.comment_places.get(&parent));
        let post = self.post_at(row.post)?.ok_or_else(|| comment_not_found("id"))?;
        let replied = parent?.map(|parent| (NotificationKind::Reply, parent.author));
        Ok(Writing {
            position: row.position,
            author: row.author,
            about: About::comment(post, &row.id),
            addressees: replied.into_iter().chain([(NotificationKind::Comment, post.author)]).collect(),
        })
    }

    /// Gives the parent's position and depth.
    fn reply_to(&mut self, id: &Id, post: Position) -> Decision<(Position, u32)> {
        let parent = self.named_comment("reply_to", id)?;
        let place = (parent.position, parent.depth);
        if parent.post != post {
            return Err(Code::InvalidField.because("reply_to: it is a comment of another post").into());
        }
        if parent.depth >= REPLY_DEPTH {
            return Err(Code::LimitReached
                .because(format!("reply_to: replies nest at most {REPLY_DEPTH} deep"))
                .into());
        }
        if !parent.had_replies {
            self.tables
                .comments
                .set(id.clone(), IdUse::Taken(CommentRow { had_replies: true, ..parent.clone() }));
        }
        Ok(place)
    }

    /// Answers a request whose id has been used before.
    pub fn earlier_comment(&self, post_id: &Id, new: &NewComment) -> Decision<Option<CommentRow>> {
        self.prefetch_comment(post_id, new);
        let Some(id) = &new.id else { return Ok(None) };
        if self.tables.comments.get(id)?.is_none() {
            return Ok(None);
        }
        let row = self.named_comment("id", id)?;
        let has_same_parent =
            match new.reply_to.as_ref().map(|id| self.tables.comments.get(id)).transpose()? {
                None => row.reply_to.is_none(),
                Some(Some(IdUse::Taken(parent))) => row.reply_to == Some(parent.position),
                Some(deleted) => deleted.is_some() && row.reply_to.is_some(),
            };
        let is_same = has_same_parent
            && self.find_post(post_id)? == Some(row.post)
            && self.find_user(&new.author)? == Some(row.author)
            && row.first_fingerprint()
                == NewComment::fingerprint(&new.text, new.data.as_str(), &new.mentions);
        match is_same {
            true => Ok(Some(row.clone())),
            false => Err(Code::IdConflict.because("id: this is a comment with other content").into()),
        }
    }

    fn prefetch_comment(&self, post_id: &Id, new: &NewComment) {
        self.tables.post_ids.prefetch(post_id);
        self.tables.names.prefetch(&new.author);
        self.prefetch_mentions(&new.mentions);
        new.id.iter().chain(&new.reply_to).for_each(|id| self.tables.comments.prefetch(id));
    }

    /// The caller has checked who is asking.
    pub fn edit_comment(&mut self, id: &Id, edit: &CommentEdit, actor: Actor) -> Decision<()> {
        self.prefetch_mentions(edit.mentions.as_deref().unwrap_or_default());
        let Some(IdUse::Taken(row)) = self.tables.comments.get(id)? else {
            return Err(comment_not_found("id").into());
        };
        edit.check(&read_text::<String>(&row.text_json), row.data_json.as_deref().unwrap_or("null"))?;
        if row.hidden && actor.is_some() {
            return Err(Code::Forbidden.because("id: a moderator has hidden the comment").into());
        }
        let (was_hidden, was_counted) = (row.hidden, row.is_counted());
        let mut row = CommentRow { fingerprint: Some(row.first_fingerprint()), ..row.clone() };
        row.text_json = edit.text.as_ref().map_or(row.text_json, json);
        row.data_json = edit.data.as_ref().map_or(row.data_json, optional_json);
        let writing = self.comment_writing(&row)?;
        if let Some(mentions) = &edit.mentions {
            self.user(row.author)?;
            self.change_mentions(&writing, &read_ids(row.mentions_json.as_deref()), mentions, actor)?;
            row.mentions_json = ids_json(mentions);
        }
        row.hidden = edit.hidden.unwrap_or(row.hidden);
        self.recount(row.post, row.author, Tallies::COMMENT, [was_counted, row.is_counted()])?;
        let post_id = writing.about.post.as_ref().map(|(_, id)| id);
        self.emit(EventType::CommentUpdated, [id.into(), post_id.into(), row.author.into()]);
        if row.hidden != was_hidden {
            let event = if row.hidden { EventType::CommentHidden } else { EventType::CommentRestored };
            self.emit(event, [id.into(), post_id.into(), row.author.into()]);
        }
        // A batch hides only its own comments, of which nobody is told.
        if (row.hidden || was_hidden) && self.origin == Origin::Request {
            self.tables.hidden_comments.push((row.position, row.hidden));
        }
        if edit.changes_content() {
            row.edited_at = Some(self.counters.last_time);
        }
        self.tables.comments.set(id.clone(), IdUse::Taken(row));
        Ok(())
    }

    pub fn delete_comment(&mut self, id: &Id, actor: Actor) -> Decision<()> {
        self.tables.comments.prefetch(id);
        let acting_user = actor.map(|name| self.find_user(name)).transpose()?.flatten();
        let is_actor = |user: Option<UserId>| actor.is_none() || user.is_some() && user == acting_user;
        let (post, author) = match self.tables.comments.get(id)? {
            Some(IdUse::Taken(row)) if row.is_counted() || is_actor(Some(row.author)) => {
                (row.post, row.author)
            }
            Some(IdUse::Deleted(deleted)) if is_actor(deleted.tombstone.author) => return Ok(()),
            // So that a create which arrives late is refused.
            None if actor.is_none() => {
                self.bury_comment(id, None, None);
                return Ok(());
            }
            _ => return Err(comment_not_found("id").into()),
        };
        let is_allowed = match actor.filter(|_| !is_actor(Some(author))) {
            None => true,
            Some(name) => match self.living_post(post)? {
                Some(post) if is_actor(Some(post.author)) => !self.is_shut_out(name, post.group)?,
                Some(post) => self.moderates(name, post.group)?,
                None => false,
            },
        };
        let refusal = "id: only the comment's author, the post's, or a moderator of its group may delete it";
        if is_allowed { self.remove_comment(id) } else { Err(Code::Forbidden.because(refusal).into()) }
    }

    pub(super) fn remove_comment(&mut self, id: &Id) -> Decision<()> {
        let Some(IdUse::Taken(row)) = self.tables.comments.get(id)? else { return Ok(()) };
        let (&CommentRow { position, post, author, .. }, was_counted) = (row, row.is_counted());
        let post_id = self.post_at(post)?.map(|post| post.id.clone());
        let placeholder = post_id.as_ref().and_then(|_| row.clone().into_placeholder());
        if let Some(post_id) = &post_id {
            self.emit(EventType::CommentDeleted, [id.into(), post_id.into(), author.into()]);
        }
        self.tables.deleted.push(position);
        self.bury_comment(id, Some(author), placeholder);
        self.tables.comment_places.remove(&position);
        self.recount(post, author, Tallies::COMMENT, [was_counted, false])
    }

    fn bury_comment(&mut self, id: &Id, author: Option<UserId>, placeholder: Option<CommentRow>) {
        let tombstone = CommentTombstone { id: id.clone(), author };
        self.tables.comments.set(id.clone(), IdUse::Deleted(DeletedComment { tombstone, placeholder }));
    }
}
