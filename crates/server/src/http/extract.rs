//! Strict reading of a request's caller, path and query. Each refusal names the parameter and the cause.

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::request::Parts,
};
use fanline_feeds::feed::{expand::Expand, lists::Paging};
use fanline_model::{Code, Id, Result, Topic, limits};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use super::{
    App,
    answer::KnownCaller,
    auth::Caller,
    problem::{Answer, Failure},
};

/// The caller and the query. Every method but GET and HEAD needs the key or the scope `write`.
pub struct Call<Q = NoParameters>(pub Caller, pub Q);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

/// The path's parameters, in order.
pub struct Ids<const N: usize>(pub [Id; N]);

/// A query in which one parameter may come many times: `id=a&id=b`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pairs(Vec<(String, String)>);

impl Pairs {
    /// The values of `name`, at least one and at most a page of them, and the rest of the query.
    pub fn repeated_ids<Q: DeserializeOwned>(self, name: &str) -> Result<(Vec<Id>, Q)> {
        let (repeated, rest): (Vec<_>, Vec<_>) = self.0.into_iter().partition(|(other, _)| other == name);
        let rest = form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish();
        // serde lists the parameters that it expected, and does not know of this one.
        let rest =
            parse_query(&rest).map_err(|error| error.code.because(format!("{error} (besides `{name}`)")))?;
        let refuse = |cause: String| Code::InvalidParameter.because(format!("{name}: {cause}"));
        if !(1..=limits::PAGE_ITEMS).contains(&repeated.len()) {
            return Err(refuse(format!("give 1 to {} of them", limits::PAGE_ITEMS)));
        }
        let ids = repeated.into_iter().map(|(_, value)| Id::try_from(value).map_err(refuse));
        Ok((ids.collect::<Result<_>>()?, rest))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Limit(pub usize);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    pub limit: Limit,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// With the key: answers as this user would see it.
    pub viewer: Option<Id>,
    /// In a list of users or reactions, `author` adds each user's profile.
    #[param(value_type = Option<String>)]
    pub expand: Option<Expand>,
}

impl ListParameters {
    pub fn paging<'a>(&'a self, caller: &'a Caller) -> Result<Paging<'a>> {
        let (viewer, with_profiles) = (caller.viewer(self.viewer.as_ref())?, wants_profiles(self.expand)?);
        Ok(Paging { limit: self.limit.0, cursor: self.cursor.as_deref(), viewer, with_profiles })
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ViewerParameter {
    /// With the key: answers as this user would see it.
    pub viewer: Option<Id>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ItemParameters {
    /// With the key: answers as this user would see it.
    pub viewer: Option<Id>,
    /// Any of `author`, `comments` and `reactions`, with commas between. A comment takes only `author`.
    #[param(value_type = Option<String>)]
    pub expand: Option<Expand>,
}

/// For anything but posts.
pub fn wants_profiles(expand: Option<Expand>) -> Result<bool> {
    match expand.unwrap_or_default() {
        Expand { author, comments: false, reactions: false } => Ok(author),
        _ => Err(Code::InvalidParameter.because("expand: only posts take comments and reactions")),
    }
}

pub fn as_topic(in_path: Id) -> Result<Topic> {
    Topic::try_from(in_path.to_string())
        .map_err(|cause| Code::InvalidParameter.because(format!("topic: {cause}")))
}

impl Default for Limit {
    fn default() -> Limit {
        Limit(limits::DEFAULT_PAGE_ITEMS)
    }
}

impl TryFrom<String> for Limit {
    type Error = String;

    fn try_from(text: String) -> Result<Limit, String> {
        let limit = text.parse().ok().filter(|limit| (1..=limits::PAGE_ITEMS).contains(limit));
        limit.map(Limit).ok_or_else(|| format!("{text:?} is not a number from 1 to {}", limits::PAGE_ITEMS))
    }
}

impl<Q: DeserializeOwned> FromRequestParts<App> for Call<Q> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let caller = app.0.guard.identify(&parts.headers)?;
        if !parts.method.is_safe() {
            caller.must_write()?;
            // Once a write is made, it is too late to refuse its answer.
            app.0.unsent.check(&caller)?;
        }
        if let Caller::User(token) = &caller {
            // A read catches up by itself, and its token is checked again before it is answered.
            if !parts.method.is_safe() {
                app.catch_up().await?;
            }
            app.check_token(&token.user, token.issued).await?;
        }
        KnownCaller::of(&parts.extensions).get_or_init(|| caller.clone());
        Ok(Call(caller, parse_query(parts.uri.query().unwrap_or_default())?))
    }
}

pub fn parse_query<Q: DeserializeOwned>(query: &str) -> Result<Q> {
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs)
        .map_err(|error| Code::InvalidParameter.because(detail("query", &error)))
}

impl<const N: usize> FromRequestParts<App> for Ids<N> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let raw = RawPathParams::from_request_parts(parts, app).await;
        let raw =
            raw.map_err(|_| Code::InvalidParameter.because("path: an id must be percent-encoded UTF-8"))?;
        let id = |(name, value): (&str, &str)| {
            value.parse().map_err(|cause| Code::InvalidParameter.because(format!("{name}: {cause}")))
        };
        let ids = raw.iter().map(id).collect::<Result<Vec<Id>>>()?;
        Ok(Ids(ids.try_into().expect("a handler takes as many ids as its path has")))
    }
}

/// Names the place of an error: a field, or else `whole`.
pub fn detail<E: std::fmt::Display>(whole: &str, error: &serde_path_to_error::Error<E>) -> String {
    match error.path().to_string().as_str() {
        "." | "?" => format!("{whole}: {}", error.inner()),
        path => format!("{path}: {}", error.inner()),
    }
}
