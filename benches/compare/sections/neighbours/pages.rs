//! What the costly pages themselves cost when warm, over the same page for a reader with no blocks.

use std::cell::Cell;

use anyhow::{Result, ensure};
use fanline::bench::{Load, Table, amount};
use reqwest::Method;

use super::{data::STAR_POSTS, scene::Scene};
use crate::{
    findings::{Bound::AtMost, Findings},
    probe::{Probe, cpu, cycle, in_turns, median},
};

const MOST: f64 = 3.0;
const RANKED: &str = "?rank=top";

struct Page {
    name: &'static str,
    reader: &'static str,
    query: &'static str,
    /// How many of the likes of each post the reader must not be shown, given how many there are.
    hidden_likes: fn(usize) -> usize,
}

const BLOCKED_PAGES: [Page; 6] = [
    Page { name: "One block", reader: "blocks-one", query: "", hidden_likes: |_| 1 },
    Page { name: "10,000 blocks", reader: "blocks-many", query: "", hidden_likes: |all| all / 2 },
    Page { name: "Blocked by 100,000", reader: "much-blocked", query: "", hidden_likes: |all| all / 2 },
    Page { name: "One block, ranked", reader: "blocks-one", query: RANKED, hidden_likes: |_| 1 },
    Page { name: "10,000 blocks, ranked", reader: "blocks-many", query: RANKED, hidden_likes: |all| all / 2 },
    Page {
        name: "Blocked by 100,000, ranked",
        reader: "much-blocked",
        query: RANKED,
        hidden_likes: |all| all / 2,
    },
];

const REPOSTERS: &str = "9,999 reposters of one post";
const ERASURE: &str = "During a stranger's erasure";

pub async fn measure(scene: &Scene<'_>, findings: &mut Findings) -> Table {
    let mut table = Table::new(&["", "this page", "plain page", "ratio"]);
    let wanted = |name: &str| scene.lab.wants(&format!("Warm page: {name}"));
    for page in BLOCKED_PAGES.iter().filter(|page| wanted(page.name)) {
        let costs = blocked_page(scene, page).await;
        if let Some(costs) = add_row(&mut table, findings, page.name, "µs CPU", costs) {
            findings.ratio(format!("{} / a plain page", page.name), costs, "µs CPU", AtMost(MOST));
        }
    }
    if wanted(REPOSTERS) {
        add_row(
            &mut table,
            findings,
            REPOSTERS,
            "µs CPU",
            cpu_beside_plain(scene, "follows-reposters", "").await,
        );
    }
    if wanted(ERASURE) {
        let mut times = during_erasure(scene).await;
        if matches!(times, Ok([loaded, quiet]) if quiet > loaded) {
            times = during_erasure(scene).await;
        }
        if let Some(times @ [_, quiet]) = add_row(&mut table, findings, ERASURE, "median ms", times) {
            findings.slowdown(format!("{ERASURE}, a page's median ms"), times, MOST * quiet);
        }
    }
    table
}

/// Gives the figures back, unless the measurement failed.
fn add_row(
    table: &mut Table,
    findings: &mut Findings,
    name: &str,
    unit: &str,
    figures: Result<[f64; 2]>,
) -> Option<[f64; 2]> {
    match &figures {
        Ok([costly, plain]) => {
            table.row(format!("{name}, {unit}"), [*costly, *plain, costly / plain].map(amount))
        }
        Err(error) => {
            table.row(name, ["**failed**", "-", "-"].map(String::from));
            findings.failure(name, error);
        }
    }
    figures.ok()
}

async fn blocked_page(scene: &Scene<'_>, page: &Page) -> Result<[f64; 2]> {
    let answer = scene.api().get(&format!("/v1/users/{}/feed{}", page.reader, page.query)).await?;
    let shown = scene.sizes.likes - (page.hidden_likes)(scene.sizes.likes);
    let items = answer["items"].as_array().into_iter().flatten();
    let right = items.filter(|item| item["reactions"]["like"] == shown).count();
    ensure!(right == STAR_POSTS, "{right} of the page's {STAR_POSTS} posts have {shown} likes");
    cpu_beside_plain(scene, page.reader, page.query).await
}

async fn cpu_beside_plain(scene: &Scene<'_>, reader: &str, query: &str) -> Result<[f64; 2]> {
    let paths = [reader, "plain"].map(|reader| [format!("/v1/users/{reader}/feed{query}")]);
    for [path] in &paths {
        scene.api().get(path).await?;
    }
    let load = Load::flat_out(scene.lab.window().duration / 2);
    in_turns(scene.lab.size(3, 1), async |which| {
        cpu(&scene.system.measure(load, cycle(&paths[which])).await?)
    })
    .await
}

/// The median latency, since the server's CPU would count the erasure's own work.
async fn during_erasure(scene: &Scene<'_>) -> Result<[f64; 2]> {
    let stranger = scene.new_author(scene.lab.size(20_000, 1_000)).await?;
    let (mut probe, ended) = (Probe::open(scene.api()).await?, Cell::new(false));
    let mut time_page = async || anyhow::Ok(probe.get("/v1/users/plain/feed").await?.0);
    let [quiet] = in_turns(scene.lab.size(201, 11), async |_| time_page().await).await?;

    scene.api().call(Method::DELETE, &format!("/v1/users/{stranger}")).await?;
    let erasure = async {
        scene.erasures_end().await?;
        ended.set(true);
        Ok(())
    };
    let reads = async {
        let mut times = vec![time_page().await?];
        while !ended.get() {
            times.push(time_page().await?);
        }
        anyhow::Ok(times)
    };
    let (times, ()) = tokio::try_join!(reads, erasure)?;
    Ok([median(times), quiet])
}
