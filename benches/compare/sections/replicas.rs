//! What first pages cost the primary when a node is short of memory, with two standbys and with none.

use anyhow::{Context, Result};
use fanline::bench::{Mix, Shares, Table, amount};

use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::in_turns,
    stage::Backend,
};

/// So that nearly every page loads something.
const SHORT_OF_MEMORY: [&str; 4] = ["--memory", "4MiB", "--strategy", "pull"];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let (dataset, mut stage) = (lab.small(), lab.stage(lab.small(), Backend::PostgresRedis).await?);
    stage.redis = None;
    let standbys = [stage.postgres().standby(), stage.postgres().standby()];
    let urls = standbys.each_ref().map(|standby| standby.url()).join(",");
    let with_replicas = [&SHORT_OF_MEMORY[..], &["--replicas", &urls]].concat();
    let systems = [stage.start(&with_replicas).await?, stage.start(&SHORT_OF_MEMORY).await?];

    let mut table = Table::new(&["", "two standbys", "none"]);
    for (name, shares, has_target) in
        [("First pages", Shares::FIRST_PAGES, true), ("The mix", Shares::USUAL, false)]
    {
        let mut round = 0;
        let costs = in_turns(5, async |which| {
            round += 1;
            let run = format!("{name} {round}");
            let figures =
                systems[which].measure(lab.window(), Mix::scripts(&dataset.network, shares, &run)).await?;
            figures.cpu_us_by_process["PostgreSQL"].context("CPU time is read from /proc, which needs Linux")
        });
        let costs = costs.await?;
        table.row(name, costs.map(amount));
        if has_target {
            findings.ratio(
                "The primary's CPU for cold pages, with two standbys / with none",
                costs,
                "µs",
                AtMost(0.25),
            );
        }
    }
    findings.table(
        "The primary's CPU for each request, in µs, for a node with `--memory 4MiB` and no Redis",
        table,
    );
    Ok(())
}
