//! Muted words.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{engine::MutedWord, feed::lists::List};
use fanline_model::{Code, Id, Result, Topic, WordMute};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    extract::{Call, Ids, ListParameters},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(mute_word, unmute_word)).routes(routes!(list_muted_words))
}

fn as_word(in_path: Id) -> Result<Topic> {
    Topic::try_from(in_path.to_string())
        .map_err(|cause| Code::InvalidParameter.because(format!("word: it is spelt as a topic is; {cause}")))
}

/// Mute a word, a phrase or a topic
///
/// Others' posts that have it are left out wherever a muted user's are.
#[utoipa::path(put, path = "/v1/users/{user}/muted-words/{word}", tag = "moderation",
    params(("user" = Id, Path), ("word" = Id, Path)), request_body = Option<WordMute>,
    responses((status = 204, description = "It is so")))]
async fn mute_word(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, word]): Ids<2>,
    Body(body, _charge): Body<WordMute>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.mute_word(user, as_word(word)?, body.until).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End the mute of a word
#[utoipa::path(delete, path = "/v1/users/{user}/muted-words/{word}", tag = "moderation",
    params(("user" = Id, Path), ("word" = Id, Path)), responses((status = 204, description = "It is so")))]
async fn unmute_word(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, word]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unmute_word(user, as_word(word)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The words that a user mutes
#[utoipa::path(get, path = "/v1/users/{user}/muted-words", tag = "moderation",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<MutedWord>)))]
async fn list_muted_words(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<MutedWord>>> {
    let paging = query.paging(&caller)?;
    if paging.viewer.is_some_and(|viewer| *viewer != user) {
        return Err(Code::Forbidden.because("user: only they and the key may see this list").into());
    }
    if paging.with_profiles {
        return Err(Code::InvalidParameter.because("expand: this is not a list of users").into());
    }
    Ok(Json(app.muted_words(&user, paging).await?))
}
