use axum::{extract::State, http::StatusCode, response::Response};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    App,
    extract::{Call, Ids, Limit},
    json,
    openapi::Page,
};
use crate::{
    feed::{
        filter::Filters,
        page::{Feed, PageRequest},
    },
    model::{Code, Id, Result, check_kind},
};

const MOST_KINDS: usize = 64;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FeedParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// The `head` of an earlier walk: gives only what was committed after it began.
    since: Option<String>,
    /// Only these kinds of post, with commas between.
    #[param(value_type = Option<String>)]
    kinds: Option<Kinds>,
    /// Not these kinds of post.
    #[param(value_type = Option<String>)]
    exclude_kinds: Option<Kinds>,
    /// Leaves out the posts that the viewer has marked as seen.
    unseen: Option<bool>,
    /// With the key: answers as this user would see it. A home feed is always as its reader sees it.
    viewer: Option<Id>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Kinds(pub Vec<String>);

impl TryFrom<String> for Kinds {
    type Error = String;

    fn try_from(list: String) -> Result<Kinds, String> {
        if list.split(',').count() > MOST_KINDS {
            return Err(format!("at most {MOST_KINDS} kinds"));
        }
        list.split(',')
            .map(|kind| check_kind(kind).map(|()| kind.to_owned()))
            .collect::<Result<_, _>>()
            .map(Kinds)
    }
}

impl FeedParameters {
    fn request(&self) -> PageRequest<'_> {
        let list = |kinds: &Option<Kinds>| kinds.as_ref().map(|kinds| kinds.0.clone());
        let filters = Filters {
            kinds: list(&self.kinds),
            exclude_kinds: list(&self.exclude_kinds).unwrap_or_default(),
            unseen: self.unseen.unwrap_or(false),
        };
        PageRequest {
            limit: self.limit.0,
            cursor: self.cursor.as_deref(),
            since: self.since.as_deref(),
            filters,
        }
    }
}

/// The home feed
///
/// The user's own posts and those of everyone whom they follow, newest first.
#[utoipa::path(get, path = "/v1/users/{user}/feed", tag = "feeds", params(("user" = Id, Path), FeedParameters),
    responses((status = 200, description = "A page", body = Page)))]
pub async fn home_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([reader]): Ids<1>,
) -> Result<Response> {
    caller.must_be("user", &reader)?;
    if query.viewer.as_ref().is_some_and(|viewer| *viewer != reader) {
        return Err(Code::InvalidParameter.because("viewer: a home feed is always as its reader sees it"));
    }
    Ok(json(StatusCode::OK, app.feeds.page(Feed::Home { reader: &reader }, query.request()).await?))
}

/// One author's posts
#[utoipa::path(get, path = "/v1/users/{user}/posts", tag = "feeds", params(("user" = Id, Path), FeedParameters),
    responses((status = 200, description = "A page", body = Page)))]
pub async fn author_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([author]): Ids<1>,
) -> Result<Response> {
    let viewer = caller.viewer(query.viewer.as_ref())?;
    if viewer.is_none() && query.unseen == Some(true) {
        return Err(Code::InvalidParameter.because("unseen: name the viewer whose marks count"));
    }
    Ok(json(StatusCode::OK, app.feeds.page(Feed::Author { author: &author, viewer }, query.request()).await?))
}
