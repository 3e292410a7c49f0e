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
    auth::Caller,
    extract::{Call, Ids, Limit},
    json,
    openapi::Page,
    posts::ViewerParameter,
    problem::Answer,
};

const MOST_KINDS: usize = 64;

/// Not every feed takes `viewer` and `rank`, so each route that does lists them itself.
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
    #[param(ignore)]
    pub viewer: Option<Id>,
    #[param(ignore)]
    pub rank: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code, reason = "it only describes a field of FeedParameters")]
pub struct RankParameter {
    /// `top`, or a ranking from the config file. Send it with every page.
    #[param(example = "top")]
    rank: Option<String>,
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

impl FeedParameters {
    /// For the feeds that only their reader has.
    pub fn must_be_own(&self, caller: &Caller, reader: &Id) -> Result<()> {
        caller.must_be("user", reader)?;
        match self.viewer.as_ref().is_none_or(|viewer| viewer == reader) {
            true => Ok(()),
            false => Err(Code::InvalidParameter.because("viewer: this feed is always as its reader sees it")),
        }
    }

    pub fn request(&self) -> PageRequest<'_> {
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
#[utoipa::path(get, path = "/v1/users/{user}/feed", tag = "feeds", params(("user" = Id, Path), FeedParameters, RankParameter),
    responses((status = 200, description = "A page", body = Page)))]
pub async fn home_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([reader]): Ids<1>,
) -> Answer<Response> {
    query.must_be_own(&caller, &reader)?;
    let page = match &query.rank {
        None => app.page(Feed::Home { reader: &reader }, query.request()).await,
        // Boxed, so that a chronological read does not pay for the size of a ranked one's state.
        Some(rank) => Box::pin(app.ranked_page(RankedFeed::Home, &reader, rank, query.request())).await,
    };
    Ok(json(StatusCode::OK, page?))
}

/// One author's posts
#[utoipa::path(get, path = "/v1/users/{user}/posts", tag = "feeds", params(("user" = Id, Path), FeedParameters, ViewerParameter),
    responses((status = 200, description = "A page", body = Page)))]
pub async fn author_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([author]): Ids<1>,
) -> Answer<Response> {
    let viewer = caller.viewer(query.viewer.as_ref())?;
    if query.rank.is_some() {
        return Err(Code::InvalidParameter.because("rank: an author's posts are always newest first").into());
    }
    if viewer.is_none() && query.unseen == Some(true) {
        return Err(Code::InvalidParameter.because("unseen: name the viewer whose marks count").into());
    }
    Ok(json(StatusCode::OK, app.page(Feed::Author { author: &author, viewer }, query.request()).await?))
}
