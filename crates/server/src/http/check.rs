use axum::{Json, extract::State};
use fanline_feeds::engine::check::{Checked, MOST_PAGES, Subject};
use fanline_model::{Code, Id, Topic};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    extract::{Call, Limit},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(check_feed))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CheckParameters {
    /// The reader; by default one drawn at random, who for a group is a member.
    user: Option<Id>,
    /// Checks this group's feed, and not the home feed.
    group: Option<Id>,
    /// Checks this topic's feed.
    topic: Option<Topic>,
    /// Checks the feed of this list of `user`.
    list: Option<Id>,
    #[param(minimum = 1, maximum = 50, default = 1)]
    pages: Option<usize>,
    /// The size of a page.
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
}

/// Compare a feed with plain SQL
///
/// Reads the first pages of a home feed, or of a group's, topic's or list's, as a client would, and again by slow
/// queries that use no cache or inbox. Needs the key.
#[utoipa::path(get, path = "/v1/check", tag = "operations", params(CheckParameters),
    responses((status = 200, description = "The outcome", body = Checked)))]
async fn check_feed(
    State(app): State<App>,
    Call(caller, query): Call<CheckParameters>,
) -> Answer<Json<Checked>> {
    caller.must_be_key("/v1/check")?;
    let pages = query.pages.unwrap_or(1);
    if !(1..=MOST_PAGES).contains(&pages) {
        return Err(Code::InvalidParameter.because(format!("pages: a number from 1 to {MOST_PAGES}")).into());
    }
    let refuse = |detail: &str| Err(Code::InvalidParameter.because(detail).into());
    let subject = match (query.group, query.topic, query.list) {
        (None, None, None) => Subject::Home,
        (Some(group), None, None) => Subject::Group(group),
        (None, Some(topic), None) => Subject::Topic(topic),
        (None, None, Some(list)) if query.user.is_some() => Subject::List(list),
        (None, None, Some(_)) => return refuse("list: name its owner as `user`"),
        _ => return refuse("group, topic, list: at most one of them"),
    };
    Ok(Json(app.check(query.user, subject, pages, query.limit.0).await?))
}
