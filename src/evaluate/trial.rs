//! Splits a history into what the server is told and what it should find.

use anyhow::{Context, Result, ensure};
use fanline_model::{BatchFollow, Id, NewPost, Time};
use foldhash::{HashMap, HashSet};

use super::Engagement;

#[derive(Default)]
pub struct History {
    pub engagements: Vec<Engagement>,
    /// Each has an id.
    pub posts: Vec<NewPost>,
    pub follows: Vec<BatchFollow>,
}

#[derive(Clone, Copy)]
pub struct HoldOut {
    pub one_in: u32,
    /// The latest engagements, and not a draw from all times.
    pub latest: bool,
    /// The most readers to ask for.
    pub readers: usize,
}

pub struct Trial {
    /// What the server is told. Every post that is engaged with is in it.
    pub known: History,
    /// When that history ends, if anything in it has a time.
    pub end: Option<Time>,
    /// How many of the posts were made up, because only engagements named them.
    pub stand_ins: usize,
    /// The pairs of a user and a post that were held out, and the users who have any.
    pub held_out: usize,
    pub users_with_held_out: usize,
    /// Some of those users, or all.
    pub readers: Vec<Reader>,
}

pub struct Reader {
    pub id: Id,
    /// What they wrote, or are known to have engaged with.
    pub known: HashSet<Id>,
    /// Never empty.
    pub held_out: HashSet<Id>,
}

impl Trial {
    pub fn new(History { engagements, mut posts, follows }: History, hold_out: HoldOut) -> Result<Trial> {
        ensure!(!engagements.is_empty(), "there are no engagements in it");
        let given = HashSet::from_iter(posts.iter().filter_map(|post| post.id.clone()));
        complete(&mut posts, &engagements, &given);
        let cut = hold_out.latest.then(|| cut(&engagements, hold_out.one_in)).transpose()?;
        let end = cut.or_else(|| {
            let times = engagements.iter().map(|engagement| engagement.time);
            times.chain(posts.iter().map(|post| post.created_at)).max().flatten()
        });
        // No feed could have shown a post that was not written yet.
        posts.retain(|post| post.created_at <= end);
        let ids = HashSet::from_iter(posts.iter().filter_map(|post| post.id.as_ref()));
        let is_held_out = |engagement: &Engagement| match cut {
            Some(cut) => engagement.time > Some(cut),
            None => {
                crc32(&format!("{} {}", engagement.user, engagement.post)).is_multiple_of(hold_out.one_in)
            }
        };
        let (hidden, engagements): (Vec<_>, Vec<_>) = engagements
            .into_iter()
            .filter(|engagement| ids.contains(&engagement.post))
            .partition(is_held_out);
        let stand_ins = ids.iter().filter(|id| !given.contains(**id)).count();

        let known = History { engagements, posts, follows };
        let mut readers = readers(&known, hidden);
        ensure!(
            !readers.is_empty(),
            "no engagement that a feed could bring back is held out; give more of them, or a smaller --one-in"
        );
        let held_out = readers.iter().map(|reader| reader.held_out.len()).sum();
        let users_with_held_out = readers.len();
        readers.truncate(hold_out.readers);
        Ok(Trial { known, end, stand_ins, held_out, users_with_held_out, readers })
    }
}

/// Adds each post that only engagements name, by an author of its own, and dates each undated one at its first engagement.
fn complete(posts: &mut Vec<NewPost>, engagements: &[Engagement], given: &HashSet<Id>) {
    let mut first_engaged = HashMap::<&Id, Option<Time>>::default();
    for Engagement { post, time, .. } in engagements {
        let earlier = first_engaged.get(post).copied();
        if earlier.is_none() && !given.contains(post) {
            let author = Id::trusted(format!("stand-in author {}", posts.len()));
            posts.push(NewPost { id: Some(post.clone()), ..NewPost::by(author) });
        }
        first_engaged.insert(post, earlier.unwrap_or(*time).min(*time));
    }
    for post in posts {
        post.created_at = post.created_at.or_else(|| *first_engaged.get(post.id.as_ref()?)?);
    }
}

/// The time after which one in `one_in` of the engagements come.
fn cut(engagements: &[Engagement], one_in: u32) -> Result<Time> {
    let times: Option<Vec<Time>> = engagements.iter().map(|engagement| engagement.time).collect();
    let mut times = times.context("--latest needs a column of times, such as created_at")?;
    let last_known = times.len() - times.len() / one_in as usize - 1;
    Ok(*times.select_nth_unstable(last_known).1)
}

/// In an order that looks random, and is the same in every run.
fn readers(known: &History, hidden: Vec<Engagement>) -> Vec<Reader> {
    let mut readers = HashMap::<Id, Reader>::default();
    for Engagement { user, post, .. } in hidden {
        let new =
            |id: &Id| Reader { id: id.clone(), known: HashSet::default(), held_out: HashSet::default() };
        readers.entry(user).or_insert_with_key(new).held_out.insert(post);
    }
    let engaged = known.engagements.iter().map(|engagement| (&engagement.user, &engagement.post));
    let written = known.posts.iter().filter_map(|post| Some((&post.author, post.id.as_ref()?)));
    for (user, post) in engaged.chain(written) {
        if let Some(reader) = readers.get_mut(user) {
            reader.held_out.remove(post);
            reader.known.insert(post.clone());
        }
    }
    let mut readers = Vec::from_iter(readers.into_values().filter(|reader| !reader.held_out.is_empty()));
    readers.sort_by_cached_key(|reader| (crc32(&reader.id), reader.id.clone()));
    readers
}

fn crc32(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}
