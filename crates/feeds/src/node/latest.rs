//! The newest comments and reactions of a post, for `expand`. The log does not keep them current: whoever uses them
//! checks that nothing has been left on the post since.

use std::{cmp::Reverse, sync::Arc};

use fanline_model::{Id, Json, Position, Result, Time, UserId};
use fanline_store::{
    read::{
        comments::{self, FoundComment},
        engagement::{self, FoundReaction},
        sight::Sight,
    },
    sql::Connection,
    tables::{json, read_ids, read_json, read_text},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// What all viewers share. That is enough for nearly all of them.
const COMMENTS_SHARED: usize = 4;
pub const REACTIONS_SHARED: usize = 64;
/// What is kept for one viewer: at least as many as are shown.
const KEPT_FOR_ONE: usize = 3;

/// With a sight, they are those that one viewer is shown; without, anyone's.
type LatestKey = (Position, Option<Sight>);

#[derive(Clone)]
pub struct Latest {
    /// Newest first.
    pub entries: Arc<[Entry]>,
    pub read_at: Position,
}

pub struct Entry {
    pub user: UserId,
    /// An object without its closing brace.
    pub json: Box<str>,
}

#[derive(Clone)]
pub struct LatestComments(pub Latest);

#[derive(Clone)]
pub struct LatestReactions(pub Latest);

/// What a comment has whoever looks at it.
#[derive(Serialize, ToSchema)]
pub struct CommentFields {
    id: Id,
    post: Id,
    author: Id,
    text: String,
    data: Json,
    mentions: Vec<Id>,
    #[schema(required = true)]
    reply_to: Option<Id>,
    created_at: Time,
    #[schema(required = true)]
    edited_at: Option<Time>,
}

impl CommentFields {
    /// `None` if it has been deleted, or its post has.
    pub fn of(FoundComment { row, author, reply_to, post }: FoundComment) -> Option<CommentFields> {
        Some(CommentFields {
            id: row.id,
            post: post?,
            author: author?,
            text: read_text(&row.text_json),
            data: read_json(row.data_json.as_deref()),
            mentions: read_ids(row.mentions_json.as_deref()),
            reply_to,
            created_at: row.created_at,
            edited_at: row.edited_at,
        })
    }
}

impl Fact for LatestComments {
    type Key = LatestKey;
    const MOST_IN_A_LOAD: usize = 48;

    fn load(snapshot: &mut Snapshot, keys: &[LatestKey]) -> Result<Vec<Self>> {
        let entries = |mut found: Vec<FoundComment>| {
            found.sort_unstable_by_key(|comment| Reverse(comment.key()));
            let entry = |comment: FoundComment| {
                let user = comment.row.author;
                CommentFields::of(comment).map(|fields| Entry {
                    user,
                    json: json(&fields).strip_suffix('}').unwrap_or_default().into(),
                })
            };
            found.into_iter().filter_map(entry).collect()
        };
        let all = load(snapshot, keys, (comments::newest, COMMENTS_SHARED), comments::newest_seen, entries)?;
        Ok(all.into_iter().map(LatestComments).collect())
    }
}

impl Fact for LatestReactions {
    type Key = LatestKey;

    fn load(snapshot: &mut Snapshot, keys: &[LatestKey]) -> Result<Vec<Self>> {
        let entries = |mut found: Vec<FoundReaction>| {
            found.sort_unstable_by(|a, b| {
                (b.created_at, b.user, &b.kind).cmp(&(a.created_at, a.user, &a.kind))
            });
            let entry = |FoundReaction { user, name, kind, created_at }| {
                let json =
                    format!(r#"{{"user":{},"kind":{},"created_at":"{created_at}""#, json(&name), json(&kind));
                Entry { user, json: json.into() }
            };
            found.into_iter().map(entry).collect()
        };
        let all =
            load(snapshot, keys, (engagement::newest, REACTIONS_SHARED), engagement::newest_seen, entries)?;
        Ok(all.into_iter().map(LatestReactions).collect())
    }
}

type Query<K, T> = fn(&mut dyn Connection, &[K], usize) -> Result<Vec<Vec<T>>>;

fn load<T>(
    snapshot: &mut Snapshot,
    keys: &[LatestKey],
    (anyones, shared): (Query<Position, T>, usize),
    seen: Query<(Position, Sight), T>,
    entries: impl Fn(Vec<T>) -> Arc<[Entry]>,
) -> Result<Vec<Latest>> {
    let posts: Vec<_> = keys.iter().filter(|(_, sight)| sight.is_none()).map(|(post, _)| *post).collect();
    let sighted: Vec<_> = keys.iter().filter_map(|(post, sight)| Some((*post, (*sight)?))).collect();
    let mut anyones = anyones(snapshot.db, &posts, shared)?.into_iter();
    let mut seen = seen(snapshot.db, &sighted, KEPT_FOR_ONE)?.into_iter();
    let answer = |(_, sight): &LatestKey| {
        let found = if sight.is_some() { seen.next() } else { anyones.next() };
        Latest { entries: entries(found.expect("each key was answered")), read_at: snapshot.position }
    };
    Ok(keys.iter().map(answer).collect())
}

impl HeapBytes for LatestKey {}

impl HeapBytes for Latest {
    fn heap_bytes(&self) -> usize {
        self.entries.iter().map(|entry| size_of::<Entry>() + 16 + entry.json.len()).sum()
    }
}

impl HeapBytes for LatestComments {
    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

impl HeapBytes for LatestReactions {
    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}
