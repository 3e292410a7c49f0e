//! Which of their notifications a user sees, and which of the acts in each.

use std::ops::ControlFlow::{self, Break, Continue};

use fanline_model::{EdgeKind, GroupId, NotificationKind, Position, Role, Senders, Time, UserId};
use fanline_store::{
    read::{
        notifications::{ActsOf, FoundAct, Which},
        sight::Extent,
    },
    tables::{ActRow, NotificationRow},
};
use foldhash::HashSet;

use crate::{
    feed::{
        Feeds,
        filter::{has_muted_word, muted_words},
        viewer::{Hidden, Viewer},
    },
    node::{Acts, Attempt, Item, Notifications, Past, Recipient, SearchableText, Stretch, try_all},
};

/// The first load of notifications, or of acts, takes this many. Each further one takes four times as many as the last.
const FIRST_LOAD: usize = 32;
const LARGEST_LOAD: usize = 2_048;
/// Looking one user up among a notification's acts costs the database about as much as reading this many costs a node.
const ACTS_LIKE_A_LOOKUP: usize = 16;
const ACTORS_SHOWN: usize = 3;

pub struct Rules<'a, 'v> {
    pub viewer: &'a Viewer<'a, 'v>,
    pub user: UserId,
    pub recipient: &'v Recipient,
    /// A notification with no later act has expired.
    pub expired_to: Position,
    kinds: Option<&'a [String]>,
}

/// A notification that the user sees if they see any of its acts.
#[derive(Clone, Copy)]
pub struct Open<'v> {
    pub row: &'v NotificationRow,
    pub post: Option<(&'v Item, Extent)>,
}

pub struct Actors<'v> {
    /// The latest act of each of the latest actors.
    pub latest: Vec<&'v FoundAct>,
    pub count: u64,
}

impl Feeds {
    /// `first` is what the caller will ask for next, so that one load fetches both.
    pub(super) fn rules<'a, 'v>(
        &self,
        viewer: &'a Viewer<'a, 'v>,
        kinds: Option<&'a [String]>,
        first: Option<Stretch>,
    ) -> Attempt<Rules<'a, 'v>> {
        let (view, user) = (viewer.view, viewer.user().expect("notifications have a recipient"));
        let prefetch =
            |_: &_| first.iter().for_each(|first| _ = view.get_if(first, |_: &Notifications| false));
        let recipient = view.get::<Recipient>(&user).inspect_err(prefetch)?;
        Ok(Rules {
            viewer,
            user,
            recipient,
            expired_to: Position(Time::now().minus(self.keep_notifications).0).max(recipient.past_limit),
            kinds,
        })
    }
}

impl Stretch {
    pub(super) fn first(user: UserId, below: Option<Position>) -> Stretch {
        Stretch {
            user,
            below: below.unwrap_or(Position::MAX),
            count: FIRST_LOAD,
            with_those_across: below.is_some(),
        }
    }

    /// `None` at the end.
    pub(super) fn after(self, found: &Notifications) -> Option<Stretch> {
        let below = found.rows.last().filter(|_| !found.are_last)?.place;
        Some(Stretch { below, count: (self.count * 4).min(LARGEST_LOAD), with_those_across: false, ..self })
    }
}

/// Whether the viewer sees a user's act, if it stands.
pub fn shows_act(
    viewer: &Viewer,
    post: Option<(&Item, Extent)>,
    actor: UserId,
    repost: Option<Position>,
    is_for_following: bool,
) -> Attempt<bool> {
    if viewer.has_edge(EdgeKind::Mute, actor) || is_for_following && !viewer.has_edge(EdgeKind::Follow, actor)
    {
        return Ok(false);
    }
    match (repost, post) {
        (Some(repost), _) => sees_repost(viewer, repost),
        (None, Some((item, extent))) => viewer.sees_engagement(item, extent, actor),
        (None, None) => viewer.sees_actor(actor),
    }
}

/// A history limit does not hide the act: no count of many could follow the clock.
fn sees_repost(viewer: &Viewer, repost: Position) -> Attempt<bool> {
    let Some(item) = viewer.view.item(repost)? else { return Ok(false) };
    match viewer.why_hidden(item)? {
        Some(Hidden::HistoryLimit) => {
            let past = Past::at(item.key.created_at);
            Viewer::new(&viewer.view.as_of(&past), viewer.reader())?.sees(item)
        }
        hidden => Ok(hidden.is_none()),
    }
}

impl<'v> Rules<'_, 'v> {
    pub fn notifications(&self, stretch: Stretch) -> Attempt<&'v Notifications> {
        self.viewer.view.get_if(&stretch, |found: &Notifications| found.read_at >= self.recipient.read_at)
    }

    pub fn open(&self, row: &'v NotificationRow) -> Attempt<Option<Open<'v>>> {
        let (viewer, settings) = (self.viewer, &self.recipient.settings);
        let is_among = |kinds: &[String]| kinds.iter().any(|kind| kind == row.kind_name());
        let quoted = row.label.as_ref().filter(|_| row.kind == NotificationKind::Quote);
        if row.place <= self.expired_to
            || row.hidden
            || viewer.living().is_none()
            || is_among(&settings.off)
            || !self.kinds.is_none_or(is_among)
            || row.post_id.iter().chain(quoted).any(|id| settings.muted_posts.binary_search(id).is_ok())
        {
            return Ok(None);
        }
        if row.kind == NotificationKind::GroupRequest {
            let group = GroupId(row.target);
            let moderates = viewer.role(group) >= Some(Role::Moderator) && viewer.reads_group(group)?;
            return Ok(moderates.then_some(Open { row, post: None }));
        }
        let Some(post) = row.post else { return Ok(Some(Open { row, post: None })) };
        let prefetch = |_: &_| {
            _ = self.acts(
                Open { row, post: None },
                Which::Below { position: Position::MAX, count: FIRST_LOAD, undone_after: Position::MAX },
            )
        };
        let Some(item) = viewer.item(post).inspect_err(prefetch)? else { return Ok(None) };
        let extent = viewer.extent(item)?;
        let is_shown = extent != Extent::Own && !self.has_muted_word(row, item)?;
        Ok(is_shown.then_some(Open { row, post: Some((item, extent)) }))
    }

    /// Whether it tells of a post or a comment that has a muted word. `post` is the notification's.
    fn has_muted_word(&self, row: &NotificationRow, post: &Item) -> Attempt<bool> {
        use NotificationKind::{Comment, Mention, Quote, Reply};
        let words = if matches!(row.kind, Comment | Mention | Quote | Reply) {
            muted_words(self.viewer)?
        } else {
            None
        };
        match words {
            None => Ok(false),
            Some(words) if row.comment_id.is_none() => has_muted_word(self.viewer, words, post),
            Some(words) => {
                let is_current = |text: &SearchableText| text.read_at >= post.counts_changed().any;
                Ok(words.are_in(self.viewer.view.get_if(&Position(row.target), is_current)?))
            }
        }
    }

    pub fn is_for_following(&self) -> bool {
        self.recipient.settings.from == Senders::Following
    }

    pub fn sees(&self, open: Open, act: &ActRow) -> Attempt<bool> {
        let is_shown = |actor| shows_act(self.viewer, open.post, actor, act.repost, self.is_for_following());
        Ok(act.undone.is_none() && act.key().user().map_or(Ok(true), is_shown)?)
    }

    /// The latest act that the user sees. A notification that has none is left out.
    pub fn latest(&self, open: Open<'v>) -> Attempt<Option<&'v FoundAct>> {
        self.find(open, Position::MAX, self.sees_only_followed(open), |act| self.sees(open, act))
    }

    /// The latest act that passes, of those that stood at a position. `only_followed` says that none but followed users' can.
    pub fn find(
        &self,
        open: Open<'v>,
        as_of: Position,
        only_followed: bool,
        passes: impl Fn(&ActRow) -> Attempt<bool>,
    ) -> Attempt<Option<&'v FoundAct>> {
        self.each_load(open, as_of, only_followed, |acts| {
            let mut missing = None;
            for (index, act) in acts.iter().enumerate().filter(|(_, act)| act.row.position <= as_of) {
                match passes(&act.row) {
                    Ok(false) => {}
                    Ok(true) => return missing.map_or(Ok(Break(act)), Err),
                    // The first nearly always passes. If it has not, the rest are loaded together.
                    Err(lack) if index == 0 => return Err(lack),
                    Err(lack) => missing = Some(lack),
                }
            }
            missing.map_or(Ok(Continue(())), Err)
        })
    }

    pub fn sees_only_followed(&self, open: Open) -> bool {
        open.row.kind != NotificationKind::Notice && self.is_for_following()
            || open.post.is_some_and(|(_, extent)| extent == Extent::Circle)
    }

    /// It goes through all the acts, or looks up the users who may be hidden, whichever is less work.
    pub fn actors(&self, open: Open<'v>) -> Attempt<Actors<'v>> {
        let (acts, only_followed) = (open.row.acts as usize, self.sees_only_followed(open));
        let count = match self.users_hidden() {
            _ if only_followed || self.is_for_following() => None,
            Some(0) if open.row.kind != NotificationKind::Repost => Some(open.row.actors),
            _ if acts <= FIRST_LOAD => None,
            Some(hidden) if hidden > acts * ACTS_LIKE_A_LOOKUP => None,
            None if acts <= LARGEST_LOAD => None,
            _ => Some(open.row.actors.saturating_sub(self.count_hidden(open)?)),
        };
        let (mut latest, mut seen) = (Vec::<&FoundAct>::new(), HashSet::default());
        let wanted = count.map(|count| ACTORS_SHOWN.min(count as usize));
        self.each_load(open, Position::MAX, only_followed, |acts| {
            for acts in acts.chunks(if wanted.is_some() { ACTORS_SHOWN } else { LARGEST_LOAD }) {
                for (act, is_seen) in
                    acts.iter().zip(try_all(acts.iter().map(|act| self.sees(open, &act.row)))?)
                {
                    if is_seen && act.name.is_some() {
                        let is_listed = latest.iter().any(|listed| listed.row.actor == act.row.actor);
                        latest.extend((!is_listed && latest.len() < ACTORS_SHOWN).then_some(act));
                        seen.extend(count.is_none().then_some(act.row.actor));
                    }
                }
                if wanted.is_some_and(|wanted| latest.len() >= wanted) {
                    return Ok(Break(()));
                }
            }
            Ok(Continue(()))
        })?;
        Ok(Actors { count: count.unwrap_or(seen.len() as u64).max(latest.len() as u64), latest })
    }

    /// How many users' acts are hidden whatever they are. `None` if those who block the user are too many to keep.
    fn users_hidden(&self) -> Option<usize> {
        let relations = self.viewer.relations()?;
        let own = relations.of(EdgeKind::Block).len() + relations.of(EdgeKind::Mute).len();
        Some(own + relations.blockers()?.len() + self.viewer.view.leaving().len())
    }

    fn count_hidden(&self, open: Open<'v>) -> Attempt<u64> {
        let standing = self.acts(open, Which::Doubtful)?.iter().filter(|act| act.row.undone.is_none());
        let hidden = try_all(standing.map(|act| Ok((!self.sees(open, &act.row)?).then_some(act.row.actor))))?;
        Ok(hidden.into_iter().flatten().collect::<HashSet<_>>().len() as u64)
    }

    /// Visits the acts that stood at a position, and perhaps others, latest first.
    fn each_load<T>(
        &self,
        open: Open<'v>,
        as_of: Position,
        only_followed: bool,
        mut visit: impl FnMut(&'v [FoundAct]) -> Attempt<ControlFlow<T>>,
    ) -> Attempt<Option<T>> {
        let acts = open.row.acts as usize;
        if only_followed && acts > FIRST_LOAD.max(self.viewer.following().len()) {
            // A post's author is in its circle.
            let author = open.post.map_or(UserId::STRANGER, |(item, _)| item.author);
            return Ok(visit(self.acts(open, Which::FollowedOr(author))?)?.break_value());
        }
        // Unless the notification has changed since, all walks share the same loads.
        let undone_after = if open.row.changed <= as_of { Position::MAX } else { as_of };
        let mut below = Position(undone_after.0.saturating_add(1));
        let mut count = FIRST_LOAD;
        loop {
            let found = self.acts(open, Which::Below { position: below, count, undone_after })?;
            match (visit(found)?, found.get(count - 1)) {
                (Continue(()), Some(last)) => {
                    (below, count) = (last.row.position, (count * 4).min(LARGEST_LOAD))
                }
                (outcome, _) => return Ok(outcome.break_value()),
            }
        }
    }

    fn acts(&self, Open { row, post }: Open, which: Which) -> Attempt<&'v [FoundAct]> {
        let (view, &NotificationRow { number, recipient, kind, target, mut changed, .. }) =
            (self.viewer.view, row);
        if !matches!(which, Which::Below { .. }) {
            let erasures = view.leaving().iter().map(|(_, at)| *at);
            let edges = self.viewer.relations().map(|relations| relations.changed);
            let reposts = post
                .filter(|_| kind == NotificationKind::Repost)
                .map(|(item, _)| item.counts_changed().reposts);
            changed = erasures.chain(edges).chain(reposts).fold(changed, Position::max);
        }
        let key = ActsOf { number, recipient, kind, target, which };
        Ok(&view.get_if(&key, |acts: &Acts| acts.read_at >= changed)?.all)
    }

    /// Whether a notification is seen, and whether it is read, if its latest visible act is at this position.
    pub fn marks(&self, row: &NotificationRow, latest: Position) -> (bool, bool) {
        (latest <= self.recipient.seen_to, latest <= self.recipient.read_to.max(row.read_to))
    }
}
