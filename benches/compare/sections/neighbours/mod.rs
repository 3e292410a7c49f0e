//! What one user's costly input does to everyone else: a bystander's latency beside it, against the quiet figure.

mod bystander;
mod data;
mod inputs;
mod pages;
mod scene;

use std::time::Instant;

use anyhow::{Context, Result};
use fanline::bench::{Table, amount, process_status};

use self::{bystander::Latencies, data::Sizes, inputs::Input, scene::Scene};
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    stage::Backend,
};

const MOST_SLOWDOWN: f64 = 3.0;
/// How long an import, a batch or an erasure may keep another write waiting.
const TURN_MS: f64 = 250.0;
const MIB: f64 = (1 << 20) as f64;

type Row = (&'static str, Input);

/// Those that leave the most behind in the database come last.
const ON_DEFAULTS: [Row; 19] = [
    ("A reader with one block", Input::Pages("blocks-one", "")),
    ("A reader with 10,000 blocks", Input::Pages("blocks-many", "")),
    ("A reader blocked by 100,000", Input::Pages("much-blocked", "")),
    ("The same reader, ranked", Input::Pages("much-blocked", "?rank=top")),
    ("A reader of 9,999 reposters of one post", Input::Pages("follows-reposters", "")),
    ("A reader during a stranger's erasure", Input::PagesDuringErasure),
    ("11 stalled downloads of 200 large posts", Input::StalledDownloads),
    ("1,000 live streams that read nothing", Input::StalledStreams),
    ("Posts with new names in `except`", Input::NewNamesInExcept),
    ("100 mutes at once, past the limit", Input::RefusedMutes),
    ("A user with 1,000 posts erases themself", Input::Erasure),
    ("A batch of 2,000 comments", Input::Comments),
    ("A batch of 1,000 blocks", Input::Blocks),
    ("A batch of 1,000 reposts", Input::Reposts),
    ("A snapshot held over 30,000 commits", Input::HeldSnapshot),
    ("Suspending a user with 50,000 posts and likes, and ending that", Input::Suspension),
    ("An import of 200,000 follows", Input::ImportOfFollows),
    ("An import of 200,000 posts", Input::ImportOfPosts),
    ("An import of 200,000 likes of a large post", Input::ImportOfLikes),
];
const ON_LITTLE_MEMORY: [Row; 2] = [
    ("`--memory 64MiB`: 800 readers of 200 large posts", Input::LargePages("?limit=200")),
    ("`--memory 64MiB`: the same, ranked, one post a page", Input::LargePages("?rank=top&limit=1")),
];
const ON_SQLITE: [Row; 1] = [("SQLite with 400,000 likes: erasing small users", Input::SmallErasures)];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let wanted = |rows: &[Row]| Vec::from_iter(rows.iter().copied().filter(|(name, _)| lab.wants(name)));
    let mut table =
        Table::new(&["Beside", "read p99", "quiet", "", "write p99", "quiet", "", "slowest write"]);
    let mut memory = Table::new(&["", "peak MiB", "bound MiB"]);
    let add = async |api: &_| data::add_for_postgres(api, Sizes::of(lab)).await;
    let stage = lab.stage_with(lab.small(), Backend::PostgresRedis, "neighbours", add).await?;
    let stage = stage.delay_postgres().await?;

    if let rows @ [_, ..] = &wanted(&ON_LITTLE_MEMORY)[..] {
        let scene = Scene::start(lab, &stage, &["--memory", "64MiB"]).await?;
        measure_rows(&scene, rows, &mut table, findings).await?;
        judge_memory(&scene, "`--memory 64MiB`", 64.0, &mut memory, findings).await?;
        scene.system.child.stop().await?;
    }
    let scene = Scene::start(lab, &stage, &[]).await?;
    let pages = pages::measure(&scene, findings).await;
    measure_rows(&scene, &wanted(&ON_DEFAULTS), &mut table, findings).await?;
    judge_memory(&scene, "Default settings", 1024.0, &mut memory, findings).await?;
    let caption = format!(
        "Milliseconds for a bystander who reads {} pages and writes {} posts a second, with PostgreSQL {} ms away",
        scene.bystander.reads_a_second,
        scene.bystander.writes_a_second,
        amount(stage.delay().added_ms)
    );
    drop(scene);
    drop(stage);

    if let rows @ [_, ..] = &wanted(&ON_SQLITE)[..] {
        let add = async |api: &_| data::add_for_sqlite(api, lab.small().network.habits.posts as usize).await;
        let stage = lab.stage_with(lab.small(), Backend::Embedded, "neighbours", add).await?;
        measure_rows(&Scene::start(lab, &stage, &[]).await?, rows, &mut table, findings).await?;
    }
    findings.table(caption, table);
    findings
        .table("A warm page of 20 posts with 300 likes each, against that of a reader with no blocks", pages);
    findings.table("The server's resident memory over all of these inputs", memory);
    Ok(())
}

/// One row's failure is a missed target, and does not cost the others their figures.
async fn measure_rows(
    scene: &Scene<'_>,
    rows: &[Row],
    table: &mut Table,
    findings: &mut Findings,
) -> Result<()> {
    let mut quiet = scene.bystander.alone().await?;
    for &(name, input) in rows {
        let start = Instant::now();
        match compare(scene, input, &mut quiet).await {
            Ok(Comparison { read, write, slowest_write }) => {
                let turn = if input.is_bulk_write() { TURN_MS } else { 0.0 };
                let mut cells = Vec::new();
                for (kind, pair @ [loaded, quiet], allowed) in [("read", read, 0.0), ("write", write, turn)] {
                    let most = (MOST_SLOWDOWN * quiet).max(allowed);
                    let verdict = findings.slowdown(format!("{name}, {kind} p99 in ms"), pair, most);
                    cells.extend([amount(loaded), amount(quiet), verdict.to_string()]);
                }
                cells.push(amount(slowest_write));
                eprintln!("{name}: {} ({:.0} s)", cells.join(" "), start.elapsed().as_secs_f64());
                table.row(name, cells);
            }
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                table.row(name, ["-", "-", "**failed**", "-", "-", "**failed**", "-"].map(String::from));
                findings.failure(name, &error);
            }
        }
    }
    Ok(())
}

/// Each pair is the loaded p99 and the quiet one.
struct Comparison {
    read: [f64; 2],
    write: [f64; 2],
    slowest_write: f64,
}

/// Takes the last quiet figures, and leaves new ones in their place.
///
/// The baseline is the better of the quiet figures before and after, so that what an input leaves behind flatters
/// no row. A pair whose quiet figure is the worse is measured again; any other stands, good or bad.
async fn compare(scene: &Scene<'_>, input: Input, quiet: &mut Latencies) -> Result<Comparison> {
    let is_noise = |[loaded, quiet]: [f64; 2]| quiet > loaded;
    let mut attempt = async || {
        let loaded = Box::pin(input.send(scene)).await?;
        scene.api().settle().await?;
        let before = std::mem::replace(quiet, scene.bystander.alone().await?);
        anyhow::Ok(Comparison {
            read: [loaded.read_p99, before.read_p99.min(quiet.read_p99)],
            write: [loaded.write_p99, before.write_p99.min(quiet.write_p99)],
            slowest_write: loaded.slowest_write,
        })
    };
    let mut kept = attempt().await?;
    for _ in 0..scene.lab.size(2, 1) {
        if !is_noise(kept.read) && !is_noise(kept.write) {
            break;
        }
        let again = attempt().await?;
        if is_noise(kept.read) {
            kept.read = again.read;
        }
        if is_noise(kept.write) {
            kept.write = again.write;
        }
        kept.slowest_write = kept.slowest_write.max(again.slowest_write);
    }
    Ok(kept)
}

/// Against the bound of docs/configuration.md.
async fn judge_memory(
    scene: &Scene<'_>,
    name: &str,
    budget_mib: f64,
    table: &mut Table,
    findings: &mut Findings,
) -> Result<()> {
    const FIXED_MIB: f64 = 128.0;
    const BODIES_MIB: f64 = 96.0;
    const ANSWERS_MIB: f64 = 128.0;
    /// The most that any input opens, with the bystander's.
    const CONNECTIONS: f64 = 1_100.0;
    let users = scene.api().metrics().await?.get("fanline_users");
    let for_users_and_connections = (64.0 * users + 20.0 * 1024.0 * CONNECTIONS) / MIB;
    let bound = budget_mib + FIXED_MIB + BODIES_MIB + ANSWERS_MIB + for_users_and_connections;
    let peak =
        process_status(scene.system.child.id, "VmHWM").context("memory is read from /proc")? as f64 / MIB;
    table.row(name, [peak, bound].map(amount));
    findings.ratio(format!("{name}, peak memory / its bound"), [peak, bound], "MiB", AtMost(1.0));
    Ok(())
}
