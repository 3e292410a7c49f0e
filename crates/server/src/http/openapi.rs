//! The OpenAPI document, which the handlers declare, and the pages that show it.

use std::collections::BTreeMap;

use axum::{
    Router,
    http::header::CONTENT_TYPE,
    response::{Html, IntoResponse},
    routing::get,
};
use bytes::Bytes;
use fanline_feeds::{feed::conversation::Reaction, node::CommentFields};
use fanline_model::{AudienceSpec, Code, Id, Json, Time};
use utoipa::{
    OpenApi, ToSchema,
    openapi::{
        self, Content, Ref, RefOr, ResponseBuilder, Schema,
        path::Operation,
        security::{HttpAuthScheme, HttpBuilder, SecurityScheme},
    },
};
use utoipa_swagger_ui::Config;

use super::{App, extract::Ids, problem, problem::Answer};

// Items are spliced from stored bytes, so the types below only describe them.

#[derive(ToSchema)]
#[expect(dead_code)]
pub struct Post {
    id: Id,
    author: Id,
    kind: String,
    text: String,
    data: Json,
    created_at: Time,
    #[schema(required = true)]
    edited_at: Option<Time>,
    #[schema(required = true)]
    group: Option<Id>,
    topics: Vec<Id>,
    mentions: Vec<Id>,
    server_data: Json,
    /// The number of each kind, among those that the viewer may see.
    reactions: BTreeMap<String, u64>,
    comments: u64,
    reposts: u64,
    own_reactions: Vec<String>,
    /// The id of the viewer's plain repost of it.
    #[schema(required = true)]
    own_repost: Option<Id>,
    /// Only with `expand=author`.
    author_profile: Option<Profile>,
    /// Only with `expand=comments`.
    #[schema(nullable = false)]
    latest_comments: Option<Vec<LatestComment>>,
    /// Only with `expand=reactions`.
    #[schema(nullable = false)]
    latest_reactions: Option<Vec<Reaction>>,
    audience: AudienceSpec,
    /// The original of a repost or quote, if the viewer may see it.
    #[schema(required = true, no_recursion)]
    repost_of: Option<Box<Post>>,
    /// Only for a post that is asked for by itself: with the key, or by its author while it is hidden.
    #[schema(nullable = false)]
    hidden: Option<bool>,
    /// Only with `explain=true`.
    #[schema(nullable = false)]
    ranking: Option<Ranking>,
}

#[derive(ToSchema)]
#[expect(dead_code)]
struct Ranking {
    /// Null if the scorer failed, or the score is not finite.
    #[schema(required = true)]
    score: Option<f64>,
    /// The reason that it was a candidate.
    source: String,
    /// The diversity rule that moved it up or held it back: `author_run`, `author_share` or `kind_run`.
    #[schema(required = true)]
    moved_by: Option<String>,
    features: BTreeMap<String, f64>,
}

#[derive(ToSchema)]
#[expect(dead_code)]
pub struct Profile {
    id: Id,
    #[schema(required = true)]
    name: Option<String>,
    data: Json,
    server_data: Json,
    private: bool,
}

#[derive(ToSchema)]
#[expect(dead_code)]
struct LatestComment {
    #[serde(flatten)]
    comment: CommentFields,
    author_profile: Profile,
}

#[derive(ToSchema)]
#[expect(dead_code)]
pub struct Posts {
    items: Vec<Post>,
}

#[derive(ToSchema)]
#[expect(dead_code)]
pub struct Page {
    items: Vec<Post>,
    /// The `cursor` of the next page; null only at the true end.
    #[schema(required = true)]
    next: Option<String>,
    /// As `since`, gives the posts committed after this walk began.
    head: String,
    /// Only on a page that was opened in the middle, or above one: the `cursor` of the posts just above.
    previous: Option<String>,
    /// Only with `at_marker`: the number of posts above the marker, up to 100.
    newer: Option<u64>,
    /// Only under `rank`: the scorer failed, and the page is chronological.
    #[schema(nullable = false)]
    degraded: Option<bool>,
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Fanline", description = "Tell it who follows whom and what they post; it serves each person's feed."),
    components(schemas(problem::Problem)),
    security(("bearer" = []))
)]
struct Preamble;

pub fn preamble() -> openapi::OpenApi {
    let mut document = Preamble::openapi();
    let bearer =
        HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some("The API key, or a user token"));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("bearer", SecurityScheme::Http(bearer.build()));
    document
}

/// Serves the document, with the table of errors added to every operation.
pub fn routes(mut document: openapi::OpenApi) -> Router<App> {
    let mut errors: BTreeMap<u16, Vec<String>> = BTreeMap::new();
    for code in Code::ALL.iter().filter(|code| ![Code::Internal, Code::MethodNotAllowed].contains(code)) {
        errors.entry(code.status()).or_default().push(format!("`{}`: {}.", code.name(), code.title()));
    }
    for (path, item) in &mut document.paths.paths {
        let reads = item.get.iter_mut().map(|operation| (operation, false));
        let writes = [&mut item.put, &mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten();
        for (operation, is_write) in reads.chain(writes.map(|operation| (operation, true))) {
            forbid_null_body(operation);
            let is_ranked = operation
                .parameters
                .iter()
                .flatten()
                .any(|parameter| matches!(parameter, RefOr::T(parameter) if parameter.name == "rank"));
            let can_occur = |status: u16| match status {
                _ if ["/healthz", "/readyz"].contains(&path.as_str()) => status == 503,
                408 | 409 | 413 | 422 => is_write,
                410 => is_ranked || path == "/v1/events",
                _ => true,
            };
            for (status, codes) in errors.iter().filter(|(status, _)| can_occur(**status)) {
                let content = Content::new(Some(Ref::from_schema_name("Problem")));
                let response =
                    ResponseBuilder::new().description(codes.join(" ")).content(problem::MEDIA_TYPE, content);
                operation.responses.responses.insert(status.to_string(), response.build().into());
            }
        }
    }
    let document = Bytes::from(document.to_json().expect("the document is JSON"));
    let page = get(async || Html(include_str!("docs.html")));
    Router::new()
        .route("/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], document)))
        .route("/docs", page.clone())
        .route("/docs/", page)
        .route("/docs/{file}", get(swagger_ui_file))
}

/// utoipa declares an optional body as one that may also be `null`. That is refused, and trips client generators.
fn forbid_null_body(operation: &mut Operation) {
    if let Some(RefOr::T(body)) = &mut operation.request_body
        && let Some(RefOr::T(content)) = body.content.get_mut("application/json")
        && let Some(RefOr::T(Schema::OneOf(choice))) = &content.schema
    {
        content.schema = choice.items.iter().find(|schema| matches!(schema, RefOr::Ref(_))).cloned();
    }
}

async fn swagger_ui_file(Ids([name]): Ids<1>) -> Answer<impl IntoResponse> {
    // The validator would send the document's address to a third party.
    let offline = Config::from("/openapi.json").validator_url("none").use_base_layout();
    let file = utoipa_swagger_ui::serve(&name, offline.into())
        .ok()
        .flatten()
        .filter(|_| !name.contains(['/', '\\']));
    let file = file.ok_or_else(|| Code::NotFound.because("file: no such file"))?;
    Ok(([(CONTENT_TYPE, file.content_type)], file.bytes))
}
