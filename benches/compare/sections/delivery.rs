//! What delivery costs Redis. Fanline and the recipe take the same posts to the same readers, each in its own Redis.

use std::{cell::Cell, collections::HashSet, time::Duration};

use anyhow::{Context, Result, ensure};
use fanline::{
    bench::{Load, Meter, System, amount, drive},
    generate::{Graph, User, random},
};

use crate::{
    datasets::Dataset,
    findings::{Bound::AtMost, Findings},
    lab::{Lab, SEED},
    probe::posts_by,
    rivals::{deliver, inbox_key},
    stage::{Backend, Stage},
    stores::Redis,
};

/// Each reader follows one author in this many.
const SPREAD: u32 = 5;
const AUTHORS: u32 = 500;
const FULL: usize = 800;

struct Contest<'a> {
    graph: &'a Graph,
    fanline: System,
    stage: Stage<'a>,
    recipe: Redis,
    active: HashSet<User>,
}

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    large_authors(lab, findings).await?;
    let (network, random) = (&lab.main().network, &mut random(SEED, "delivery"));
    let graph = Graph::numbered(network.graph.users().end, network.graph.follows().collect());
    let members = graph.users().end;
    let without_history = lab.dataset("main graph without posts", graph, members, 0);
    let mut contest = Contest::start(lab, &without_history).await?;
    let rate = lab.size(1_000, 200);
    for (share, readers) in
        [("a tenth of the", network.readers.clone()), ("all", network.graph.users().collect())]
    {
        contest.activate(&readers).await?;
        let authors: Vec<User> = (0..rate * lab.size(5, 1)).map(|_| network.author(random)).collect();
        let what =
            format!("{} posts/s on the {}, {share} readers active", amount(f64::from(rate)), lab.main().name);
        findings.ratio(what, contest.costs(&authors, Some(rate.into())).await?, "µs a delivery", AtMost(0.5));
    }
    Ok(())
}

async fn large_authors(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let followers = lab.size(1_000, 10);
    let readers = Vec::from_iter(AUTHORS..AUTHORS + followers * SPREAD);
    let follows = readers
        .iter()
        .flat_map(|&it| (it % SPREAD..AUTHORS).step_by(SPREAD as usize).map(move |by| (it, by)));
    let graph = Graph::numbered(AUTHORS + followers * SPREAD, follows.collect());
    let dataset = lab.dataset("graph of large authors", graph, AUTHORS, 0);
    let mut contest = Contest::start(lab, &dataset).await?;
    let in_turn = |posts: usize| Vec::from_iter((0..AUTHORS).cycle().take(posts));

    // The first posts bring the watermarks and scripts, which are not the readers' cost.
    contest.post(&in_turn(1), None).await?;
    let at_first = contest.redis().holdings().await?;
    contest.post(&in_turn(AUTHORS as usize), None).await?;
    let inactive = contest.redis().holdings().await?;
    let keys = inactive.keys.saturating_sub(at_first.keys) as f64;
    findings.ratio(
        "Keys made for followers who are not active",
        [keys, readers.len() as f64],
        "",
        AtMost(0.0),
    );

    contest.activate(&readers).await?;
    contest.post(&in_turn((FULL + 1) * SPREAD as usize), None).await?;
    let bytes = contest.redis().holdings().await?.bytes.saturating_sub(inactive.bytes) as f64;
    findings.ratio(
        "Bytes / entries of full inboxes",
        [bytes, (readers.len() * FULL) as f64],
        "",
        AtMost(25.0),
    );
    let (mut redis, entries) =
        (contest.recipe.connection(), Vec::from_iter((0..FULL as i64).map(|n| (key(n), key(n)))));
    for &reader in &readers {
        redis::pipe().zadd_multiple(inbox_key(reader.into()), &entries).exec_async(&mut redis).await?;
    }

    let what = format!(
        "100 posts/s by authors with {} active followers, Fanline / recipe",
        amount(f64::from(followers))
    );
    let costs = contest.costs(&in_turn(lab.size(400, 100)), Some(100.0)).await?;
    findings.ratio(what, costs, "µs a delivery", AtMost(0.25));
    let costs = contest.costs(&in_turn(500), None).await?;
    findings.ratio("A burst of 500 such posts", costs, "µs a delivery", AtMost(0.1));
    Ok(())
}

/// A key like a real one, older than any new post's.
fn key(number: i64) -> i64 {
    1_700_000_000_000_000 + number
}

impl<'a> Contest<'a> {
    async fn start(lab: &'a Lab, dataset: &'a Dataset) -> Result<Contest<'a>> {
        let stage = lab.stage(dataset, Backend::SqliteRedis).await?;
        let (fanline, recipe) = (stage.start(&["--strategy", "push"]).await?, Redis::start().await?);
        Ok(Contest { graph: &dataset.network.graph, fanline, stage, recipe, active: HashSet::new() })
    }

    fn redis(&self) -> &Redis {
        self.stage.redis.as_ref().expect("the stage has Redis")
    }

    async fn activate(&mut self, readers: &[User]) -> Result<()> {
        let new = Vec::from_iter(readers.iter().copied().filter(|&reader| self.active.insert(reader)));
        self.fanline.warm(self.graph, &new).await?;
        for readers in new.chunks(1_000) {
            deliver(key(0), readers.iter().map(|&it| it.into()))
                .exec_async(&mut self.recipe.connection())
                .await?;
        }
        Ok(())
    }

    async fn post(&self, authors: &[User], rate: Option<f64>) -> Result<()> {
        let taken = Cell::new(0);
        let script = posts_by(self.graph, authors, &taken);
        drive(self.fanline.api(), Load { rate, ..Load::until_done() }, |_| script).await?;
        self.fanline.api().settle().await
    }

    /// Redis's microseconds for each delivery: under Fanline, and under the recipe.
    async fn costs(&self, authors: &[User], rate: Option<f64>) -> Result<[f64; 2]> {
        let audience = |author: User| {
            let everyone = self.graph.followers(author).iter().copied().chain([author]);
            everyone.filter(|reader| self.active.contains(reader)).map(i64::from)
        };
        let deliveries = authors.iter().map(|&author| audience(author).count()).sum::<usize>() as f64;
        let delivered =
            async || anyhow::Ok(self.fanline.api().metrics().await?.get("fanline_inbox_deliveries_total"));

        let before = delivered().await?;
        let ours = cpu_during(self.redis().meter(), self.post(authors, rate)).await?;
        let made = delivered().await? - before;
        ensure!(made == deliveries, "Fanline made {made} deliveries where the graph calls for {deliveries}");

        let recipe = async {
            let (start, mut redis) = (tokio::time::Instant::now(), self.recipe.connection());
            for (&author, number) in authors.iter().zip(0..) {
                if let Some(rate) = rate {
                    tokio::time::sleep_until(start + Duration::from_secs_f64(f64::from(number) / rate)).await;
                }
                let pipeline = deliver(fanline_model::Time::now().0, audience(author));
                if !pipeline.is_empty() {
                    pipeline.exec_async(&mut redis).await?;
                }
            }
            Ok(())
        };
        Ok([ours, cpu_during(self.recipe.meter(), recipe).await?].map(|micros| micros / deliveries))
    }
}

async fn cpu_during(meter: Meter, work: impl Future<Output = Result<()>>) -> Result<f64> {
    let before = meter.cpu().await.context("Redis does not say what CPU it used")?;
    work.await?;
    Ok((meter.cpu().await.context("Redis stopped answering")? - before).as_secs_f64() * 1e6)
}
