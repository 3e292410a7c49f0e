use std::{sync::Arc, time::Instant};

use axum::{Extension, Json, extract::State};
use tokio::sync::Mutex;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, extract::Call};
use crate::{
    model::{Mark, Result},
    store::{log, stats::Stats},
};

/// A count is reused for this many times as long as it took, so that asking often costs little.
const REUSE: u32 = 20;
/// With fewer users than this, a count is cheap and never stale.
const SMALL_NETWORK: u64 = 10_000;

struct Counted {
    stats: Stats,
    as_of: Mark,
    reuse_until: Instant,
}

type Latest = Arc<Mutex<Option<Counted>>>;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(get_stats)).route_layer(Extension(Latest::default()))
}

/// The size and shape of the network
///
/// On a large network the answer may be some seconds old: see `counted_at`. Needs the key.
#[utoipa::path(get, path = "/v1/stats", tag = "operations",
    responses((status = 200, description = "Totals, and users by their numbers of follows", body = Stats)))]
async fn get_stats(
    State(app): State<App>,
    Call(caller, _): Call,
    Extension(latest): Extension<Latest>,
) -> Result<Json<Stats>> {
    caller.must_be_key("/v1/stats")?;
    let mut latest = latest.lock_owned().await;
    app.node.catch_up().await?;
    let still_good = |it: &&Counted| it.as_of == app.node.mark() || Instant::now() < it.reuse_until;
    if let Some(counted) = latest.as_ref().filter(still_good) {
        return Ok(Json(counted.stats.clone()));
    }
    // The query holds the lock, so that callers who hang up cannot start one count after another.
    let count = app.store.read(move |db| {
        let (began, as_of, stats) = (Instant::now(), log::end(db)?, Stats::count(db)?);
        let reuse = if stats.users < SMALL_NETWORK { 0 } else { REUSE };
        *latest = Some(Counted { stats: stats.clone(), as_of, reuse_until: began + began.elapsed() * reuse });
        Ok(stats)
    });
    count.await.map(Json)
}
