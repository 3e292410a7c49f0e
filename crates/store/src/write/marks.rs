//! What a reader has seen, and how far they have read. These writes take the marks' lock and not the log's, so they
//! cannot make a user.

use fanline_model::{Id, Key};

use super::{Decision, Transaction};
use crate::tables::{MarkerRow, SeenRow};

#[must_use]
pub enum Marked {
    Done,
    /// Nothing was written: the reader must be mentioned first.
    UnknownReader,
}

impl Transaction<'_> {
    /// Passes over ids that are unknown, so that the answer tells nothing about them.
    pub fn mark_seen(&mut self, name: &Id, ids: &[Id]) -> Decision<Marked> {
        ids.iter().for_each(|id| self.tables.post_ids.prefetch(id));
        let Some(reader) = self.find_living_user("user", name)? else { return Ok(Marked::UnknownReader) };
        let posts =
            ids.iter().filter_map(|id| self.find_post(id).transpose()).collect::<Decision<Vec<_>>>()?;
        posts.iter().for_each(|post| self.tables.seen.prefetch(&(reader, *post)));
        let mut version = self.tables.seen_versions.get(&reader)?.map_or(0, |(_, version)| *version);
        for post in posts {
            if self.tables.seen.get(&(reader, post))?.is_none() {
                // The clock keeps a version from coming again after an erasure or a restore.
                version = self.now.0.max(version + 1);
                self.tables.seen.set((reader, post), SeenRow { reader, post, position: version });
                self.tables.seen_versions.set(reader, (reader, version));
            }
        }
        Ok(Marked::Done)
    }

    pub fn set_marker(&mut self, name: &Id, post: Key) -> Decision<Marked> {
        let Some(reader) = self.find_living_user("user", name)? else { return Ok(Marked::UnknownReader) };
        self.tables.markers.get(&reader)?;
        let row =
            MarkerRow { reader, post: post.position, created_at: post.created_at, updated_at: self.now };
        self.tables.markers.set(reader, row);
        Ok(Marked::Done)
    }
}
