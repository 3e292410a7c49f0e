use std::cell::Cell;

use anyhow::Result;
use fanline::bench::{Load, Mix, Shares, amount, drive};

use super::warm_all;
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{in_turns, p99, posts_by},
    stage::Backend,
};

/// Each of the authors posts this often in a burst.
const POSTS_EACH: usize = 3;

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.celebrities().network;
    let authors = network.graph.largest(101).repeat(POSTS_EACH);
    let (mut stages, mut systems) = (Vec::new(), Vec::new());
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let stage = lab.stage(lab.celebrities(), backend).await?;
        systems.push((backend.name(), stage.start(&[]).await?));
        stages.push(stage);
    }
    warm_all(systems.iter().map(|(_, system)| system), network).await?;

    for (name, system) in &systems {
        let peak = system.measure(lab.windows(2), Mix::scripts(network, Shares::USUAL, "peak")).await?;
        // Long enough to hold the burst's delivery, and short enough that its reads are well over 1% of all.
        let (load, mut turn) = (lab.windows(2).at(peak.requests_per_second / 2.0), 0);
        let p99s = in_turns(3, async |which| {
            turn += 1;
            let (run, taken) = (format!("turn {turn}"), Cell::new(0));
            let burst = async {
                tokio::time::sleep(load.duration / 8).await;
                let script = posts_by(&network.graph, if which == 0 { &authors } else { &[] }, &taken);
                drive(system.api(), Load { connections: 101, ..Load::until_done() }, |_| script).await
            };
            let (figures, _) =
                tokio::try_join!(system.measure(load, Mix::scripts(network, Shares::USUAL, &run)), burst)?;
            findings.run(format!("{name}, {run}, {}", ["burst", "quiet"][which]), &figures);
            p99(&figures)
        });
        let (p99s, rate) = (p99s.await?, amount(load.rate));
        findings.ratio(
            format!("{name} at {rate} requests/s, read p99 in a burst / quiet"),
            p99s,
            "ms",
            AtMost(2.0),
        );
    }
    Ok(())
}
