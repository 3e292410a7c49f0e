use axum::{extract::State, http::StatusCode, response::Response};
use fanline_feeds::{
    feed::{
        filter::Filters,
        page::{Feed, PageRequest},
    },
    rank::RankedFeed,
};
use fanline_model::{Code, Id, Result, check_kind};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    App,
    extract::{Call, Ids, Limit},
    json,
    openapi::Page,
    problem::Answer,
};

const MOST_KINDS: usize = 64;

/// For the feeds that only their reader has.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OwnFeedParameters {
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
    /// `top`, or a ranking from the config file. Send it with every page.
    #[param(example = "top")]
    pub rank: Option<String>,
}

// serde cannot both flatten shared fields and refuse unknown ones, so they are repeated here.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuthorFeedParameters {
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
    /// With the key: answers as this user would see it.
    viewer: Option<Id>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Kinds(Vec<String>);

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

pub fn filters(kinds: Option<Kinds>, exclude_kinds: Option<Kinds>, unseen: Option<bool>) -> Filters {
    Filters {
        kinds: kinds.map(|kinds| kinds.0),
        exclude_kinds: exclude_kinds.map(|kinds| kinds.0).unwrap_or_default(),
        unseen: unseen.unwrap_or(false),
    }
}

impl OwnFeedParameters {
    pub fn request(&self) -> PageRequest<'_> {
        PageRequest {
            limit: self.limit.0,
            cursor: self.cursor.as_deref(),
            since: self.since.as_deref(),
            filters: filters(self.kinds.clone(), self.exclude_kinds.clone(), self.unseen),
        }
    }
}

impl AuthorFeedParameters {
    fn request(&self) -> PageRequest<'_> {
        PageRequest {
            limit: self.limit.0,
            cursor: self.cursor.as_deref(),
            since: self.since.as_deref(),
            filters: filters(self.kinds.clone(), self.exclude_kinds.clone(), self.unseen),
        }
    }
}

/// The home feed
///
/// The user's own posts and those of everyone whom they follow: newest first, or as `rank` orders them.
#[utoipa::path(get, path = "/v1/users/{user}/feed", tag = "feeds", params(("user" = Id, Path), OwnFeedParameters),
    responses((status = 200, description = "A page", body = Page)))]
pub async fn home_feed(
    State(app): State<App>,
    Call(caller, query): Call<OwnFeedParameters>,
    Ids([reader]): Ids<1>,
) -> Answer<Response> {
    caller.must_be("user", &reader)?;
    let page = match &query.rank {
        None => app.page(Feed::Home { reader: &reader }, query.request()).await,
        // Boxed, so that a chronological read does not pay for the size of a ranked one's state.
        Some(rank) => Box::pin(app.ranked_page(RankedFeed::Home, &reader, rank, query.request())).await,
    };
    Ok(json(StatusCode::OK, page?))
}

/// One author's posts
#[utoipa::path(get, path = "/v1/users/{user}/posts", tag = "feeds", params(("user" = Id, Path), AuthorFeedParameters),
    responses((status = 200, description = "A page", body = Page)))]
pub async fn author_feed(
    State(app): State<App>,
    Call(caller, query): Call<AuthorFeedParameters>,
    Ids([author]): Ids<1>,
) -> Answer<Response> {
    let viewer = caller.viewer(query.viewer.as_ref())?;
    if viewer.is_none() && query.unseen == Some(true) {
        return Err(Code::InvalidParameter.because("unseen: name the viewer whose marks count").into());
    }
    Ok(json(StatusCode::OK, app.page(Feed::Author { author: &author, viewer }, query.request()).await?))
}
