//! Every error that a caller can be given, in one table.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($variant:ident $status:literal $name:literal $title:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($variant),* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn status(self) -> u16 {
                match self { $(Code::$variant => $status),* }
            }

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name),* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Code::$variant => $title),* }
            }
        }
    };
}

codes! {
    MalformedBody    400 "malformed_body"     "The body is not JSON";
    InvalidParameter 400 "invalid_parameter"  "A path or query parameter is wrong";
    InvalidCursor    400 "invalid_cursor"     "The cursor was not made for this feed";
    Unauthorized     401 "unauthorized"       "The key or token is missing, wrong or expired";
    Forbidden        403 "forbidden"          "The token may not do this";
    Blocked          403 "blocked"            "One of the two users blocks the other";
    UserSuspended    403 "user_suspended"     "The token's user is suspended";
    NotFound         404 "not_found"          "There is no such thing, or the viewer may not see it";
    MethodNotAllowed 405 "method_not_allowed" "The path does not take this method";
    RequestTimeout   408 "request_timeout"    "The body arrived too slowly";
    IdConflict       409 "id_conflict"        "The id is taken by other content";
    IdDeleted        409 "id_deleted"         "The id was deleted";
    UserErased       409 "user_erased"        "The user was erased";
    NotEmpty         409 "not_empty"          "The server already holds data";
    CursorExpired    410 "cursor_expired"     "The cursor has expired";
    TooLarge         413 "too_large"          "The request or its content is too large";
    InvalidField     422 "invalid_field"      "A field of the body is wrong";
    LimitReached     422 "limit_reached"      "There are already as many of these as allowed";
    RateLimited      429 "rate_limited"       "The user has made too many requests";
    Internal         500 "internal"           "Fanline has a bug";
    Overloaded       503 "overloaded"         "A queue is full";
    Unavailable      503 "unavailable"        "A store cannot be reached or written";
    OutcomeUnknown   503 "outcome_unknown"    "The write may or may not have been committed";
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    /// Names the field and the cause. Never holds a credential.
    pub detail: String,
}

impl Code {
    pub fn because(self, detail: impl Into<String>) -> Error {
        Error { code: self, detail: detail.into() }
    }
}

impl Error {
    /// Whether the request was at fault, as against the server or a store.
    pub fn is_refusal(&self) -> bool {
        self.code.status() < 500
    }

    /// Places the error at an element of a list: `text: …` becomes `posts[3].text: …`.
    pub fn within(self, list: &str, index: usize) -> Error {
        match self.is_refusal() {
            true => self.code.because(format!("{list}[{index}].{}", self.detail)),
            false => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl std::error::Error for Error {}
