//! Errors as `application/problem+json`.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use fanline_model::{Code, Error};
use serde::Serialize;
use utoipa::{
    ToSchema,
    openapi::{Object, ObjectBuilder, Type},
};

pub const MEDIA_TYPE: &str = "application/problem+json";
/// A detail may quote what the caller sent, which can be as long as a request.
const LONGEST_DETAIL: usize = 1024;

#[derive(Serialize, ToSchema)]
pub struct Problem<'a> {
    status: u16,
    #[schema(schema_with = codes)]
    code: &'a str,
    title: &'a str,
    /// Names the field and the cause.
    detail: &'a str,
}

fn codes() -> Object {
    ObjectBuilder::new()
        .schema_type(Type::String)
        .description(Some("Stable: branch on this."))
        .enum_values(Some(Code::ALL.iter().map(|code| code.name())))
        .build()
}

/// What a handler gives.
pub type Answer<T> = Result<T, Failure>;

/// An error on its way to the client.
pub struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Failure(error) = self;
        let status = StatusCode::from_u16(error.code.status()).expect("the table holds real statuses");
        let detail = &error.detail[..error.detail.floor_char_boundary(LONGEST_DETAIL)];
        let problem =
            Problem { status: status.as_u16(), code: error.code.name(), title: error.code.title(), detail };
        let mut response = super::json(status, serde_json::to_vec(&problem).expect("a problem is JSON"));
        let mut set = |name, value| response.headers_mut().insert(name, HeaderValue::from_static(value));
        set(header::CONTENT_TYPE, MEDIA_TYPE);
        match status {
            StatusCode::UNAUTHORIZED => set(header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => set(header::RETRY_AFTER, "1"),
            _ => None,
        };
        // For `observe`, which counts and logs it.
        response.extensions_mut().insert(error);
        response
    }
}
