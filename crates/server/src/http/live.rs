//! The live stream's HTTP side: who may open one, keep-alives, and when it ends.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Extension,
    body::Body,
    extract::State,
    http::{HeaderMap, Uri, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use fanline_feeds::{
    feed::{expand::Expand, page::Feed},
    live::{self, Changes, Opener, Opening},
};
use fanline_model::{Code, Id, Result, Time};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};
use utoipa::IntoParams;

use super::{
    App,
    auth::Caller,
    extract::{Ids, parse_query},
    feeds::{Kinds, filters},
    problem::Answer,
    unsent::hold_until_sent,
    watch::SmallSendBuffer,
};

/// Clients wait a random time in this range before they reconnect, so that a restart does not bring them
/// all back at once.
const RECONNECT_MILLIS: std::ops::Range<u32> = 1000..3000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LiveParameters {
    /// The `head` of a page, or the id of an event: starts with what was committed after it.
    since: Option<String>,
    /// Only these kinds of post, with commas between.
    #[param(value_type = Option<String>)]
    kinds: Option<Kinds>,
    /// Not these kinds of post.
    #[param(value_type = Option<String>)]
    exclude_kinds: Option<Kinds>,
    /// Leaves out the posts that the reader has marked as seen.
    unseen: Option<bool>,
    /// Any of `author`, `comments` and `reactions`, with commas between.
    #[param(value_type = Option<String>)]
    expand: Option<Expand>,
    /// Adds the named events `update`, `remove`, `place`, `reset` and `notifications`.
    changes: Option<bool>,
    /// With `changes`: the oldest post that the client holds. By default, they cover the newest 200.
    oldest: Option<Id>,
    /// With `changes`: `notifications` comes whenever one of the newest 200 changes, and not only when the counts do.
    notifications: Option<bool>,
    /// A user token, for a client that cannot send `Authorization`. Never the API key.
    #[serde(rename = "access_token")]
    _access_token: Option<String>,
}

/// New posts as they come
///
/// Server-Sent Events, oldest first. Each event's data is one item of the home feed, and its id resumes the
/// stream just after it. The stream ends when its token expires or is ended.
#[utoipa::path(get, path = "/v1/users/{user}/feed/live", tag = "feeds",
    params(("user" = Id, Path), LiveParameters,
        ("Last-Event-ID" = Option<String>, Header, nullable = false, description = "The last id received; wins over `since`")),
    responses((status = 200, description = "The stream", body = String, content_type = "text/event-stream")))]
pub async fn live_feed(
    State(app): State<App>,
    uri: Uri,
    headers: HeaderMap,
    ids: Answer<Ids<1>>,
) -> Answer<Response> {
    let (opening, expires) = read_request(&app, uri, headers, ids.map_err(|failure| failure.0))?;
    let stream = app.open_stream(opening).await?;

    let headers = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-store"),
        // Asks nginx not to hold events back.
        (header::HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    let body = Body::from_stream(body(app, stream, expires).map(Ok::<_, Infallible>));
    Ok((headers, Extension(SmallSendBuffer), body).into_response())
}

/// Also gives the token's expiry. It takes the request's parts so as to free them before any wait: they hold
/// on to a whole read buffer, and thousands of streams may be opening at once.
fn read_request(
    app: &App,
    uri: Uri,
    headers: HeaderMap,
    ids: Result<Ids<1>>,
) -> Result<(Opening, Option<Time>)> {
    let query = uri.query().unwrap_or_default();
    let caller = identify(app, &headers, query)?;
    let (Ids([reader]), query): (_, LiveParameters) = (ids?, parse_query(query)?);
    caller.must_be("user", &reader)?;

    let last_event = headers.get("last-event-id").filter(|id| !id.is_empty());
    let resume = last_event.map(|id| ("Last-Event-ID", id.to_str().unwrap_or_default()));
    let resume = resume.or(query.since.as_deref().map(|head| ("since", head)));
    let open = |(parameter, head)| app.open_heads(Feed::Home { reader: &reader }, parameter, head);
    let (after, changes_after) = resume.map(open).transpose()?.unzip();
    let notifications = query.notifications == Some(true);
    let changes = match (query.changes == Some(true), query.oldest) {
        (true, _) if query.unseen == Some(true) => {
            return Err(Code::InvalidParameter.because("unseen: it does not go with changes"));
        }
        (true, oldest) => Some(Changes { after: changes_after, oldest, notifications }),
        (false, Some(_)) => return Err(Code::InvalidParameter.because("oldest: it needs changes=true")),
        (false, None) if notifications => {
            return Err(Code::InvalidParameter.because("notifications: it needs changes=true"));
        }
        (false, None) => None,
    };
    let filters = filters(query.kinds, query.exclude_kinds, query.unseen);
    let (opener, expires) = match caller {
        Caller::Key => (Opener::Key, None),
        Caller::User(token) => (Opener::Token { issued: token.issued }, Some(token.expires)),
    };
    Ok((
        Opening { reader, after, filters, expand: query.expand.unwrap_or_default(), opener, changes },
        expires,
    ))
}

/// Addresses end up in proxies' logs and browsers' histories, so the key is never taken from one.
fn identify(app: &App, headers: &HeaderMap, query: &str) -> Result<Caller> {
    let token = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "access_token");
    let Some((_, token)) = token else { return app.0.guard.identify(headers) };
    if headers.contains_key(header::AUTHORIZATION) {
        return Err(Code::InvalidParameter.because("access_token: send it or Authorization, not both"));
    }
    if app.0.guard.is_key(token.as_bytes()) {
        return Err(Code::Unauthorized.because("access_token: takes a user token, never the API key"));
    }
    let admitted = app.0.guard.admit(token.as_bytes()).map(Caller::User);
    admitted.map_err(|error| error.code.because(error.detail.replacen("Authorization", "access_token", 1)))
}

fn body(app: App, stream: live::Stream, expires: Option<Time>) -> impl Stream<Item = Bytes> {
    let keep_alive = app.config().tuning.keep_alive;
    let stopping = app.0.stopping.clone();
    let end = async move {
        let expiry = sleep(expires.map_or(Duration::MAX, |time| time.since(Time::now())));
        stopping.run_until_cancelled(expiry).await;
    };
    // Events are made only once those before them have been written, so a stream holds one piece at most.
    let events = stream::unfold((stream, Arc::new(Semaphore::new(1))), |(mut stream, pieces)| async move {
        let permit = pieces.clone().acquire_owned().await;
        Some((hold_until_sent(stream.next().await?.into(), permit), (stream, pieces)))
    });
    let kept_alive = stream::unfold(Box::pin(events), move |mut events| async move {
        let next = timeout(keep_alive, events.next()).await;
        Some((next.unwrap_or(Some(Bytes::from_static(b": keep-alive\n\n")))?, events))
    });
    // With no blank line after it, this is part of the first block.
    let retry = format!("retry: {}\n", rand::random_range(RECONNECT_MILLIS));
    stream::iter([retry.into()]).chain(kept_alive).take_until(end)
}
