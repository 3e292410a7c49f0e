//! What notifications and sync cost: reads against a feed page of the same server, and writes against another build.

mod scene;
mod writes;

use anyhow::{Context, Result, ensure};
use fanline::bench::{Api, Load, System, Table, amount, segment};

use self::scene::{FOLLOWED, LIKED, READERS, UNSEEN_LIMIT, USUAL, WARY};
use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{Probe, cpu, cycle, in_turns, median},
    stage::{Backend, Stage},
};

const PAGE: usize = 20;
const FEED: &str = "feed";
const BADGE: &str = "notifications/count";
const LIST: &str = "notifications";
/// The numbers of posts that a client holds when it syncs.
const HELD: [usize; 2] = [PAGE, 200];
const UNIT: &str = "µs CPU";

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let mut cold = Table::new(&["", "feed page", "badge", "page of notifications"]);
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let stage = Stage::empty(lab, backend).await?;
        let mut system = stage.start(&[]).await?;
        let kinds = [USUAL, WARY].map(|kind| scene::readers(kind, lab.size(READERS, 2)));
        let mut groups = vec![("usual reader", kinds[0].clone()), ("blocks and mutes", kinds[1].clone())];
        scene::fill(lab, system.api(), &kinds).await?;
        // Loading a million likes into PostgreSQL, one request each, would take longer than all the rest.
        let stage = if backend == Backend::Embedded {
            let syncs = sync_paths(system.api(), &kinds[0]).await?;
            let changes = crowds(lab, &system, findings).await?;
            sync(lab, &system, &kinds[0], &syncs, changes, findings).await?;
            groups.push(("the crowd of likes, with blocks and mutes", vec![LIKED.to_owned()]));
            groups.push(("the crowd of followers, with blocks and mutes", vec![FOLLOWED.to_owned()]));
            stage
        } else {
            system.child.stop().await?;
            stage.postgres().connect().await?.batch_execute("VACUUM ANALYZE").await?;
            let stage = stage.delay_postgres().await?;
            system = stage.start(&[]).await?;
            stage
        };
        for (name, readers) in &groups[..2] {
            let paths = [FEED, BADGE, LIST].map(|route| paths(readers, route));
            let [feed, badge, list] = warm_costs(lab, &system, &paths).await?;
            let what = |route| format!("{}, {name}: {route} / feed page", backend.name());
            findings.ratio(what("badge"), [badge, feed], UNIT, AtMost(0.5));
            findings.ratio(what("page of notifications"), [list, feed], UNIT, AtMost(2.0));
        }
        system.child.stop().await?;
        for (name, readers) in &groups {
            let times = cold_times(&stage, readers).await?;
            cold.row(format!("{}, {name}", backend.name()), times.map(amount));
        }
    }
    findings.table(
        "A reader's first request to a node that has just started, in ms; PostgreSQL is 1 ms away",
        cold,
    );
    writes::run(lab, findings).await
}

fn paths(readers: &[String], route: &str) -> Vec<String> {
    readers.iter().map(|reader| format!("/v1/users/{reader}/{route}")).collect()
}

/// The CPU of a request, for each list of paths.
async fn warm_costs<const N: usize>(
    lab: &Lab,
    system: &System,
    paths: &[Vec<String>; N],
) -> Result<[f64; N]> {
    super::warm_pages(system.api(), &paths.concat()).await?;
    let load = Load::flat_out(lab.window().duration / 2);
    in_turns(lab.size(5, 1), async |which| cpu(&system.measure(load, cycle(&paths[which])).await?)).await
}

/// The median over the readers, for each route on a node of its own.
async fn cold_times(stage: &Stage<'_>, readers: &[String]) -> Result<[f64; 3]> {
    let mut medians = [0.0; 3];
    for (route, figure) in [FEED, BADGE, LIST].into_iter().zip(&mut medians) {
        let system = stage.start(&[]).await?;
        let (mut probe, mut times) = (Probe::open(system.api()).await?, Vec::new());
        // Another's request opens a connection to the database, which is no part of a reader's cost.
        probe.get(&format!("/v1/users/author-0/{route}")).await?;
        for path in paths(readers, route) {
            times.push(probe.get(&path).await?.0);
        }
        *figure = median(times);
        system.child.stop().await?;
    }
    Ok(medians)
}

/// Compares two users who have a crowd with one who has the same notifications without it. Gives the number of
/// requests that the crowds made.
async fn crowds(lab: &Lab, system: &System, findings: &mut Findings) -> Result<usize> {
    let (api, likes, follows) = (system.api(), lab.size(1_000_000, 2_000), lab.size(100_000, 500));
    scene::add_crowds(api, likes, follows).await?;
    let crowds =
        [(LIKED, "reaction", likes, "likes on one post"), (FOLLOWED, "follow", follows, "new followers")];
    for (user, kind, size, _) in crowds {
        // A crowd that came across midnight is in two notifications.
        let page = api.get(&format!("/v1/users/{user}/{LIST}?kinds={kind}&limit=2")).await?;
        let actors: u64 = (0..2).filter_map(|at| page["items"][at]["actor_count"].as_u64()).sum();
        ensure!(actors >= size as u64, "{user} is told of only {actors} of {size} actors");
        let badge = api.get(&format!("/v1/users/{user}/{BADGE}")).await?;
        ensure!(badge["unseen"] == UNSEEN_LIMIT, "the badge of {user} is {badge}");
    }
    for (usual, rules) in [(USUAL, ""), (WARY, ", some blocked or muted")] {
        if usual == WARY {
            scene::turn_from_crowds(api).await?;
        }
        let users = [format!("{usual}-0"), LIKED.to_owned(), FOLLOWED.to_owned()];
        let routes = [BADGE, LIST];
        let paths: [_; 6] = std::array::from_fn(|at| paths(&users[at % 3..][..1], routes[at / 3]));
        let costs = warm_costs(lab, system, &paths).await?;
        for (route, costs) in ["Badge", "Page of notifications"].into_iter().zip(costs.chunks(3)) {
            for ((.., size, acts), cost) in crowds.into_iter().zip(&costs[1..]) {
                let what = format!("{route} with {} {acts}{rules} / without", amount(size as f64));
                findings.ratio(what, [*cost, costs[0]], UNIT, AtMost(1.5));
            }
        }
    }
    Ok(likes + follows)
}

/// For each of `HELD`, the requests with which these readers would sync from now.
async fn sync_paths(api: &Api, readers: &[String]) -> Result<[Vec<String>; 2]> {
    let mut paths = [Vec::new(), Vec::new()];
    for (held, paths) in HELD.into_iter().zip(&mut paths) {
        for reader in readers {
            let page = api.get(&format!("/v1/users/{reader}/feed?limit={held}")).await?;
            let oldest = page["items"][held - 1]["id"].as_str().context("a feed is too short")?;
            let head = page["head"].as_str().context("a page has no head")?;
            paths.push(format!(
                "/v1/users/{reader}/feed/changes?since={}&oldest={}",
                segment(head),
                segment(oldest)
            ));
        }
    }
    Ok(paths)
}

async fn sync(
    lab: &Lab,
    system: &System,
    readers: &[String],
    syncs: &[Vec<String>; 2],
    earlier_changes: usize,
    findings: &mut Findings,
) -> Result<()> {
    let (api, posts) = (system.api(), lab.size(100_000, 500));
    scene::add_posts_of_strangers(api, posts).await?;
    for path in syncs.iter().flatten() {
        let answer = api.get(path).await?;
        let is_empty =
            ["items", "removed"].iter().all(|list| answer[list].as_array().is_some_and(Vec::is_empty));
        ensure!(is_empty && answer["reset"] == false && answer["next"].is_null(), "{path} gave {answer}");
    }
    let paths = [paths(readers, FEED), syncs[0].clone(), syncs[1].clone()];
    let [page, costs @ ..] = warm_costs(lab, system, &paths).await?;
    let changes = amount((earlier_changes + posts) as f64);
    for (held, cost) in HELD.into_iter().zip(costs) {
        let what =
            format!("Empty sync of {held} posts, after {changes} changes by others / feed page of {PAGE}");
        findings.ratio(what, [cost, page], UNIT, AtMost(1.0));
    }
    Ok(())
}
