//! Ten million users on each database, beside a tenth of that, and against what `fanline plan` predicts.
//!
//! Loading takes over an hour for each database, so the data is kept between runs and used in place. `--fresh` loads it again.

mod country;
mod screens;

use std::{
    fs,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use fanline::{
    bench::{Figures, Mix, Shares, System, Table, amount, check_under_load, drive, figures_table, size},
    generate::{Names, Population, User},
};
use reqwest::Method;
use serde_json::Value;

use self::{
    country::{Country, READER_FOLLOWS},
    screens::Screens,
};
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{Probe, cpu, in_turns},
    stage::{Backend, KEEP_NOTHING, Stage},
};

const COLD_ROUNDS: usize = 3;
const MIB: f64 = (1 << 20) as f64;

/// One size of network in one database.
struct Loaded<'a> {
    country: Country,
    stage: Stage<'a>,
    /// By the clock, and of CPU over all processes.
    import_seconds: [f64; 2],
}

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let mut sizes = Table::new(&["", "users", "follows", "posts", "import s", "on disk", "pages checked"]);
    let mut runs = Vec::new();
    for (backend, users) in Backend::BOTH
        .into_iter()
        .zip(&lab.options.large_users)
        .filter(|(backend, _)| lab.wants(backend.name()))
    {
        let users = lab.size(*users, 100_000);
        ensure!(users > 0 && users.is_multiple_of(100_000), "--large-users takes multiples of 100,000");
        let (name, tenth) = (backend.name(), load(lab, backend, users / 10).await?);
        let mut both = [load(lab, backend, users).await?, tenth];
        compare_misses(name, &mut both, findings).await?;
        let (Loaded { country, stage, import_seconds }, disk) = (&both[0], both[0].stage.disk_bytes().await?);
        let cold = compare_sizes(name, &both, findings).await?;
        let system = stage.start(&[]).await?;

        // A tenth of the readers are using the application at once.
        let online = &country.readers()[..country.readers().len() / 10];
        system.warm(country, online).await?;
        drive(system.api(), lab.windows(10), Screens::among(country, online, "warm-up")).await?;
        let feeds =
            system.measure(lab.windows(5), Mix::among(country, online, Shares::USUAL, "feeds")).await?;
        let screens = system.measure(lab.windows(10), Screens::among(country, online, "screens")).await?;
        let checked = check(lab, &system, country, online).await.with_context(|| name)?;

        let plan = stage
            .plan(&system, &["--after", "0", "--follows-per-reader", &READER_FOLLOWS.to_string()])
            .await?;
        let counts = ["users", "follows", "posts"].map(|count| amount(plan["network"][count].as_f64()));
        let rest = [amount(import_seconds[0]), size(Some(disk)), amount(checked as f64)];
        sizes.row(name, counts.into_iter().chain(rest));
        compare_plan(backend, &plan, [cpu(&feeds)?, cpu(&cold)?, disk as f64], findings)?;
        let named = [("cold first pages", cold), ("the mix", feeds), ("every screen", screens)];
        runs.extend(named.map(|(run, figures)| (format!("{name}, {run}"), figures)));
        system.child.stop().await?;
    }
    findings.table("What was loaded", sizes);
    findings.table("Flat out", figures_table(runs.iter().map(|(name, figures)| (name.as_str(), figures))));
    runs.iter().for_each(|(name, figures)| findings.run(name, figures));
    Ok(())
}

async fn load(lab: &Lab, backend: Backend, users: u32) -> Result<Loaded<'_>> {
    let (country, kept) =
        (Country::of(users), lab.cache.join(format!("large-{}-{users}", backend.database())));
    let took = kept.join("import-seconds");
    if !took.exists() {
        if kept.exists() {
            fs::remove_dir_all(&kept)?;
        }
        let stage = Stage::in_place(lab, &kept, backend).await?;
        let (system, began) = (stage.start(&[]).await?, Instant::now());
        country.fill(system.api()).await?;
        let cpu = system.cpu().await.into_iter().flatten().sum::<Duration>();
        let seconds = [began.elapsed(), cpu].map(|span| span.as_secs_f64());
        system.child.stop().await?;
        stage.close().await?;
        fs::write(&took, serde_json::to_string(&seconds)?)?;
    }
    let import_seconds = serde_json::from_slice(&fs::read(took)?)?;
    Ok(Loaded { country, stage: Stage::in_place(lab, &kept, backend).await?, import_seconds })
}

/// Gives the number of pages that were the same as the plain SQL answer.
async fn check(lab: &Lab, system: &System, country: &Country, online: &[User]) -> Result<u64> {
    // For a group's member the plain answer reads every post, so most of those who are checked leave theirs for the time.
    let (leavers, members) = online.split_at(online.len() / 10);
    let memberships = async |method: Method| {
        for reader in leavers {
            let path = format!("/v1/groups/g{}/members/{}", country.group_of(*reader), country.name(*reader));
            system.api().call(method.clone(), &path).await?;
        }
        anyhow::Ok(())
    };
    memberships(Method::DELETE).await?;
    let mut pages = 0;
    for (run, readers) in [("members checked", members), ("others checked", leavers)] {
        let load = Screens::among(country, online, run);
        let checked = check_under_load(system.api(), country, readers, lab.windows(10), load).await?;
        ensure!(checked.wrong.is_empty(), "feeds differ from plain SQL: {:?}", checked.wrong);
        pages += checked.pages;
    }
    memberships(Method::PUT).await.map(|()| pages)
}

/// First pages on nodes that keep nothing, so that the sizes differ in the database's work alone.
async fn compare_misses(name: &str, both: &mut [Loaded<'_>; 2], findings: &mut Findings) -> Result<()> {
    let (mut systems, count) = (Vec::new(), both[1].country.readers().len() / 10);
    for Loaded { stage, .. } in both.iter_mut() {
        let redis = stage.redis.take();
        systems.push(stage.start(&KEEP_NOTHING).await?);
        stage.redis = redis;
    }
    let mut rounds = both.each_ref().map(|loaded| loaded.country.readers().chunks(count));
    let costs = in_turns(COLD_ROUNDS, async |which| {
        let readers = rounds[which].next().context("too few readers")?;
        cpu(&systems[which].measure_each(&both[which].country, readers).await?)
    });
    let what = format!("{name}, at ten times the users: a page with nothing cached");
    findings.ratio(what, costs.await?, "µs CPU", AtMost(1.5));
    for system in systems {
        system.child.stop().await?;
    }
    Ok(())
}

/// Gives the larger one's last round of cold pages.
async fn compare_sizes(name: &str, both: &[Loaded<'_>; 2], findings: &mut Findings) -> Result<Figures> {
    let start_ups = in_turns(5, async |which| {
        let (system, country) = (both[which].stage.start(&[]).await?, &both[which].country);
        let path = format!("/v1/users/{}/feed", country.name(country.readers()[0]));
        let (first_page, _) = Probe::open(system.api()).await?.get(&path).await?;
        let milliseconds = system.child.start_up.as_secs_f64() * 1e3 + first_page;
        system.child.stop().await.map(|()| milliseconds)
    });
    let start_ups = start_ups.await?;
    // Idle memory includes the recent likes that a node reads back.
    let (systems, mut idle) = ([both[0].stage.start(&[]).await?, both[1].stage.start(&[]).await?], [0.0; 2]);
    for (system, idle) in systems.iter().zip(&mut idle) {
        *idle = system.until_idle().await?.get("process_resident_memory_bytes") / MIB;
    }
    // The same number of readers for both, each of whom is new to the node.
    let (in_a_round, mut rounds) = (both[1].country.readers().len() / 4, [vec![], vec![]]);
    let cold = in_turns(COLD_ROUNDS, async |which| {
        let country = &both[which].country;
        let readers =
            country.readers().rchunks(in_a_round).nth(rounds[which].len()).context("too few readers")?;
        rounds[which].push(systems[which].measure_each(country, readers).await?);
        cpu(rounds[which].last().expect("it was just added"))
    });
    let import = |clock: usize| both.each_ref().map(|loaded| loaded.import_seconds[clock]);
    for (what, figures, unit, most) in [
        ("start-up", start_ups, "ms", 2.0),
        ("idle memory", idle, "MiB", 2.0),
        ("import", import(0), "s", 12.0),
        ("import's CPU", import(1), "s", 12.0),
        ("a reader's first page on a node", cold.await?, "µs CPU", 1.5),
    ] {
        findings.ratio(format!("{name}, at ten times the users: {what}"), figures, unit, AtMost(most));
    }
    for system in systems {
        system.child.stop().await?;
    }
    Ok(rounds[0].pop().expect("there were rounds"))
}

fn compare_plan(backend: Backend, plan: &Value, measured: [f64; 3], findings: &mut Findings) -> Result<()> {
    let predicted = &plan["databases"][backend.database()];
    let figure = |name: &str| predicted[name].as_f64().with_context(|| format!("the plan has no {name}"));
    let Shares { first_pages, scrolls, .. } = Shares::USUAL;
    let reads = f64::from(first_pages + scrolls) / 100.0;
    let mix = reads * figure("read_micros")? + (1.0 - reads) * figure("write_micros")?;
    let [feeds, cold, disk] = measured;
    for (what, [predicted, measured], unit) in [
        ("the mix", [mix, feeds], "µs CPU"),
        ("a cold page", [figure("cold_read_micros")?, cold], "µs CPU"),
        ("the disk", [figure("disk_bytes")? / MIB, disk / MIB], "MiB"),
    ] {
        let from = format!("{} predicted, {} {unit} measured", amount(predicted), amount(measured));
        let factor = (predicted / measured).max(measured / predicted);
        findings.target(
            format!("{}: `plan` is off for {what} by", backend.name()),
            from,
            factor,
            AtMost(1.5),
        );
    }
    Ok(())
}
