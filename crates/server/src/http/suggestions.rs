use axum::{Json, extract::State};
use fanline_feeds::{feed::lists::List, suggest::Suggestion};
use fanline_model::{Code, Id};

use super::{
    App,
    extract::{Call, Ids, ListParameters},
    problem::Answer,
};

/// Whom to follow
///
/// Up to 200 users in a walk, the best first. With a token or `viewer`, only what the user's token could read for
/// itself counts.
#[utoipa::path(get, path = "/v1/users/{user}/suggestions", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Suggestion>)))]
pub async fn suggestions(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Suggestion>>> {
    let paging = query.paging(&caller)?;
    if paging.viewer.is_some_and(|viewer| *viewer != user) {
        return Err(Code::Forbidden.because("user: only they and the key may see their suggestions").into());
    }
    Ok(Json(app.suggestions(&user, paging).await?))
}
