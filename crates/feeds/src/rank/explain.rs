//! What `explain=true` adds to an item.

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::{
    Ranking,
    diversity::Rule,
    features::{PLAIN, Subject},
    formula::Formula,
};
use crate::node::Attempt;

/// What cannot be measured again when an entry is shown.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Record {
    /// `None` if the scorer failed.
    pub score: Option<f32>,
    pub similarity: f32,
    /// The last rule that let a lower entry pass it.
    pub held_by: Option<Rule>,
}

/// Adds a last field to the item that ends `out`.
pub fn write(
    out: &mut Vec<u8>,
    ranking: &Ranking,
    subject: &Subject,
    score: Option<f32>,
    moved_by: Option<Rule>,
) -> Attempt<()> {
    let mentioned = ranking.formulas().flat_map(Formula::mentions).map(|(feature, _)| feature);
    let mut features = Map::new();
    for feature in PLAIN.iter().map(|(_, feature)| feature).chain(mentioned) {
        features.insert(feature.to_string(), subject.measure(feature)?.into());
    }
    out.pop();
    out.extend_from_slice(br#","ranking":"#);
    let ranking =
        json!({"score": score, "source": subject.reason, "moved_by": moved_by, "features": features});
    serde_json::to_writer(&mut *out, &ranking).expect("a value is JSON");
    out.push(b'}');
    Ok(())
}
