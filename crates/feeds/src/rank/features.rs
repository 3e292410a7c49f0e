//! What a scorer may know of a candidate. Each value is one that the reader could be shown.

use std::{borrow::Cow, cell::OnceCell, fmt};

use fanline_model::{Tallies, Time, UserId};
use serde_json::Value;

use super::{signals::Signals, sources::judge::is_public};
use crate::{
    feed::viewer::Viewer,
    node::{Affinities, Attempt, Item},
};

/// The points of engagement with an author at which affinity is one half.
const HALF_AFFINITY: f64 = 5.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Feature {
    AgeHours,
    Reactions,
    Comments,
    Affinity,
    Interest,
    Similarity,
    Popularity,
    Less,
    IsOwn,
    IsFriend,
    IsRepost,
    IsSeen,
    ReactionsOf(String),
    Kind(String),
    Reason(String),
    Data(Vec<String>),
}

/// The features that have a name of one word. An external scorer is sent all of them.
pub static PLAIN: [(&str, Feature); 12] = [
    ("age_hours", Feature::AgeHours),
    ("reactions", Feature::Reactions),
    ("comments", Feature::Comments),
    ("affinity", Feature::Affinity),
    ("interest", Feature::Interest),
    ("similarity", Feature::Similarity),
    ("popularity", Feature::Popularity),
    ("less", Feature::Less),
    ("is_own", Feature::IsOwn),
    ("is_friend", Feature::IsFriend),
    ("is_repost", Feature::IsRepost),
    ("is_seen", Feature::IsSeen),
];

impl Feature {
    /// Whether it needs [`Signals`].
    pub fn is_learnt(&self) -> bool {
        matches!(self, Feature::Interest | Feature::Similarity | Feature::Popularity | Feature::Less)
    }

    /// `path` is a name split at its dots.
    pub fn named(path: &[String]) -> Result<Feature, String> {
        let plain = PLAIN.iter().find(|(name, _)| *name == path[0]);
        match (path[0].as_str(), &path[1..], plain) {
            (_, [], Some((_, feature))) => Ok(feature.clone()),
            ("data", fields @ [_, ..], _) => Ok(Feature::Data(fields.to_vec())),
            ("reactions", [kind], _) => Ok(Feature::ReactionsOf(kind.clone())),
            ("kind", [kind], _) => Ok(Feature::Kind(kind.clone())),
            ("reason", [name], _) => Ok(Feature::Reason(name.clone())),
            _ => Err(format!(
                "there is no feature {:?}; there are {}, reactions.KIND, kind.KIND, reason.REASON and data.FIELD",
                path.join("."),
                PLAIN.each_ref().map(|(name, _)| *name).join(", "),
            )),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Feature::ReactionsOf(kind) => write!(f, "reactions.{kind}"),
            Feature::Kind(kind) => write!(f, "kind.{kind}"),
            Feature::Reason(reason) => write!(f, "reason.{reason}"),
            Feature::Data(path) => write!(f, "data.{}", path.join(".")),
            plain => {
                f.write_str(PLAIN.iter().find(|(_, feature)| feature == plain).map_or("", |(name, _)| name))
            }
        }
    }
}

/// One candidate, as one reader sees it.
pub struct Subject<'s> {
    viewer: &'s Viewer<'s, 's>,
    item: &'s Item,
    pub reason: &'s str,
    signals: &'s Signals,
    /// Its similarity is at least this.
    pub offered_similarity: f32,
    now: Time,
    /// The post itself, or for a repost its original.
    shown: &'s Item,
    /// The post's own, and for a repost its original's.
    counts: [Option<Cow<'s, Tallies>>; 2],
    data: OnceCell<Value>,
}

impl<'s> Subject<'s> {
    pub fn new(
        viewer: &'s Viewer<'s, 's>,
        item: &'s Item,
        reason: &'s str,
        signals: &'s Signals,
        now: Time,
    ) -> Attempt<Self> {
        let counts =
            |item: &'s Item| Ok(viewer.counts(item)?.map(Cow::Owned).or(item.tallies().map(Cow::Borrowed)));
        let original = item.reposted().map_or(Ok(None), |original| viewer.item(original))?;
        let counts = [counts(item)?, original.map_or(Ok(None), counts)?];
        let (shown, data) = (original.unwrap_or(item), OnceCell::new());
        Ok(Subject { viewer, item, reason, signals, offered_similarity: 0.0, now, shown, counts, data })
    }

    pub fn similarity(&self) -> Attempt<f32> {
        let graph = self.viewer.view.engagements();
        let learnt = self.if_public(self.signals.similar.similarity(graph, self.shown.key.position))?;
        Ok(learnt.max(self.offered_similarity))
    }

    /// The reader may not see all who engaged with a post that is not public.
    fn if_public(&self, value: f32) -> Attempt<f32> {
        Ok(if value > 0.0 && is_public(self.viewer, self.shown)? { value } else { 0.0 })
    }

    /// Always finite.
    pub fn measure(&self, feature: &Feature) -> Attempt<f64> {
        let (view, item) = (self.viewer.view, self.item);
        let reader = self.viewer.user().unwrap_or(UserId::STRANGER);
        Ok(match feature {
            Feature::AgeHours => (self.now.0 - item.key.created_at.0).max(0) as f64 / 3_600e6,
            Feature::Reactions => self.count(Tallies::reaction_total),
            Feature::Comments => self.count(|counts| counts.comments),
            Feature::ReactionsOf(kind) => self.count(|counts| counts.reactions.get(kind).map_or(0, |it| *it)),
            Feature::Affinity => {
                let points = f64::from(view.get::<Affinities>(&reader)?.points(item.author));
                points / (points + HALF_AFFINITY)
            }
            Feature::Interest => self.signals.taste.interest(self.shown).into(),
            Feature::Similarity => self.similarity()?.into(),
            Feature::Popularity => {
                self.if_public(self.signals.heat.popularity(self.shown.key.position))?.into()
            }
            Feature::Less => self.signals.taste.less(self.shown).into(),
            Feature::IsOwn => (item.author == reader).into(),
            Feature::IsFriend => self.viewer.is_friend(item.author)?.into(),
            Feature::IsRepost => item.reposted().is_some().into(),
            Feature::IsSeen => self.viewer.has_seen(item.key.position)?.into(),
            Feature::Kind(kind) => (item.kind() == kind).into(),
            Feature::Reason(reason) => (self.reason == reason).into(),
            Feature::Data(path) => {
                view.require_text(item)?;
                let data = self.data.get_or_init(|| item.fields().data);
                match path.iter().try_fold(data, |value, field| value.get(field)) {
                    Some(Value::Bool(flag)) => (*flag).into(),
                    value => value.and_then(Value::as_f64).unwrap_or(0.0),
                }
            }
        })
    }

    fn count(&self, of: impl Fn(&Tallies) -> i64) -> f64 {
        self.counts.iter().flatten().map(|counts| of(counts)).sum::<i64>() as f64
    }
}
