//! What is learnt of a reader and of the network before a window is recalled. Sources and features share it.

mod heat;
mod newcomers;
pub mod pulse;
mod similar;
mod taste;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::{Result, UserId};
use heat::Heat;
use newcomers::Newcomers;
use pulse::{Pulse, PulseCache};
use rand::{SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use similar::Similar;
use taste::Taste;
use tokio::time::{sleep, timeout};

use super::sources::{Recall, judge::heeded};
use crate::{feed::viewer::Viewer, node::Node};

/// A reader who follows more has a different sample each time.
const FOLLOWS_ASKED: usize = 100;
/// Reads wait for a refill that began within this many deadlines. One that takes longer is not about to end.
const DEADLINES_FOR_A_REFILL: u32 = 4;

#[derive(Default)]
pub struct Signals {
    pub taste: Taste,
    pub similar: Similar,
    pub heat: Arc<Heat>,
    pub pulse: Option<Arc<Pulse>>,
    /// Some of those whom the reader follows and heeds, in random order.
    pub follows: Vec<UserId>,
    /// False if a part failed, was late, or lacked engagements that are still being read.
    pub is_whole: bool,
}

impl Signals {
    /// For a ranking that needs none.
    pub fn none() -> Signals {
        Signals { is_whole: true, ..Signals::default() }
    }

    /// With a deadline, it does without what fails or is late. Without one, it fails with it.
    pub async fn gather(
        recall: Recall<'_>,
        pulses: &PulseCache,
        deadline: Option<Duration>,
    ) -> Result<Signals> {
        let (pulse, taste, is_refilled) = tokio::join!(
            within(deadline, "the latest activity", pulses.get(recall)),
            within(deadline, "the reader's taste", recall.look(Taste::of)),
            wait_for_refill(&recall.feeds.node, deadline),
        );
        let (pulse, taste) = (pulse?, taste?);
        let is_whole = pulse.is_some() && taste.is_some() && is_refilled;
        let taste = taste.unwrap_or_default();
        let newcomers = pulse.as_ref().map_or(Newcomers::BY_HISTORY, |pulse| pulse.newcomers);
        // Each attempt must draw the same sample, or it would lack other rows than the last one loaded.
        let seed = rand::random();
        let learn = |viewer: &Viewer| {
            let follows = heeded(
                viewer,
                viewer.following().sample(&mut SmallRng::seed_from_u64(seed), FOLLOWS_ASKED).copied(),
            );
            let heat = pulse.as_ref().map(|pulse| pulse.heat_for(viewer)).transpose();
            let similar = Similar::to(viewer, &taste.public_posts, newcomers);
            Ok((follows?, heat?.unwrap_or_default(), similar?))
        };
        let learnt = within(deadline, "similar users", recall.look(learn)).await?;
        let is_whole = is_whole && learnt.is_some();
        let (follows, heat, similar) = learnt.unwrap_or_default();
        Ok(Signals { taste, similar, heat, pulse, follows, is_whole })
    }
}

/// With a deadline, `None` stands for work that failed or was late.
pub async fn within<T>(
    deadline: Option<Duration>,
    what: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<Option<T>> {
    let Some(deadline) = deadline else { return work.await.map(Some) };
    let outcome = timeout(deadline, work).await.map_err(|late| late.to_string());
    let outcome = outcome.and_then(|outcome| outcome.map_err(|error| error.detail));
    Ok(outcome.inspect_err(|cause| tracing::debug!("recommending without {what}: {cause}")).ok())
}

/// False if the node is still reading its engagements. A ranking with no deadline takes them as they are.
async fn wait_for_refill(node: &Node, deadline: Option<Duration>) -> bool {
    let (Some(deadline), asked) = (deadline, Instant::now()) else { return true };
    while let Some(began) = node.refilling_since() {
        if asked.elapsed() >= deadline || began.elapsed() >= deadline * DEADLINES_FOR_A_REFILL {
            return false;
        }
        sleep(Duration::from_millis(5)).await;
    }
    true
}
