//! Reads the engagements with the latest posts back from the database, in short steps that no read waits behind.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use fanline_model::Result;
use fanline_store::read::signals::{self, EngagementTable, StoredEngagement};
use parking_lot::RwLock;
use tokio::time::sleep;

use super::{Engagements, table::Age};
use crate::node::{Node, state::State};

const ROWS_IN_A_STEP: usize = 4_096;
/// Rows added in one hold of the node's lock.
const ROWS_IN_A_TURN: usize = 256;
/// No engagement takes less memory, so reading more rows than the budget has room for at this size is in vain.
const SMALLEST_ENGAGEMENT: u64 = 16;
const RETRY_AFTER: Duration = Duration::from_millis(500);

impl Node {
    /// Refills now, and again whenever the node starts afresh. It ends with the node.
    pub fn keep_engagements_filled(self: &Arc<Self>) {
        let (node, mut resets) = (Arc::downgrade(self), self.state.read().resets.subscribe());
        tokio::spawn(async move {
            loop {
                match refill(&node).await {
                    Ok(()) if resets.changed().await.is_err() => return,
                    Ok(()) => {}
                    Err(error) => {
                        tracing::debug!("cannot read recent engagements yet: {error}");
                        sleep(RETRY_AFTER).await;
                    }
                }
            }
        });
    }

    /// When the refill began, if it has not ended.
    pub fn refilling_since(&self) -> Option<Instant> {
        self.state.read().engagements.refill.as_ref().map(|refill| refill.began)
    }
}

async fn refill(node: &Weak<Node>) -> Result<()> {
    let Some((generation, mut room)) = node.upgrade().map(|node| {
        let state = node.state.read();
        (state.generation, state.budget.engagements / SMALLEST_ENGAGEMENT)
    }) else {
        return Ok(());
    };
    // Each table's last row so far. The one that is furthest behind goes next, so that all reach about as far back.
    let mut places = Vec::from(EngagementTable::ALL.map(|table| (table, StoredEngagement::END)));
    while let Some(node) = node.upgrade() {
        let next = (0..places.len()).max_by_key(|index| places[*index].1.post).filter(|_| room > 0);
        let begin_step = |graph: &mut Engagements| {
            graph.refill = graph.refill.take().filter(|_| next.is_some() && !graph.by_user.is_full());
            graph.refill.as_mut().map(|refill| refill.undone.clear()).and(next)
        };
        let Some(next) = change(&node.state, generation, begin_step).flatten() else { break };
        let (table, below) = places.swap_remove(next);
        let read = node.store.read(move |db| signals::engagements_below(db, table, &below, ROWS_IN_A_STEP));
        let rows = read.await?;
        for turn in rows.chunks(ROWS_IN_A_TURN) {
            change(&node.state, generation, |graph| turn.iter().for_each(|row| graph.add_stored(row)));
            tokio::task::yield_now().await;
        }
        room = room.saturating_sub(rows.len() as u64);
        let first_post = rows.first().map(|row| row.post);
        if let Some(mut last) = rows.into_iter().nth(ROWS_IN_A_STEP - 1) {
            // The rest of a famous post's fans would say little, and take the room of everything older.
            if Some(last.post) == first_post {
                last.place = [i64::MIN; 2];
            }
            places.push((table, last));
        }
    }
    Ok(())
}

/// `None` if the node has started afresh meanwhile.
fn change<T>(
    state: &RwLock<State>,
    generation: u64,
    change: impl FnOnce(&mut Engagements) -> T,
) -> Option<T> {
    let mut state = state.write();
    (state.generation == generation).then(|| change(&mut state.engagements))
}

impl Engagements {
    fn add_stored(&mut self, &StoredEngagement { user, post, ref kind, counts, .. }: &StoredEngagement) {
        let kind = self.bit(kind);
        if counts && self.refill.as_ref().is_some_and(|refill| !refill.undone.contains(&(user, post, kind))) {
            self.add(user, post, kind, Age::Oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use fanline_model::{Position, UserId};

    use super::*;

    #[test]
    fn a_refill_neither_doubles_nor_brings_back_what_the_log_changed_meanwhile() {
        let (mut graph, user) = (Engagements::new(1 << 20), UserId(1));
        graph.record(user, Position(3), "like", true);
        graph.record(user, Position(2), "like", false);
        for post in [3, 2, 1].map(Position) {
            let kind = "like".into();
            graph.add_stored(&StoredEngagement { user, post, kind, counts: true, ..StoredEngagement::END });
        }
        let posts = |graph: &Engagements| graph.by(user).map(|act| act.post().0).collect::<Vec<_>>();
        assert_eq!((posts(&graph), graph.count_fans(Position(3))), (vec![3, 1], 1));

        graph.record(user, Position(3), "love", true);
        graph.record(user, Position(3), "like", false);
        graph.record(user, Position(1), "like", false);
        assert_eq!((posts(&graph), graph.fans_of(Position(1)).count()), (vec![3], 0));
    }
}
