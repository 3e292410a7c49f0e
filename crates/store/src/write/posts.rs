//! Creating, editing and deleting posts.

use fanline_model::{AudienceSpec, Change, Code, Error, Id, Key, NewPost, Position, Post, PostEdit, Time};

use super::{
    Actor, Decision, Transaction,
    tables::{IdUse, PostSummary},
};
use crate::tables::{PostRow, PostTombstone, audience_json, json, read_audience};

pub enum Created {
    New(Box<Post>),
    /// The same request made this post before.
    Earlier(Position),
}

/// The same for a post that is hidden and for one that never was.
pub fn post_not_found(field: &str) -> Error {
    Code::NotFound.because(format!("{field}: no such post"))
}

impl Transaction<'_> {
    pub(super) fn post_at(&self, position: Position) -> Decision<Option<&PostSummary>> {
        self.tables.posts.get(&position)
    }

    /// A post whose author has been erased is already gone, as far as anyone can tell.
    fn living_post(&self, position: Position) -> Decision<Option<&PostSummary>> {
        let Some(post) = self.post_at(position)? else { return Ok(None) };
        Ok((!self.user(post.author)?.is_erased()).then_some(post))
    }

    pub(super) fn find_post(&self, id: &Id) -> Decision<Option<Position>> {
        Ok(if let Some(IdUse::Taken(position)) = self.tables.post_ids.get(id)? {
            Some(*position)
        } else {
            None
        })
    }

    /// The post that a reaction, comment or repost names in `field`.
    pub(super) fn named_post(&self, field: &str, id: &Id) -> Decision<Position> {
        match self.tables.post_ids.get(id)? {
            Some(IdUse::Taken(position)) => Ok(*position),
            Some(IdUse::Deleted(_)) => Err(post_was_deleted(field).into()),
            None => Err(post_not_found(field).into()),
        }
    }

    /// Answers a request whose id has been used before.
    pub fn earlier_post(&self, new: &NewPost) -> Decision<Option<Position>> {
        let Some(id) = &new.id else { return Ok(None) };
        let (code, cause) = match self.tables.post_ids.get(id)? {
            None => return Ok(None),
            Some(IdUse::Taken(position)) => match self.post_at(*position)? {
                Some(post) if post.fingerprint == new.fingerprint() => return Ok(Some(*position)),
                _ => (Code::IdConflict, format!("{:?} is a post with other content", id.as_str())),
            },
            Some(IdUse::Deleted(_)) => (Code::IdDeleted, format!("the post {:?} was deleted", id.as_str())),
        };
        Err(code.because(format!("id: {cause}")).into())
    }

    pub fn create_post(&mut self, new: &NewPost) -> Decision<Created> {
        Ok(match self.add_post(new, false)? {
            Some(earlier) => Created::Earlier(earlier),
            None => Created::New(Box::new(self.tables.fresh_posts.last().expect("it was just made").clone())),
        })
    }

    /// Gives the post that the same request made before, if there is one. An `imported` post is never pushed or
    /// cached: nobody is waiting for it.
    pub(super) fn add_post(&mut self, new: &NewPost, imported: bool) -> Decision<Option<Position>> {
        new.id.iter().chain(&new.repost_of).for_each(|id| self.tables.post_ids.prefetch(id));
        self.find_living_user("author", &new.author)?;
        if let Some(position) = self.earlier_post(new)? {
            return Ok(Some(position));
        }
        let repost_of = new.repost_of.as_ref().map(|id| self.original(id)).transpose()?;
        let default = AudienceSpec { to: self.options.default_audience, ..AudienceSpec::default() };
        let audience = new.audience.as_ref().unwrap_or(&default);
        let author = self.mention("author", &new.author)?;

        let (position, now) = self.tick();
        let key = Key { created_at: new.created_at.unwrap_or(now).min(now), position };
        let tiers = self.options.tiers;
        let pushed = self.change_user(author, |row| {
            let pushed = !imported && row.change_standing(|standing| tiers.admit(standing, key));
            row.posts += 1;
            row.change_author(|author| {
                author.record_post(key);
                if !pushed {
                    author.record_unpushed(key, position);
                }
            });
            pushed
        });
        self.tables.changes.push((position, Change::Posted { key, author, pushed, repost_of }));

        let (id, fingerprint) =
            (new.id.clone().unwrap_or_else(|| Id::generate(position.0)), new.fingerprint());
        let (has_text, is_open) = (!new.text().is_empty(), audience.is_open());
        self.tables.post_ids.set(id.clone(), IdUse::Taken(position));
        self.tables.posts.set(
            position,
            PostSummary { key, id: id.clone(), author, repost_of, fingerprint, has_text, is_open },
        );
        let row = PostRow {
            position,
            id,
            author,
            created_at: key.created_at,
            edited_at: None,
            repost_of,
            fingerprint,
            kind: new.kind().to_owned(),
            audience_json: audience_json(audience),
            text_json: json(new.text()),
            data_json: new.data.as_str().to_owned(),
        };
        if !imported {
            self.tables.fresh_posts.push(row.clone().into_post(new.author.clone()));
        }
        self.tables.whole_posts.set(position, row);
        Ok(None)
    }

    /// What a repost or quote of `id` points at. `IdDeleted` if that is gone.
    fn original(&self, id: &Id) -> Decision<Position> {
        let gone = || post_was_deleted("repost_of");
        let named = self.living_post(self.named_post("repost_of", id)?)?.ok_or_else(gone)?;
        let original = match named.repost_of.filter(|_| !named.has_text) {
            Some(original) => self.post_at(original)?.ok_or_else(gone)?,
            None => named,
        };
        match original.is_open {
            true => Ok(original.key.position),
            false => Err(Code::InvalidField
                .because("repost_of: only a post that is open to all can be reposted")
                .into()),
        }
    }

    pub fn edit_post(&mut self, id: &Id, edit: &PostEdit, actor: Actor) -> Decision<Position> {
        actor.iter().for_each(|name| self.tables.names.prefetch(name));
        let position = self.find_post(id)?.ok_or_else(|| post_not_found("id"))?;
        self.tables.whole_posts.prefetch(&position);
        let mut post = self.living_post(position)?.ok_or_else(|| post_not_found("id"))?.clone();
        self.check_author(&post, actor)?;
        let mut row = self.tables.whole_posts.get(&position)?.ok_or_else(|| post_not_found("id"))?.clone();

        let text: String = serde_json::from_str(&row.text_json).expect("stored text is JSON");
        edit.check(&text, &row.data_json)?;
        if let Some(text) = &edit.text {
            if post.repost_of.is_some() && post.has_text == text.is_empty() {
                let detail = "text: an edit cannot turn a repost into a quote, or a quote into a repost";
                return Err(Code::InvalidField.because(detail).into());
            }
            row.text_json = json(text);
        }
        row.audience_json = edit.audience.as_ref().map_or(row.audience_json, audience_json);
        row.data_json = edit.data.as_ref().map_or(row.data_json, |data| data.as_str().to_owned());
        if edit.changes_content() {
            self.record(Change::Edited { post: position });
            row.edited_at = Some(self.counters.last_time);
        }
        if let Some(time) = edit.created_at.filter(|time| *time != row.created_at) {
            self.redate(&post, time)?;
            (row.created_at, post.key.created_at) = (time, time);
        }
        post.is_open = read_audience(row.audience_json.as_deref()).is_open();
        self.tables.posts.set(position, post);
        self.tables.whole_posts.set(position, row);
        Ok(position)
    }

    fn redate(&mut self, post: &PostSummary, created_at: Time) -> Decision<()> {
        // Inboxes and `since` rely on no post being dated after its position.
        let stored_at = post.key.position.time().min(self.now);
        if created_at > stored_at {
            let detail = format!("created_at: it cannot be after {stored_at}, when the post was stored");
            return Err(Code::InvalidField.because(detail).into());
        }
        let (from, to) = (post.key, Key { created_at, ..post.key });
        let position =
            self.record(Change::Redated { from, to, author: post.author, repost_of: post.repost_of });
        self.change_user(post.author, |row| row.change_author(|author| author.record_unpushed(to, position)));
        Ok(())
    }

    pub fn delete_post(&mut self, id: &Id, actor: Actor) -> Decision<()> {
        actor.iter().for_each(|name| self.tables.names.prefetch(name));
        let deleted_by = match self.tables.post_ids.get(id)? {
            Some(IdUse::Taken(position)) => match self.living_post(*position)? {
                Some(post) => {
                    self.check_author(post, actor)?;
                    return self.remove_post(*position);
                }
                None => None,
            },
            Some(IdUse::Deleted(tombstone)) => tombstone.author,
            // So that a create which arrives late is refused.
            None if actor.is_none() => {
                self.tables
                    .post_ids
                    .set(id.clone(), IdUse::Deleted(PostTombstone { id: id.clone(), author: None }));
                return Ok(());
            }
            None => None,
        };
        match actor {
            Some(actor) if deleted_by.is_none() || self.find_user(actor)? != deleted_by => {
                Err(post_not_found("id").into())
            }
            _ => Ok(()),
        }
    }

    /// The post's summary and its author's row must be loaded.
    pub(super) fn remove_post(&mut self, position: Position) -> Decision<()> {
        let removed = self.tables.posts.remove(&position).expect("the post is loaded");
        let PostSummary { key, id, author, repost_of, .. } = removed.clone();
        self.tables.whole_posts.remove(&position);
        self.tables.post_ids.set(id.clone(), IdUse::Deleted(PostTombstone { id, author: Some(author) }));
        self.change_user(author, |row| row.posts = row.posts.saturating_sub(1));
        self.record(Change::Deleted { key, author, repost_of });
        Ok(())
    }

    fn check_author(&self, post: &PostSummary, actor: Actor) -> Decision<()> {
        match actor {
            Some(actor) if self.find_user(actor)? != Some(post.author) => {
                Err(Code::Forbidden.because("id: the post is another user's").into())
            }
            _ => Ok(()),
        }
    }
}

fn post_was_deleted(field: &str) -> Error {
    Code::IdDeleted.because(format!("{field}: the post was deleted"))
}
