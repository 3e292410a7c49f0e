//! An ordinary user of the server, who reads and posts at a steady rate and notes how long each took.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Result, ensure};
use fanline::bench::{Api, Kind, Load, Request, drive};
use serde_json::json;

use crate::{lab::Lab, probe::feed_of};

/// Reads and writes each have this many, so that waiting writes hold up no read.
const CONNECTIONS: usize = 32;

#[derive(Clone)]
pub struct Bystander {
    api: Api,
    feeds: Arc<[String]>,
    pub reads_a_second: f64,
    pub writes_a_second: f64,
    /// The least time for which a figure is taken.
    pub window: Duration,
}

/// In milliseconds, from when each request was due.
#[derive(Clone, Copy)]
pub struct Latencies {
    pub read_p99: f64,
    pub write_p99: f64,
    pub slowest_write: f64,
}

impl Bystander {
    pub fn new(lab: &Lab, api: &Api) -> Bystander {
        let network = &lab.small().network;
        Bystander {
            api: api.clone(),
            feeds: network.readers.iter().map(|&reader| feed_of(&network.graph, reader)).collect(),
            reads_a_second: lab.size(400.0, 50.0),
            writes_a_second: lab.size(200.0, 25.0),
            window: lab.windows(2).duration,
        }
    }

    pub async fn alone(&self) -> Result<Latencies> {
        self.beside(async { Ok(()) }).await
    }

    /// Until `work` has ended and a window has passed. It has its own thread, so that `work` cannot delay it here.
    pub async fn beside(&self, work: impl Future<Output = Result<()>>) -> Result<Latencies> {
        let stop = StopOnDrop(Arc::default());
        let (bystander, stopped) = (self.clone(), stop.0.clone());
        let latencies = tokio::task::spawn_blocking(move || {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?
                .block_on(bystander.run(&stopped))
        });
        // The bystander's connections are open before the work begins.
        let after_a_moment = async {
            tokio::time::sleep(self.window / 20).await;
            work.await
        };
        let (worked, ()) = tokio::join!(after_a_moment, tokio::time::sleep(self.window));
        drop(stop);
        let latencies = latencies.await?;
        worked.and(latencies)
    }

    async fn run(&self, stopped: &AtomicBool) -> Result<Latencies> {
        let read = |connection| {
            let mut feeds = self.feeds.iter().cycle().skip(connection as usize).step_by(CONNECTIONS + 1);
            move |request: &mut Request| {
                request.get(format_args!("{}", feeds.next()?));
                (!stopped.load(Relaxed)).then_some(Kind::Read)
            }
        };
        // Nobody follows these authors, so the pages are the same in every window.
        let write = |connection| {
            let post = json!({"author": format!("bystander-{connection}"), "text": "Hello"}).to_string();
            move |request: &mut Request| {
                request.send("POST", format_args!("/v1/posts"), &post);
                (!stopped.load(Relaxed)).then_some(Kind::Post)
            }
        };
        let load = Load { connections: CONNECTIONS, ..Load::until_done() };
        let (reads, writes) = tokio::try_join!(
            drive(&self.api, load.at(self.reads_a_second), read),
            drive(&self.api, load.at(self.writes_a_second), write)
        )?;
        let refused = reads.refused + writes.refused;
        ensure!(refused == 0, "{refused} of the bystander's requests were refused");
        ensure!(reads.answered() > 0 && writes.answered() > 0, "the bystander made no request");
        Ok(Latencies {
            read_p99: reads.reads.value_at_quantile(0.99) as f64 / 1e3,
            write_p99: writes.writes.value_at_quantile(0.99) as f64 / 1e3,
            slowest_write: writes.writes.max() as f64 / 1e3,
        })
    }
}

/// Ends the bystander's thread even if the run is interrupted.
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
