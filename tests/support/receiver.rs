//! A receiver of webhooks, which checks each signature with the Standard Webhooks project's own library.

use std::{collections::HashMap, sync::Arc, time::Instant};

use axum::{Router, body::Bytes, http::HeaderMap, http::StatusCode, response::IntoResponse};
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::Value;
use standardwebhooks::Webhook;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{Client, Setup, encode, eventually};

pub const SECRET: &str = "whsec_YSBzZWNyZXQgZm9yIHRlc3RzIG9ubHksIG51bWJlciAx";
pub const OTHER_SECRET: &str = "whsec_YSBzZWNyZXQgZm9yIHRlc3RzIG9ubHksIG51bWJlciAy";

#[derive(Clone)]
pub enum Answer {
    Status(u16),
    WithHeader(u16, &'static str, String),
    Never,
}

#[derive(Clone)]
pub struct Received {
    pub headers: HeaderMap,
    pub body: Bytes,
    pub at: Instant,
    pub was_accepted: bool,
}

struct State {
    answer: Box<dyn FnMut() -> Answer + Send>,
    received: Vec<Received>,
}

pub struct Receiver {
    pub url: String,
    secret: &'static str,
    state: Arc<Mutex<State>>,
    _serving: AbortOnDropHandle<std::io::Result<()>>,
}

impl Received {
    pub fn is_signed_with(&self, secret: &str) -> bool {
        Webhook::new(secret).unwrap().verify(&self.body, &self.headers).is_ok()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The body is one event, or a batch.
    pub fn events(&self) -> Vec<Value> {
        let body: Value = serde_json::from_slice(&self.body).unwrap();
        body["items"].as_array().cloned().unwrap_or_else(|| vec![body])
    }
}

impl Receiver {
    /// It accepts everything until it is told otherwise.
    pub async fn start(secret: &'static str) -> Receiver {
        let state =
            Arc::new(Mutex::new(State { answer: Box::new(|| Answer::Status(204)), received: vec![] }));
        let shared = state.clone();
        let receive = async move |headers: HeaderMap, body: Bytes| {
            let answer = {
                let mut state = shared.lock();
                let answer = (state.answer)();
                let was_accepted = matches!(answer, Answer::Status(200..300));
                state.received.push(Received { headers, body, at: Instant::now(), was_accepted });
                answer
            };
            let code = |status| StatusCode::from_u16(status).unwrap();
            match answer {
                Answer::Status(status) => code(status).into_response(),
                Answer::WithHeader(status, name, value) => (code(status), [(name, value)]).into_response(),
                Answer::Never => std::future::pending().await,
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let serving = tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        Receiver { url, secret, state, _serving: AbortOnDropHandle::new(serving) }
    }

    /// Its table of a config file, with these further lines.
    pub fn table(&self, name: &str, more: &str) -> String {
        format!("[webhooks.{name}]\nurl = '{}'\nsecret = '{}'\n{more}\n", self.url, self.secret)
    }

    pub fn answer(&self, answer: Answer) {
        self.answer_with(move || answer.clone());
    }

    pub fn answer_with(&self, answer: impl FnMut() -> Answer + Send + 'static) {
        self.state.lock().answer = Box::new(answer);
    }

    /// Refuses one request in twelve, and never answers one in a hundred.
    pub fn fail_at_random(&self, seed: u64) {
        let mut rng = StdRng::seed_from_u64(seed);
        self.answer_with(move || match rng.random_range(0..100) {
            0 => Answer::Never,
            1..9 => Answer::Status([400, 410, 429, 500][rng.random_range(0..4)]),
            _ => Answer::Status(200),
        });
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.lock().received.clone()
    }

    /// With any repeats.
    pub fn accepted(&self) -> Vec<Value> {
        let received = self.received();
        assert!(received.iter().all(|request| request.is_signed_with(self.secret)), "a signature is wrong");
        received.iter().filter(|request| request.was_accepted).flat_map(Received::events).collect()
    }

    pub async fn until_requests(&self, count: usize) {
        eventually(&format!("{count} requests have come"), async || {
            self.state.lock().received.len() >= count
        })
        .await;
    }

    pub async fn until_post(&self, id: &str) {
        let has_it = |request: &Received| {
            request.was_accepted && request.events().iter().any(|event| event["post"] == id)
        };
        eventually(&format!("{id} is delivered"), async || self.received().iter().rev().any(has_it)).await;
    }

    /// It has accepted each of `events` and no other, and was sent none before it had accepted all the earlier ones.
    pub fn assert_got_in_order(&self, events: &[Value]) {
        let numbers: HashMap<_, _> =
            events.iter().enumerate().map(|(at, event)| (event["id"].as_str(), at)).collect();
        let mut accepted = 0;
        for request in self.received() {
            assert!(request.is_signed_with(self.secret), "a signature is wrong");
            let sent = request.events();
            let first =
                *numbers.get(&sent[0]["id"].as_str()).unwrap_or_else(|| panic!("{} is unknown", sent[0]));
            assert!(first <= accepted, "event {first} came when only {accepted} had been accepted");
            assert_eq!(sent, events[first..first + sent.len()]);
            if request.was_accepted {
                accepted = accepted.max(first + sent.len());
            }
        }
        assert_eq!(accepted, events.len());
    }
}

impl Setup {
    /// Gives the binary this config file, and keeps to one storage from now on.
    pub async fn config(self, toml: &str) -> Setup {
        let (_, storage) = self.arguments().await;
        std::fs::write(storage.scratch("fanline.toml"), toml).unwrap();
        self.on(&storage).flag("config", storage.scratch("fanline.toml").display())
    }
}

impl Client {
    /// Every event so far, and the cursor after them. `query` is like `types=post.*`.
    pub async fn events_after(&self, cursor: Option<&str>, query: &str) -> (Vec<Value>, String) {
        let (mut events, mut cursor) = (vec![], cursor.map(str::to_owned));
        loop {
            let after = cursor.map_or(String::new(), |cursor| format!("&after={}", encode(&cursor)));
            let page = self.get(&format!("/v1/events?{query}{after}")).await.is(200);
            events.extend(page["items"].as_array().unwrap().iter().cloned());
            let next = page["cursor"].as_str().unwrap().to_owned();
            if page["more"] == false {
                return (events, next);
            }
            cursor = Some(next);
        }
    }

    pub async fn events(&self, query: &str) -> Vec<Value> {
        self.events_after(None, query).await.0
    }

    /// `what` is like `lag_seconds`.
    pub async fn webhook_metric(&self, what: &str, webhook: &str) -> f64 {
        self.metric(&format!(r#"fanline_webhook_{what}{{webhook="{webhook}"}}"#)).await
    }

    /// Waits until the webhook's stored place is after every event.
    pub async fn until_saved(&self, webhook: &str) {
        eventually("the place is saved", async || self.webhook_metric("lag_seconds", webhook).await == 0.0)
            .await;
    }
}
