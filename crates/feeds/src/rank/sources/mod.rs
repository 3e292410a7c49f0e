//! Where candidates come from: `home` for the followed part of a walk, and `discover`, which asks the rest, for the
//! recommended part.

pub mod discover;
pub mod explored;
mod external;
mod following;
mod friends_of_friends;
pub mod home;
mod interest;
pub mod judge;
mod recent;
pub mod search;

use fanline_model::{Position, Result};

use crate::{
    feed::{
        Feeds,
        filter::Filters,
        sources::Scope,
        viewer::{Reader, Viewer},
    },
    node::{Attempt, View},
};

/// Whose candidates are wanted, and for which walk.
#[derive(Clone, Copy)]
pub struct Recall<'a> {
    pub feeds: &'a Feeds,
    pub reader: Reader<'a>,
    pub scope: Scope,
    pub head: Position,
    pub since: Option<Position>,
    pub filters: &'a Filters,
    pub sees_follows: bool,
}

impl Recall<'_> {
    pub fn viewer<'a, 'v>(&'a self, view: &'a View<'v>) -> Attempt<Viewer<'a, 'v>> {
        Viewer::new(view, Some(self.reader))
    }

    /// Each source reads by itself, so that its deadline cuts off no other.
    pub async fn look<T>(&self, mut attempt: impl FnMut(&Viewer) -> Attempt<T>) -> Result<T> {
        self.feeds.node.reading_as_is().resolve(|view| attempt(&self.viewer(view)?)).await
    }
}
