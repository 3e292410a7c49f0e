use anyhow::Result;
use fanline::{
    bench::{Mix, Shares, Table, amount, drive},
    config::Config,
};

use super::warm_all;
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{cpu, in_turns},
    stage::Backend,
};

const THRESHOLDS: [u64; 4] = [100, 1_000, 10_000, 100_000];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let (network, default) = (&lab.celebrities().network, Config::from_flags([""; 0])?.pull_above);
    let headings = THRESHOLDS.map(|followers| amount(followers as f64));
    let mut table =
        Table::new(&Vec::from_iter(["`--pull-above`"].into_iter().chain(headings.iter().map(|it| &**it))));
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let (mut stages, mut systems) = (Vec::new(), Vec::new());
        for followers in THRESHOLDS {
            let stage = lab.stage(lab.celebrities(), backend).await?;
            // The authors were loaded under the default, and leave its pull tier with their next post.
            systems.push(stage.start(&["--pull-above", &followers.to_string(), "--tier-stay", "0"]).await?);
            stages.push(stage);
        }
        warm_all(&systems, network).await?;
        for system in &systems {
            drive(system.api(), lab.windows(2), Mix::scripts(network, Shares::USUAL, "warm-up")).await?;
        }
        let mut turn = 0;
        let costs: [f64; THRESHOLDS.len()] = in_turns(5, async |which| {
            let run = format!("round {}", turn / THRESHOLDS.len());
            turn += 1;
            cpu(&systems[which].measure(lab.window(), Mix::scripts(network, Shares::USUAL, &run)).await?)
        })
        .await?;
        table.row(backend.name(), costs.map(amount));
        let chosen = THRESHOLDS.iter().position(|it| *it == default).expect("the default is among them");
        let costs = [costs[chosen], costs.into_iter().fold(f64::MAX, f64::min)];
        findings.ratio(format!("{}, the default / the best", backend.name()), costs, "µs CPU", AtMost(1.1));
    }
    findings.table("The mix on the celebrity graph, µs of CPU for each request", table);
    Ok(())
}
