//! The HTTP API: one file for each resource, with no SQL and no feed logic.

mod answer;
mod auth;
mod batch;
mod body;
mod budget;
mod changes;
mod check;
mod comments;
mod connection;
mod console;
mod cors;
mod discover;
mod dump;
mod events;
mod explain;
mod extract;
mod feeds;
mod groups;
mod health;
mod lists;
mod live;
mod muted_words;
mod notifications;
mod observe;
mod openapi;
mod posts;
mod problem;
mod reactions;
mod reading;
mod relations;
mod reports;
mod stats;
mod suggestions;
mod topics;
mod unsent;
mod users;
mod watch;

use std::{ops::Deref, sync::Arc};

use axum::{
    Router,
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
};
pub use connection::serve;
use fanline_feeds::engine::{Admission, Engine};
use fanline_model::Code;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::{budget::Budget, problem::Failure};
use crate::config::Config;

/// What every handler is given.
#[derive(Clone)]
pub struct App(Arc<Shared>);

struct Shared {
    engine: Arc<Engine>,
    config: Config,
    /// Cancelled when the server begins to drain.
    stopping: CancellationToken,
    guard: auth::Guard,
    /// The memory of request bodies, and that of answers which clients have not yet taken.
    bodies: Arc<Budget>,
    unsent: Arc<Budget>,
}

impl App {
    fn config(&self) -> &Config {
        &self.0.config
    }
}

impl Deref for App {
    type Target = Arc<Engine>;

    fn deref(&self) -> &Arc<Engine> {
        &self.0.engine
    }
}

pub fn router(engine: Arc<Engine>, config: &Config, keys: &[String], stopping: CancellationToken) -> Router {
    let (router, document) = OpenApiRouter::with_openapi(openapi::preamble())
        .merge(feeds::routes())
        .routes(routes!(live::live_feed))
        .routes(routes!(changes::feed_changes))
        .routes(routes!(explain::explain))
        .routes(routes!(explain::explain_many))
        .merge(discover::routes())
        .routes(routes!(posts::create_post, posts::get_posts))
        .routes(routes!(posts::get_post, posts::edit_post, posts::delete_post))
        .routes(routes!(users::put_user, users::get_user, users::erase_user))
        .routes(routes!(users::end_tokens))
        .routes(routes!(users::export_user))
        .merge(relations::routes())
        .routes(routes!(suggestions::suggestions))
        .routes(routes!(users::get_users))
        .merge(groups::routes())
        .merge(topics::routes())
        .merge(lists::routes())
        .merge(reactions::routes())
        .merge(comments::routes())
        .merge(notifications::routes())
        .merge(muted_words::routes())
        .merge(reports::routes())
        .routes(routes!(reading::bookmark, reading::remove_bookmark))
        .routes(routes!(reading::mark_seen))
        .routes(routes!(reading::put_marker, reading::get_marker))
        .routes(routes!(batch::batch))
        .routes(routes!(events::list_events))
        .merge(dump::routes())
        .merge(check::routes())
        .merge(stats::routes())
        .routes(routes!(health::healthz))
        .routes(routes!(health::readyz))
        .routes(routes!(health::metrics))
        .split_for_parts();
    let guard = auth::Guard::new(keys, config.token_rate);
    let app = App(Arc::new(Shared {
        engine,
        config: config.clone(),
        stopping,
        guard,
        bodies: body::budget(),
        unsent: unsent::budget(),
    }));
    let router = router
        .merge(openapi::routes(document))
        .merge(console::routes())
        .fallback(async || Failure(Code::NotFound.because("path: no such route; /docs lists them")))
        .method_not_allowed_fallback(async || {
            Failure(Code::MethodNotAllowed.because("method: this path does not take it"))
        })
        .layer(middleware::from_fn_with_state(app.clone(), answer::check))
        .with_state(app.clone());
    observe::observe(cors::allow(router, &config.cors_origins), app.metrics().clone(), config.access_log)
}

/// A response whose body is JSON already.
pub fn json(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn created_or_ok(is_new: bool) -> StatusCode {
    if is_new { StatusCode::CREATED } else { StatusCode::OK }
}

/// A list that has no further pages.
#[derive(Serialize, ToSchema)]
pub struct Items<T> {
    items: Vec<T>,
}

#[derive(Serialize, ToSchema)]
struct Requested {
    /// Always `requested`.
    state: &'static str,
}

fn admitted(admission: Admission) -> Response {
    match admission {
        Admission::Granted => StatusCode::NO_CONTENT.into_response(),
        Admission::Requested => {
            (StatusCode::ACCEPTED, axum::Json(Requested { state: "requested" })).into_response()
        }
    }
}
