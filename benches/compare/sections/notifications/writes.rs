//! The durable rates of likes and posts, against a build that stores no notifications and no events.

use anyhow::{Result, ensure};
use fanline::{
    bench::{Kind, Load, Request, System, drive, fill},
    generate::{Network, random, sentence},
};
use rand::RngExt;
use serde_json::json;

use crate::{
    findings::{Bound::AtLeast, Findings},
    lab::{Lab, SEED},
    probe::in_turns,
    stage::{Backend, Stage},
};

const WRITERS: usize = 256;

#[derive(Clone, Copy)]
enum Write {
    Like,
    Post,
}

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let Some(baseline) = lab.options.baseline.as_deref() else {
        eprintln!("The rates of likes and posts are left out: name another build's binary with --baseline.");
        return Ok(());
    };
    let network = &lab.small().without_social().network;
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        // Each system comes before its stage, so that it is dropped first.
        let mut builds = Vec::new();
        for binary in [&lab.options.fanline, baseline] {
            let mut stage = Stage::empty(lab, backend).await?;
            stage.binary = binary;
            let system = stage.start(&[]).await?;
            fill(system.api(), network).await?;
            system.child.stop().await?;
            if let Some(postgres) = &stage.postgres {
                postgres.connect().await?.batch_execute("VACUUM ANALYZE").await?;
                stage = stage.delay_postgres().await?;
            }
            builds.push((stage.start(&[]).await?, stage));
        }
        let place = if backend == Backend::Embedded { "SQLite" } else { "PostgreSQL 1 ms away" };
        for (name, write, least) in [("Likes", Write::Like, 0.6), ("Posts", Write::Post, 0.85)] {
            // The builds take turns, since two at once would wait for each other's flushes.
            let mut turns = [0; 2];
            let rates = in_turns(lab.size(5, 1), async |build| {
                turns[build] += 1;
                rate(lab, &builds[build].0, network, write, turns[build]).await
            });
            let what = format!("{name} from {WRITERS} writers, {place}, this build / baseline");
            findings.ratio(what, rates.await?, "a second", AtLeast(least));
        }
    }
    Ok(())
}

/// A like is by a random user of a random post, so nearly each one begins a notification.
async fn rate(lab: &Lab, system: &System, network: &Network, write: Write, turn: u32) -> Result<f64> {
    let script = |connection| {
        let mut random = random(SEED, &format!("notifying writes {turn} {connection}"));
        move |request: &mut Request| {
            let user = network.graph.name(random.random_range(network.graph.users()));
            match write {
                Write::Like => {
                    let post = Network::post_id(random.random_range(0..network.habits.posts));
                    request.send("PUT", format_args!("/v1/posts/{post}/reactions/like/{user}"), "");
                }
                Write::Post => {
                    let post = json!({"author": user, "text": sentence(&mut random)});
                    request.send("POST", format_args!("/v1/posts"), &post.to_string());
                }
            }
            Some(Kind::OtherWrite)
        }
    };
    let outcome = drive(system.api(), Load { connections: WRITERS, ..lab.window() }, script).await?;
    ensure!(outcome.refused == 0, "{} writes were refused", outcome.refused);
    system.api().settle().await?;
    Ok(outcome.answered() as f64 / outcome.elapsed.as_secs_f64())
}
