//! Reports, which users make and moderators close.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{engine::Report, feed::lists::List};
use fanline_model::{Id, NewReport, ReportEdit, ReportState};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    created_or_ok,
    extract::{Call, Ids, Limit},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_report, list_reports)).routes(routes!(get_report, edit_report))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ReportParameters {
    /// `open` by default. Send it with every page.
    #[param(inline)]
    state: Option<ReportState>,
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
}

/// Report a post, a comment or a user
///
/// The reporter must be able to see it.
#[utoipa::path(post, path = "/v1/reports", tag = "moderation", request_body = NewReport, responses(
    (status = 201, description = "The new report", body = Report),
    (status = 200, description = "The same request made this report before", body = Report)))]
async fn create_report(
    State(app): State<App>,
    Call(caller, _): Call,
    Body(mut new, _charge): Body<NewReport>,
) -> Answer<(StatusCode, Json<Report>)> {
    new.reporter = new.reporter.or_else(|| caller.user().cloned());
    new.reporter.iter().try_for_each(|reporter| caller.must_be("reporter", reporter))?;
    caller.must_own_id(new.id.as_ref())?;
    let (report, is_new) = app.create_report(new, caller.user().is_none()).await?;
    Ok((created_or_ok(is_new), Json(report)))
}

/// Open or closed reports
///
/// Oldest first. Needs the key.
#[utoipa::path(get, path = "/v1/reports", tag = "moderation", params(ReportParameters),
    responses((status = 200, description = "A page", body = List<Report>)))]
async fn list_reports(
    State(app): State<App>,
    Call(caller, query): Call<ReportParameters>,
) -> Answer<Json<List<Report>>> {
    caller.must_be_key("reports")?;
    Ok(Json(app.reports(query.state.unwrap_or_default(), query.limit.0, query.cursor.as_deref()).await?))
}

/// One report
///
/// Needs the key.
#[utoipa::path(get, path = "/v1/reports/{id}", tag = "moderation", params(("id" = Id, Path)),
    responses((status = 200, description = "The report", body = Report)))]
async fn get_report(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
) -> Answer<Json<Report>> {
    caller.must_be_key("reports")?;
    Ok(Json(app.report(id).await?))
}

/// Close a report, or open it again
///
/// That does nothing to what it names. Needs the key.
#[utoipa::path(patch, path = "/v1/reports/{id}", tag = "moderation", params(("id" = Id, Path)),
    request_body = ReportEdit, responses((status = 200, description = "The report", body = Report)))]
async fn edit_report(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
    Body(edit, _charge): Body<ReportEdit>,
) -> Answer<Json<Report>> {
    caller.must_be_key("reports")?;
    Ok(Json(app.edit_report(id, edit).await?))
}
