//! What an attempt lacked, and what the database has of it.

use fanline_model::{Key, Mark, Order, Position, Result};
use fanline_store::{
    log,
    read::sources::{self, Direction, Stretch},
    sql::Connection,
};
use foldhash::HashMap;

use super::{
    fact::Snapshot,
    facts::{Facts, Wants},
    item,
    outbox::{Outbox, OutboxId},
};

const MOST_ROWS_IN_A_LIGHT_LOAD: usize = 2_048;

#[derive(Default)]
pub struct Lacking {
    pub facts: Wants,
    pub stretches: Vec<(Order, Stretch)>,
    /// What the stretches ask for in all.
    pub sort_keys: usize,
    /// Long posts that are to be shown.
    pub texts: Vec<Position>,
    pub text_bytes: usize,
}

/// From one snapshot, or from the shared cache.
#[derive(Default)]
pub struct Found {
    pub facts: Facts,
    pub outboxes: HashMap<(OutboxId, Key), Outbox>,
    pub read_at: Position,
}

impl Lacking {
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.stretches.is_empty() && self.texts.is_empty()
    }

    pub fn has_posts(&self) -> bool {
        self.facts.are_of_posts() || !self.texts.is_empty()
    }

    /// Whether it is quick to load, so that other requests lose little by waiting for it.
    pub fn is_light(&self) -> bool {
        self.is_plain() && self.facts.weight() + self.sort_keys <= MOST_ROWS_IN_A_LIGHT_LOAD
    }

    fn is_plain(&self) -> bool {
        self.facts.are_plain() && self.texts.is_empty()
    }

    /// All that some light loads lack.
    pub fn of_all<'a>(loads: impl Iterator<Item = &'a Lacking>) -> Lacking {
        let (mut all, mut limits) = (Lacking::default(), HashMap::<_, usize>::default());
        for one in loads {
            all.facts.add(&one.facts);
            for (order, Stretch { source, beyond, limit }) in &one.stretches {
                let largest = limits.entry((*order, *source, *beyond)).or_default();
                *largest = *limit.max(largest);
            }
        }
        all.facts.keep_distinct();
        let stretch = |((order, source, beyond), limit)| (order, Stretch { source, beyond, limit });
        Lacking { stretches: limits.into_iter().map(stretch).collect(), ..all }
    }

    /// Also gives the snapshot's end. `None` if the snapshot does not hold `known`.
    pub fn load(
        &self,
        db: &mut dyn Connection,
        known: Mark,
        is_shared: bool,
    ) -> Result<Option<(Mark, Found)>> {
        if self.is_plain() {
            db.fetch_ahead(&mut |db| {
                let _ = (log::end_after(db, known), self.load_outboxes(db));
                self.facts.rehearse(&mut Snapshot { db, position: known.position, is_shared });
            })?;
        }
        let Some(end) = log::end_after(db, known)? else { return Ok(None) };
        let mut snapshot = Snapshot { db, position: end.position, is_shared };
        let mut facts = self.facts.load(&mut snapshot)?;
        if !self.texts.is_empty() {
            facts.items.extend(self.texts.iter().copied().zip(item::load_whole(&mut snapshot, &self.texts)?));
        }
        Ok(Some((end, Found { facts, outboxes: self.load_outboxes(db)?, read_at: end.position })))
    }

    fn load_outboxes(&self, db: &mut dyn Connection) -> Result<HashMap<(OutboxId, Key), Outbox>> {
        let mut outboxes = HashMap::default();
        for order in [Order::Created, Order::Committed] {
            let stretches: Vec<_> =
                self.stretches.iter().filter(|(it, _)| *it == order).map(|(_, it)| *it).collect();
            let runs = sources::stretches(db, order, Direction::Older, &stretches)?;
            outboxes.extend(runs.into_iter().zip(stretches).map(|(keys, stretch)| {
                (((stretch.source, order), stretch.beyond), Outbox::loaded(stretch, keys))
            }));
        }
        Ok(outboxes)
    }
}

impl Found {
    /// One request's part of a load that was made for several.
    pub fn part(&self, lacking: &Lacking) -> Found {
        let places = lacking.stretches.iter().map(|(order, it)| ((it.source, *order), it.beyond));
        let outboxes = places.map(|place| (place, self.outboxes[&place].clone())).collect();
        Found { facts: self.facts.part(&lacking.facts), outboxes, read_at: self.read_at }
    }
}
