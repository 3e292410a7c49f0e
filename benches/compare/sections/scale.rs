use anyhow::{Context, Result};
use fanline::bench::{Mix, Shares, fill_social};

use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{Probe, cpu, feed_of, in_turns},
    stage::{Backend, Stage},
};

const READS: Shares = Shares { posts: 0, reactions: 0, follows: 0, ..Shares::USUAL };

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let datasets = [lab.celebrities(), &lab.generated("small celebrity graph", lab.size(10_000, 120))];
    let mut stages = Vec::new();
    let imports = in_turns(1, async |which| {
        let stage = Stage::empty(lab, Backend::Embedded).await?;
        let (files, dataset) = (lab.folder()?, datasets[which]);
        let (follows, posts) = (dataset.write_follows(files.path())?, dataset.write_posts(files.path())?);
        let system = stage.start(&[]).await?;
        let seconds = stage.import(&system, "follows", &follows).await?
            + stage.import(&system, "posts", &posts).await?;
        fill_social(system.api(), &dataset.network).await?;
        system.child.stop().await?;
        stages.push(stage);
        Ok(seconds)
    });
    let imports = imports.await?;

    let start_ups = in_turns(5, async |which| {
        let (system, network) = (stages[which].start(&[]).await?, &datasets[which].network);
        let (first_read, _) =
            Probe::open(system.api()).await?.get(&feed_of(&network.graph, network.readers[0])).await?;
        let milliseconds = system.child.start_up.as_secs_f64() * 1e3 + first_read;
        system.child.stop().await?;
        Ok(milliseconds)
    });
    let start_ups = start_ups.await?;

    let systems = [stages[0].start(&[]).await?, stages[1].start(&[]).await?];
    let mut idle = [0.0; 2];
    for (system, idle) in systems.iter().zip(&mut idle) {
        *idle = system.api().metrics().await?.get("process_resident_memory_bytes") / f64::from(1 << 20);
    }
    for (system, dataset) in systems.iter().zip(datasets) {
        system.warm(&dataset.network.graph, &dataset.network.readers).await?;
    }
    let mut memory = [0.0; 2];
    let reads = in_turns(3, async |which| {
        let figures = systems[which]
            .measure(lab.window(), Mix::scripts(&datasets[which].network, READS, "reads"))
            .await?;
        memory[which] =
            figures.memory_bytes.context("memory is read from /proc")? as f64 / f64::from(1 << 20);
        cpu(&figures)
    });
    let reads = reads.await?;
    findings.ratio("A read, with ten times the users and posts / without", reads, "µs CPU", AtMost(1.5));
    findings.ratio("Resident memory", memory, "MiB", AtMost(12.0));
    findings.ratio("Start-up, until the first page", start_ups, "ms", AtMost(2.0));
    findings.ratio("Resident memory at the start", idle, "MiB", AtMost(2.0));
    findings.ratio("`fanline import` of follows and posts", imports, "s", AtMost(12.0));

    for system in systems {
        system.child.stop().await?;
    }
    lab.keep(datasets[0], stages[0].folder())
}
