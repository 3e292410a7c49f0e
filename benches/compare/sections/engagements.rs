//! A restart with 10,000,000 likes in the database, against the same network with none.

use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use fanline::{
    bench::{System, Table, amount, process_status, segment, size},
    generate::{Network, Shape, random},
};
use fanline_model::Time;
use rand::RngExt;

use super::memory::{BYTES_FOR_EACH_USER, FIXED_MIB, MIB};
use crate::{
    datasets::flush,
    findings::{Bound::AtMost, Findings},
    lab::{Lab, SEED},
    probe::{Probe, cycle, in_turns},
    stage::{Backend, Stage},
};

/// The default, and a small one.
const BUDGETS_MIB: [f64; 2] = [1_024.0, 64.0];
/// Users and posts each belong to one of these, and likes stay within it.
const COMMUNITIES: usize = 50;
const READERS_ASKED: usize = 50;
const LIKED_WITHIN: Duration = Duration::from_secs(3 * 24 * 3600);
/// Memory for engagements that has not grown for this long has been refilled.
const STEADY_FOR: Duration = Duration::from_secs(2);

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let shape = Shape { members: lab.size(100_000, 1_000), mean_follows: 3.0, celebrity_followers: 0 };
    let dataset = &lab
        .dataset("sparse graph", shape.graph(SEED), shape.members, lab.size(200_000, 2_000))
        .without_social();
    let stages = [lab.stage(dataset, Backend::Embedded).await?, lab.stage(dataset, Backend::Embedded).await?];
    let likes = add_likes(&stages[0].sqlite_file(), lab.size(10_000_000, 10_000))?;
    flush(stages[0].folder())?;
    let (network, likes) = (&dataset.network, amount(likes as f64));
    let for_you = |reader: &u32| format!("/v1/users/{}/for-you", segment(network.graph.name(*reader)));
    let paths = Vec::from_iter(network.readers.iter().map(for_you));

    for (page, path) in
        [("chronological", paths[0].replace("for-you", "feed")), ("`for-you`", paths[0].clone())]
    {
        let first_answer = async |which: usize| {
            let system = stages[which].start(&[]).await?;
            let (milliseconds, _) = Probe::open(system.api()).await?.get(&path).await?;
            let since_launch = system.child.start_up.as_secs_f64() * 1e3 + milliseconds;
            system.child.stop().await.map(|()| since_launch)
        };
        let what = format!("From launch to a first {page} page, with {likes} likes / with none");
        findings.ratio(what, in_turns(lab.size(5, 1), first_answer).await?, "ms", AtMost(2.0));
    }

    let mut table = Table::new(&[
        "`--memory`",
        "seconds to refill",
        "engagements hold",
        "readers with `liked_by_similar`",
        "peak resident",
    ]);
    for budget in BUDGETS_MIB {
        let (seconds, held, learned, peak) = under_load(lab, &stages[0], network, &paths, budget).await?;
        table.row(
            format!("{budget}MiB"),
            [amount(seconds), size(held), format!("{learned} of {READERS_ASKED}"), size(peak)],
        );
        let allowed = budget + FIXED_MIB + BYTES_FOR_EACH_USER * network.graph.users().len() as f64 / MIB;
        let what = format!(
            "Peak / ({budget} MiB budget + {FIXED_MIB} MiB + {BYTES_FOR_EACH_USER} B a user), {likes} likes"
        );
        findings.ratio(what, [peak as f64 / MIB, allowed], "MiB", AtMost(1.0));
    }
    findings.table(
        format!("An embedded server that starts with {likes} likes, and then serves `for-you` flat out"),
        table,
    );
    Ok(())
}

/// The seconds that the refill took, the bytes that it holds, the readers whom those serve, and the peak of resident memory.
async fn under_load(
    lab: &Lab,
    stage: &Stage<'_>,
    network: &Network,
    paths: &[String],
    budget: f64,
) -> Result<(f64, u64, usize, u64)> {
    let system = stage.start(&["--memory", &format!("{budget}MiB")]).await?;
    let (seconds, held) = refill(&system).await?;
    let mut learned = 0;
    for reader in network.readers.iter().take(READERS_ASKED) {
        let path =
            format!("/v1/users/{}/discover?reasons=liked_by_similar", segment(network.graph.name(*reader)));
        learned += usize::from(system.api().get(&path).await?["items"][0].is_object());
    }
    ensure!(held > 0, "no stored like was read back");
    system.measure(lab.windows(15), cycle(paths)).await?;
    let peak =
        process_status(system.child.id, "VmHWM").context("memory is read from /proc, which needs Linux")?;
    system.child.stop().await.map(|()| (seconds, held, learned, peak))
}

async fn refill(system: &System) -> Result<(f64, u64)> {
    let (began, mut most, mut last_growth) = (Instant::now(), 0.0, Instant::now());
    while last_growth.elapsed() < STEADY_FOR {
        let held = system.api().metrics().await?.get("fanline_engagement_bytes");
        if held > most {
            (most, last_growth) = (held, Instant::now());
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(((last_growth - began).as_secs_f64(), most as u64))
}

/// Writes about this many straight into a stopped server's file, which is many times quicker than batches, and says how many.
fn add_likes(file: &Path, wanted: usize) -> Result<usize> {
    let mut db = rusqlite::Connection::open(file)?;
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")?;
    let work = db.transaction()?;
    let users = work.query_row("SELECT max(id) FROM users", [], |row| row.get::<_, i64>(0))? as usize;
    let posts: Vec<i64> = work
        .prepare("SELECT position FROM posts ORDER BY position")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let indexes: Vec<(String, String)> = work
        .prepare("SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'reactions' AND sql IS NOT NULL")?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    indexes.iter().try_for_each(|(name, _)| work.execute_batch(&format!("DROP INDEX {name}")))?;

    let (mut random, now, mut added) = (random(SEED, "stored likes"), Time::now(), 0);
    let mut like =
        work.prepare("INSERT INTO reactions (post, reactor, kind, created_at) VALUES (?, ?, 'like', ?)")?;
    let mut tally = work.prepare("INSERT INTO tallies (post, kind, total) VALUES (?, 'like', ?)")?;
    let members = users / COMMUNITIES;
    for (done, post) in posts.iter().enumerate() {
        // Heavy-tailed with a mean of 1, and aimed at what is still wanted.
        let share = 0.5 / (1.0 - random.random::<f64>()).sqrt();
        let count = share * wanted.saturating_sub(added) as f64 / (posts.len() - done) as f64;
        let (first, mut fans) = (1 + done % COMMUNITIES * members, BTreeSet::new());
        while fans.len() < (count.ceil() as usize).min(members / 2) {
            fans.insert(first + random.random_range(0..members));
        }
        for fan in &fans {
            like.execute([*post, *fan as i64, now.minus(LIKED_WITHIN.mul_f64(random.random())).0])?;
        }
        if !fans.is_empty() {
            tally.execute([*post, fans.len() as i64])?;
        }
        added += fans.len();
    }
    drop((like, tally));
    indexes.iter().try_for_each(|(_, sql)| work.execute_batch(sql))?;
    work.commit()?;
    db.execute_batch("PRAGMA journal_mode = WAL")?;
    Ok(added)
}
