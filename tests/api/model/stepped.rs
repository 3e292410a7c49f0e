//! Histories in which the stages of delivery, builds and erasure fall at random among writes and reads.

use std::time::Duration;

use rand::RngExt;

use crate::support::{History, Mix, Setup, Stage, TestServer, seeds, under_each_strategy};

const STEPS: usize = 250;

under_each_strategy!(feeds_match_the_model_of_follows_and_posts, feeds_match_the_model_of_every_social_rule);

async fn feeds_match_the_model_of_follows_and_posts(setup: Setup) {
    run_seeds(setup, Mix::Core).await;
}

async fn feeds_match_the_model_of_every_social_rule(setup: Setup) {
    run_seeds(setup, Mix::Erasure).await;
}

async fn run_seeds(setup: Setup, mix: Mix) {
    let mut inbox_reads = 0;
    let mut expects_inbox_reads = false;
    // Under `pull` there is nothing to interleave.
    let seeds = seeds(if setup.strategy() == "pull" { 1 } else { 3 });
    for seed in seeds.clone() {
        let mut history = History::new(seed, mix, []);
        // Each strategy meets other sizes and histories.
        for _ in setup.strategy().bytes() {
            history.chance(50);
        }
        let server = sized(setup.clone(), seed, &mut history).start().await;
        expects_inbox_reads = server.reads_inboxes();
        history.nodes = vec![server.client.clone()];
        inbox_reads += Run { history, server, held: vec![], inbox_reads: 0 }.run().await;
    }
    if expects_inbox_reads {
        assert!(inbox_reads >= 20 * seeds.count() as u64, "inboxes served only {inbox_reads} pages");
    } else if setup.strategy() == "pull" {
        assert_eq!(inbox_reads, 0);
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
    server: TestServer,
    /// Several rounds and builds may be under way, as they are with several nodes.
    held: Vec<Stage>,
    inbox_reads: u64,
}

impl Run {
    /// Gives the number of pages that inboxes served.
    async fn run(mut self) -> u64 {
        for step in 1..=STEPS {
            self.history.run(1).await;
            for _ in 0..self.history.rng.random_range(0..4) {
                self.background_step().await;
            }
            if step == STEPS / 2 {
                self.history.check_all().await;
            }
            if self.history.rng.random_ratio(1, 250) {
                self = self.restart().await;
            }
        }
        for stage in self.held.drain(..) {
            stage.finish().await;
        }
        self.server.erase().await;
        self.history.erasing = false;
        self.history.check_all().await;
        self.inbox_reads += self.server.inbox_reads().await;
        self.server.stop().await;
        self.inbox_reads
    }

    async fn background_step(&mut self) {
        let (engine, history) = (self.server.engine(), &mut self.history);
        match history.rng.random_range(0..100) {
            0..10 if self.held.len() < 6 => self.held.push(Stage::delivery(engine)),
            10..28 if self.held.len() < 6 => self.held.extend(Stage::requested_build(engine)),
            28..35 => {
                history.note("a whole round of delivery, and whole builds");
                self.server.deliver().await;
                self.server.build().await;
            }
            35..42 if history.erasing => {
                history.note("a step of erasure");
                history.erasing = engine.store.erase_step().await.unwrap();
            }
            99 if history.chance(40) => {
                history.note("the inboxes are estranged from the log");
                self.server.estrange_inboxes().await;
            }
            96 if history.chance(40) => {
                history.note("the log is trimmed");
                while engine.store.trim_log(Duration::ZERO).await.unwrap() {}
            }
            97..99 => engine.store.shed_pushes(history.chance(20)),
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

    async fn restart(mut self) -> Run {
        self.history.note("a restart");
        self.held.clear();
        self.inbox_reads += self.server.inbox_reads().await;
        self.server = self.server.restart().await;
        self.history.nodes = vec![self.server.client.clone()];
        self
    }
}
