//! Histories in which the stages of delivery, builds and erasure fall at random among writes and reads.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
use rand::RngExt;

use crate::support::{History, Mix, Setup, Stage, TestServer, history::shrink, seeds, under_each_strategy};

/// Everything is compared after this step, as well as at the end.
const CHECKED_STEP: u64 = 200;

/// The largest mixes spend their first steps on making groups and lists, and have the most kinds of write.
fn length(mix: Mix) -> u64 {
    if mix >= Mix::Communities { 600 } else { 400 }
}

under_each_strategy!(
    feeds_match_the_model_of_follows_and_posts,
    feeds_match_the_model_of_every_social_rule,
    feeds_match_the_model_of_communities_and_threads,
    notifications_and_synced_clients_match_the_model_after_every_write
);

async fn feeds_match_the_model_of_follows_and_posts(setup: Setup) {
    run_seeds(setup, Mix::Core).await;
}

async fn feeds_match_the_model_of_every_social_rule(setup: Setup) {
    run_seeds(setup, Mix::Erasure).await;
}

async fn feeds_match_the_model_of_communities_and_threads(setup: Setup) {
    run_seeds(setup, Mix::Communities).await;
}

async fn notifications_and_synced_clients_match_the_model_after_every_write(setup: Setup) {
    run_seeds(setup, Mix::Notifications).await;
}

/// Under `push`, every page tries an inbox, which a suspension must leave whole.
#[tokio::test]
async fn everything_matches_the_model_while_a_moderator_suspends_hides_and_restores() {
    run_seeds(Setup::new().flag("strategy", "push"), Mix::Moderation).await;
}

async fn run_seeds(setup: Setup, mix: Mix) {
    let mut inbox_reads = 0;
    let mut expects_inbox_reads = false;
    // Under `pull` there is nothing to interleave, and a step of the largest mix takes many requests.
    let seeds = seeds(if setup.strategy() == "pull" || mix >= Mix::Notifications { 1 } else { 3 });
    for seed in seeds.clone() {
        let served = run_or_shrink(&setup, mix, seed).await.unwrap_or_else(|(steps, failure)| {
            panic!(
                "FANLINE_TEST_SEEDS={seed} fails, and so do these {} of its steps:\n{failure}",
                steps.len()
            )
        });
        expects_inbox_reads = served.is_some();
        inbox_reads += served.unwrap_or(0);
    }
    if expects_inbox_reads {
        // The largest mix reads few feeds.
        let least = if mix >= Mix::Notifications { 1 } else { 20 };
        assert!(inbox_reads >= least * seeds.count() as u64, "inboxes served only {inbox_reads} pages");
    }
}

#[tokio::test]
async fn a_history_that_fails_is_shrunk_to_a_few_steps() {
    // The model allows any number of follows, and the server now does not.
    let setup = Setup::new().flag("max-follows", 2);
    let (steps, failure) = run_or_shrink(&setup, Mix::Core, 0).await.unwrap_err();
    assert!(steps.len() <= 4 && failure.contains("limit_reached"), "{steps:?}: {failure}");
}

/// Gives the number of pages that inboxes served, if every read tries one; or else a short history that fails.
async fn run_or_shrink(setup: &Setup, mix: Mix, seed: u64) -> Result<Option<u64>, (Vec<u64>, String)> {
    let mut steps: Vec<u64> = (1..=length(mix)).collect();
    let (failure, taken) = match run_steps(setup, mix, seed, &steps).await {
        Ok(served) => return Ok(served),
        Err(failure) => failure,
    };
    steps.truncate(taken);
    Err(shrink(steps, failure, async |steps| run_steps(setup, mix, seed, steps).await.err()).await)
}

/// A failure comes with what was done up to it, and the number of steps that it took.
async fn run_steps(
    setup: &Setup,
    mix: Mix,
    seed: u64,
    steps: &[u64],
) -> Result<Option<u64>, (String, usize)> {
    let mut history = History::new(seed, mix, []);
    // Each strategy meets other sizes and histories.
    let variant = setup.strategy().bytes().map(u64::from).sum::<u64>() << 16;
    history.begin_step(variant);
    let server = sized(setup.clone(), seed, &mut history).start().await;
    history.nodes = vec![server.client.clone()];
    let mut run = Run { history, server: Some(server), held: vec![], inbox_reads: 0, taken: 0 };
    let outcome = AssertUnwindSafe(run.run(variant, steps)).catch_unwind().await;
    if outcome.is_ok() && steps.len() as u64 == length(mix) {
        run.history.assert_clients_had_work();
    }
    let server = run.server.take().expect("a server is running");
    let reads_inboxes = server.reads_inboxes();
    run.held.clear();
    server.stop().await;
    match outcome {
        Ok(()) if setup.strategy() == "pull" && run.inbox_reads > 0 => panic!("pull read an inbox"),
        Ok(()) => Ok(reads_inboxes.then_some(run.inbox_reads)),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map_or("a panic", String::as_str);
            Err((format!("{}\n{cause}", run.history.notes().join("\n")), run.taken))
        }
    }
}

fn sized(setup: Setup, seed: u64, history: &mut History) -> Setup {
    let setup = setup.tiny().stepped();
    setup
        .flag("memory", if seed.is_multiple_of(2) { "64MiB" } else { history.one_of(&["48KiB", "96KiB"]) })
        .flag("inbox-size", history.one_of(&[3, 5, 5, 8, 12]))
        .flag("pull-above", history.one_of(&[2, 3]))
        .flag("push-below", 2)
        .flag("tier-stay", "0")
        .flag("pull-rate", history.one_of(&[20, 100_000, 100_000]))
        .tune(|tuning| {
            tuning.builds_per_second = 1_000_000;
            tuning.build_entries = history.one_of(&[2, 4, 16]);
            tuning.outbox_window = history.one_of(&[1, 2, 8]);
            tuning.round_deliveries = history.one_of(&[6, 20, 1000]);
        })
}

struct Run {
    history: History,
    /// `None` only during a restart.
    server: Option<TestServer>,
    /// Several rounds and builds may be under way, as they are with several nodes.
    held: Vec<Stage>,
    inbox_reads: u64,
    taken: usize,
}

impl Run {
    async fn run(&mut self, variant: u64, steps: &[u64]) {
        for step in steps {
            self.taken += 1;
            self.history.begin_step(variant | step);
            self.history.run(1).await;
            // It draws no number, so that a seed is the same history with and without Redis.
            if step % 5 < 2 {
                self.server.as_ref().expect("a server is running").advance_shared_cache().await;
            }
            for _ in 0..self.history.rng.random_range(0..4) {
                self.background_step().await;
            }
            if *step == CHECKED_STEP {
                self.history.check_all().await;
            }
            if self.history.rng.random_ratio(1, 250) {
                self.restart().await;
            }
        }
        for stage in self.held.drain(..) {
            stage.finish().await;
        }
        let server = self.server.as_ref().expect("a server is running");
        server.erase().await;
        self.history.erasing = false;
        self.history.check_all().await;
        self.inbox_reads += server.inbox_reads().await;
    }

    async fn background_step(&mut self) {
        let server = self.server.as_ref().expect("a server is running");
        let (engine, history) = (server.engine(), &mut self.history);
        match history.rng.random_range(0..100) {
            0..10 if self.held.len() < 6 => self.held.push(Stage::delivery(engine)),
            10..28 if self.held.len() < 6 => self.held.extend(Stage::requested_build(engine)),
            28..35 => {
                history.note("a whole round of delivery, and whole builds");
                server.deliver().await;
                server.build().await;
            }
            35..42 if history.erasing => {
                history.note("a step of erasure");
                history.erasing = engine.store.erase_step().await.unwrap();
            }
            35..42 if !history.model.suspended.is_empty() => {
                history.note("a step of a suspension");
                engine.store.erase_step().await.unwrap();
            }
            99 if history.chance(40) => {
                history.note("the inboxes are estranged from the log");
                server.estrange_inboxes().await;
            }
            96 if history.chance(40) => {
                history.note("the log is trimmed");
                while engine.store.trim_log(Duration::ZERO).await.unwrap() {}
            }
            97..99 => engine.node.push_gate.shed(history.chance(20)),
            _ if self.held.is_empty() => {}
            42..43 => drop(self.held.remove(0)),
            _ => {
                let at = history.rng.random_range(0..self.held.len());
                history.note(format!("a stage of held job {at}"));
                let rest = self.held.remove(at).advance().await;
                self.held.extend(rest);
            }
        }
    }

    async fn restart(&mut self) {
        self.history.note("a restart");
        self.held.clear();
        let server = self.server.take().expect("a server is running");
        self.inbox_reads += server.inbox_reads().await;
        let server = self.server.insert(server.restart().await);
        self.history.nodes = vec![server.client.clone()];
    }
}
