//! What a reader's own latest acts say of them.

use fanline_model::{Position, TopicId, UserId};
use foldhash::{HashMap, HashSet};

use crate::{
    feed::viewer::Viewer,
    node::{Act, Affinities, Attempt, Item, Less, Reacted, try_all},
    rank::sources::judge::is_public,
};

const POSTS_CONSIDERED: usize = 128;
/// The points for a topic at which interest is one half.
const HALF_INTEREST: f32 = 5.0;

#[derive(Default)]
pub struct Taste {
    /// Those that the reader engaged with and that anyone may see, latest first.
    pub public_posts: Vec<Position>,
    topics: HashMap<TopicId, Counts>,
    /// How many of each author's posts the reader wants less of.
    less_by_author: HashMap<UserId, f32>,
}

/// Posts on one topic.
#[derive(Clone, Copy, Default)]
struct Counts {
    engaged: f32,
    less: f32,
}

impl Counts {
    fn points(self) -> f32 {
        (self.engaged - 2.0 * self.less).max(0.0)
    }
}

impl Taste {
    pub fn of(viewer: &Viewer) -> Attempt<Taste> {
        let (Some((reader, _)), view) = (viewer.living(), viewer.view) else { return Ok(Taste::default()) };
        view.prefetch::<Affinities>(&reader);
        let (less, reacted) = (view.get::<Less>(&reader), view.get::<Reacted>(&reader));
        let (less, mut met) = (less?, HashSet::default());
        // The graph knows the order, and comments. A reader who has been away may have left it.
        let engaged = view.engagements().by(reader).map(Act::post).chain(reacted?.posts());
        let engaged = engaged.filter(|post| !less.has(*post) && met.insert(*post)).take(POSTS_CONSIDERED);
        let engaged = try_all(engaged.map(|post| shown(viewer, post)));
        let unwanted = try_all(less.latest.iter().map(|post| shown(viewer, *post)))?;

        let (engaged, mut taste) = (Vec::from_iter(engaged?.into_iter().flatten()), Taste::default());
        for (item, is_public) in
            engaged.iter().zip(try_all(engaged.iter().map(|item| is_public(viewer, item)))?)
        {
            taste.public_posts.extend(is_public.then_some(item.key.position));
            item.topics().iter().for_each(|topic| taste.topics.entry(*topic).or_default().engaged += 1.0);
        }
        for item in unwanted.into_iter().flatten() {
            *taste.less_by_author.entry(item.author).or_default() += 1.0;
            item.topics().iter().for_each(|topic| taste.topics.entry(*topic).or_default().less += 1.0);
        }
        Ok(taste)
    }

    /// Each topic that the reader is interested in, with its points.
    pub fn interests(&self) -> impl Iterator<Item = (TopicId, f32)> {
        self.topics
            .iter()
            .map(|(topic, counts)| (*topic, counts.points()))
            .filter(|(_, points)| *points > 0.0)
    }

    /// From 0 towards 1.
    pub fn interest(&self, item: &Item) -> f32 {
        let points = self.counts(item).map(Counts::points).fold(0.0, f32::max);
        points / (points + HALF_INTEREST)
    }

    /// From 0 towards 1. One mark says little against a topic that the reader often engages with.
    pub fn less(&self, item: &Item) -> f32 {
        let by_author = self.less_by_author.get(&item.author).copied().unwrap_or(0.0);
        let by_topic = self.counts(item).map(|counts| counts.less / (1.0 + counts.engaged / 4.0));
        let marks = by_author + by_topic.fold(0.0, f32::max);
        marks / (marks + 1.0)
    }

    fn counts(&self, item: &Item) -> impl Iterator<Item = Counts> {
        item.topics().iter().filter_map(|topic| self.topics.get(topic).copied())
    }
}

/// A post that the viewer sees, or for a repost its original.
fn shown<'v>(viewer: &Viewer<'_, 'v>, post: Position) -> Attempt<Option<&'v Item>> {
    let item = viewer.item(post)?;
    item.and_then(Item::reposted).map_or(Ok(item), |original| viewer.item(original))
}
