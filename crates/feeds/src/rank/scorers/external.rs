//! A scorer behind an HTTP endpoint of the operator's.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use fanline_model::Id;
use parking_lot::Mutex;
use reqwest::{Client, header::CONTENT_TYPE, redirect::Policy};
use serde::Deserialize;
use url::Url;

use super::{batch, breaker::Breaker};

const LONGEST_ANSWER: usize = 1 << 20;
const WARN_EVERY: Duration = Duration::from_secs(10);

pub struct External {
    ranking: String,
    url: Url,
    deadline: Duration,
    client: Client,
    breaker: Mutex<Breaker>,
    warned_at: Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
struct Answer {
    scores: Vec<Option<f64>>,
}

impl External {
    pub fn new(ranking: &str, url: Url, deadline: Duration) -> Result<External> {
        // Candidates may be private posts, so they go to the address that was named and nowhere else.
        let client = Client::builder().no_proxy().redirect(Policy::none());
        // A machine with no certificates can still reach a plain HTTP scorer.
        let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client }.build()?;
        let (breaker, warned_at) = Default::default();
        Ok(External { ranking: ranking.into(), url, deadline, client, breaker, warned_at })
    }

    /// One score for each of the JSON objects in `candidates`, or `None` if the scorer failed.
    pub async fn score(&self, reader: &Id, candidates: &[&[u8]]) -> Option<Vec<Option<f64>>> {
        if !self.breaker.lock().admits(Instant::now()) {
            return None;
        }
        let Some(joined) = batch::join(candidates) else {
            self.warn(&anyhow!("even abridged, the candidates are over 1 MiB; lower `candidates`"));
            return None;
        };
        let reader = serde_json::to_vec(reader).expect("an id is JSON");
        let body = [br#"{"reader":"#, &reader[..], br#","candidates":["#, &joined[..], b"]}"].concat();
        let outcome = tokio::time::timeout(self.deadline, self.ask(body, candidates.len())).await;
        match outcome.unwrap_or_else(|_| Err(anyhow!("no answer within {:?}", self.deadline))) {
            Ok(scores) => {
                if self.breaker.lock().succeeded() {
                    tracing::info!("the scorer of the ranking {} answers again", self.ranking);
                }
                Some(scores)
            }
            Err(cause) => {
                // Otherwise one user's large posts could switch the scorer off for everyone.
                if !batch::is_oversized(candidates) {
                    self.breaker.lock().failed(Instant::now());
                }
                self.warn(&cause);
                None
            }
        }
    }

    async fn ask(&self, body: Vec<u8>, count: usize) -> Result<Vec<Option<f64>>> {
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body);
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(response.status().is_success(), "it answered {}", response.status());
        let mut answer = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            ensure!(answer.len() + chunk.len() <= LONGEST_ANSWER, "its answer is over 1 MiB");
            answer.extend_from_slice(&chunk);
        }
        // The parser would also take a bare list for the object.
        ensure!(answer.trim_ascii_start().starts_with(b"{"), "its answer is not a JSON object");
        let Answer { scores } = serde_json::from_slice(&answer).context(r#"expected {"scores": [...]}"#)?;
        ensure!(scores.len() == count, "it gave {} scores for {count} candidates", scores.len());
        Ok(scores)
    }

    fn warn(&self, cause: &anyhow::Error) {
        let mut warned_at = self.warned_at.lock();
        if warned_at.is_none_or(|at| at.elapsed() >= WARN_EVERY) {
            *warned_at = Some(Instant::now());
            tracing::warn!(
                "the scorer of the ranking {} failed: {:.300}",
                self.ranking,
                format!("{cause:#}")
            );
        }
    }
}
