//! Small tools of measurement that several sections use.

use std::{cell::Cell, time::Instant};

use anyhow::{Context, Result, ensure};
use fanline::{
    bench::{Api, BoxedScript, Connection, Figures, Kind, Load, Request, Script, System, segment},
    generate::{Graph, User},
};
use futures_util::future::try_join_all;
use serde_json::Value;

/// One request at a time, each with its latency in milliseconds.
pub struct Probe {
    connection: Connection,
    request: Request,
}

impl Probe {
    pub async fn open(api: &Api) -> Result<Probe> {
        Ok(Probe { connection: Connection::open(api.address).await?, request: Request::new(&api.key) })
    }

    pub async fn get(&mut self, path: &str) -> Result<(f64, Value)> {
        self.request.get(format_args!("{path}"));
        self.call().await
    }

    pub async fn post(&mut self, author: &str) -> Result<(f64, Value)> {
        let post = serde_json::json!({"author": author, "text": "Hello"});
        self.request.send("POST", format_args!("/v1/posts"), &post.to_string());
        self.call().await
    }

    async fn call(&mut self) -> Result<(f64, Value)> {
        let start = Instant::now();
        let (status, body) = self.connection.call(&self.request).await?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        ensure!(status < 300, "{} gave {status}: {}", self.request.line(), String::from_utf8_lossy(body));
        Ok((milliseconds, serde_json::from_slice(body)?))
    }
}

pub fn feed_of(graph: &Graph, reader: User) -> String {
    format!("/v1/users/{}/feed", segment(graph.name(reader)))
}

pub fn next_cursor(page: &Value) -> Result<&str> {
    page["next"].as_str().context("a feed ended sooner than its graph says")
}

/// Scripts that read these paths in turn, without end.
pub fn cycle<'a>(paths: &'a [String]) -> impl Fn(u64) -> BoxedScript<'a> {
    move |connection| {
        // Connections start far apart, so that they do not ask for the same page at once.
        let mut paths = paths.iter().cycle().skip(connection as usize * 7_919 % paths.len().max(1));
        Box::new(move |request| {
            request.get(format_args!("{}", paths.next()?));
            Some(Kind::Read)
        })
    }
}

/// A script that posts once for each of `authors`, which all of its connections share.
pub fn posts_by<'a>(
    graph: &'a Graph,
    authors: &'a [User],
    taken: &'a Cell<usize>,
) -> impl FnMut(&mut Request) -> Option<Kind> + Copy {
    move |request| {
        let author = graph.name(*authors.get(taken.replace(taken.get() + 1))?);
        let post = serde_json::json!({"author": author, "text": "Hello"});
        request.send("POST", format_args!("/v1/posts"), &post.to_string());
        Some(Kind::Post)
    }
}

pub fn cpu(figures: &Figures) -> Result<f64> {
    ensure!(
        figures.requests > 0 && figures.refused * 100 <= figures.requests,
        "requests were refused: {figures:?}"
    );
    figures.cpu_us.context("CPU time is read from /proc, which needs Linux")
}

pub fn p99(figures: &Figures) -> Result<f64> {
    figures.read_p99_ms.context("no read was answered")
}

pub fn median(values: Vec<f64>) -> f64 {
    let [_, median, _] = quartiles(values);
    median
}

pub fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarters| values[values.len() * quarters / 4])
}

/// The median of several rounds for each of `N` things. They take turns, so a slow spell falls on all alike.
pub async fn in_turns<const N: usize>(
    rounds: usize,
    mut measure: impl AsyncFnMut(usize) -> Result<f64>,
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (which, samples) in samples.iter_mut().enumerate() {
            samples.push(measure(which).await?);
        }
    }
    Ok(samples.map(median))
}

/// The CPU for each request of `N` servers that run the same load at the same time, as the median of five rounds.
/// The machine's speed drifts by more than a tenth between turns, which would hide a smaller difference.
pub async fn cpu_side_by_side<const N: usize, S: Script>(
    systems: &[System],
    load: Load,
    script: impl Fn(&'static str, u64) -> S,
) -> Result<[f64; N]> {
    let mut rounds = Vec::new();
    for run in ["first", "second", "third", "fourth", "fifth"] {
        let measuring =
            systems.iter().map(|system| system.measure(load, |connection| script(run, connection)));
        rounds.push(try_join_all(measuring).await?.iter().map(cpu).collect::<Result<Vec<_>>>()?);
    }
    // Each server's median share of a round, so that a slow round counts like any other.
    let total = |round: &Vec<f64>| round.iter().sum::<f64>();
    let usual_total = median(rounds.iter().map(total).collect());
    Ok(std::array::from_fn(|at| {
        usual_total * median(rounds.iter().map(|round| round[at] / total(round)).collect())
    }))
}
