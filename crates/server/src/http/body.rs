//! Reads a request's JSON body, within limits of size, pace and memory.

use std::{sync::Arc, time::Duration};

use axum::extract::{FromRequest, Request};
use fanline_model::{Code, Result, limits};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::{
    App,
    answer::KnownCaller,
    budget::{Budget, Charge, Limits},
    extract::detail,
    problem::{Answer, Failure},
};

/// A body that arrives at least this fast never times out.
const SLOWEST_BYTES_A_SECOND: u64 = 64 << 10;

pub fn budget() -> Arc<Budget> {
    Budget::new(
        "request bodies in progress",
        Limits { key: 72 << 20, all_users: 20 << 20, one_user: 4 << 20 },
    )
}

/// A JSON object, and the charge for its memory, which a handler holds until it has answered.
pub struct Body<T>(pub T, pub Charge);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &App) -> Answer<Self> {
        let (bytes, charge) = read_body(request, app, limits::REQUEST_BYTES).await?;
        Ok(Body(parse_body(&bytes)?, charge))
    }
}

pub async fn read_body(request: Request, app: &App, most: usize) -> Result<(Vec<u8>, Charge)> {
    let too_large = || Code::TooLarge.because(format!("body: the limit is {} MiB", most >> 20));
    let caller = KnownCaller::of(request.extensions()).get().cloned();
    let caller = caller.expect("a handler takes `Call` before its body");
    let mut body = request.into_body();
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    let start = Instant::now() + app.config().tuning.read_timeout;
    let (mut bytes, mut charge) = (Vec::new(), app.0.bodies.charge(&caller, 0));
    loop {
        let earned = Duration::from_millis(bytes.len() as u64 * 1000 / SLOWEST_BYTES_A_SECOND);
        let deadline = (start + earned).min(Instant::now() + app.config().tuning.read_timeout);
        let frame = timeout_at(deadline, body.frame()).await;
        let Some(frame) = frame.map_err(|_| Code::RequestTimeout.because("body: it arrived too slowly"))?
        else {
            return Ok((bytes, charge));
        };
        let frame =
            frame.map_err(|_| Code::MalformedBody.because("body: it was cut short or badly framed"))?;
        let data = frame.into_data().unwrap_or_default();
        if bytes.len() + data.len() > most {
            return Err(too_large());
        }
        app.0.bodies.check(&caller)?;
        charge.add(data.len());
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
