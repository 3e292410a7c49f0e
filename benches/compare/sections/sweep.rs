//! Where push, pull and hybrid each win. One thing changes at a time, from readers with 300 follows who read first
//! pages, 20 for each post.

use anyhow::Result;
use fanline::{
    bench::{Mix, Shares, System, Table, amount, drive},
    generate::{Graph, User, random},
};
use futures_util::future::try_join_all;

use super::STRATEGIES;
use crate::{
    datasets::Dataset,
    findings::{Bound::AtMost, Findings},
    lab::{Lab, SEED},
    probe::cpu_side_by_side,
    stage::{Backend, Stage},
};

/// How many readers have how many follows. The readers of earlier groups stay active, and so cost deliveries.
const GROUPS: [(u32, usize); 3] = [(1_000, 20), (1_000, 300), (200, 2_000)];
const AUTHORS: u32 = 10_000;
const LARGE: &str = "1GiB";

struct Workload {
    name: &'static str,
    group: usize,
    shares: Shares,
    memory: &'static str,
}

fn workloads() -> [Workload; 7] {
    let shares = |first_pages, scrolls, posts| Shares { first_pages, scrolls, posts, ..Shares::POSTS };
    let usual = |name| Workload { name, group: 1, shares: shares(20, 0, 1), memory: LARGE };
    [
        Workload { group: 0, ..usual("20 follows") },
        usual("300 follows"),
        Workload { shares: shares(1_000, 0, 1), ..usual("1,000 reads a post") },
        Workload { shares: shares(1, 0, 1), ..usual("1 read a post") },
        Workload { shares: shares(2, 18, 1), ..usual("Scrolling 10 pages") },
        Workload { group: 2, ..usual("2,000 follows") },
        Workload { memory: "16MiB", ..usual("16 MiB of cache") },
    ]
}

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let (dataset, groups) = network(lab);
    let network = &dataset.network;
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let mut stages = Vec::new();
        for _ in STRATEGIES {
            stages.push(lab.stage(&dataset, backend).await?);
        }
        let (mut systems, mut memory, mut warm_group) = (start(&stages, LARGE).await?, LARGE, None);
        let mut table = Table::new(&["", "hybrid", "push", "pull", "hybrid / best"]);
        let mut worst = ("", 0.0);
        for workload in workloads() {
            if std::mem::replace(&mut memory, workload.memory) != memory {
                try_join_all(systems.drain(..).map(|system| system.child.stop())).await?;
                systems = start(&stages, memory).await?;
            }
            let readers = &groups[workload.group];
            if warm_group.replace(workload.group) != warm_group {
                try_join_all(systems.iter().map(|system| system.warm(&network.graph, readers))).await?;
            }
            let scripts = |run| Mix::among(network, readers, workload.shares, run);
            try_join_all(systems.iter().map(|system| drive(system.api(), lab.window(), scripts("warm-up"))))
                .await?;
            let script = |run, connection| scripts(run)(connection);
            let [hybrid, push, pull] = cpu_side_by_side(&systems, lab.windows(2), script).await?;

            let ratio = hybrid / push.min(pull);
            table.row(workload.name, [hybrid, push, pull, ratio].map(amount));
            worst = if ratio > worst.1 { (workload.name, ratio) } else { worst };
        }
        let what = format!("{}, hybrid / the better of push and pull, at worst", backend.name());
        findings.target(what, worst.0.into(), worst.1, AtMost(1.1));
        findings.table(format!("{}, µs of CPU for each request", backend.name()), table);
    }
    Ok(())
}

async fn start(stages: &[Stage<'_>], memory: &str) -> Result<Vec<System>> {
    let start = async |(stage, strategy): (&Stage, _)| {
        stage.start(&["--strategy", strategy, "--memory", memory]).await
    };
    try_join_all(stages.iter().zip(STRATEGIES).map(start)).await
}

/// Authors with 20 posts each on average, and groups of readers who follow them at random.
fn network(lab: &Lab) -> (Dataset, Vec<Vec<User>>) {
    let shrink = lab.size(1, 20);
    let (authors, random) = (AUTHORS / shrink, &mut random(SEED, "sweep"));
    let (mut follows, mut groups, mut users) = (Vec::new(), Vec::new(), authors);
    for (readers, width) in GROUPS {
        let group = Vec::from_iter(users..users + readers / shrink);
        for &reader in &group {
            let followees = rand::seq::index::sample(random, authors as usize, width / shrink as usize);
            follows.extend(followees.into_iter().map(|author| (reader, author as User)));
        }
        users += group.len() as User;
        groups.push(group);
    }
    (lab.dataset("sweep graph", Graph::numbered(users, follows), authors, u64::from(authors) * 20), groups)
}
