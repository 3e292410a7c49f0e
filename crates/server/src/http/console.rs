//! The console's files, embedded in the binary. They hold no data, so they need no key.

use axum::{
    Router,
    http::{HeaderName, header},
    routing::get,
};

use super::App;

/// The page can load and call only this server, cannot be framed, and cannot turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

struct File {
    name: &'static str,
    media_type: &'static str,
    content: &'static str,
}

macro_rules! embed {
    ($($media_type:literal: [$($name:literal),+ $(,)?]),+ $(,)?) => {
        &[$($(File {
            name: $name,
            media_type: concat!($media_type, "; charset=utf-8"),
            content: include_str!(concat!("../../console/page/", $name)),
        }),+),+]
    };
}

const FILES: &[File] = embed! {
    "text/html": ["index.html"],
    "image/svg+xml": ["icon.svg"],
    "text/css": [
        "styles/base.css", "styles/charts.css", "styles/layout.css", "styles/posts.css", "styles/screens.css",
    ],
    "text/javascript": ["console.js"],
};

pub fn routes() -> Router<App> {
    FILES.iter().fold(Router::new(), |router, file| {
        let path = if file.name == "index.html" { "/".to_owned() } else { format!("/console/{}", file.name) };
        router.route(&path, get(async || (headers(file), file.content)))
    })
}

fn headers(file: &File) -> [(HeaderName, &'static str); 5] {
    [
        (header::CONTENT_TYPE, file.media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        // After an upgrade, a cached script must not meet a new server.
        (header::CACHE_CONTROL, "no-cache"),
    ]
}
