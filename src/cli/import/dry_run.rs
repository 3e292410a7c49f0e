//! `--dry-run`: reads every row, and asks no server.

use anyhow::{Result, bail};
use fanline_files::{BadLine, Entry};

use super::{
    batches::BAD_ROWS,
    upload::{Stored, named},
};
use crate::client::terminal::{self, count, safe};

/// Of each list of a batch.
const ITEMS_SHOWN: u64 = 5;

/// Counts each item as added.
pub fn check(rows: &mut impl Iterator<Item = Result<Entry, BadLine>>, has_rejects: bool) -> Result<Stored> {
    let (mut stored, mut first_bad, mut stops) = (Stored::default(), Vec::new(), false);
    for row in rows {
        match row {
            Ok(Entry { place, item }) => {
                let counts = stored.lists.entry(item.list().into()).or_default();
                counts.added += 1;
                if counts.added <= ITEMS_SHOWN {
                    terminal::print(&safe(&format!("{place}: {}", serde_json::to_string(&item)?)))?;
                }
            }
            Err(bad) => {
                let is_first_stop = !stops && (!has_rejects || bad.place.row.is_none());
                (stops, stored.set_aside) = (stops || is_first_stop, stored.set_aside + 1);
                first_bad.extend((first_bad.len() < BAD_ROWS || is_first_stop).then_some(bad));
            }
        }
    }
    if stops {
        bail!(
            "{}\nBad rows: {}. This was a dry run, and nothing was stored.",
            named(&first_bad),
            count(stored.set_aside)
        );
    }
    first_bad.iter().try_for_each(|bad| terminal::print(&safe(&bad.to_string())))?;
    Ok(stored)
}
