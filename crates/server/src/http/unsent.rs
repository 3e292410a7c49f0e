//! Bounds the memory of answers that clients have not yet taken.
//!
//! A large answer counts against its caller until its last byte has been written. A caller who holds too much is
//! refused before the status is sent, so that an answer which has begun is never cut off for lack of room.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use fanline_model::Code;
use http_body_util::BodyExt;
use hyper::body::Body as _;

use super::{
    App,
    auth::Caller,
    budget::{Budget, Limits},
    problem::Answer,
    watch::SmallSendBuffer,
};

/// The kernel takes an answer of this size at once, so it is not counted.
const SMALL_ANSWER: u64 = 16 << 10;

pub fn budget() -> Arc<Budget> {
    Budget::new(
        "answers waiting to be read",
        Limits { key: 64 << 20, all_users: 64 << 20, one_user: 4 << 20 },
    )
}

/// Counts a large answer against its caller.
pub async fn count(
    app: &App,
    caller: Option<&Caller>,
    is_read: bool,
    mut response: Response,
) -> Answer<Response> {
    // A stream has no size. It makes each piece only as the client takes the earlier ones.
    if response.body().size_hint().exact().is_none_or(|bytes| bytes <= SMALL_ANSWER) {
        return Ok(response);
    }
    if !matches!(caller, Some(Caller::Key)) {
        // Or megabytes would wait in the kernel, where they are not counted.
        response.extensions_mut().insert(SmallSendBuffer);
    }
    // What needs no caller is a file that all requests share.
    let Some(caller) = caller else { return Ok(response) };
    // A write has been made by now, so it was checked before it began.
    if is_read {
        app.0.unsent.check(caller)?;
    }
    let (head, body) = response.into_parts();
    let body = body.collect().await.map_err(|error| Code::Internal.because(error.to_string()))?.to_bytes();
    let charge = app.0.unsent.charge(caller, body.len());
    Ok(Response::from_parts(head, hold_until_sent(body, charge).into()))
}

/// The same bytes, which drop `guard` once they have been written or the connection has closed.
pub fn hold_until_sent(bytes: Bytes, guard: impl Send + 'static) -> Bytes {
    struct Guarded<G> {
        bytes: Bytes,
        _guard: G,
    }

    impl<G> AsRef<[u8]> for Guarded<G> {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }

    Bytes::from_owner(Guarded { bytes, _guard: guard })
}
