use std::time::Duration;

use axum::{Json, extract::State};
use fanline_feeds::events::{Page, Query, Types};
use fanline_model::{EventType, Id, Time, limits};
use serde::Deserialize;
use utoipa::{
    IntoParams, ToSchema,
    openapi::{Object, ObjectBuilder, Type},
};

use super::{App, extract::Call, problem::Answer};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventParameters {
    /// The `cursor` of the last answer, or `now`. Without it, the events start at the oldest that is kept.
    after: Option<String>,
    /// Only these types, with commas between. `post.*` stands for all that begin so.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    types: Types,
    /// If there is nothing yet, waits up to this long, such as `30s`. At most 60 seconds.
    #[param(value_type = Option<String>)]
    wait: Option<Wait>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<Limit>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Wait(Duration);

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Limit(usize);

#[derive(ToSchema)]
#[expect(dead_code)]
struct EventPage {
    items: Vec<Event>,
    /// The `after` of the next request, also when there are no items.
    cursor: String,
    /// False if nothing later had been committed.
    more: bool,
}

/// Which of the ids an event has depends on its `type`.
#[derive(ToSchema)]
#[expect(dead_code)]
struct Event {
    id: String,
    #[schema(schema_with = types, required = true)]
    r#type: String,
    at: Time,
    actor: Option<Id>,
    author: Option<Id>,
    blocked: Option<Id>,
    blocker: Option<Id>,
    comment: Option<Id>,
    followee: Option<Id>,
    follower: Option<Id>,
    group: Option<Id>,
    kind: Option<String>,
    list: Option<Id>,
    muted: Option<Id>,
    muter: Option<Id>,
    notification: Option<String>,
    owner: Option<Id>,
    post: Option<Id>,
    reply_to: Option<Id>,
    report: Option<Id>,
    reporter: Option<Id>,
    repost_of: Option<Id>,
    target: Option<Id>,
    topic: Option<Id>,
    user: Option<Id>,
}

fn types() -> Object {
    let names = EventType::ALL.iter().map(|kind| kind.name());
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names)).build()
}

/// Every change, in order of commit
///
/// Events hold ids and no text. They are kept for `--keep-changes`. Needs the key.
#[utoipa::path(get, path = "/v1/events", tag = "events", params(EventParameters),
    responses((status = 200, description = "The next events", body = EventPage)))]
pub async fn list_events(
    State(app): State<App>,
    Call(caller, query): Call<EventParameters>,
) -> Answer<Json<Page>> {
    caller.must_be_key("/v1/events")?;
    let EventParameters { after, types, wait, limit } = query;
    let limit = limit.map_or(limits::DEFAULT_EVENTS, |Limit(limit)| limit);
    let wait = tokio::time::sleep(wait.map_or(Duration::ZERO, |Wait(wait)| wait));
    // A server that is stopping answers at once, so that the caller goes on with another node.
    let patience = async {
        app.0.stopping.run_until_cancelled(wait).await;
    };
    Ok(Json(app.events(Query { after, types, limit }, patience).await?))
}

impl TryFrom<String> for Wait {
    type Error = String;

    fn try_from(text: String) -> Result<Wait, String> {
        let wait = fanline_model::duration(&text).ok().filter(|wait| *wait <= limits::WAIT_FOR_EVENTS);
        wait.map(Wait).ok_or_else(|| {
            format!("{text:?} is not a duration such as 30s, of at most {:?}", limits::WAIT_FOR_EVENTS)
        })
    }
}

impl TryFrom<String> for Limit {
    type Error = String;

    fn try_from(text: String) -> Result<Limit, String> {
        let limit = text.parse().ok().filter(|limit| (1..=limits::EVENTS_AT_ONCE).contains(limit));
        limit
            .map(Limit)
            .ok_or_else(|| format!("{text:?} is not a number from 1 to {}", limits::EVENTS_AT_ONCE))
    }
}
