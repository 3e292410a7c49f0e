//! The read pipeline: sources, merge, filters, hydration.
//!
//! ```text
//! inbox slice ─► coverage ─┐
//!                          ├─► merge ─► filters (viewer, repeats, kinds, seen) ─► sink (a page, or a ranker)
//! outboxes ────────────────┘
//! ```

pub mod coverage;
pub mod cursor;
pub mod explain;
pub mod filter;
pub mod lists;
pub mod merge;
pub mod page;
pub mod render;
mod repeats;
pub mod scan;
pub mod viewer;

use std::sync::Arc;

use cursor::Signer;

use crate::{
    config::Config, delivery::Builder, inbox::InboxStore, metrics::Metrics, model::Strategy, node::Node,
};

/// Everything that reading a feed needs.
pub struct Feeds {
    pub node: Arc<Node>,
    pub inboxes: Arc<dyn InboxStore>,
    pub signer: Signer,
    pub metrics: Arc<Metrics>,
    builder: Arc<Builder>,
    strategy: Strategy,
    inbox_size: usize,
}

impl Feeds {
    pub fn new(
        config: &Config,
        node: Arc<Node>,
        inboxes: Arc<dyn InboxStore>,
        builder: Arc<Builder>,
        metrics: Arc<Metrics>,
    ) -> Feeds {
        let signer = Signer::new(&node.store.installation.cursor_secret);
        Feeds {
            node,
            inboxes,
            signer,
            builder,
            metrics,
            strategy: config.strategy,
            inbox_size: config.inbox_size,
        }
    }
}
