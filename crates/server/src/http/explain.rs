use axum::{Json, extract::State};
use fanline_feeds::feed::explain::Explanation;
use fanline_model::Id;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    App,
    extract::{Call, Ids, NoParameters, Pairs},
    problem::Answer,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PostParameter {
    /// The post's id.
    post: Id,
}

#[derive(Serialize, ToSchema)]
pub struct Explanations {
    items: Vec<Explanation>,
}

/// Why a post is or is not in a home feed
///
/// Key only. For a post that is there, also says whether it comes by push or by pull.
#[utoipa::path(get, path = "/v1/users/{user}/feed/explain", tag = "feeds", params(("user" = Id, Path), PostParameter),
    responses((status = 200, description = "The explanation", body = Explanation)))]
pub async fn explain(
    State(app): State<App>,
    Call(caller, query): Call<PostParameter>,
    Ids([reader]): Ids<1>,
) -> Answer<Json<Explanation>> {
    caller.must_be_key("explain")?;
    Ok(Json(app.explain(&reader, vec![query.post]).await?.remove(0)))
}

/// The same for a whole page of posts
///
/// Key only.
#[utoipa::path(get, path = "/v1/users/{user}/feed/explanations", tag = "feeds",
    params(("user" = Id, Path), ("post" = Vec<Id>, Query, min_items = 1, max_items = 200)),
    responses((status = 200, description = "One for each post, in the order asked for", body = Explanations)))]
pub async fn explain_many(
    State(app): State<App>,
    Call(caller, pairs): Call<Pairs>,
    Ids([reader]): Ids<1>,
) -> Answer<Json<Explanations>> {
    caller.must_be_key("explanations")?;
    let (ids, NoParameters {}) = pairs.repeated_ids("post")?;
    Ok(Json(Explanations { items: app.explain(&reader, ids).await? }))
}
