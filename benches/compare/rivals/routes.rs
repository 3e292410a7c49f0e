//! The calls of the mix, with Fanline's paths and shapes.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicI64, Ordering::Relaxed},
};

use axum::{
    Router,
    extract::{FromRequestParts, Json, Path, RawQuery, State},
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use bytes::Bytes;
use fanline_model::{Id, NewPost, Time};
use subtle::ConstantTimeEq;

use super::{Design, item::Post};

/// The whole value of the header.
pub static KEY: OnceLock<String> = OnceLock::new();

type Shared = State<Arc<dyn Design>>;

pub fn routes(design: impl Design) -> Router {
    Router::new()
        .route("/v1/users/{user}/feed", get(feed))
        .route("/v1/users/{user}/following/{other}", put(follow).delete(follow))
        .route("/v1/posts", post(create_post))
        .route("/v1/posts/{post}/reactions/like/{user}", put(like))
        .route("/metrics", get(async |_: Authorised, design: Shared| design.metrics()))
        .with_state(Arc::new(design) as Arc<dyn Design>)
}

async fn feed(
    _: Authorised,
    design: Shared,
    reader: Path<i64>,
    query: RawQuery,
) -> Result<Response, Failure> {
    let cursor = query.0.as_deref().and_then(|query| query.strip_prefix("cursor="));
    let page = design.page(reader.0, cursor.map_or(Ok(i64::MAX), str::parse)?).await?;
    Ok(json(page.finish().into()))
}

async fn create_post(_: Authorised, design: Shared, Json(new): Json<NewPost>) -> Result<Response, Failure> {
    static LAST_KEY: AtomicI64 = AtomicI64::new(0);
    LAST_KEY.fetch_max(Time::now().0, Relaxed);
    let key = LAST_KEY.fetch_add(1, Relaxed);
    let id = new.id.unwrap_or_else(|| Id::generate(key)).to_string();
    let post = Post { key, id, author: new.author.parse()?, text: new.text.unwrap_or_default() };
    design.post(&post).await?;
    Ok((StatusCode::CREATED, json(post.item().into())).into_response())
}

async fn like(_: Authorised, design: Shared, path: Path<(String, i64)>) -> Result<StatusCode, Failure> {
    let (post, reader) = path.0;
    design.like(reader, &post).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn follow(
    _: Authorised,
    design: Shared,
    method: Method,
    path: Path<(i64, i64)>,
) -> Result<StatusCode, Failure> {
    let (reader, author) = path.0;
    design.set_follow(reader, author, method == Method::PUT).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub fn json(body: Bytes) -> Response {
    ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
}

pub struct Authorised;

impl<S: Sync> FromRequestParts<S> for Authorised {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Authorised, StatusCode> {
        match (parts.headers.get(header::AUTHORIZATION), KEY.get()) {
            (Some(given), Some(key)) if given.as_bytes().ct_eq(key.as_bytes()).into() => Ok(Authorised),
            _ => Err(StatusCode::UNAUTHORIZED),
        }
    }
}

struct Failure(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        Failure(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (StatusCode::INTERNAL_SERVER_ERROR, format!("{:#}", self.0)).into_response()
    }
}
