//! Reactions, and the tallies that count them, comments and reposts.

use fanline_model::{Change, Code, EventType, Id, NotificationKind, Position, Tallies, Time, UserId};

use super::{Decision, Stop, Transaction, acts::About};
use crate::tables::{ActKey, ReactionRow};

/// Keyboards differ in whether they put this after an emoji.
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// What a reaction is to.
#[derive(Clone)]
pub enum Target {
    Post(Id),
    Comment(Id),
}

/// A post or a comment that exists, as its reactions' events and notifications name it.
struct Reacted {
    position: Position,
    author: UserId,
    about: About,
}

impl Reacted {
    fn act(&self, reactor: UserId) -> ActKey {
        ActKey::new(NotificationKind::Reaction, reactor, self.position, self.author)
    }
}

impl<'a> Transaction<'a> {
    /// `None` if it has been deleted, or its post has.
    fn reacted(&self, position: Position) -> Decision<Option<Reacted>> {
        let places = &self.tables.comment_places;
        if let Some(post) = places.peek(&position).map_or_else(|| self.post_at(position), |_| Ok(None))? {
            return Ok(Some(Reacted { position, author: post.author, about: About::post(post) }));
        }
        let Some(comment) = places.get(&position)? else { return Ok(None) };
        let about = self.post_at(comment.post)?.map(|post| About::comment(post, &comment.id));
        Ok(about.map(|about| Reacted { position, author: comment.author, about }))
    }

    fn report_reaction(&mut self, Reacted { about, .. }: &Reacted, user: UserId, kind: &str, added: bool) {
        let event = match (&about.comment, added) {
            (None, true) => EventType::ReactionAdded,
            (None, false) => EventType::ReactionRemoved,
            (Some(_), true) => EventType::CommentReactionAdded,
            (Some(_), false) => EventType::CommentReactionRemoved,
        };
        let id = about.comment.as_ref().or(about.post.as_ref().map(|(_, id)| id));
        self.emit(event, [id.into(), user.into(), (&Id::trusted(kind)).into()]);
    }

    fn named_target(&self, target: &Target) -> Decision<Position> {
        match target {
            Target::Post(id) => self.named_post("post", id),
            Target::Comment(id) => Ok(self.named_comment("comment", id)?.position),
        }
    }

    fn find_target(&self, target: &Target) -> Decision<Option<Position>> {
        match self.named_target(target) {
            Err(Stop::Refused(_)) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Says whether the reaction is new.
    pub fn react(&mut self, target: &Target, name: &Id, kind: &str, at: Option<Time>) -> Decision<bool> {
        let kind = self.configured_kind(kind)?;
        self.tables.names.prefetch(name);
        let post = self.named_target(target)?;
        let reactor = self.mention("user", name)?;
        let reacted = self.reacted(post)?.expect("it was found by name");
        self.prefetch_act(reacted.act(reactor));
        let mut reactions = self.reactions(post, reactor)?.to_vec();
        if reactions.iter().any(|reaction| is_same_kind(&reaction.kind, kind)) {
            return Ok(false);
        }
        let created_at = at.unwrap_or(self.now).min(self.now);
        let withheld = self.loaded_user(reactor).suspended;
        reactions.push(ReactionRow { post, reactor, kind: kind.to_owned(), created_at, withheld });
        self.tables.reactions.set((post, reactor), reactions);
        self.report_reaction(&reacted, reactor, kind, true);
        self.notify(reacted.act(reactor), &reacted.about)?;
        self.count_new(post, reactor, kind, !withheld).map(|()| true)
    }

    /// For a new reaction or comment. One that is not counted still needs a tally, by which a purge finds it.
    pub(super) fn count_new(
        &mut self,
        post: Position,
        user: UserId,
        kind: &str,
        is_counted: bool,
    ) -> Decision<()> {
        if is_counted {
            return self.count_engagement(post, user, kind, true);
        }
        self.touch(post, kind);
        Ok(())
    }

    pub fn has_reaction(&self, target: &Target, name: &Id, kind: &str) -> Decision<bool> {
        self.tables.names.prefetch(name);
        let Some((post, user)) = self.find_target(target)?.zip(self.find_living_user("user", name)?) else {
            return Ok(false);
        };
        Ok(self.reactions(post, user)?.iter().any(|reaction| is_same_kind(&reaction.kind, kind)))
    }

    /// Says whether there was one. That may be of a kind which is no longer configured.
    pub fn unreact(&mut self, target: &Target, name: &Id, kind: &str) -> Decision<bool> {
        if !self.has_reaction(target, name, kind)? {
            return self.configured_kind(kind).map(|_| false);
        }
        let (post, user) = (self.named_target(target)?, self.mention("user", name)?);
        self.remove_reactions(post, user, |stored| is_same_kind(stored, kind)).map(|()| true)
    }

    pub(super) fn remove_reactions(
        &mut self,
        post: Position,
        user: UserId,
        goes: impl Fn(&str) -> bool,
    ) -> Decision<()> {
        let reacted = self.reacted(post);
        let (gone, kept): (Vec<_>, Vec<_>) =
            self.reactions(post, user)?.iter().cloned().partition(|reaction| goes(&reaction.kind));
        if let Some(reacted) = reacted? {
            gone.iter().for_each(|reaction| self.report_reaction(&reacted, user, &reaction.kind, false));
            if kept.is_empty() {
                self.undo(reacted.act(user))?;
            }
        }
        self.tables.reactions.set((post, user), kept);
        let mut counted = gone.iter().filter(|reaction| !reaction.withheld);
        counted.try_for_each(|reaction| self.count_engagement(post, user, &reaction.kind, false))
    }

    /// A deleted post or comment has no tallies left, and nothing can reach what it leaves, so that is not logged.
    pub(super) fn count_engagement(
        &mut self,
        post: Position,
        user: UserId,
        kind: &str,
        added: bool,
    ) -> Decision<()> {
        let is_comment = || -> Decision<bool> {
            Ok(Tallies::is_reaction(kind) && self.tables.comment_places.get(&post)?.is_some())
        };
        if self.tables.comment_places.peek(&post).is_some() || self.post_at(post)?.is_some() || is_comment()?
        {
            self.tables.tallies.push((post, kind.to_owned(), if added { 1 } else { -1 }));
            self.record(Change::Engaged { post, user, kind: kind.to_owned(), added });
        }
        Ok(())
    }

    /// Has clients fetch the post again, though its count of this kind stays. The post must exist.
    pub(super) fn touch(&mut self, post: Position, kind: &str) {
        self.tables.tallies.push((post, kind.to_owned(), 0));
        self.record(Change::Edited { post });
    }

    fn reactions(&self, post: Position, user: UserId) -> Decision<&[ReactionRow]> {
        let (reactions, key) = (&self.tables.reactions, (post, user));
        let is_new = post > self.previous.position || self.is_new_user(user);
        Ok(if is_new { reactions.peek(&key) } else { reactions.get(&key)? }.map_or(&[], Vec::as_slice))
    }

    /// The kind as the settings spell it.
    fn configured_kind(&self, kind: &str) -> Decision<&'a str> {
        let kinds = &self.options.reactions;
        let refusal =
            || Code::InvalidField.because(format!("kind: {kind:.64?} is not one of {}", kinds.join(", ")));
        Ok(kinds.iter().find(|known| is_same_kind(known, kind)).ok_or_else(refusal)?)
    }
}

fn is_same_kind(a: &str, b: &str) -> bool {
    let is_kept = |character: &char| *character != EMOJI_SELECTOR;
    a.chars().filter(is_kept).eq(b.chars().filter(is_kept))
}
