use anyhow::Result;
use fanline::bench::{Mix, Shares, Table, amount, drive};
use futures_util::future::try_join_all;

use super::warm_all;
use crate::{findings::Findings, lab::Lab, probe::cpu_side_by_side, stage::Backend};

const THRESHOLDS: [u64; 4] = [100, 1_000, 10_000, 100_000];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.celebrities().network;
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
        let script = |run, connection| Mix::scripts(network, Shares::USUAL, run)(connection);
        let warming = systems.iter().map(|it| drive(it.api(), lab.windows(4), |at| script("warm-up", at)));
        try_join_all(warming).await?;
        let costs: [f64; THRESHOLDS.len()] = cpu_side_by_side(&systems, lab.windows(3), script).await?;
        table.row(backend.name(), costs.map(amount));
    }
    findings.table("The mix on the celebrity graph, µs of CPU for each request", table);
    Ok(())
}
