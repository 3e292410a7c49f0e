//! Background work that a test holds between its stages, so that other things can happen there.

use std::{pin::Pin, sync::Arc};

use fanline_feeds::Internals;

/// What is left of a round of delivery or of a build. Dropping it is a crash at that point.
pub struct Stage(Pin<Box<dyn Future<Output = Option<Stage>> + Send>>);

impl Stage {
    /// Three stages: read the watermarks, plan from one snapshot, apply.
    pub fn delivery(engine: &Arc<Internals>) -> Stage {
        let engine = engine.clone();
        Stage::new(async move {
            let round = engine.delivery.begin().await.unwrap();
            Some(Stage::new(async move {
                let plan = round.plan().await.unwrap();
                Some(Stage::new(async move {
                    plan.apply().await.unwrap();
                    None
                }))
            }))
        })
    }

    /// The next build that a read asked for. Three stages: leave the nonce, pull, finish.
    pub fn requested_build(engine: &Arc<Internals>) -> Option<Stage> {
        let (engine, reader) = (engine.clone(), engine.builder.next_request()?);
        Some(Stage::new(async move {
            let begun = engine.builder.begin(reader).await.unwrap()?;
            Some(Stage::new(async move {
                let pulled = begun.pull().await.unwrap()?;
                Some(Stage::new(async move {
                    pulled.finish().await.unwrap();
                    None
                }))
            }))
        }))
    }

    fn new(stage: impl Future<Output = Option<Stage>> + Send + 'static) -> Stage {
        Stage(Box::pin(stage))
    }

    /// Runs one stage, and gives the rest.
    pub async fn advance(self) -> Option<Stage> {
        self.0.await
    }

    pub async fn finish(mut self) {
        while let Some(rest) = self.advance().await {
            self = rest;
        }
    }
}
