//! What is recorded of every request: its id, its count and latency, and perhaps a line of the log.
//!
//! A warm page takes microseconds, so this is one hand-written layer. Each route has its own instance, which
//! finds its series once and keeps them.

use std::{
    convert::Infallible,
    num::NonZeroU32,
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Instant,
};

use axum::{
    Router,
    extract::{MatchedPath, Request},
    http::{HeaderName, HeaderValue, Method, StatusCode, Uri},
    response::Response,
    routing::{Route, future::RouteFuture},
};
use bytes::Bytes;
use fanline_feeds::metrics::{Metrics, RouteSeries};
use fanline_model::Error;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tower_service::Service;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const LONGEST_REQUEST_ID: usize = 64;
const METHODS: [&str; 8] = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "other"];
/// An outage fails every request, and a few lines say as much as all of them.
const FAILURES_LOGGED: Quota = Quota::per_second(NonZeroU32::MIN).allow_burst(NonZeroU32::new(10).unwrap());

pub fn observe(router: Router, metrics: Arc<Metrics>, access_log: bool) -> Router {
    let failures = RateLimiter::direct(FAILURES_LOGGED);
    let recorder = Arc::new(Recorder { metrics, access_log, failures, unlogged: AtomicU64::new(0) });
    router.layer(tower_layer::layer_fn(move |route| {
        let series = Default::default();
        Observed { route, record: Arc::new(RouteRecord { recorder: recorder.clone(), series }) }
    }))
}

struct Recorder {
    metrics: Arc<Metrics>,
    access_log: bool,
    failures: DefaultDirectRateLimiter,
    unlogged: AtomicU64,
}

struct RouteRecord {
    recorder: Arc<Recorder>,
    series: [OnceLock<RouteSeries>; METHODS.len()],
}

#[derive(Clone)]
struct Observed {
    route: Route,
    record: Arc<RouteRecord>,
}

struct Answering {
    answer: RouteFuture<Infallible>,
    record: Arc<RouteRecord>,
    method: usize,
    id: Option<HeaderValue>,
    /// Kept only for the access log.
    uri: Option<Box<Uri>>,
    began: Instant,
}

impl Service<Request> for Observed {
    type Response = Response;
    type Error = Infallible;
    type Future = Answering;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Answering {
        let (record, method) = (self.record.clone(), method_index(request.method()));
        record.series[method].get_or_init(|| {
            let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str);
            record.recorder.metrics.route_series(METHODS[method], route)
        });
        let id = request.headers().get(REQUEST_ID).filter(|id| is_plain(id.as_bytes())).cloned();
        let uri = record.recorder.access_log.then(|| Box::new(request.uri().clone()));
        Answering { began: Instant::now(), answer: self.route.call(request), record, method, id, uri }
    }
}

impl Future for Answering {
    type Output = Result<Response, Infallible>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Self::Output> {
        let Ok(mut response) = ready!(Pin::new(&mut self.answer).poll(cx));
        let (status, seconds) = (response.status(), self.began.elapsed().as_secs_f64());
        let id = self.id.take().unwrap_or_else(new_request_id);
        let series = self.record.series[self.method].get().expect("the call found them");
        series.record(status.as_u16(), seconds);
        if status >= StatusCode::TOO_MANY_REQUESTS {
            self.record.recorder.note_failure(series, &id, &response);
        }
        if let Some(uri) = &self.uri {
            // Never the query, which may hold a token.
            tracing::info!(
                target: "fanline::access",
                request_id = id.to_str().ok(),
                method = series.method,
                path = uri.path(),
                status = status.as_u16(),
                micros = (seconds * 1e6) as u64,
                "answered"
            );
        }
        response.headers_mut().insert(REQUEST_ID, id);
        Poll::Ready(Ok(response))
    }
}

impl Recorder {
    #[cold]
    fn note_failure(&self, series: &RouteSeries, id: &HeaderValue, response: &Response) {
        let Some(error) = response.extensions().get::<Error>() else { return };
        self.metrics.count_failure(error.code);
        if error.is_refusal() {
            return;
        }
        if self.failures.check().is_err() {
            self.unlogged.fetch_add(1, Relaxed);
            return;
        }
        tracing::error!(
            request_id = id.to_str().ok(),
            method = series.method,
            route = series.route,
            status = error.code.status(),
            code = error.code.name(),
            cause = error.detail,
            unlogged = Some(self.unlogged.swap(0, Relaxed)).filter(|count| *count > 0),
            "a request failed"
        );
    }
}

fn method_index(method: &Method) -> usize {
    METHODS.iter().position(|name| *name == method.as_str()).unwrap_or(METHODS.len() - 1)
}

/// Safe to put in a log line and a header as it is.
fn is_plain(id: &[u8]) -> bool {
    (1..=LONGEST_REQUEST_ID).contains(&id.len())
        && id.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(byte))
}

fn new_request_id() -> HeaderValue {
    let bits: u64 = rand::random();
    let digits: [u8; 16] =
        std::array::from_fn(|index| b"0123456789abcdef"[(bits >> (4 * index)) as usize % 16]);
    HeaderValue::from_maybe_shared(Bytes::copy_from_slice(&digits)).expect("digits are a header's value")
}
