//! What is said to a scorer of the operator's, and what it must answer.

use anyhow::{Context, ensure};
use fanline_model::Id;
use serde::Deserialize;

use super::batch;
use crate::rank::service::{Request, Service};

#[derive(Deserialize)]
struct Answer {
    scores: Vec<Option<f64>>,
}

/// One score for each of the JSON objects in `candidates`, or `None` if the scorer failed.
pub async fn score(scorer: &Service, reader: &Id, candidates: &[&[u8]]) -> Option<Vec<Option<f64>>> {
    let request = || {
        let joined = batch::join(candidates);
        let joined = joined.context("even abridged, the candidates are over 1 MiB; lower `candidates`")?;
        let reader = serde_json::to_vec(reader)?;
        let body = [br#"{"reader":"#, &reader[..], br#","candidates":["#, &joined[..], b"]}"].concat();
        Ok(Request { body, is_oversized: batch::is_oversized(candidates) })
    };
    let read = |answer: &[u8]| {
        let Answer { scores } = serde_json::from_slice(answer).context(r#"expected {"scores": [...]}"#)?;
        let count = candidates.len();
        ensure!(scores.len() == count, "it gave {} scores for {count} candidates", scores.len());
        Ok(scores)
    };
    scorer.call(request, read).await
}
