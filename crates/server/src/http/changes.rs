//! What has changed in the part of a home feed that a client holds.

use axum::{extract::State, http::StatusCode, response::Response};
use fanline_feeds::feed::{expand::Expand, sync::SyncRequest};
use fanline_model::{Id, limits::PAGE_ITEMS};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    App,
    extract::{Call, Ids, Limit},
    feeds::{Kinds, filters},
    json,
    openapi::Post,
    problem::Answer,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChangesParameters {
    /// The `head` of a first page or of a finished sync, or the id of a live event.
    since: String,
    /// The oldest post that the client holds. Without it, the changes cover the whole feed.
    oldest: Option<Id>,
    /// The `next` of the answer before.
    cursor: Option<String>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 200)]
    limit: Option<Limit>,
    /// Only these kinds of post, with commas between.
    #[param(value_type = Option<String>)]
    kinds: Option<Kinds>,
    /// Not these kinds of post.
    #[param(value_type = Option<String>)]
    exclude_kinds: Option<Kinds>,
    /// Any of `author`, `comments` and `reactions`, with commas between.
    #[param(value_type = Option<String>)]
    expand: Option<Expand>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "items are spliced from stored bytes, so this only describes them")]
struct Changes {
    /// To add or replace.
    items: Vec<Post>,
    /// To drop.
    removed: Vec<Id>,
    /// For each item that has the `created_at` of the post just above it, the id of that post.
    below: std::collections::BTreeMap<String, Id>,
    /// The `cursor` of further changes.
    #[schema(required = true)]
    next: Option<String>,
    /// The next sync's `since`, once `next` is null.
    head: String,
    /// The client must drop what it holds, and read a first page.
    reset: bool,
}

/// What has changed in the home feed
///
/// A client that applies these to what it holds, down to `oldest`, has what a new walk would give.
#[utoipa::path(get, path = "/v1/users/{user}/feed/changes", tag = "feeds", params(("user" = Id, Path), ChangesParameters),
    responses((status = 200, description = "The changes", body = Changes)))]
pub async fn feed_changes(
    State(app): State<App>,
    Call(caller, query): Call<ChangesParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Response> {
    caller.must_be("user", &user)?;
    let request = SyncRequest {
        reader: &user,
        since: &query.since,
        oldest: query.oldest.as_ref(),
        cursor: query.cursor.as_deref(),
        limit: query.limit.map_or(PAGE_ITEMS, |limit| limit.0),
        filters: filters(query.kinds, query.exclude_kinds, None),
        expand: query.expand.unwrap_or_default(),
    };
    Ok(json(StatusCode::OK, app.changes(request).await?))
}
