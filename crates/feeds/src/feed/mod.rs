//! The read pipeline: sources, merge, filters, hydration.
//!
//! ```text
//! inbox slice ─► coverage ─┐
//!                          ├─► merge ─► filters (viewer, repeats, kinds, seen) ─► sink (a page, or a ranker)
//! outboxes ────────────────┘
//! ```

pub mod conversation;
mod counts;
pub mod coverage;
pub mod cursor;
pub mod expand;
pub mod explain;
pub mod filter;
pub mod lists;
pub mod merge;
mod middle;
pub mod notifications;
pub mod page;
pub mod render;
mod repeats;
pub mod scan;
pub mod sources;
pub mod sync;
mod user_filter;
pub mod viewer;

use std::{sync::Arc, time::Duration};

use cursor::Signer;
use fanline_model::Strategy;
use fanline_store::inbox::InboxStore;

use crate::{build_queue::BuildQueue, metrics::Metrics, node::Node, options::Options};

/// Everything that reading a feed needs.
pub struct Feeds {
    pub node: Arc<Node>,
    pub inboxes: Arc<dyn InboxStore>,
    pub signer: Signer,
    pub metrics: Arc<Metrics>,
    build_queue: Arc<BuildQueue>,
    strategy: Strategy,
    inbox_size: usize,
    badges: notifications::Badges,
    keep_changes: Duration,
    keep_notifications: Duration,
}

impl Feeds {
    pub fn new(
        options: &Options,
        node: Arc<Node>,
        inboxes: Arc<dyn InboxStore>,
        build_queue: Arc<BuildQueue>,
        metrics: Arc<Metrics>,
    ) -> Feeds {
        let signer = Signer::new(&node.store.installation.cursor_secret);
        Feeds {
            node,
            inboxes,
            signer,
            build_queue,
            metrics,
            strategy: options.store.tiers.strategy,
            inbox_size: options.inbox_size,
            badges: notifications::Badges::new(options.memory),
            keep_changes: options.keep_changes,
            keep_notifications: options.tuning.keep_notifications,
        }
    }
}
