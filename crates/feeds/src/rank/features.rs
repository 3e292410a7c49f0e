//! What a scorer may know of a candidate. Each value is one that the reader could be shown.

use std::{borrow::Cow, cell::OnceCell};

use fanline_model::{Tallies, Time, UserId};
use serde_json::Value;

use super::Reason;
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
    IsOwn,
    IsFriend,
    IsRepost,
    IsSeen,
    ReactionsOf(String),
    Kind(String),
    Reason(Reason),
    Data(Vec<String>),
}

/// The features that have a name of one word. An external scorer is sent all of them.
pub static PLAIN: [(&str, Feature); 8] = [
    ("age_hours", Feature::AgeHours),
    ("reactions", Feature::Reactions),
    ("comments", Feature::Comments),
    ("affinity", Feature::Affinity),
    ("is_own", Feature::IsOwn),
    ("is_friend", Feature::IsFriend),
    ("is_repost", Feature::IsRepost),
    ("is_seen", Feature::IsSeen),
];

impl Feature {
    /// `path` is a name split at its dots.
    pub fn named(path: &[String]) -> Result<Feature, String> {
        let plain = PLAIN.iter().find(|(name, _)| *name == path[0]);
        match (path[0].as_str(), &path[1..], plain) {
            (_, [], Some((_, feature))) => Ok(feature.clone()),
            ("data", fields @ [_, ..], _) => Ok(Feature::Data(fields.to_vec())),
            ("reactions", [kind], _) => Ok(Feature::ReactionsOf(kind.clone())),
            ("kind", [kind], _) => Ok(Feature::Kind(kind.clone())),
            ("reason", [name], _) => {
                let reason = Reason::ALL.into_iter().find(|reason| reason.name() == name);
                let known = Reason::ALL.map(Reason::name).join(", ");
                reason.map(Feature::Reason).ok_or_else(|| format!("{name:?} is not one of {known}"))
            }
            _ => Err(format!(
                "there is no feature {:?}; there are {}, reactions.KIND, kind.KIND, reason.REASON and data.FIELD",
                path.join("."),
                PLAIN.each_ref().map(|(name, _)| *name).join(", "),
            )),
        }
    }
}

/// One candidate, as one reader sees it.
pub struct Subject<'s> {
    viewer: &'s Viewer<'s, 's>,
    item: &'s Item,
    reason: Option<Reason>,
    now: Time,
    /// The post's own, and for a repost its original's.
    counts: [Option<Cow<'s, Tallies>>; 2],
    data: OnceCell<Value>,
}

impl<'s> Subject<'s> {
    pub fn new(
        viewer: &'s Viewer<'s, 's>,
        item: &'s Item,
        reason: Option<Reason>,
        now: Time,
    ) -> Attempt<Self> {
        let counts =
            |item: &'s Item| Ok(viewer.counts(item)?.map(Cow::Owned).or(item.tallies().map(Cow::Borrowed)));
        let original = item.reposted().map_or(Ok(None), |original| viewer.item(original))?;
        let counts = [counts(item)?, original.map_or(Ok(None), counts)?];
        Ok(Subject { viewer, item, reason, now, counts, data: OnceCell::new() })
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
            Feature::IsOwn => (item.author == reader).into(),
            Feature::IsFriend => self.viewer.is_friend(item.author)?.into(),
            Feature::IsRepost => item.reposted().is_some().into(),
            Feature::IsSeen => self.viewer.has_seen(item.key.position)?.into(),
            Feature::Kind(kind) => (item.kind() == kind).into(),
            Feature::Reason(reason) => (self.reason == Some(*reason)).into(),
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
