//! Who may see what. Every way to reach a post, a reaction, a comment or a count comes through here.

use std::{
    cell::{Cell, OnceCell},
    time::Duration,
};

use fanline_model::{
    AuthorRow, EdgeKind, GroupId, Id, Position, Reach, Role, Subject, Time, UserId, Visibility,
};
use fanline_store::read::sight::{Extent, Sight};

use super::user_filter::UserFilter;
use crate::node::{
    Attempt, EdgeExists, Friends, Item, Link, NameHash, Profile, Reacted, Relations, Reposted, Seen,
    SeenVersion, View,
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
    is_erased: bool,
    is_suspended: bool,
    now: OnceCell<Time>,
    name_hash: OnceCell<NameHash>,
    pub(super) blocked_filter: OnceCell<UserFilter>,
    /// Set once it is known, which spares each further item a lookup.
    pub(super) has_no_reposts: Cell<bool>,
}

/// Why a viewer may not see a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    AuthorErased,
    Blocked,
    GroupDeleted,
    AuthorSuspended,
    ByModerator,
    NotMember,
    PrivateAccount,
    HistoryLimit,
    Excepted,
    NotFollower,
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
        view.prefetch::<Relations>(&self.user.into());
        view.prefetch::<Seen>(&self.user);
        Ok(Reader { seen_version: Some(view.get::<SeenVersion>(&self.user)?.number), ..self })
    }
}

impl<'a, 'v> Viewer<'a, 'v> {
    pub fn named(view: &'a View<'v>, name: Option<&'a Id>) -> Attempt<Self> {
        Viewer::new(view, name.map(|name| Reader::named(view, name)).transpose()?)
    }

    pub fn new(view: &'a View<'v>, reader: Option<Reader<'a>>) -> Attempt<Self> {
        // A viewer who must be loaded will soon be shown posts, so what they did to any comes in the same load.
        let relations = |user: UserId| view.relations(user).inspect_err(|_| prefetch_own_acts(view, user));
        let row = reader.map_or(Ok(&AuthorRow::NEW), |reader| view.author(reader.user));
        let reader = reader.map(|reader| Ok((reader, relations(reader.user)?))).transpose()?;
        let row = row?;
        Ok(Viewer {
            view,
            reader,
            is_erased: row.erased,
            is_suspended: row.suspended,
            now: OnceCell::new(),
            name_hash: OnceCell::new(),
            blocked_filter: OnceCell::new(),
            has_no_reposts: Cell::new(false),
        })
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

    /// The viewer and their relations, unless they are erased: their edges are hidden before they are removed.
    pub fn living(&self) -> Option<(UserId, &'v Relations)> {
        self.reader.map(|(reader, relations)| (reader.user, relations)).filter(|_| !self.is_erased)
    }

    /// The viewer, unless what they have left on posts is hidden from everyone.
    pub(super) fn engager(&self) -> Option<UserId> {
        self.user().filter(|_| !self.is_erased && !self.is_suspended)
    }

    /// Sorted.
    pub fn following(&self) -> &'v [UserId] {
        self.living().map_or(&[], |(_, relations)| relations.of(EdgeKind::Follow))
    }

    pub fn memberships(&self) -> &'v [Link] {
        self.living().map_or(&[], |(_, relations)| relations.links(EdgeKind::Member))
    }

    pub fn role(&self, group: GroupId) -> Option<Role> {
        Link::find(self.memberships(), group).map(Role::of)
    }

    /// `None` if it was deleted.
    pub fn visibility(&self, group: GroupId) -> Attempt<Option<Visibility>> {
        self.view.note(Subject::visibility(group));
        self.view.get(&group).copied()
    }

    /// Whether the group's posts and members exist for the viewer.
    pub fn reads_group(&self, group: GroupId) -> Attempt<bool> {
        let is_inside = || self.reader.is_none() || self.role(group).is_some();
        Ok(self.visibility(group)?.is_some_and(|visibility| visibility == Visibility::Public || is_inside()))
    }

    /// Whether this is a private user who has not let the viewer in.
    pub fn is_shut_out_by(&self, author: UserId) -> Attempt<bool> {
        Ok(self.view.author(author)?.private
            && self.user().is_some_and(|user| user != author)
            && !listed(self.following(), author))
    }

    pub fn has_seen(&self, post: Position) -> Attempt<bool> {
        let Some(reader) = self.reader() else { return Ok(false) };
        let version = match reader.seen_version {
            Some(version) => version,
            None => reader.with_seen_marks(self.view)?.seen_version.expect("it was just asked for"),
        };
        Ok(self.view.get_if(&reader.user, |seen: &Seen| seen.version == version)?.has(post))
    }

    /// Whether another user exists for this viewer: not erased or suspended, and with no block either way.
    pub fn sees_user(&self, other: UserId) -> Attempt<bool> {
        let (row, is_blocked) = (self.view.author(other), self.is_blocked(other));
        Ok(!self.is_gone(row?) && !is_blocked?)
    }

    /// The key still finds a suspended user by their id.
    fn is_gone(&self, user: &AuthorRow) -> bool {
        user.erased || user.suspended && self.reader.is_some()
    }

    /// Whether the viewer sees this user and has not muted them.
    pub fn heeds(&self, other: UserId) -> Attempt<bool> {
        Ok(!self.has_edge(EdgeKind::Mute, other) && self.sees_user(other)?)
    }

    /// The same for one who is known by something that an erasure removes, such as a reaction.
    pub fn sees_actor(&self, actor: UserId) -> Attempt<bool> {
        Ok(!self.view.has_lately_left(actor) && !self.is_blocked(actor)?)
    }

    pub fn is_blocked(&self, other: UserId) -> Attempt<bool> {
        Ok(self.has_edge(EdgeKind::Block, other) || self.is_blocked_by(other)?)
    }

    /// A user's profile, unless they are gone or block the viewer. The viewer may be looking at their own blocks.
    pub fn write_profile(&self, out: &mut Vec<u8>, user: UserId) -> Attempt<()> {
        let row = self.view.author(user).inspect_err(|_| self.view.prefetch::<Profile>(&user))?;
        if self.is_gone(row) || self.is_blocked_by(user)? {
            out.extend_from_slice(b"null");
        } else {
            out.extend_from_slice(self.view.get::<Profile>(&user)?.json.as_bytes());
            out.extend_from_slice(if row.private { b"true}" } else { b"false}" });
        }
        Ok(())
    }

    fn is_blocked_by(&self, other: UserId) -> Attempt<bool> {
        let Some((reader, relations)) = self.reader else { return Ok(false) };
        match relations.blockers() {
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
        let (author, is_blocked) = (self.view.author(item.author), self.is_blocked(item.author));
        let author = author?;
        if author.erased || is_blocked? {
            return Ok(Some(if author.erased { Hidden::AuthorErased } else { Hidden::Blocked }));
        }
        if let Some(group) = item.group()
            && self.visibility(group)?.is_none()
        {
            return Ok(Some(Hidden::GroupDeleted));
        }
        if author.suspended || item.is_hidden() {
            return Ok(Some(if author.suspended { Hidden::AuthorSuspended } else { Hidden::ByModerator }));
        }
        match (self.why_outside_audience(item, author)?, item.reposted()) {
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

    /// For a post that is asked for by itself. The key is then given what has been taken down, and an author their own
    /// hidden post.
    pub fn if_fetched(&self, item: Option<&'v Item>) -> Attempt<Option<&'v Item>> {
        let Some(item) = item else { return Ok(None) };
        let is_given = match self.why_hidden(item)? {
            Some(Hidden::AuthorSuspended) => self.reader.is_none(),
            Some(Hidden::ByModerator) => self.user().is_none_or(|user| user == item.author),
            hidden => hidden.is_none(),
        };
        Ok(is_given.then_some(item))
    }

    fn if_seen(&self, item: Option<&'v Item>) -> Attempt<Option<&'v Item>> {
        item.map_or(Ok(None), |item| Ok(self.sees(item)?.then_some(item)))
    }

    fn why_outside_audience(&self, item: &Item, author: &AuthorRow) -> Attempt<Option<Hidden>> {
        let Some(reader) = self.reader().filter(|reader| reader.user != item.author) else { return Ok(None) };
        match item.group() {
            Some(group) if !self.reads_group(group)? => return Ok(Some(Hidden::NotMember)),
            None if author.private && !listed(self.following(), item.author) => {
                return Ok(Some(Hidden::PrivateAccount));
            }
            _ => {}
        }
        let days = author.history_days;
        if days > 0 && self.now.get_or_init(|| self.view.now()).since(item.key.created_at) > DAY * days {
            return Ok(Some(Hidden::HistoryLimit));
        }
        let Some(audience) = item.audience() else { return Ok(None) };
        let name = || *self.name_hash.get_or_init(|| NameHash::of(reader.name));
        Ok(match audience.to {
            _ if audience.has_exceptions() && audience.excepts(name()) => Some(Hidden::Excepted),
            Reach::Followers if !listed(self.following(), item.author) => Some(Hidden::NotFollower),
            Reach::Friends if !self.is_friend(item.author)? => Some(Hidden::NotFriends),
            Reach::Only if !audience.lists(name()) => Some(Hidden::NotListed),
            Reach::Public | Reach::Followers | Reach::Friends | Reach::Only => None,
        })
    }

    pub fn is_friend(&self, other: UserId) -> Attempt<bool> {
        match self.user().filter(|_| !self.following().is_empty()) {
            Some(user) => Ok(listed(&self.view.get::<Friends>(&user)?.users, other)),
            None => Ok(false),
        }
    }

    /// How much the viewer sees of the conversation on a post that they see.
    pub fn extent(&self, item: &Item) -> Attempt<Extent> {
        let is_for_few =
            || item.audience().is_some_and(|audience| matches!(audience.to, Reach::Friends | Reach::Only));
        Ok(match (self.user(), item.group()) {
            (Some(user), _) if user != item.author && is_for_few() => Extent::Circle,
            // An author who has left the post's private group.
            (Some(user), Some(group)) if user == item.author && !self.reads_group(group)? => Extent::Own,
            _ => Extent::Whole,
        })
    }

    /// The same rule, for a query.
    pub fn sight(&self, item: &Item) -> Attempt<Sight> {
        Ok(Sight {
            viewer: self.user().unwrap_or(UserId::STRANGER),
            extent: self.extent(item)?,
            post_author: item.author,
        })
    }

    /// Whether the viewer sees what this user has left on a post, given the [`Viewer::extent`] for it.
    pub fn sees_engagement(&self, item: &Item, extent: Extent, by: UserId) -> Attempt<bool> {
        let is_within = match extent {
            Extent::Whole => true,
            Extent::Circle => self.is_in_circle(item, by)?,
            Extent::Own => Some(by) == self.user(),
        };
        Ok(is_within && self.sees_actor(by)?)
    }

    /// The circle is the viewer, their friends and the post's author.
    pub(super) fn is_in_circle(&self, item: &Item, user: UserId) -> Attempt<bool> {
        Ok(user == item.author || Some(user) == self.user() || self.is_friend(user)?)
    }
}

pub fn listed(sorted: &[UserId], user: UserId) -> bool {
    sorted.binary_search(&user).is_ok()
}

/// Has the next load include what a user did to any post, which showing one to them needs.
pub fn prefetch_own_acts(view: &View, user: UserId) {
    view.prefetch::<Reacted>(&user);
    view.prefetch::<Reposted>(&(user, None));
}
