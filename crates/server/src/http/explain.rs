use axum::{Json, extract::State};
use fanline_feeds::feed::explain::Explanation;
use fanline_model::{Code, Id, Result, limits::PAGE_ITEMS};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    App,
    extract::{Call, Ids},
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
    Call(caller, pairs): Call<Vec<(String, String)>>,
    Ids([reader]): Ids<1>,
) -> Answer<Json<Explanations>> {
    caller.must_be_key("explanations")?;
    let refuse = |name: &str, cause: String| Code::InvalidParameter.because(format!("{name}: {cause}"));
    let id = |(name, value): (String, String)| match name.as_str() {
        "post" => Id::try_from(value).map_err(|cause| refuse("post", cause)),
        _ => Err(refuse(&name, "the only parameter is `post`".into())),
    };
    let ids = pairs.into_iter().map(id).collect::<Result<Vec<_>>>()?;
    if !(1..=PAGE_ITEMS).contains(&ids.len()) {
        return Err(refuse("post", format!("give 1 to {PAGE_ITEMS} of them")).into());
    }
    Ok(Json(Explanations { items: app.explain(&reader, ids).await? }))
}
