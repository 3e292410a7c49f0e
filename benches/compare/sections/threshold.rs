//! Whether `--pull-above` matters, while the workload shifts from reads to posts and back.

use anyhow::Result;
use fanline::bench::{Mix, Shares, Table, amount, drive};
use futures_util::future::try_join_all;

use super::warm_all;
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::cpu_side_by_side,
    stage::Backend,
};

/// The second is the default.
const THRESHOLDS: [u64; 3] = [100, 1_000, 100_000];
const PHASES: [(&str, Shares); 3] = [
    ("the mix", Shares::USUAL),
    ("then a post for each read", Shares { first_pages: 1, ..Shares::POSTS }),
    ("then 1,000 reads a post", Shares { first_pages: 1_000, ..Shares::POSTS }),
];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.main().network;
    let mut table = Table::new(&["`--pull-above`", "100", "1,000", "100,000", "the last one's threshold"]);
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let (mut stages, mut systems) = (Vec::new(), Vec::new());
        for followers in THRESHOLDS {
            let stage = lab.stage(lab.main(), backend).await?;
            // The authors were loaded under the default, and leave its pull tier with their next post.
            systems.push(stage.start(&["--pull-above", &followers.to_string(), "--tier-stay", "0"]).await?);
            stages.push(stage);
        }
        warm_all(&systems, network).await?;
        let mut worst = [("", 0.0); 2];
        for (phase, shares) in PHASES {
            let script = |run, connection| Mix::scripts(network, shares, run)(connection);
            let shifting =
                systems.iter().map(|it| drive(it.api(), lab.windows(3), |at| script("warm-up", at)));
            try_join_all(shifting).await?;
            let threshold = systems[2].api().metrics().await?.get("fanline_push_threshold_followers");
            let costs: [f64; THRESHOLDS.len()] = cpu_side_by_side(&systems, lab.window(), script).await?;
            table.row(
                format!("{}, {phase}", backend.name()),
                costs.into_iter().chain([threshold]).map(amount),
            );
            let best = costs.into_iter().fold(f64::MAX, f64::min);
            for (worst, cost) in worst.iter_mut().zip(&costs[1..]) {
                *worst = if cost / best > worst.1 { (phase, cost / best) } else { *worst };
            }
        }
        for (setting, (phase, ratio)) in ["the default", "`--pull-above 100000`"].into_iter().zip(worst) {
            let what = format!("{}: {setting} / the best setting, at worst", backend.name());
            findings.target(what, phase.into(), ratio, AtMost(1.1));
        }
    }
    findings.table("µs of CPU for each request as the workload shifts, and the followers up to which any author is pushed", table);
    Ok(())
}
