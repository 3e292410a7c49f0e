//! A server with the stores behind it, and the figures of one run against it.

use std::{
    cell::Cell,
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::Result;
use hdrhistogram::Histogram;
use serde::Serialize;

use super::{Api, BoxedScript, Child, Kind, Load, Meter, Metrics, Script, drive, segment};
use crate::generate::{Names, User};

/// Longer than a build waits for a round of delivery.
const BUILD_PAUSE: Duration = Duration::from_millis(1_500);
/// Rounds of reads in a row that bring no new inbox, after which no more are expected.
const MOST_BARREN_ROUNDS: u32 = 3;

pub struct System {
    pub child: Child,
    /// Every process that works for the server, the child included.
    meters: Vec<(&'static str, Meter)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    /// Absent when flat out.
    pub rate: Option<f64>,
    pub seconds: f64,
    pub requests: u64,
    pub requests_per_second: f64,
    pub refused: u64,
    pub unsent: u64,
    pub read_p50_ms: Option<f64>,
    pub read_p99_ms: Option<f64>,
    pub write_p50_ms: Option<f64>,
    pub write_p99_ms: Option<f64>,
    /// For each request, over all of the server's processes, delivery included. Absent if one cannot be read.
    pub cpu_us: Option<f64>,
    pub cpu_us_by_process: BTreeMap<&'static str, Option<f64>>,
    pub memory_bytes: Option<u64>,
    pub page_bytes: u64,
    pub reads_from_inbox: u64,
    pub posts: u64,
    pub commits: u64,
    pub deliveries: u64,
    pub most_delivery_lag_seconds: f64,
    /// Of in-process inboxes.
    pub inbox_bytes: u64,
}

impl System {
    pub fn new(child: Child, stores: impl IntoIterator<Item = (&'static str, Meter)>) -> System {
        let meters = [("server", Meter::Process(child.id))].into_iter().chain(stores).collect();
        System { child, meters }
    }

    pub fn api(&self) -> &Api {
        &self.child.api
    }

    /// Has each reader read until they all have the inbox that the server will give them, and then three pages.
    pub async fn warm(&self, names: &dyn Names, readers: &[User]) -> Result<()> {
        let builds = async || anyhow::Ok(self.api().metrics().await?.get("fanline_inbox_builds_total"));
        let mut built = builds().await?;
        let (at_first, enough) = (built, built + readers.len() as f64);
        let mut barren_rounds = 0;
        loop {
            // A server queues only so many builds, so a large crowd has to ask again.
            self.read_each(names, readers, "").await?;
            let (before, mut last_growth) = (built, Instant::now());
            while built < enough && last_growth.elapsed() < BUILD_PAUSE {
                tokio::time::sleep(Duration::from_millis(100)).await;
                if std::mem::replace(&mut built, builds().await?) < built {
                    last_growth = Instant::now();
                }
            }
            // A server that has built some may only be pausing, as it does when Redis answers slowly.
            barren_rounds = if built == before { barren_rounds + 1 } else { 0 };
            if built == at_first || built >= enough || barren_rounds == MOST_BARREN_ROUNDS {
                return self.read_each(names, readers, "?limit=60").await;
            }
        }
    }

    /// Waits until the server has read back its recent engagements, as it does after a start.
    pub async fn until_idle(&self) -> Result<Metrics> {
        let mut held = None;
        loop {
            tokio::time::sleep(BUILD_PAUSE).await;
            let metrics = self.api().metrics().await?;
            if held.replace(metrics.get("fanline_engagement_bytes")) == held {
                return Ok(metrics);
            }
        }
    }

    pub async fn read_each(&self, names: &dyn Names, readers: &[User], query: &str) -> Result<()> {
        drive(self.api(), Load::until_done(), each_once(names, readers, query, &Cell::new(0))).await.map(drop)
    }

    /// Each reader reads their first page once.
    pub async fn measure_each(&self, names: &dyn Names, readers: &[User]) -> Result<Figures> {
        self.measure(Load::until_done(), each_once(names, readers, "", &Cell::new(0))).await
    }

    /// The CPU time runs on until the posts have been delivered, so that work put off is still counted.
    pub async fn measure<S: Script>(&self, load: Load, script: impl FnMut(u64) -> S) -> Result<Figures> {
        let api = self.api();
        api.settle().await?;
        let (metrics_before, cpu_before) = (api.metrics().await?, self.cpu().await);
        let mut lag = 0.0;
        let outcome = tokio::select! {
            outcome = drive(api, load, script) => outcome?,
            Err(error) = watch_lag(api, &mut lag) => return Err(error),
        };
        lag = api.metrics().await?.lag().max(lag);
        api.settle().await?;
        let (cpu_after, metrics) = (self.cpu().await, api.metrics().await?);

        let requests = outcome.answered();
        let cpu = self.meters.iter().zip(cpu_before.into_iter().zip(cpu_after)).map(
            |((name, _), (before, after))| {
                let spent = before.zip(after).map(|(before, after)| after.saturating_sub(before));
                (*name, spent.map(|spent| spent.as_secs_f64() * 1e6 / requests.max(1) as f64))
            },
        );
        let cpu: BTreeMap<_, _> = cpu.collect();
        let grown = |series| (metrics.get(series) - metrics_before.get(series)) as u64;
        Ok(Figures {
            rate: load.rate,
            seconds: outcome.elapsed.as_secs_f64(),
            requests,
            requests_per_second: requests as f64 / outcome.elapsed.as_secs_f64(),
            refused: outcome.refused,
            unsent: outcome.unsent,
            read_p50_ms: quantile_ms(&outcome.reads, 0.5),
            read_p99_ms: quantile_ms(&outcome.reads, 0.99),
            write_p50_ms: quantile_ms(&outcome.writes, 0.5),
            write_p99_ms: quantile_ms(&outcome.writes, 0.99),
            cpu_us: cpu.values().copied().sum(),
            cpu_us_by_process: cpu,
            memory_bytes: self.memory().await,
            page_bytes: outcome.read_bytes / outcome.reads.len().max(1),
            reads_from_inbox: (metrics.reads_from_inbox() - metrics_before.reads_from_inbox()) as u64,
            posts: outcome.posts,
            commits: grown("fanline_commits_total"),
            deliveries: grown("fanline_inbox_deliveries_total"),
            most_delivery_lag_seconds: lag,
            inbox_bytes: metrics.get("fanline_inbox_bytes") as u64,
        })
    }

    /// What each process has used so far.
    pub async fn cpu(&self) -> Vec<Option<Duration>> {
        futures_util::future::join_all(self.meters.iter().map(|(_, meter)| meter.cpu())).await
    }

    async fn memory(&self) -> Option<u64> {
        futures_util::future::join_all(self.meters.iter().map(|(_, meter)| meter.memory()))
            .await
            .into_iter()
            .sum()
    }
}

fn each_once<'a>(
    names: &'a dyn Names,
    readers: &'a [User],
    query: &'a str,
    taken: &'a Cell<usize>,
) -> impl Fn(u64) -> BoxedScript<'a> {
    move |_| {
        Box::new(move |request| {
            let reader = readers.get(taken.replace(taken.get() + 1))?;
            request.get(format_args!("/v1/users/{}/feed{query}", segment(&names.name(*reader))));
            Some(Kind::Read)
        })
    }
}

/// Ends only with an error.
async fn watch_lag(api: &Api, most: &mut f64) -> Result<()> {
    loop {
        tokio::time::sleep(Duration::from_millis(230)).await;
        *most = api.metrics().await?.lag().max(*most);
    }
}

fn quantile_ms(micros: &Histogram<u64>, quantile: f64) -> Option<f64> {
    (!micros.is_empty()).then(|| micros.value_at_quantile(quantile) as f64 / 1e3)
}
