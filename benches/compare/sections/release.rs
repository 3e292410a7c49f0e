//! This build against another. Each imports the same files into stores of its own, and then both serve the same
//! requests at the same time, so that a slow spell of the machine falls on both.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fanline::{
    bench::{Mix, Shares, System, Table, amount, drive, fill_social},
    generate::Network,
};
use futures_util::future::try_join_all;

use super::{
    warm_all,
    witness::{Blocks, Witness},
};
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{cpu, median, quartiles},
    stage::{Backend, Stage},
};

const BUILDS: [&str; 2] = ["this build", "the baseline"];
const LOADS: [(&str, Shares); 2] = [("warm page", Shares::FIRST_PAGES), ("mix", Shares::USUAL)];

/// One figure of this build and the same of the baseline, for each round.
type Rounds = Vec<[f64; 2]>;

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let baseline =
        lab.options.baseline.as_deref().context("name the other build's binary with --baseline")?;
    let (social, plain, folder) = (lab.small(), lab.small().without_social(), lab.folder()?);
    let files =
        [("follows", plain.write_follows(folder.path())?), ("posts", plain.write_posts(folder.path())?)];
    let mut table = Table::new(&["", "this build", "baseline", "ratio", "quartiles of the ratio"]);
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let Imported { seconds, systems, stages } =
            import(lab, backend, [&lab.options.fanline, baseline], &files).await?;
        for ((what, _), rounds) in files.iter().zip(&seconds) {
            add_row(&mut table, &format!("{}, import of {what}, s", backend.name()), rounds);
        }
        let mut witness = Witness::across_releases();
        for (name, system) in BUILDS.iter().zip(&systems) {
            witness.examine(name, system.api(), &plain.network, Blocks::Applied).await?;
        }
        // Plain readers are measured too, since a gain on the social rules could hide a loss on everything else.
        for (readers, network) in [("plain readers", &plain.network), ("blocks and likes", &social.network)] {
            for (system, stage) in systems.iter().zip(&stages) {
                fill_social(system.api(), network).await?;
                if let Some(postgres) = &stage.postgres {
                    postgres.connect().await?.batch_execute("VACUUM ANALYZE").await?;
                }
            }
            warm_all(&systems, network).await?;
            for (load, shares) in LOADS {
                let name = format!("{}, {load}, {readers}", backend.name());
                let rounds = cpu_rounds(lab, &systems, network, shares, &name).await?;
                let [low, ratio, high] = add_row(&mut table, &format!("{name}, µs CPU"), &rounds);
                let spread = format!("quartiles {low:.3} to {high:.3}");
                findings.target(format!("{name}, this build / baseline"), spread, ratio, AtMost(1.05));
            }
        }
    }
    let [follows, posts] = [plain.network.graph.followees().len() as f64, plain.network.habits.posts as f64];
    let caption = format!(
        "This build against `{}`, on {} follows and {} posts",
        baseline.file_name().unwrap_or_default().display(),
        amount(follows),
        amount(posts)
    );
    findings.table(caption, table);
    Ok(())
}

struct Imported<'a> {
    /// For each file.
    seconds: [Rounds; 2],
    /// Of the last round, in the order of `BUILDS`.
    systems: Vec<System>,
    stages: Vec<Stage<'a>>,
}

/// The builds take turns, since two imports at once would wait for each other's flushes.
async fn import<'a>(
    lab: &'a Lab,
    backend: Backend,
    binaries: [&'a Path; 2],
    files: &[(&str, PathBuf); 2],
) -> Result<Imported<'a>> {
    let (mut stages, mut systems, mut seconds) = (Vec::new(), Vec::new(), [Rounds::new(), Rounds::new()]);
    for round in 0..lab.size(3, 1) {
        systems.clear();
        stages.clear();
        for binary in binaries {
            let mut stage = Stage::empty(lab, backend).await?;
            stage.binary = binary;
            systems.push(stage.start(&[]).await?);
            stages.push(stage);
        }
        for ((what, file), rounds) in files.iter().zip(&mut seconds) {
            let mut pair = [0.0; 2];
            for build in [round % 2, 1 - round % 2] {
                pair[build] = stages[build].import(&systems[build], what, file).await?;
                systems[build].api().settle().await?;
            }
            rounds.push(pair);
        }
    }
    Ok(Imported { seconds, systems, stages })
}

async fn cpu_rounds(
    lab: &Lab,
    systems: &[System],
    network: &Network,
    shares: Shares,
    name: &str,
) -> Result<Rounds> {
    try_join_all(
        systems.iter().map(|system| drive(system.api(), lab.window(), Mix::scripts(network, shares, name))),
    )
    .await?;
    let mut rounds = Rounds::new();
    for round in 0..lab.size(15, 2) {
        // The build whose connections open first changes from round to round.
        let (run, first, second) = (format!("{name} {round}"), round % 2, 1 - round % 2);
        let measure = async |build: usize| {
            cpu(&systems[build].measure(lab.window(), Mix::scripts(network, shares, &run)).await?)
        };
        let mut pair = [0.0; 2];
        (pair[first], pair[second]) = tokio::try_join!(measure(first), measure(second))?;
        rounds.push(pair);
    }
    Ok(rounds)
}

/// Gives the quartiles of the rounds' ratios.
fn add_row(table: &mut Table, name: &str, rounds: &Rounds) -> [f64; 3] {
    let [ours, theirs] = [0, 1].map(|build| median(rounds.iter().map(|pair| pair[build]).collect()));
    let ratios @ [low, ratio, high] = quartiles(rounds.iter().map(|[ours, theirs]| ours / theirs).collect());
    table.row(name, [amount(ours), amount(theirs), format!("{ratio:.3}"), format!("{low:.3} to {high:.3}")]);
    ratios
}
