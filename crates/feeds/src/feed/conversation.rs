//! Comments, threads and lists of reactions. The node says how much of a post's conversation the viewer sees, and SQL
//! applies that.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use fanline_model::{
    Id, Json, Key, Position, Result, Time, UserId,
    limits::{PAGE_BYTES, SCAN_BUDGET},
};
use fanline_store::{
    read::{
        comments::{self, FoundComment, Showing, Thread},
        counts, engagement,
        sight::Sight,
        sources::Direction,
    },
    sql::Connection,
    write::{Target, comment_not_found, post_not_found},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use super::{
    Feeds,
    lists::{List, Paging},
    viewer::Viewer,
};
use crate::node::{CommentFields, View};

/// The comments that a `top` walk puts first. Its cursor carries them.
const TOP_COMMENTS: usize = 200;

#[derive(Serialize, ToSchema)]
pub struct Reaction {
    user: Id,
    kind: String,
    created_at: Time,
    /// Only with `expand=author`.
    #[serde(skip_serializing_if = "Option::is_none")]
    author_profile: Option<Json>,
}

#[derive(Serialize, ToSchema)]
pub struct Comment {
    #[serde(flatten)]
    fields: CommentFields,
    /// The number of each kind, among those that the viewer may see.
    reactions: BTreeMap<String, i64>,
    own_reactions: Vec<String>,
    /// The length of its `/replies`.
    replies: u64,
    /// Only for a comment that is asked for by itself: with the key, or by its author while it is hidden.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    hidden: Option<bool>,
    /// Only with `expand=author`.
    #[serde(skip_serializing_if = "Option::is_none")]
    author_profile: Option<Json>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum ListedComment {
    Whole(Box<Comment>),
    /// It is deleted or hidden, and has replies that are not.
    Placeholder {
        id: Id,
        unavailable: bool,
    },
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CommentOrder {
    #[default]
    Oldest,
    Newest,
    Top,
}

/// A post or a comment that a viewer may see.
pub struct Subject {
    pub post: Position,
    pub comment: Option<FoundComment>,
    pub sight: Sight,
}

/// A reaction or a comment, with its place in its list. It has no value if it is hidden.
struct Entry<P, T> {
    place: P,
    bytes: usize,
    value: Option<T>,
}

/// Where a `top` walk stands.
#[derive(Clone, Serialize, Deserialize)]
struct TopPlace {
    /// Counted from the post's position, which takes fewer bytes.
    top: Arc<[i64]>,
    top_passed: usize,
    rest_after: Key,
}

type Shown = (FoundComment, Showing);
/// The next entries, and whether they are all that is left.
type Fetched<P, T> = Result<(Vec<Entry<P, T>>, bool)>;

impl Comment {
    /// One that nobody has answered yet.
    pub fn new(fields: CommentFields) -> Comment {
        Comment {
            fields,
            reactions: BTreeMap::new(),
            own_reactions: Vec::new(),
            replies: 0,
            hidden: None,
            author_profile: None,
        }
    }
}

impl Feeds {
    /// Refuses what the viewer may not see. A comment must show `at_least` so much. `field` is where the request named it.
    pub async fn subject(
        &self,
        field: &str,
        target: &Target,
        viewer: Option<&Id>,
        at_least: Showing,
    ) -> Result<Subject> {
        let id = match target {
            Target::Comment(id) => id.clone(),
            Target::Post(id) => {
                let find = |view: &View| {
                    view.prefetch_post(id);
                    let viewer = Viewer::named(view, viewer)?;
                    let item = viewer.item_named(id)?;
                    item.map(|item| {
                        Ok(Subject { post: item.key.position, comment: None, sight: viewer.sight(item)? })
                    })
                    .transpose()
                };
                return self.node.reading().await?.resolve(find).await?.ok_or_else(|| post_not_found(field));
            }
        };
        let not_found = || comment_not_found(field);
        let (post, position) =
            self.node.store.read(move |db| comments::place_of(db, &id)).await?.ok_or_else(not_found)?;
        let sight = self.sight(post, viewer).await?.ok_or_else(not_found)?;
        let read = move |db: &mut dyn Connection| {
            comments::at(db, sight, &[position], at_least == Showing::Placeholder)
        };
        let found = self.node.store.read(read).await?.0.pop().filter(|(_, showing)| *showing >= at_least);
        Ok(Subject { post, comment: Some(found.ok_or_else(not_found)?.0), sight })
    }

    async fn sight(&self, post: Position, viewer: Option<&Id>) -> Result<Option<Sight>> {
        let find = |view: &View| {
            let viewer = Viewer::named(view, viewer)?;
            viewer.item(post)?.map(|item| viewer.sight(item)).transpose()
        };
        self.node.reading().await?.resolve(find).await
    }

    pub async fn comment(&self, id: &Id, paging: Paging<'_>) -> Result<ListedComment> {
        let (sight, found) = self.fetch_comment(id, paging.viewer).await?;
        let described = self.describe(sight, vec![(found, Showing::Whole)], paging).await?.pop();
        let mut comment = described.ok_or_else(|| comment_not_found("id"))?;
        if let (ListedComment::Whole(whole), None) = (&mut comment, paging.viewer) {
            whole.hidden.get_or_insert(false);
        }
        Ok(comment)
    }

    /// A comment that is asked for by itself. The key is then given what has been taken down, and an author their own
    /// hidden comment.
    pub async fn fetch_comment(&self, id: &Id, viewer: Option<&Id>) -> Result<(Sight, FoundComment)> {
        let (id, not_found) = (id.clone(), || comment_not_found("id"));
        let (post, position) =
            self.node.store.read(move |db| comments::place_of(db, &id)).await?.ok_or_else(not_found)?;
        let find = |view: &View| {
            let (viewer, item) = (Viewer::named(view, viewer), view.item(post));
            let viewer = viewer?;
            let item = if viewer.user().is_none() { viewer.if_fetched(item?)? } else { viewer.item(post)? };
            item.map(|item| viewer.sight(item)).transpose()
        };
        let mut reading = self.node.reading().await?;
        let sight = reading.resolve(find).await?.ok_or_else(not_found)?;
        reading.release_posts();
        let found =
            self.node.store.read(move |db| comments::at(db, sight, &[position], false)).await?.0.pop();
        let (comment, showing) =
            found.filter(|(comment, _)| comment.author.is_some()).ok_or_else(not_found)?;
        let author = comment.row.author;
        let is_given = showing == Showing::Whole
            || (viewer.is_none() || sight.viewer == author)
                && reading.resolve(|view| Viewer::named(view, viewer)?.sees_user(author)).await?;
        is_given.then_some((sight, comment)).ok_or_else(not_found)
    }

    pub async fn reactions(&self, target: &Target, paging: Paging<'_>) -> Result<List<Reaction>> {
        let subject = self.subject("id", target, paging.viewer, Showing::Whole).await?;
        let (sight, position) =
            (subject.sight, subject.comment.as_ref().map_or(subject.post, |comment| comment.row.position));
        let fetch = move |db: &mut dyn Connection, after: &(UserId, String), limit| {
            let entry = |(found, is_seen): (engagement::FoundReaction, bool)| Entry {
                place: (found.user, found.kind.clone()),
                bytes: 0,
                value: is_seen.then_some(found),
            };
            let rows = engagement::reactions(db, sight, position, after, limit)?;
            let at_end = rows.len() < limit;
            Ok((rows.into_iter().map(entry).collect(), at_end))
        };
        let name = if subject.comment.is_some() { "comment reactions" } else { "reactions" };
        let List { items, next } =
            self.gather((name, target, &subject), paging, (UserId::STRANGER, String::new()), fetch).await?;
        let mut profiles = self.profiles(paging, items.iter().map(|found| found.user)).await?;
        let reaction = |engagement::FoundReaction { name, kind, created_at, .. }| Reaction {
            user: name,
            kind,
            created_at,
            author_profile: profiles.next(),
        };
        Ok(List { items: items.into_iter().map(reaction).collect(), next })
    }

    /// A post's comments, or a comment's replies.
    pub async fn comments(
        &self,
        target: &Target,
        top_level: bool,
        order: CommentOrder,
        paging: Paging<'_>,
    ) -> Result<List<ListedComment>> {
        let subject = self.subject("id", target, paging.viewer, Showing::Placeholder).await?;
        let (sight, post) = (subject.sight, subject.post);
        let (name, thread) = match &subject.comment {
            Some(parent) => ("replies", Thread::Replies(parent.row.position)),
            None if top_level => ("top-level comments", Thread::TopLevel(post)),
            None => ("comments", Thread::All(post)),
        };
        let by_time = |direction| {
            move |db: &mut dyn Connection, beyond: &Key, limit| {
                let (found, at_end) = comments::next(db, sight, thread, (direction, *beyond), limit)?;
                Ok((found.into_iter().map(|shown| entry(shown.0.key(), shown)).collect(), at_end))
            }
        };
        let List { items, next } = match order {
            CommentOrder::Oldest => {
                self.gather((name, target, &subject), paging, Key::MIN, by_time(Direction::Newer)).await?
            }
            CommentOrder::Newest => {
                self.gather(
                    (&format!("newest {name}"), target, &subject),
                    paging,
                    Key::MAX,
                    by_time(Direction::Older),
                )
                .await?
            }
            CommentOrder::Top => {
                let top = match paging.cursor {
                    Some(_) => Vec::new(),
                    None => self.node.store.read(move |db| top_comments(db, sight, thread)).await?,
                };
                let start = TopPlace {
                    top: top.iter().map(|comment| comment.0 - post.0).collect(),
                    top_passed: 0,
                    rest_after: Key::MIN,
                };
                let fetch = move |db: &mut dyn Connection, place: &TopPlace, limit| {
                    next_of_top(db, (sight, thread, post), place, limit)
                };
                self.gather((&format!("top {name}"), target, &subject), paging, start, fetch).await?
            }
        };
        Ok(List { items: self.describe(sight, items, paging).await?, next })
    }

    /// Adds the counts, and the profiles if they are asked for.
    async fn describe(
        &self,
        sight: Sight,
        found: Vec<Shown>,
        paging: Paging<'_>,
    ) -> Result<Vec<ListedComment>> {
        let whole = || {
            found.iter().filter(|(_, showing)| *showing == Showing::Whole).map(|(comment, _)| &comment.row)
        };
        let positions: Vec<_> = whole().map(|row| row.position).collect();
        let answered: Vec<_> = whole().filter(|row| row.had_replies).map(|row| row.position).collect();
        let count = move |db: &mut dyn Connection| {
            Ok((counts::seen(db, sight, &positions)?, comments::count_replies(db, sight, &answered)?))
        };
        let (counts, replies) =
            if whole().next().is_some() { self.node.store.read(count).await? } else { Default::default() };
        let (mut counts, mut replies) = (counts.into_iter(), replies.into_iter());
        let mut profiles =
            self.profiles(paging, whole().map(|row| row.author).collect::<Vec<_>>().into_iter()).await?;
        let describe = |(comment, showing): Shown| {
            if showing == Showing::Placeholder {
                return Some(ListedComment::Placeholder { id: comment.row.id, unavailable: true });
            }
            let ([seen, own], author_profile) = (counts.next()?, profiles.next());
            let replies = if comment.row.had_replies { replies.next()? } else { 0 };
            let (reactions, own_reactions) = (seen.reactions, own.reactions.into_keys().collect());
            let hidden = comment.row.hidden.then_some(true);
            let fields = CommentFields::of(comment)?;
            Some(ListedComment::Whole(Box::new(Comment {
                fields,
                reactions,
                own_reactions,
                replies,
                hidden,
                author_profile,
            })))
        };
        Ok(found.into_iter().filter_map(describe).collect())
    }

    /// Fetches until the page is full or the budget is spent.
    async fn gather<P, T>(
        &self,
        (list, target, subject): (&str, &Target, &Subject),
        Paging { limit, cursor, viewer, .. }: Paging<'_>,
        start: P,
        fetch: impl Fn(&mut dyn Connection, &P, usize) -> Fetched<P, T> + Copy + Send + 'static,
    ) -> Result<List<T>>
    where
        P: Serialize + DeserializeOwned + Clone + Send + 'static,
        T: Send + 'static,
    {
        let (Target::Post(id) | Target::Comment(id)) = target;
        let binding = [list, id, viewer.map_or("", Id::as_str)];
        let mut after = cursor.map_or(Ok(start), |cursor| self.signer.open(&binding, "cursor", cursor))?;
        let (mut items, mut bytes, mut rejected) = (Vec::new(), 0, 0);
        let has_more = 'refill: loop {
            let (from, count) = (after.clone(), (limit + 1 - items.len() + rejected).min(256));
            let (entries, at_end) = self.node.store.read(move |db| fetch(db, &from, count)).await?;
            for entry in entries {
                match entry.value {
                    Some(_) if items.len() == limit || bytes >= PAGE_BYTES => break 'refill true,
                    Some(value) => {
                        bytes += entry.bytes;
                        items.push(value);
                    }
                    None => rejected += 1,
                }
                after = entry.place;
            }
            if at_end || rejected >= SCAN_BUDGET {
                break !at_end;
            }
        };
        // The rows may be newer than the viewer's right to them.
        match self.sight(subject.post, viewer).await? {
            Some(sight) if sight.extent <= subject.sight.extent => {
                Ok(List { items, next: has_more.then(|| self.signer.sign(&binding, &after)) })
            }
            _ => Err(post_not_found("id")),
        }
    }
}

fn entry<P>(place: P, shown: Shown) -> Entry<P, Shown> {
    Entry {
        place,
        bytes: shown.0.bytes(),
        value: Some(shown).filter(|(_, showing)| *showing != Showing::Hidden),
    }
}

/// They are ordered by the reactions that the viewer sees, so that the order gives no others away.
fn top_comments(db: &mut dyn Connection, sight: Sight, thread: Thread) -> Result<Vec<Position>> {
    let keys = comments::most_reacted(db, sight, thread, TOP_COMMENTS)?;
    let counts = counts::seen(db, sight, &keys.iter().map(|key| key.position).collect::<Vec<_>>())?;
    let mut top: Vec<_> = counts
        .iter()
        .map(|[seen, _]| Reverse(seen.total()))
        .zip(keys)
        .filter(|(total, _)| total.0 > 0)
        .collect();
    top.sort_unstable();
    Ok(top.into_iter().map(|(_, key)| key.position).collect())
}

fn next_of_top(
    db: &mut dyn Connection,
    (sight, thread, post): (Sight, Thread, Position),
    place: &TopPlace,
    limit: usize,
) -> Fetched<TopPlace, Shown> {
    let top: Vec<_> = place.top.iter().map(|offset| Position(post.0 + offset)).collect();
    let place_in_top = |shown: &Shown| top.iter().position(|position| *position == shown.0.row.position);
    if place.top_passed < top.len() {
        let due = &top[place.top_passed..top.len().min(place.top_passed + limit)];
        let (found, passed) = comments::at(db, sight, due, !matches!(thread, Thread::All(_)))?;
        let after = |top_passed| TopPlace { top_passed, ..place.clone() };
        let entries = found
            .into_iter()
            .map(|shown| entry(after(place_in_top(&shown).map_or(0, |index| index + 1)), shown));
        // The last of them may have lost their rows.
        let end = Entry { place: after(place.top_passed + passed), bytes: 0, value: None };
        return Ok((entries.chain([end]).collect(), false));
    }
    let (found, at_end) = comments::next(db, sight, thread, (Direction::Newer, place.rest_after), limit)?;
    let of_rest = |shown: Shown| {
        let showing = if place_in_top(&shown).is_some() { Showing::Hidden } else { shown.1 };
        entry(TopPlace { rest_after: shown.0.key(), ..place.clone() }, (shown.0, showing))
    };
    Ok((found.into_iter().map(of_rest).collect(), at_end))
}
