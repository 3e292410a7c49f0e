//! What `fanline bench` prints and writes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Checked, Figures, Shares, Table, amount, size};

#[derive(Debug, Serialize)]
pub struct Report {
    pub version: &'static str,
    pub machine: Machine,
    pub seed: u64,
    pub users: u64,
    pub follows: u64,
    pub most_followers: u64,
    pub posts: u64,
    pub active_readers: u64,
    pub load_seconds: f64,
    pub mix: Shares,
    pub connections: usize,
    pub runs: Vec<StrategyRun>,
}

#[derive(Debug, Serialize)]
pub struct StrategyRun {
    pub strategy: String,
    pub checked: Checked,
    pub flat_out: Figures,
    pub fixed_rate: Figures,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub cores: usize,
    pub processor: Option<String>,
    pub optimised: bool,
}

impl Machine {
    pub fn this() -> Machine {
        let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        Machine {
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            processor: model.map(|(_, name)| name.trim().to_owned()),
            optimised: !cfg!(debug_assertions),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let build = if self.optimised { "release" } else { "debug" };
        let processor = self.processor.as_deref().unwrap_or(std::env::consts::ARCH);
        write!(f, "{} cores ({processor}), {build} build", self.cores)
    }
}

pub fn figures_table<'a>(rows: impl IntoIterator<Item = (&'a str, &'a Figures)>) -> Table {
    let mut table = Table::new(&[
        "",
        "requests/s",
        "CPU µs",
        "read p50 ms",
        "read p99 ms",
        "write p99 ms",
        "lag s",
        "memory",
    ]);
    for (name, run) in rows {
        let (throughput, lag) = (Some(run.requests_per_second), Some(run.most_delivery_lag_seconds));
        let amounts = [throughput, run.cpu_us, run.read_p50_ms, run.read_p99_ms, run.write_p99_ms, lag];
        table.row(name, amounts.map(amount).into_iter().chain([size(run.memory_bytes)]));
    }
    table
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [users, follows, most, posts, readers] =
            [self.users, self.follows, self.most_followers, self.posts, self.active_readers]
                .map(indicatif::HumanCount);
        writeln!(
            f,
            "{users} users ({readers} active), {follows} follows (at most {most} followers), {posts} posts"
        )?;
        writeln!(f, "Loaded in {:.1} s on {}\n", self.load_seconds, self.machine)?;

        let flat_out = self.runs.iter().map(|run| (run.strategy.as_str(), &run.flat_out));
        writeln!(f, "Flat out, on {} connections\n{}", self.connections, figures_table(flat_out))?;
        let fixed_rate = self.runs.iter().map(|run| (run.strategy.as_str(), &run.fixed_rate));
        let rate = amount(self.runs.first().and_then(|run| run.fixed_rate.rate));
        writeln!(
            f,
            "At {rate} requests a second, timed from when each was due\n{}",
            figures_table(fixed_rate)
        )?;

        let mut inboxes = Table::new(&["", "deliveries/post", "inbox memory", "pages checked", "wrong"]);
        for StrategyRun { strategy, checked, flat_out, fixed_rate } in &self.runs {
            let (deliveries, posts) =
                (flat_out.deliveries + fixed_rate.deliveries, flat_out.posts + fixed_rate.posts);
            let each = (posts > 0).then(|| deliveries as f64 / posts as f64);
            let (pages, wrong) = (checked.pages.to_string(), checked.wrong.len().to_string());
            inboxes.row(strategy, [amount(each), size(fixed_rate.inbox_bytes), pages, wrong]);
        }
        write!(f, "Delivery, and pages compared with plain SQL under load\n{inboxes}")?;

        for StrategyRun { strategy, flat_out, fixed_rate, .. } in &self.runs {
            let (refused, unsent) = (flat_out.refused + fixed_rate.refused, fixed_rate.unsent);
            if refused + unsent > 0 {
                writeln!(
                    f,
                    "{strategy} did not keep up: {refused} requests were refused and {unsent} never sent"
                )?;
            }
        }
        let meters = self.runs.iter().take(1).flat_map(|run| &run.flat_out.cpu_us_by_process);
        meters.filter(|(_, cpu)| cpu.is_none()).try_for_each(|(process, _)| {
            writeln!(f, "The {process} process cannot be metered from here, so CPU and memory have no total")
        })
    }
}
