use axum::{extract::State, http::StatusCode, response::Response};
use fanline_feeds::{
    feed::{
        expand::Expand,
        filter::Filters,
        page::{Feed, PageRequest, Place},
    },
    rank::{RankRequest, RankedFeed},
};
use fanline_model::{Code, Id, Result, Time, check_kind};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    auth::Caller,
    extract::{Call, Ids, Limit, ViewerParameter, as_topic},
    json,
    openapi::Page,
    problem::Answer,
};

const MOST_KINDS: usize = 64;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(home_feed))
        .routes(routes!(author_feed))
        .routes(routes!(group_feed))
        .routes(routes!(topic_feed))
        .routes(routes!(list_feed))
        .routes(routes!(bookmarks))
}

/// Not every feed takes the last five, so each route that does lists them itself.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FeedParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// The `next` or the `previous` of another page.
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
    /// Only posts created after this time.
    after: Option<Time>,
    /// Only posts created before this time.
    before: Option<Time>,
    /// Begins with this post, or with the next older one. Not for ranked feeds or bookmarks.
    at: Option<Id>,
    /// For the home feed: begins at the read marker.
    at_marker: Option<bool>,
    /// Any of `author`, `comments` and `reactions`, with commas between.
    #[param(value_type = Option<String>)]
    expand: Option<Expand>,
    #[param(ignore)]
    pub viewer: Option<Id>,
    #[param(ignore)]
    pub rank: Option<String>,
    #[param(ignore)]
    explain: Option<bool>,
    #[param(ignore)]
    reasons: Option<String>,
    #[param(ignore)]
    pub recommended: Option<f64>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code, reason = "it only describes fields of FeedParameters")]
pub struct RankParameter {
    /// `top`, `personal`, or a ranking from the config file. Send it with every page.
    #[param(example = "top")]
    rank: Option<String>,
    /// With the key, on a ranked page: adds `ranking` to each item. Send it with every page.
    explain: Option<bool>,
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

pub fn filters(kinds: Option<Kinds>, exclude_kinds: Option<Kinds>, unseen: Option<bool>) -> Filters {
    Filters {
        kinds: kinds.map(|kinds| kinds.0),
        exclude_kinds: exclude_kinds.map(|kinds| kinds.0).unwrap_or_default(),
        unseen: unseen.unwrap_or(false),
        ..Filters::default()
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

    /// `can_open_at` says whether the feed, as this request orders it, goes by time.
    pub fn request(&self, can_open_at: bool) -> Result<PageRequest<'_>> {
        let (parameter, at) = match (&self.at, self.at_marker == Some(true)) {
            (Some(_), true) => return refuse("at_marker: send it or at, not both"),
            (Some(post), false) => ("at", Some(Place::Post(post))),
            (None, at_marker) => ("at_marker", at_marker.then_some(Place::Marker)),
        };
        if at.is_some() && (!can_open_at || self.cursor.is_some() || self.since.is_some()) {
            return refuse(&format!(
                "{parameter}: it does not go with cursor, since, a ranking or bookmarks"
            ));
        }
        let filters = filters(self.kinds.clone(), self.exclude_kinds.clone(), self.unseen);
        Ok(PageRequest {
            limit: self.limit.0,
            cursor: self.cursor.as_deref(),
            since: self.since.as_deref(),
            at,
            filters: Filters { after: self.after, before: self.before, ..filters },
            expand: self.expand.unwrap_or_default(),
            sees_follows: false,
        })
    }

    pub fn rank_request<'a>(&'a self, caller: &Caller, ranking: &'a str) -> Result<RankRequest<'a>> {
        let explain = self.explain == Some(true);
        if explain {
            caller.must_be_key("explain")?;
        }
        Ok(RankRequest { ranking, reasons: self.reasons.as_deref(), explain })
    }

    async fn page(&self, app: &App, caller: &Caller, feed: Feed<'_>) -> Answer<Response> {
        match (&self.reasons, self.recommended, self.explain) {
            (Some(_), ..) => refuse("reasons: only discover and for-you take it")?,
            (_, Some(_), _) => refuse("recommended: only for-you takes it")?,
            (.., Some(true)) if self.rank.is_none() => {
                refuse("explain: only a ranked page has an explanation")?
            }
            _ => {}
        }
        if self.at_marker == Some(true) && !matches!(feed, Feed::Home { .. }) {
            refuse("at_marker: only the home feed has a marker")?
        }
        if feed.viewer().is_none() && self.unseen == Some(true) {
            refuse("unseen: name the viewer whose marks count")?
        }
        let page = match (&self.rank, feed) {
            (None, _) => app.page(feed, self.request(!matches!(feed, Feed::Bookmarks { .. }))?).await,
            // Boxed, so that a chronological read does not pay for the size of a ranked one's state.
            (Some(rank), Feed::Home { .. } | Feed::Group { .. } | Feed::List { .. }) => {
                let rank = self.rank_request(caller, rank)?;
                Box::pin(app.ranked_page(RankedFeed::Of(feed), rank, self.request(false)?)).await
            }
            (Some(_), _) => refuse("rank: this feed is always newest first"),
        };
        Ok(json(StatusCode::OK, page?))
    }
}

fn refuse<T>(detail: &str) -> Result<T> {
    Err(Code::InvalidParameter.because(detail))
}

/// The home feed
///
/// The user's own posts, those of the users and topics that they follow, and those of their groups: newest first, or as
/// `rank` orders them.
#[utoipa::path(get, path = "/v1/users/{user}/feed", tag = "feeds",
    params(("user" = Id, Path), FeedParameters, RankParameter),
    responses((status = 200, description = "A page", body = Page)))]
async fn home_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Response> {
    query.must_be_own(&caller, &user)?;
    query.page(&app, &caller, Feed::Home { reader: &user }).await
}

/// One author's posts outside groups
#[utoipa::path(get, path = "/v1/users/{user}/posts", tag = "feeds",
    params(("user" = Id, Path), FeedParameters, ViewerParameter),
    responses((status = 200, description = "A page", body = Page)))]
async fn author_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Response> {
    let viewer = caller.viewer(query.viewer.as_ref())?;
    query.page(&app, &caller, Feed::Author { author: &user, viewer }).await
}

/// A group's posts
#[utoipa::path(get, path = "/v1/groups/{group}/posts", tag = "feeds",
    params(("group" = Id, Path), FeedParameters, ViewerParameter, RankParameter),
    responses((status = 200, description = "A page", body = Page)))]
async fn group_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([group]): Ids<1>,
) -> Answer<Response> {
    let viewer = caller.viewer(query.viewer.as_ref())?;
    query.page(&app, &caller, Feed::Group { group: &group, viewer }).await
}

/// A topic's posts
#[utoipa::path(get, path = "/v1/topics/{topic}/posts", tag = "feeds",
    params(("topic" = Id, Path), FeedParameters, ViewerParameter),
    responses((status = 200, description = "A page", body = Page)))]
async fn topic_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([topic]): Ids<1>,
) -> Answer<Response> {
    let viewer = caller.viewer(query.viewer.as_ref())?;
    query.page(&app, &caller, Feed::Topic { topic: &as_topic(topic)?, viewer }).await
}

/// The posts of a list's users, topics and groups
#[utoipa::path(get, path = "/v1/users/{user}/lists/{list}/feed", tag = "feeds",
    params(("user" = Id, Path), ("list" = Id, Path), FeedParameters, RankParameter),
    responses((status = 200, description = "A page", body = Page)))]
async fn list_feed(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([user, list]): Ids<2>,
) -> Answer<Response> {
    query.must_be_own(&caller, &user)?;
    query.page(&app, &caller, Feed::List { reader: &user, list: &list }).await
}

/// A user's saved posts, latest saved first
#[utoipa::path(get, path = "/v1/users/{user}/bookmarks", tag = "feeds",
    params(("user" = Id, Path), FeedParameters),
    responses((status = 200, description = "A page", body = Page)))]
async fn bookmarks(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Response> {
    query.must_be_own(&caller, &user)?;
    query.page(&app, &caller, Feed::Bookmarks { reader: &user }).await
}
