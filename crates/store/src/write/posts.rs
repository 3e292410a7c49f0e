//! Creating, editing and deleting posts.

use fanline_model::{
    AudienceSpec, Change, Code, Error, EventType, Id, Key, NewPost, NotificationKind, Position, Post,
    PostEdit, Reach, Revision, Subject, Time, Topic, UserId,
};

use super::{
    Actor, Decision, Transaction,
    acts::About,
    mentions::Writing,
    tables::{IdUse, PostSummary},
};
use crate::tables::{
    Counting, PostRow, PostTombstone, audience_json, ids_json, json, optional_json, read_audience, read_ids,
    read_text,
};

pub enum Created {
    New(Box<Post>),
    /// The same request made this post before, or its author had already reposted that original.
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

    /// A post whose author has been erased, or whose group deleted, is already gone, as far as anyone can tell.
    pub(super) fn living_post(&self, position: Position) -> Decision<Option<&PostSummary>> {
        let Some(post) = self.post_at(position)? else { return Ok(None) };
        let has_place =
            post.group.map_or(Ok(true), |group| self.tables.groups.get(&group).map(|row| row.is_some()));
        Ok((!self.user(post.author)?.is_erased() && has_place?).then_some(post))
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
                Some(post) if post.group.is_some() && self.living_post(*position)?.is_none() => {
                    (Code::IdDeleted, format!("the post {:?} was deleted", id.as_str()))
                }
                Some(post) if post.fingerprint == new.fingerprint() => return Ok(Some(*position)),
                _ => (Code::IdConflict, format!("{:?} is a post with other content", id.as_str())),
            },
            Some(IdUse::Deleted(_)) => (Code::IdDeleted, format!("the post {:?} was deleted", id.as_str())),
        };
        Err(code.because(format!("id: {cause}")).into())
    }

    pub fn create_post(&mut self, new: &NewPost, actor: Actor) -> Decision<Created> {
        self.prefetch_post(new);
        if let Some(group) = &new.group
            && self.find_living_user("author", &new.author).and(self.earlier_post(new))?.is_none()
        {
            self.check_may_post(group, &new.author, actor)?;
        }
        Ok(match self.add_post(new, false, actor)? {
            Some(earlier) => Created::Earlier(earlier),
            None => Created::New(Box::new(self.tables.fresh_posts.last().expect("it was just made").clone())),
        })
    }

    fn prefetch_post(&self, new: &NewPost) {
        new.id.iter().chain(&new.repost_of).for_each(|id| self.tables.post_ids.prefetch(id));
        new.group.iter().for_each(|id| self.tables.group_ids.prefetch(id));
        self.tables.names.prefetch(&new.author);
        self.prefetch_mentions(&new.mentions);
    }

    /// Gives the earlier post that answers the request, if there is one. An `imported` post is never pushed or
    /// cached: nobody is waiting for it.
    pub(super) fn add_post(
        &mut self,
        new: &NewPost,
        imported: bool,
        actor: Actor,
    ) -> Decision<Option<Position>> {
        self.prefetch_post(new);
        self.find_living_user("author", &new.author)?;
        if let Some(position) = self.earlier_post(new)? {
            return Ok(Some(position));
        }
        let group =
            new.group.as_ref().map(|id| self.known_group(id, None)).transpose()?.map(|(row, _)| row.number);
        let repost_of = new.repost_of.as_ref().map(|id| self.original(id)).transpose()?;
        let to = if group.is_some() { Reach::Public } else { self.options.default_audience };
        let default = AudienceSpec { to, ..AudienceSpec::default() };
        let audience = new.audience.as_ref().unwrap_or(&default);
        let author = self.mention("author", &new.author)?;
        let reposted = repost_of.filter(|_| new.is_repost());
        reposted.into_iter().for_each(|original| self.prefetch_repost(original, author));
        if let Some(earlier) =
            reposted.map(|original| self.own_repost(original, author)).transpose()?.flatten()
        {
            return Ok(Some(earlier));
        }

        let (position, now) = self.tick();
        let mut post = PostSummary {
            key: Key { created_at: new.created_at.unwrap_or(now).min(now), position },
            id: new.id.clone().unwrap_or_else(|| Id::generate(position.0)),
            author,
            repost_of,
            fingerprint: new.fingerprint(),
            has_text: !new.text().is_empty(),
            is_open: audience.is_open(),
            counting: Counting::No,
            group,
            topics: distinct_names(&new.topics),
            kind: new.kind().to_owned(),
            audience_json: audience_json(audience),
            hidden: new.hidden,
        };
        let (key, in_group, filings) = (post.key, group.is_some(), self.file(&post)?);
        self.change_user(author, |row| row.posts += 1);
        let pushed = !in_group && self.add_to_own_source(author, key, !imported);
        self.tables
            .changes
            .push((position, Change::Posted { key, author, pushed, repost_of, in_group, filings }));
        let original =
            repost_of.and_then(|original| self.tables.posts.peek(&original)).map(|original| &original.id);
        self.emit(
            EventType::PostCreated,
            [(&post.id).into(), author.into(), new.group.as_ref().into(), original.into()],
        );
        self.add_repost(&mut post)?;
        self.announce(&self.writing(&post)?, &new.mentions, actor)?;
        reposted.into_iter().for_each(|original| self.tables.reposts.set((original, author), vec![position]));

        let row = PostRow {
            position,
            id: post.id.clone(),
            author,
            created_at: key.created_at,
            edited_at: None,
            repost_of,
            fingerprint: post.fingerprint,
            kind: post.kind.clone(),
            audience_json: post.audience_json.clone(),
            text_json: json(new.text()),
            data_json: new.data.as_str().to_owned(),
            group_number: group,
            counting: post.counting,
            topics_json: ids_json(&post.topics),
            mentions_json: ids_json(&new.mentions),
            server_data_json: optional_json(&new.server_data),
            hidden: new.hidden,
        };
        if !imported {
            self.tables.fresh_posts.push(row.clone().into_post(new.author.clone(), new.group.clone()));
        }
        self.tables.post_ids.set(post.id.clone(), IdUse::Taken(position));
        self.tables.posts.set(position, post);
        self.tables.whole_posts.set(position, row);
        Ok(None)
    }

    fn writing(&self, post: &PostSummary) -> Decision<Writing> {
        let quoted =
            post.repost_of.filter(|_| post.has_text).map_or(Ok(None), |original| self.post_at(original))?;
        Ok(Writing {
            position: post.key.position,
            author: post.author,
            about: About { label: quoted.map(|original| original.id.clone()), ..About::post(post) },
            addressees: quoted
                .map(|original| (NotificationKind::Quote, original.author))
                .into_iter()
                .collect(),
        })
    }

    /// Says whether the post is pushed.
    fn add_to_own_source(&mut self, author: UserId, key: Key, may_push: bool) -> bool {
        let tiers = self.options.tiers;
        self.change_user(author, |row| {
            let pushed = may_push && row.change_standing(|standing| tiers.admit(standing, key));
            row.change_author(|author| {
                author.record_post(key);
                if !pushed {
                    author.record_unpushed(key, key.position);
                }
            });
            pushed
        })
    }

    /// Data from format 1 may have several, and this is then the first.
    fn own_repost(&self, original: Position, author: UserId) -> Decision<Option<Position>> {
        let (reposts, key) = (&self.tables.reposts, (original, author));
        let is_new = original > self.previous.position || self.is_new_user(author);
        let mut living = Vec::new();
        for repost in if is_new { reposts.peek(&key) } else { reposts.get(&key)? }.into_iter().flatten() {
            living.extend(self.post_at(*repost)?.map(|_| *repost));
        }
        Ok(living.into_iter().min())
    }

    /// What a repost or quote of `id` points at. `IdDeleted` if that is gone.
    fn original(&self, id: &Id) -> Decision<Position> {
        let gone = || post_was_deleted("repost_of");
        let named = self.living_post(self.named_post("repost_of", id)?)?.ok_or_else(gone)?;
        let original = named
            .reposted()
            .map_or(Ok(Some(named)), |original| self.living_post(original))?
            .ok_or_else(gone)?;
        let is_in_the_open = match original.group {
            Some(group) => self.is_public_group(group)?,
            None => !self.loaded_user(original.author).private,
        };
        match original.is_open && is_in_the_open {
            true => Ok(original.key.position),
            false => Err(Code::InvalidField
                .because("repost_of: only a post that is open to all can be reposted")
                .into()),
        }
    }

    pub fn edit_post(&mut self, id: &Id, edit: &PostEdit, actor: Actor) -> Decision<Position> {
        self.prefetch_mentions(edit.mentions.as_deref().unwrap_or_default());
        actor.iter().for_each(|name| self.tables.names.prefetch(name));
        let position = self.find_post(id)?.ok_or_else(|| post_not_found("id"))?;
        self.tables.whole_posts.prefetch(&position);
        let before = self.living_post(position)?.ok_or_else(|| post_not_found("id"))?.clone();
        self.check_author(&before, actor)?;
        if actor.map_or(Ok(false), |name| self.is_shut_out(name, before.group))? {
            return Err(Code::Forbidden.because("id: its author is no longer in its private group").into());
        }
        if before.hidden && actor.is_some() {
            return Err(Code::Forbidden.because("id: a moderator has hidden the post").into());
        }
        let mut row = self.tables.whole_posts.get(&position)?.ok_or_else(|| post_not_found("id"))?.clone();
        let mut post = before.clone();

        edit.check(&read_text::<String>(&row.text_json), &row.data_json, post.reposted().is_some())?;
        if let Some(text) = &edit.text {
            if post.repost_of.is_some() && post.has_text == text.is_empty() {
                let detail = "text: an edit cannot turn a repost into a quote, or a quote into a repost";
                return Err(Code::InvalidField.because(detail).into());
            }
            row.text_json = json(text);
        }
        row.audience_json = edit.audience.as_ref().map_or(row.audience_json, audience_json);
        row.data_json = edit.data.as_ref().map_or(row.data_json, |data| data.as_str().to_owned());
        row.kind = edit.kind.clone().unwrap_or(row.kind);
        if let Some(mentions) = &edit.mentions {
            self.change_mentions(
                &self.writing(&before)?,
                &read_ids(row.mentions_json.as_deref()),
                mentions,
                actor,
            )?;
            row.mentions_json = ids_json(mentions);
        }
        row.server_data_json = edit.server_data.as_ref().map_or(row.server_data_json, optional_json);
        post.topics = edit.topics.as_deref().map_or(post.topics, distinct_names);
        post.is_open = read_audience(row.audience_json.as_deref()).is_open();
        row.hidden = edit.hidden.unwrap_or(row.hidden);
        (post.kind, post.audience_json, post.hidden) =
            (row.kind.clone(), row.audience_json.clone(), row.hidden);
        self.record(Change::Edited { post: position });
        let key = Key { created_at: edit.created_at.unwrap_or(row.created_at), position };
        self.revise(Subject::post(position), before.revision(Some(&PostSummary { key, ..post.clone() })));
        self.emit(EventType::PostUpdated, [id.into(), post.author.into()]);
        if post.hidden != before.hidden {
            let event = if post.hidden { EventType::PostHidden } else { EventType::PostRestored };
            self.emit(event, [id.into(), post.author.into()]);
        }
        if edit.changes_content() {
            row.edited_at = Some(self.counters.last_time);
        }
        self.settle_repost_count(&mut post)?;
        self.touch_original(&post)?;
        if let Some(time) = edit.created_at.filter(|time| *time != row.created_at) {
            self.redate(&post, time)?;
            post.key.created_at = time;
        }
        if (post.key, &post.topics, post.is_for_all()) != (before.key, &before.topics, before.is_for_all()) {
            self.refile(&before, Some(&post))?;
        }
        (row.created_at, row.counting, row.topics_json) =
            (post.key.created_at, post.counting, ids_json(&post.topics));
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
        if post.group.is_some() {
            return Ok(());
        }
        let (from, to) = (post.key, Key { created_at, ..post.key });
        let position =
            self.record(Change::Redated { from, to, author: post.author, repost_of: post.repost_of });
        self.revise(Subject::posts_of(post.author), Revision::Departure(from.position));
        self.change_user(post.author, |row| row.change_author(|author| author.record_unpushed(to, position)));
        Ok(())
    }

    pub fn delete_post(&mut self, id: &Id, actor: Actor) -> Decision<()> {
        actor.iter().for_each(|name| self.tables.names.prefetch(name));
        let deleted_by = match self.tables.post_ids.get(id)? {
            Some(IdUse::Taken(position)) => match self.living_post(*position)? {
                Some(post) => {
                    // For a group's moderators it is gone already.
                    let is_taken_down = post.hidden || self.loaded_user(post.author).suspended;
                    if is_taken_down || !actor.map_or(Ok(true), |name| self.moderates(name, post.group))? {
                        self.check_author(post, actor)?;
                    }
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

    /// The post's summary must be loaded.
    pub(super) fn remove_post(&mut self, position: Position) -> Decision<()> {
        let post = self.tables.posts.remove(&position).expect("the post is loaded").clone();
        let author = self.user(post.author).map(drop);
        self.remove_repost(&post).and(author)?;
        self.refile(&post, None)?;
        let (version, PostSummary { key, id, author, repost_of, group, .. }) = (post.revision(None), post);
        self.emit(EventType::PostDeleted, [(&id).into(), author.into()]);
        self.tables.whole_posts.remove(&position);
        self.tables.deleted.push(position);
        self.tables.post_ids.set(id.clone(), IdUse::Deleted(PostTombstone { id, author: Some(author) }));
        self.change_user(author, |row| row.posts = row.posts.saturating_sub(1));
        self.record(Change::Deleted { key, author, repost_of });
        self.revise(Subject::post(position), version);
        if group.is_none() {
            self.revise(Subject::posts_of(author), Revision::Departure(position));
        }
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

fn distinct_names(topics: &[Topic]) -> Vec<Id> {
    let firsts = topics.iter().enumerate().filter(|(at, topic)| !topics[..*at].contains(topic));
    firsts.map(|(_, topic)| topic.name().clone()).collect()
}
