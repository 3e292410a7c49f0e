//! Saves what writes have decided: at most three statements for each table, however many writes there are.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::Hash,
};

use fanline_model::{EdgeKind, Id, Position, Result, Revision, Subject, UserId, limits::SEEN_MARKS};

use super::{
    rows::{Edits, Rows},
    tables::{DeletedComment, IdUse, Saved, Tables},
};
use crate::{
    record::Record,
    sql::{Connection, Integer, Table, Value, params},
    tables::{CommentRow, FilingRow, SeenRow, UserRow},
};

impl Tables {
    /// Also gives the users whose notifications have changed.
    pub fn save(self, db: &mut dyn Connection, position: Position) -> Result<(Saved, BTreeSet<UserId>)> {
        save_users(db, self.users.into_edits(), self.names.into_edits().added)?;
        save(db, &self.profiles.into_edits())?;
        save(db, &self.erasures.into_edits())?;
        save(db, &self.recounts.into_edits())?;
        save(db, &self.suspension_jobs.into_edits())?;
        save(db, &self.reports.into_edits())?;
        save(db, &self.ended_tokens.into_edits())?;
        save(db, &self.edges.into_edits())?;
        save(db, &self.edge_totals.into_edits())?;
        save(db, &self.groups.into_edits())?;
        save_sets(db, self.lists)?;
        save_filings(db, self.filings)?;
        save_sets(db, self.reactions)?;
        save_comments(db, self.comments)?;
        save_tallies(db, self.tallies, position)?;
        save_revisions(db, self.revisions)?;

        let (notifications, recipients) = (self.notifications.into_edits(), self.recipients.into_edits());
        let mut notified: BTreeSet<_> = notifications.all().map(|row| row.recipient).collect();
        notified.extend(recipients.all().map(|row| row.owner));
        save(db, &notifications)?;
        save(db, &recipients)?;
        for (comment, hidden) in self.hidden_comments {
            let sql = "UPDATE notifications SET hidden = $2 WHERE target = $1 RETURNING recipient";
            notified.extend(db.all(sql, &params![comment, hidden], |row| row.user(0))?);
        }
        save(db, &self.acts.into_edits())?;
        save(db, &self.notices.into_edits())?;

        let (whole_posts, post_ids) = (self.whole_posts.into_edits(), self.post_ids.into_edits());
        db.insert_records(&whole_posts.added)?;
        db.update_records(&whole_posts.changed)?;
        let posts: Vec<_> = self.posts.into_edits().removed.iter().map(|post| post.key.position).collect();
        if !posts.is_empty() {
            db.execute("DELETE FROM posts WHERE position = ANY($1)", &params![&posts[..]])?;
        }
        let deleted = self.deleted;
        let mut purges = drop_counts(db, &deleted)?;
        if !deleted.is_empty() {
            // Their acts may be millions, and are left for later steps.
            let sql = "DELETE FROM notifications WHERE target = ANY($1) RETURNING recipient, number";
            for (recipient, number) in db.all(sql, &params![&deleted[..]], |row| (row.user(0), row.int(1)))? {
                notified.insert(recipient);
                purges.push(number);
            }
        }
        purges.extend(self.purges);
        db.insert(
            &Table { name: "purges", columns: &["post"] },
            &purges.into_iter().map(Value::from).collect::<Vec<_>>(),
        )?;
        db.insert_records(&tombstones(post_ids.added.into_iter().chain(post_ids.changed)))?;

        let versions = self.seen_versions.into_edits();
        save_seen(db, self.seen.into_edits())?;
        save(db, &self.markers.into_edits())?;
        save(db, &self.webhooks.into_edits())?;
        let seen_versions = [versions.added, versions.changed].concat();
        Ok((Saved { fresh_posts: self.fresh_posts, seen_versions }, notified))
    }
}

fn save<R: Record>(db: &mut dyn Connection, edits: &Edits<R>) -> Result<()> {
    db.delete_records(&edits.removed)?;
    db.update_records(&edits.changed)?;
    db.insert_records(&edits.added)
}

fn save_users(db: &mut dyn Connection, users: Edits<UserRow>, mut names: Vec<(UserId, Id)>) -> Result<()> {
    const COLUMNS: [&str; UserRow::TABLE.columns.len() + 1] = {
        let mut columns = ["name"; _];
        columns.split_last_mut().expect("it has a name").1.copy_from_slice(UserRow::TABLE.columns);
        columns
    };
    assert_eq!(users.added.len(), names.len(), "each new user has a name");
    names.sort_unstable();
    let mut values = Vec::new();
    for (row, (_, name)) in users.added.iter().zip(&names) {
        row.write(&mut values);
        values.push(name.into());
    }
    db.insert(&Table { name: "users", columns: &COLUMNS }, &values)?;
    db.update_records(&users.changed)
}

/// For a table that is held as sets of rows.
fn save_sets<K: Hash + Ord + Clone, R: Record + PartialEq + Clone>(
    db: &mut dyn Connection,
    sets: Rows<K, Vec<R>>,
) -> Result<()> {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (stored, now) in sets.into_differences() {
        let (stored, now) = (stored.unwrap_or_default(), now.unwrap_or_default());
        removed.extend(stored.iter().filter(|row| !now.contains(row)).cloned());
        added.extend(now.into_iter().filter(|row| !stored.contains(row)));
    }
    save(db, &Edits { added, changed: Vec::new(), removed })
}

fn save_filings(db: &mut dyn Connection, steps: Vec<(FilingRow, bool)>) -> Result<()> {
    let (mut added, mut removed) = (BTreeMap::new(), BTreeMap::new());
    for (row, is_added) in steps {
        let key = (row.source, row.position);
        if is_added {
            added.insert(key, row);
        } else {
            added.remove(&key);
            removed.insert(key, row);
        }
    }
    save(
        db,
        &Edits {
            added: added.into_values().collect(),
            changed: Vec::new(),
            removed: removed.into_values().collect(),
        },
    )
}

fn save_comments(
    db: &mut dyn Connection,
    comments: Rows<Id, IdUse<CommentRow, DeletedComment>>,
) -> Result<()> {
    let mut rows = Edits { added: Vec::new(), changed: Vec::new(), removed: Vec::new() };
    let mut tombstones = Vec::new();
    for (stored, now) in comments.into_differences() {
        let row = match now.expect("an id is never freed") {
            IdUse::Taken(comment) => Some(comment),
            IdUse::Deleted(DeletedComment { tombstone, placeholder }) => {
                tombstones.push(tombstone);
                placeholder
            }
        };
        match (stored, row) {
            (None, row) => rows.added.extend(row),
            (Some(IdUse::Taken(stored)), None) => rows.removed.push(stored),
            (Some(_), row) => rows.changed.extend(row),
        }
    }
    rows.added.sort_unstable_by_key(|comment| comment.position);
    save(db, &rows)?;
    db.insert_records(&tombstones)
}

fn tombstones<T, Tombstone>(uses: impl Iterator<Item = IdUse<T, Tombstone>>) -> Vec<Tombstone> {
    uses.filter_map(|id_use| if let IdUse::Deleted(tombstone) = id_use { Some(tombstone) } else { None })
        .collect()
}

fn save_tallies(
    db: &mut dyn Connection,
    steps: Vec<(Position, String, i64)>,
    changed: Position,
) -> Result<()> {
    const TALLIES: Table = Table { name: "tallies", columns: &["post", "kind", "total", "changed"] };
    let mut sums = BTreeMap::<_, i64>::new();
    steps.into_iter().for_each(|(post, kind, step)| *sums.entry((post, kind)).or_default() += step);
    let rows: Vec<_> =
        sums.into_iter().flat_map(|((post, kind), sum)| params![post, kind, sum, changed]).collect();
    db.insert_or(
        &TALLIES,
        &rows,
        "ON CONFLICT (post, kind) DO UPDATE SET total = tallies.total + excluded.total, changed = excluded.changed",
    )
}

fn save_revisions(db: &mut dyn Connection, revisions: Vec<(Subject, Position, Revision)>) -> Result<()> {
    let row = |(subject, position, was): (Subject, Position, Revision)| {
        params![
            subject.0,
            position,
            Value::Bytes(postcard::to_stdvec(&was).expect("a revision is plain data").into())
        ]
    };
    let values: Vec<_> = revisions.into_iter().flat_map(row).collect();
    db.insert(&Table { name: "revisions", columns: &["subject", "position", "was"] }, &values)
}

/// For deleted posts and comments. Gives those that had reactions, comments or edges: there may be millions, and
/// they are left for later steps.
fn drop_counts(db: &mut dyn Connection, deleted: &[Position]) -> Result<Vec<i64>> {
    let mut engaged = Vec::new();
    if !deleted.is_empty() {
        let marked = format!(
            "SELECT number FROM edge_totals WHERE kind IN ({}, {}) AND number = ANY($1)",
            EdgeKind::Bookmark as i64,
            EdgeKind::Less as i64
        );
        for sql in ["DELETE FROM tallies WHERE post = ANY($1) RETURNING post", &marked] {
            engaged.extend(db.all(sql, &params![deleted], |row| row.int(0))?);
        }
    }
    engaged.sort_unstable();
    engaged.dedup();
    Ok(engaged)
}

/// Each reader's oldest marks make room for the new ones.
fn save_seen(db: &mut dyn Connection, seen: Edits<SeenRow>) -> Result<()> {
    save(db, &seen)?;
    let readers = seen.added.chunk_by(|a, b| a.reader == b.reader);
    let params: Vec<_> = readers.flat_map(|marks| [marks[0].reader.integer(), marks.len() as i64]).collect();
    let sql = format!(
        "SELECT * FROM ({} WHERE reader BETWEEN $1 AND $1 ORDER BY reader DESC, position DESC
                        LIMIT $2 OFFSET {SEEN_MARKS}) AS oldest",
        SeenRow::SELECT
    );
    let surplus =
        db.all_each(&sql, 2, &params, SeenRow::read)?.into_iter().flatten().collect::<Result<Vec<_>>>()?;
    db.delete_records(&surplus)
}
