//! What an inbox covers. A read pulls whatever it does not, which is why no state of an inbox, and no choice
//! of which posts to push, can put a hole in a feed.

use fanline_model::{AuthorRow, Key, Position, Ref};
use fanline_store::inbox::Slice;

use crate::node::Recent;

pub struct Coverage {
    /// From here up, the slice has every pushed post that was delivered. Below it, nothing is known.
    pub floor: Key,
    /// The entries from the floor up, oldest key first.
    pub entries: Vec<Ref>,
    slice: Slice,
}

impl Coverage {
    pub fn of(mut slice: Slice) -> Coverage {
        let floor = match slice.entries.first() {
            _ if slice.whole => Key::MIN,
            // Appended entries are in order of commit. One that was trimmed may have any key up to this.
            Some(oldest) if oldest.key.position > slice.header.built => oldest.key.position.key(),
            Some(oldest) => oldest.key,
            None => Key::MAX,
        };
        let mut entries = std::mem::take(&mut slice.entries);
        entries.retain(|entry| entry.key >= floor);
        entries.sort_unstable();
        Coverage { floor, entries, slice }
    }

    /// Whether the inbox counts at all, for a node that has caught up with its watermark.
    pub fn counts(&self, log: &Recent, follows_changed: Position) -> bool {
        let Slice { header, watermark, .. } = &self.slice;
        header.epoch == watermark.epoch && log.holds(watermark.seen) && header.built >= follows_changed
    }

    /// The highest key at which the inbox may lack a post of this author, above the floor.
    pub fn lacks(&self, author: &AuthorRow) -> Option<Key> {
        if author.last_post > self.slice.watermark.position {
            Some(author.newest)
        } else if author.last_unpushed > self.slice.header.built {
            Some(author.newest.min(author.last_unpushed.key()))
        } else {
            None
        }
    }
}
