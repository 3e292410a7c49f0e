//! Strict reading of a request's parts. Each refusal names the parameter or field, and the cause.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::request::Parts,
};
use fanline_feeds::feed::lists::Paging;
use fanline_model::{Code, Id, Result, limits};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use serde::{Deserialize, de::DeserializeOwned};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};
use utoipa::IntoParams;

use super::{
    App,
    auth::Caller,
    problem::{Answer, Failure},
};

/// A body earns time by arriving at least this fast.
const SLOWEST_BYTES_A_SECOND: u64 = 64 << 10;

/// The caller and the query. Every method but GET and HEAD needs the key or the scope `write`.
pub struct Call<Q = NoParameters>(pub Caller, pub Q);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

/// The path's parameters, in order.
pub struct Ids<const N: usize>(pub [Id; N]);

/// A JSON object, and its share of the memory for bodies, which a handler holds until it has answered.
pub struct Body<T>(pub T, pub Held);

pub struct Held {
    _permit: Option<OwnedSemaphorePermit>,
}

/// Bytes of request bodies in memory. Users' tokens have their own, so that they cannot crowd out the key.
pub struct BodyBudget {
    key: Arc<Semaphore>,
    tokens: Arc<Semaphore>,
}

impl Default for BodyBudget {
    fn default() -> BodyBudget {
        BodyBudget { key: Arc::new(Semaphore::new(72 << 20)), tokens: Arc::new(Semaphore::new(24 << 20)) }
    }
}

/// Left on a request by [`Call`] when the caller is a token.
#[derive(Clone)]
struct FromToken;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Limit(pub usize);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    pub limit: Limit,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl ListParameters {
    pub fn paging(&self) -> Paging<'_> {
        Paging { limit: self.limit.0, cursor: self.cursor.as_deref() }
    }
}

impl Default for Limit {
    fn default() -> Limit {
        Limit(limits::DEFAULT_PAGE_ITEMS)
    }
}

impl TryFrom<String> for Limit {
    type Error = String;

    fn try_from(text: String) -> Result<Limit, String> {
        let limit = text.parse().ok().filter(|limit| (1..=limits::PAGE_ITEMS).contains(limit));
        limit.map(Limit).ok_or_else(|| format!("{text:?} is not a number from 1 to {}", limits::PAGE_ITEMS))
    }
}

impl<Q: DeserializeOwned> FromRequestParts<App> for Call<Q> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let caller = app.0.guard.identify(&parts.headers)?;
        if !parts.method.is_safe() {
            caller.must_write()?;
            if caller.user().is_some() {
                parts.extensions.insert(FromToken);
            }
        }
        Ok(Call(caller, parse_query(parts.uri.query().unwrap_or_default())?))
    }
}

pub fn parse_query<Q: DeserializeOwned>(query: &str) -> Result<Q> {
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs)
        .map_err(|error| Code::InvalidParameter.because(detail("query", &error)))
}

impl<const N: usize> FromRequestParts<App> for Ids<N> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let raw = RawPathParams::from_request_parts(parts, app).await;
        let raw =
            raw.map_err(|_| Code::InvalidParameter.because("path: an id must be percent-encoded UTF-8"))?;
        let id = |(name, value): (&str, &str)| {
            value.parse().map_err(|cause| Code::InvalidParameter.because(format!("{name}: {cause}")))
        };
        let ids = raw.iter().map(id).collect::<Result<Vec<Id>>>()?;
        Ok(Ids(ids.try_into().expect("a handler takes as many ids as its path has")))
    }
}

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &App) -> Answer<Self> {
        let (bytes, held) = read_body(request, app, limits::REQUEST_BYTES).await?;
        Ok(Body(parse_body(&bytes)?, held))
    }
}

pub async fn read_body(request: Request, app: &App, most: usize) -> Result<(Vec<u8>, Held)> {
    let too_large = || Code::TooLarge.because(format!("body: the limit is {} MiB", most >> 20));
    let budget = if request.extensions().get::<FromToken>().is_some() {
        &app.0.bodies.tokens
    } else {
        &app.0.bodies.key
    };
    let mut body = request.into_body();
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    let start = Instant::now() + app.config().tuning.read_timeout;
    let (mut bytes, mut held) = (Vec::new(), None::<OwnedSemaphorePermit>);
    loop {
        let earned = Duration::from_millis(bytes.len() as u64 * 1000 / SLOWEST_BYTES_A_SECOND);
        let deadline = (start + earned).min(Instant::now() + app.config().tuning.read_timeout);
        let frame = timeout_at(deadline, body.frame()).await;
        let Some(frame) = frame.map_err(|_| Code::RequestTimeout.because("body: it arrived too slowly"))?
        else {
            return Ok((bytes, Held { _permit: held }));
        };
        let frame =
            frame.map_err(|_| Code::MalformedBody.because("body: it was cut short or badly framed"))?;
        let data = frame.into_data().unwrap_or_default();
        if bytes.len() + data.len() > most {
            return Err(too_large());
        }
        let more = budget.clone().try_acquire_many_owned(data.len() as u32);
        let more =
            more.map_err(|_| Code::Overloaded.because("body: too many large requests are in progress"))?;
        match &mut held {
            Some(held) => held.merge(more),
            None => held = Some(more),
        }
        bytes.extend_from_slice(&data);
    }
}

/// No body at all is an empty object, so that a missing field is named.
pub fn parse_body<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = match bytes.trim_ascii() {
        [] => b"{}",
        [b'{', ..] => bytes,
        _ => return Err(Code::MalformedBody.because("body: expected a JSON object")),
    };
    serde_json::from_slice(bytes).map_err(|error| {
        let code = if error.is_data() { Code::InvalidField } else { Code::MalformedBody };
        // Tracking the path slows parsing, so it is done only to explain a failure.
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes)) {
            Err(placed) => code.because(detail("body", &placed)),
            Ok(_) => code.because(format!("body: {error}")),
        }
    })
}

fn detail<E: std::fmt::Display>(whole: &str, error: &serde_path_to_error::Error<E>) -> String {
    match error.path().to_string().as_str() {
        "." | "?" => format!("{whole}: {}", error.inner()),
        path => format!("{path}: {}", error.inner()),
    }
}
