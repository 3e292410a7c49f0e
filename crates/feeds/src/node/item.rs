//! A post as a node keeps it: serialised once, so that a page is made by copying.

use std::{collections::VecDeque, io::Write, sync::Arc};

use fanline_model::{AudienceSpec, GroupId, Id, Key, Position, Post, Result, Tallies, TopicId, UserId};
use fanline_store::{
    read::{
        counts::{self, Changed},
        posts::{self, FoundPost},
    },
    tables::json,
};
use serde::{Deserialize, Serialize};

use super::{
    audience::Audience,
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// A longer text is loaded only when it is to be shown, so that judging many posts takes little memory.
const TEXT_ALWAYS_LOADED: usize = 4 << 10;
/// How many of its latest reactions and comments a post remembers.
const LATEST_KEPT: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub key: Key,
    pub author: UserId,
    /// An object without its closing brace: the post's own fields, then everyone's counts.
    #[serde(with = "super::fact::as_bytes")]
    json: Arc<[u8]>,
    counts_at: u32,
    /// `None` if nobody had engaged with it when it was read, nor has since.
    engagement: Option<Arc<Engagement>>,
    /// `None` for a short, plain, public post, which most are.
    unusual: Option<Arc<Unusual>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Engagement {
    /// Counted over everyone.
    pub tallies: Tallies,
    /// Unlike `known_after`, the same on every node.
    changed: Changed,
    /// Every change to the tallies after this position is in `latest`.
    #[serde(skip)]
    known_after: Position,
    #[serde(skip)]
    latest: VecDeque<Engaged>,
}

/// A reaction, a comment or a repost came or went.
#[derive(Clone, Copy, Debug)]
pub struct Engaged {
    pub at: Position,
    pub user: UserId,
    pub added: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Unusual {
    kind: Box<str>,
    audience: Audience,
    repost_of: Option<Position>,
    is_repost: bool,
    is_hidden: bool,
    group: Option<GroupId>,
    topics: Box<[TopicId]>,
    /// The size of what was left out, if the post was loaded only to be judged.
    unread_bytes: Option<usize>,
}

/// An item's own fields, for the few callers that need more than its bytes.
#[derive(serde::Deserialize)]
pub struct Fields {
    pub id: Id,
    pub author: Id,
    pub data: serde_json::Value,
}

impl Engagement {
    /// Whether the tallies may have changed since a position.
    pub fn changed_after(&self, position: Position) -> bool {
        self.latest.back().map_or(self.known_after, |engaged| engaged.at) > position
    }

    /// `None` if the position is too far back to say.
    pub fn after(&self, position: Position) -> Option<impl Iterator<Item = &Engaged>> {
        (position >= self.known_after)
            .then(|| self.latest.iter().rev().take_while(move |engaged| engaged.at > position))
    }
}

impl Item {
    /// A post that has just been made.
    pub fn new(post: Post) -> Item {
        Item::read(FoundPost { post, unread_bytes: None }, Default::default(), Position(0), usize::MAX)
    }

    fn read(
        FoundPost { post, unread_bytes }: FoundPost,
        (tallies, changed): (Tallies, Changed),
        read_at: Position,
        most_bytes: usize,
    ) -> Item {
        let fields = format!(
            concat!(
                r#"{{"id":{},"author":{},"kind":{},"text":{},"data":{},"created_at":"{}","edited_at":{},"#,
                r#""group":{},"topics":{},"mentions":{},"server_data":{}"#,
            ),
            json(&post.id),
            json(&post.author_name),
            json(&post.kind),
            post.text_json,
            post.data_json,
            post.key.created_at,
            json(&post.edited_at),
            json(&post.group_id),
            json(&post.topics),
            post.mentions_json.as_deref().unwrap_or("[]"),
            post.server_data_json.as_deref().unwrap_or("null"),
        );
        let is_filed = post.group.is_some() || !post.topics.is_empty();
        let is_plain = post.kind == "post"
            && post.repost_of.is_none()
            && post.audience == AudienceSpec::default()
            && !is_filed
            && !post.hidden;
        let unusual = (!is_plain || unread_bytes.is_some()).then(|| {
            let mut audience = Audience::new(&post.audience);
            let unread_lists =
                (audience.json.len() > most_bytes).then(|| std::mem::take(&mut audience.json).len());
            Unusual {
                kind: post.kind.as_str().into(),
                audience,
                repost_of: post.repost_of,
                is_repost: post.is_repost(),
                is_hidden: post.hidden,
                group: post.group,
                topics: post.topics.iter().map(TopicId::of).collect(),
                unread_bytes: unread_bytes.into_iter().chain(unread_lists).reduce(|text, lists| text + lists),
            }
        });
        Item {
            key: post.key,
            author: post.author,
            counts_at: fields.len() as u32,
            json: with_counts(fields.into_bytes(), &tallies),
            engagement: (tallies != Tallies::default() || changed != Changed::default()).then(|| {
                Arc::new(Engagement { tallies, changed, known_after: read_at, latest: VecDeque::new() })
            }),
            unusual: unusual.map(Arc::new),
        }
    }

    pub(super) fn unchanged_since(mut self, position: Position) -> Item {
        self.engagement.iter_mut().for_each(|engagement| Arc::make_mut(engagement).known_after = position);
        self
    }

    /// For an item that has an audience of its own.
    pub(super) fn take_audience_of(&mut self, other: &Item) {
        if let Some((unusual, audience)) = self.unusual.as_mut().zip(other.audience()) {
            Arc::make_mut(unusual).audience = audience.clone();
        }
    }

    /// [`Item::rewrite_counts`] must follow. A commit may hold thousands of these for one long post.
    pub(super) fn tally(&mut self, kind: &str, engaged: Engaged) {
        let first = || Engagement {
            tallies: Tallies::default(),
            changed: Changed::default(),
            known_after: Position(engaged.at.0 - 1),
            latest: VecDeque::new(),
        };
        let engagement = Arc::make_mut(self.engagement.get_or_insert_with(|| Arc::new(first())));
        engagement.tallies.add(kind, if engaged.added { 1 } else { -1 });
        engagement.changed.record(kind, engaged.at);
        if engagement.latest.len() == LATEST_KEPT {
            engagement.known_after = engagement.latest.pop_front().expect("it is full").at;
        }
        engagement.latest.push_back(engaged);
    }

    pub(super) fn rewrite_counts(&mut self) {
        if let Some(tallies) = self.tallies() {
            self.json = with_counts(self.own_fields().to_vec(), tallies);
        }
    }

    /// Writes the start of the item's object, with these counts in place of everyone's if they are given.
    pub fn write_start(&self, out: &mut Vec<u8>, counts: Option<&Tallies>) {
        debug_assert!(self.unread_bytes().is_none(), "the text is loaded before it is shown");
        match counts {
            None => out.extend_from_slice(&self.json),
            Some(counts) => {
                out.extend_from_slice(self.own_fields());
                write_counts(out, counts);
            }
        }
    }

    /// Reads a byte of each cache line that a page would copy.
    pub fn touch_json(&self) -> u8 {
        self.json.iter().step_by(64).take(16).fold(0, |sum, byte| sum ^ byte)
    }

    /// Reads what a formula would.
    pub fn touch_tallies(&self) -> u8 {
        self.tallies().map_or(0, |tallies| tallies.reaction_total() as u8)
    }

    pub fn id(&self) -> Id {
        let mut values = serde_json::Deserializer::from_slice(&self.json[br#"{"id":"#.len()..]).into_iter();
        values.next().and_then(Result::ok).expect("an item begins with its id")
    }

    /// The text must be loaded.
    pub fn fields(&self) -> Fields {
        serde_json::from_slice(&[self.own_fields(), b"}"].concat()).expect("an item is JSON")
    }

    fn own_fields(&self) -> &[u8] {
        &self.json[..self.counts_at as usize]
    }

    /// The size of its text, if that is not loaded. [`View::require_text`](super::View::require_text) loads it.
    pub fn unread_bytes(&self) -> Option<usize> {
        self.unusual.as_ref()?.unread_bytes
    }

    pub fn engagement(&self) -> Option<&Engagement> {
        self.engagement.as_deref()
    }

    pub fn counts_changed(&self) -> Changed {
        self.engagement().map(|engagement| engagement.changed).unwrap_or_default()
    }

    /// Counted over everyone. What a viewer may be shown is `Viewer::counts`.
    pub fn tallies(&self) -> Option<&Tallies> {
        self.engagement().map(|engagement| &engagement.tallies)
    }

    pub fn kind(&self) -> &str {
        self.unusual.as_ref().map_or("post", |unusual| &unusual.kind)
    }

    /// `None` is public.
    pub fn audience(&self) -> Option<&Audience> {
        self.unusual.as_ref().map(|unusual| &unusual.audience)
    }

    /// By a moderator.
    pub fn is_hidden(&self) -> bool {
        self.unusual.as_ref().is_some_and(|unusual| unusual.is_hidden)
    }

    pub fn group(&self) -> Option<GroupId> {
        self.unusual.as_ref()?.group
    }

    pub fn topics(&self) -> &[TopicId] {
        self.unusual.as_ref().map_or(&[], |unusual| &unusual.topics)
    }

    /// The post that this one reposts or quotes.
    pub fn original(&self) -> Option<Position> {
        self.unusual.as_ref()?.repost_of
    }

    /// The post that this one reposts, if it is a repost and not a quote.
    pub fn reposted(&self) -> Option<Position> {
        self.unusual.as_ref().filter(|unusual| unusual.is_repost)?.repost_of
    }
}

/// `None` for a post that was deleted.
impl Fact for Option<Item> {
    type Key = Position;

    fn load(snapshot: &mut Snapshot, positions: &[Position]) -> Result<Vec<Self>> {
        load(snapshot, positions, TEXT_ALWAYS_LOADED)
    }
}

/// With their text, however long.
pub(super) fn load_whole(snapshot: &mut Snapshot, positions: &[Position]) -> Result<Vec<Option<Item>>> {
    load(snapshot, positions, i32::MAX as usize)
}

fn load(snapshot: &mut Snapshot, positions: &[Position], most_bytes: usize) -> Result<Vec<Option<Item>>> {
    let rows = posts::at(snapshot.db, positions, most_bytes)?
        .into_iter()
        .zip(counts::dated_tallies(snapshot.db, positions)?);
    Ok(rows
        .map(|(post, tallies)| post.map(|post| Item::read(post, tallies, snapshot.position, most_bytes)))
        .collect())
}

/// Where a post was created. It may have been deleted since.
impl Fact for Option<Position> {
    type Key = Id;

    fn load(snapshot: &mut Snapshot, ids: &[Id]) -> Result<Vec<Self>> {
        posts::positions(snapshot.db, ids)
    }

    fn can_be_cached(&self) -> bool {
        self.is_some()
    }
}

fn with_counts(mut fields: Vec<u8>, tallies: &Tallies) -> Arc<[u8]> {
    write_counts(&mut fields, tallies);
    fields.into()
}

fn write_counts(out: &mut Vec<u8>, tallies: &Tallies) {
    out.extend_from_slice(br#","reactions":"#);
    serde_json::to_writer(&mut *out, &tallies.reactions).expect("counts are JSON");
    write!(out, r#","comments":{},"reposts":{}"#, tallies.comments, tallies.reposts)
        .expect("a Vec takes any write");
}

impl HeapBytes for Option<Item> {
    fn heap_bytes(&self) -> usize {
        let Some(item) = self else { return 0 };
        let engagement = item.engagement().map_or(0, |engagement| {
            size_of::<Engagement>()
                + 16
                + engagement.tallies.heap_bytes()
                + engagement.latest.capacity() * size_of::<Engaged>()
        });
        let unusual = item.audience().map_or(0, |audience| size_of::<Unusual>() + 96 + audience.heap_bytes());
        16 + item.json.len() + size_of_val(item.topics()) + engagement + unusual
    }
}
