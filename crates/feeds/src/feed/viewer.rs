//! Who may see what. Every way to reach a post, a reaction, a comment or a count comes through here.

use std::{cell::OnceCell, time::Duration};

use fanline_model::{EdgeKind, Id, Position, Reach, Time, UserId};

use super::sources::Sources;
use crate::node::{
    Attempt, EdgeExists, Friends, Item, NameHash, Reacted, Relations, Seen, SeenVersion, View,
};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A user who reads. Audiences go by name, since they also hold for one who was never mentioned.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub user: UserId,
    pub name: &'a Id,
    /// The version of their seen marks, if this request has asked for it already.
    seen_version: Option<i64>,
}

/// A user looking at the node, or the key, which sees all that exists.
pub struct Viewer<'a, 'v> {
    pub view: &'a View<'v>,
    reader: Option<(Reader<'a>, &'v Relations)>,
    now: OnceCell<Time>,
    name_hash: OnceCell<NameHash>,
}

/// Why a viewer may not see a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    AuthorErased,
    Blocked,
    HistoryLimit,
    Excepted,
    NotFriends,
    NotListed,
    /// It reposts one that is hidden or deleted.
    Original,
}

impl<'a> Reader<'a> {
    pub fn named(view: &View, name: &'a Id) -> Attempt<Reader<'a>> {
        Ok(Reader { user: view.user(name)?, name, seen_version: None })
    }

    /// For a request that will look at seen marks, so that it asks for their version once, and before any long work.
    pub fn with_seen_marks(self, view: &View) -> Attempt<Reader<'a>> {
        view.prefetch::<Relations>(&self.user);
        view.prefetch::<Seen>(&self.user);
        Ok(Reader { seen_version: Some(view.get::<SeenVersion>(&self.user)?.number), ..self })
    }
}

impl<'a, 'v> Viewer<'a, 'v> {
    pub fn named(view: &'a View<'v>, name: Option<&'a Id>) -> Attempt<Self> {
        Viewer::new(view, name.map(|name| Reader::named(view, name)).transpose()?)
    }

    pub fn new(view: &'a View<'v>, reader: Option<Reader<'a>>) -> Attempt<Self> {
        // A viewer who must be loaded will soon be shown a post with reactions, so theirs come in the same load.
        let relations = |user| view.get::<Relations>(&user).inspect_err(|_| view.prefetch::<Reacted>(&user));
        let reader = reader.map(|reader| Ok((reader, relations(reader.user)?))).transpose()?;
        Ok(Viewer { view, reader, now: OnceCell::new(), name_hash: OnceCell::new() })
    }

    /// `None` for the key.
    pub fn reader(&self) -> Option<Reader<'a>> {
        self.reader.map(|(reader, _)| reader)
    }

    /// `None` for the key.
    pub fn user(&self) -> Option<UserId> {
        self.reader.map(|(reader, _)| reader.user)
    }

    pub fn relations(&self) -> Option<&'v Relations> {
        self.reader.map(|(_, relations)| relations)
    }

    /// Whether the viewer owns such an edge.
    pub fn has_edge(&self, kind: EdgeKind, other: UserId) -> bool {
        self.relations().is_some_and(|relations| relations.has(kind, other))
    }

    pub fn home_sources(&self) -> Sources<'v> {
        self.reader
            .map_or(Sources::NONE, |(reader, relations)| Sources::home(self.view, reader.user, relations))
    }

    pub fn has_seen(&self, post: Position) -> Attempt<bool> {
        let Some(reader) = self.reader() else { return Ok(false) };
        let version = match reader.seen_version {
            Some(version) => version,
            None => reader.with_seen_marks(self.view)?.seen_version.expect("it was just asked for"),
        };
        Ok(self.view.get_if(&reader.user, |seen: &Seen| seen.version == version)?.has(post))
    }

    /// Whether another user exists for this viewer: not erased, and with no block either way.
    pub fn sees_user(&self, other: UserId) -> Attempt<bool> {
        Ok(!self.view.author(other).erased && !self.is_blocked(other)?)
    }

    pub fn is_blocked(&self, other: UserId) -> Attempt<bool> {
        let Some((reader, relations)) = self.reader else { return Ok(false) };
        match relations.blockers() {
            _ if relations.has(EdgeKind::Block, other) => Ok(true),
            Some(blockers) => Ok(listed(blockers, other)),
            // A block would have ended the follow.
            None if other == reader.user || relations.has(EdgeKind::Follow, other) => Ok(false),
            None => Ok(self.view.get::<EdgeExists>(&EdgeKind::Block.between(other, reader.user))?.0),
        }
    }

    pub fn sees(&self, item: &Item) -> Attempt<bool> {
        Ok(self.why_hidden(item)?.is_none())
    }

    pub fn why_hidden(&self, item: &Item) -> Attempt<Option<Hidden>> {
        if !self.sees_user(item.author)? {
            let is_erased = self.view.author(item.author).erased;
            return Ok(Some(if is_erased { Hidden::AuthorErased } else { Hidden::Blocked }));
        }
        match (self.why_outside_audience(item)?, item.reposted()) {
            // An original is never itself a repost, so this goes one deep.
            (None, Some(original)) => Ok(self.item(original)?.is_none().then_some(Hidden::Original)),
            (hidden, _) => Ok(hidden),
        }
    }

    /// The post, if it exists and the viewer may see it.
    pub fn item(&self, position: Position) -> Attempt<Option<&'v Item>> {
        self.if_seen(self.view.item(position)?)
    }

    pub fn item_named(&self, id: &Id) -> Attempt<Option<&'v Item>> {
        self.if_seen(self.view.item_named(id)?)
    }

    fn if_seen(&self, item: Option<&'v Item>) -> Attempt<Option<&'v Item>> {
        item.map_or(Ok(None), |item| Ok(self.sees(item)?.then_some(item)))
    }

    fn why_outside_audience(&self, item: &Item) -> Attempt<Option<Hidden>> {
        let Some(reader) = self.reader().filter(|reader| reader.user != item.author) else { return Ok(None) };
        let days = self.view.author(item.author).history_days;
        if days > 0 && self.now.get_or_init(Time::now).since(item.key.created_at) > DAY * days {
            return Ok(Some(Hidden::HistoryLimit));
        }
        let Some(audience) = item.audience() else { return Ok(None) };
        let name = *self.name_hash.get_or_init(|| NameHash::of(reader.name));
        Ok(match audience.to {
            _ if audience.excepts(name) => Some(Hidden::Excepted),
            Reach::Friends if !self.is_friend(item.author)? => Some(Hidden::NotFriends),
            Reach::Only if !audience.lists(name) => Some(Hidden::NotListed),
            Reach::Public | Reach::Friends | Reach::Only => None,
        })
    }

    pub fn is_friend(&self, other: UserId) -> Attempt<bool> {
        match self.home_sources() {
            Sources { authors: [], .. } => Ok(false),
            Sources { own, .. } => Ok(listed(&self.view.get::<Friends>(&own)?.users, other)),
        }
    }

    /// Whether the viewer sees this user's reactions and comments on a post that they see.
    pub fn sees_engagement(&self, item: &Item, by: UserId) -> Attempt<bool> {
        Ok((!self.sees_only_circle(item) || self.is_in_circle(item, by)?) && self.sees_user(by)?)
    }

    /// On a post that is not public, a viewer other than its author sees only what their circle has left.
    pub(super) fn sees_only_circle(&self, item: &Item) -> bool {
        let is_public = item.audience().is_none_or(|audience| audience.to == Reach::Public);
        !is_public && self.user().is_some_and(|user| user != item.author)
    }

    /// The circle is the viewer, their friends and the post's author.
    pub(super) fn is_in_circle(&self, item: &Item, user: UserId) -> Attempt<bool> {
        Ok(user == item.author || Some(user) == self.user() || self.is_friend(user)?)
    }
}

pub fn listed(sorted: &[UserId], user: UserId) -> bool {
    sorted.binary_search(&user).is_ok()
}
