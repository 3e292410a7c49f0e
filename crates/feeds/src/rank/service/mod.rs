//! An HTTP endpoint of the operator's, a scorer or a source, behind a deadline and a circuit breaker.

mod breaker;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use breaker::Breaker;
use parking_lot::Mutex;
use reqwest::{Client, header::CONTENT_TYPE, redirect::Policy};
use url::Url;

const LONGEST_ANSWER: usize = 1 << 20;
const WARN_EVERY: Duration = Duration::from_secs(10);

pub struct Service {
    /// What the log calls it.
    title: String,
    url: Url,
    deadline: Duration,
    client: Client,
    breaker: Mutex<Breaker>,
    warned_at: Mutex<Option<Instant>>,
}

pub struct Request {
    pub body: Vec<u8>,
    /// A failure then does not count against the service, or one user's large posts could switch it off for everyone.
    pub is_oversized: bool,
}

impl Service {
    pub fn new(title: String, url: Url, deadline: Duration) -> Result<Service> {
        // Requests may hold private posts, so they go to the address that was named and nowhere else.
        let client = Client::builder().no_proxy().redirect(Policy::none());
        // A machine with no certificates can still reach a plain HTTP service.
        let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client }.build()?;
        let (breaker, warned_at) = Default::default();
        Ok(Service { title, url, deadline, client, breaker, warned_at })
    }

    /// `None` if the service failed, or is being left alone. `read` is given a JSON object.
    pub async fn call<T>(
        &self,
        request: impl FnOnce() -> Result<Request>,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Option<T> {
        if !self.breaker.lock().admits(Instant::now()) {
            return None;
        }
        let Request { body, is_oversized } = request().inspect_err(|cause| self.warn(cause)).ok()?;
        let answer = tokio::time::timeout(self.deadline, self.post(body)).await;
        let answer = answer.unwrap_or_else(|_| Err(anyhow!("no answer within {:?}", self.deadline)));
        match answer.and_then(|answer| read(&answer)) {
            Ok(value) => {
                if self.breaker.lock().succeeded() {
                    tracing::info!("{} answers again", self.title);
                }
                Some(value)
            }
            Err(cause) => {
                if !is_oversized {
                    self.breaker.lock().failed(Instant::now());
                }
                self.warn(&cause);
                None
            }
        }
    }

    async fn post(&self, body: Vec<u8>) -> Result<Vec<u8>> {
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body);
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(response.status().is_success(), "it answered {}", response.status());
        let mut answer = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            ensure!(answer.len() + chunk.len() <= LONGEST_ANSWER, "its answer is over 1 MiB");
            answer.extend_from_slice(&chunk);
        }
        // The parser would also take a bare list for an object.
        ensure!(answer.trim_ascii_start().starts_with(b"{"), "its answer is not a JSON object");
        Ok(answer)
    }

    fn warn(&self, cause: &anyhow::Error) {
        let mut warned_at = self.warned_at.lock();
        if warned_at.is_none_or(|at| at.elapsed() >= WARN_EVERY) {
            *warned_at = Some(Instant::now());
            tracing::warn!("{} failed: {:.300}", self.title, format!("{cause:#}"));
        }
    }
}
