use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fanline::bench::{Kind, Load, Mix, Request, Script, Shares, drive};

use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::in_turns,
    stage::Backend,
};

/// A read that takes this long has waited for Redis.
const WAITED: Duration = Duration::from_millis(200);

/// Under `push`, where every read tries Redis, so that no strategy has more to lose.
pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.main().network;
    let readers = &network.readers[..network.readers.len().min(2_000)];
    let reads = |run| Mix::among(network, readers, Shares::FIRST_PAGES, run);
    let load = Load { connections: 512, ..lab.window() }.at(lab.size(500.0, 100.0));

    for (fault, signal) in [("hanging", "STOP"), ("stopped", "KILL")] {
        let stage = lab.stage(lab.main(), Backend::PostgresRedis).await?;
        let (system, redis) =
            (stage.start(&["--strategy", "push"]).await?, stage.redis.as_ref().expect("it has Redis"));
        system.warm(&network.graph, readers).await?;
        let p99 = async |run| {
            let [p99] = in_turns(3, async |_| {
                let outcome = drive(system.api(), load, reads(run)).await?;
                ensure!(outcome.refused + outcome.unsent == 0, "some reads were not served with Redis {run}");
                Ok(outcome.reads.value_at_quantile(0.99) as f64 / 1e3)
            })
            .await?;
            anyhow::Ok(p99)
        };
        let from_inbox = async || anyhow::Ok(system.api().metrics().await?.reads_from_inbox());
        let (before, healthy) = (from_inbox().await?, p99("healthy").await?);
        ensure!(from_inbox().await? > before, "no read came from an inbox while Redis was healthy");

        redis.server.process().signal(signal);
        let (struck, last_wait) = (Instant::now(), Cell::new(None));
        let watched =
            |connection| Watched { mix: reads("onset")(connection), asked: struck, last_wait: &last_wait };
        drive(system.api(), Load { duration: Duration::from_millis(1_500), ..load }, watched).await?;
        let opened = last_wait.get().map_or(0.0, |asked| (asked - struck).as_secs_f64());
        findings.target(
            format!("Redis {fault}: seconds until new reads stop waiting for it"),
            String::new(),
            opened,
            AtMost(1.0),
        );
        findings.ratio(
            format!("Redis {fault}: read p99 / healthy"),
            [p99(fault).await?, healthy],
            "ms",
            AtMost(3.0),
        );
    }
    Ok(())
}

/// Notes when the last read that waited was sent.
struct Watched<'a> {
    mix: Mix<'a>,
    asked: Instant,
    last_wait: &'a Cell<Option<Instant>>,
}

impl Script for Watched<'_> {
    fn next(&mut self, request: &mut Request) -> Option<Kind> {
        self.asked = Instant::now();
        self.mix.next(request)
    }

    fn read(&mut self, _: &[u8]) {
        if self.asked.elapsed() > WAITED {
            self.last_wait.set(self.last_wait.get().max(Some(self.asked)));
        }
    }
}
