//! What is checked between a handler's answer and the client.

use std::sync::{Arc, OnceLock};

use axum::{
    extract::{Request, State},
    http::Extensions,
    middleware::Next,
    response::Response,
};

use super::{App, auth::Caller, problem::Answer, unsent};

/// On every request. It is filled in when a handler has identified the caller.
#[derive(Clone, Default)]
pub struct KnownCaller(Arc<OnceLock<Caller>>);

impl KnownCaller {
    pub fn of(request: &Extensions) -> &OnceLock<Caller> {
        &request.get::<KnownCaller>().expect("every route is inside `check`").0
    }
}

pub async fn check(State(app): State<App>, mut request: Request, next: Next) -> Answer<Response> {
    let (known, is_read) = (KnownCaller::default(), request.method().is_safe());
    request.extensions_mut().insert(known.clone());
    let response = next.run(request).await;
    // The read has caught up with the log, where another node may just have ended this token.
    if is_read && let Some(Caller::User(token)) = known.0.get() {
        app.check_token(&token.user, token.issued).await?;
    }
    unsent::count(&app, known.0.get(), is_read, response).await
}
