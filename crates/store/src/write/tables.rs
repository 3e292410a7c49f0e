//! Every table that writes touch, held in memory. Loading takes at most one query for each, and saving at most three
//! statements, however many writes there are.

use std::collections::BTreeMap;

use fanline_model::{Change, Edge, EdgeKind, Id, Key, Position, Post, Result, UserId, limits::SEEN_MARKS};

use super::rows::{Edits, Rows, Undo};
use crate::{
    read,
    record::Record,
    sql::{Connection, Integer, Row, Table, Value, params},
    tables::{
        CommentRow, CommentTombstone, EdgeRow, EdgeTotalsRow, EndedTokensRow, ErasureRow, MarkerRow, PostRow,
        PostTombstone, ProfileRow, ReactionRow, SeenRow, UserRow, read_audience,
    },
};

/// What became of an id that a caller chose. One that has no row is free.
#[derive(Clone, PartialEq)]
pub enum IdUse<T, Tombstone> {
    Taken(T),
    Deleted(Tombstone),
}

/// What writes need to know of a post, which is far less than its text.
#[derive(Clone, PartialEq)]
pub struct PostSummary {
    pub key: Key,
    pub id: Id,
    pub author: UserId,
    pub repost_of: Option<Position>,
    pub fingerprint: i64,
    pub has_text: bool,
    pub is_open: bool,
}

impl PostSummary {
    pub const COLUMNS: &str = "position, id, author, created_at, repost_of, fingerprint, octet_length(text_json) > 2, audience_json";

    pub const WIDTH: usize = 8;

    pub fn read(row: &dyn Row) -> PostSummary {
        PostSummary {
            key: Key { position: row.position(0), created_at: row.time(3) },
            id: row.id(1),
            author: row.user(2),
            repost_of: row.optional_int(4).map(Position),
            fingerprint: row.int(5),
            has_text: row.flag(6),
            is_open: read_audience(row.optional_text(7)).is_open(),
        }
    }
}

#[derive(Default)]
pub struct Tables {
    /// Each name's user, with the name again for saving.
    pub names: Rows<Id, (UserId, Id)>,
    pub users: Rows<UserId, UserRow>,
    /// The highest number in the database. It is loaded with the first name that has no user.
    pub last_stored_user: Option<UserId>,
    pub profiles: Rows<UserId, ProfileRow>,
    pub erasures: Rows<UserId, ErasureRow>,
    pub ended_tokens: Rows<Id, EndedTokensRow>,
    pub edges: Rows<Edge, EdgeRow>,
    pub edge_totals: Rows<(EdgeKind, UserId), EdgeTotalsRow>,
    pub post_ids: Rows<Id, IdUse<Position, PostTombstone>>,
    pub posts: Rows<Position, PostSummary>,
    /// Loaded only to be edited.
    pub whole_posts: Rows<Position, PostRow>,
    /// All of one user's reactions to one post.
    pub reactions: Rows<(Position, UserId), Vec<ReactionRow>>,
    pub comments: Rows<Id, IdUse<CommentRow, CommentTombstone>>,
    /// A post, a kind, and what to add to its count.
    pub tallies: Vec<(Position, String, i64)>,
    pub changes: Vec<(Position, Change)>,
    /// New posts that readers will soon ask for, as they were when made.
    pub fresh_posts: Vec<Post>,
    pub seen: Rows<(UserId, Position), SeenRow>,
    /// The `position` of each reader's latest mark.
    pub seen_versions: Rows<UserId, (UserId, i64)>,
    pub markers: Rows<UserId, MarkerRow>,
}

const PARTS: usize = 18;
/// The last parts hold marks, which are not in the log.
const MARK_PARTS: usize = 3;

#[derive(Clone, Copy)]
pub struct Savepoint([usize; PARTS]);

/// What a node may want to keep of a commit, beyond its changes.
#[derive(Default)]
pub struct Saved {
    pub fresh_posts: Vec<Post>,
    pub seen_versions: Vec<(UserId, i64)>,
}

impl Tables {
    fn parts(&mut self) -> [&mut dyn Undo; PARTS] {
        [
            &mut self.names,
            &mut self.users,
            &mut self.profiles,
            &mut self.erasures,
            &mut self.ended_tokens,
            &mut self.edges,
            &mut self.edge_totals,
            &mut self.post_ids,
            &mut self.posts,
            &mut self.whole_posts,
            &mut self.reactions,
            &mut self.comments,
            &mut self.tallies,
            &mut self.changes,
            &mut self.fresh_posts,
            &mut self.seen,
            &mut self.seen_versions,
            &mut self.markers,
        ]
    }

    pub fn savepoint(&mut self) -> Savepoint {
        Savepoint(self.parts().map(|part| part.changes()))
    }

    pub fn undo_to(&mut self, savepoint: Savepoint) {
        self.parts().into_iter().zip(savepoint.0).for_each(|(part, changes)| part.undo_to(changes));
    }

    pub fn has_logged_changes(&mut self) -> bool {
        self.savepoint().0[..PARTS - MARK_PARTS].iter().any(|changes| *changes > 0)
    }

    pub fn has_changed_marks(&mut self) -> bool {
        self.savepoint().0[PARTS - MARK_PARTS..].iter().any(|changes| *changes > 0)
    }

    /// Loads every row that was asked for in vain.
    pub fn load(&mut self, db: &mut dyn Connection) -> Result<()> {
        self.load_users(db)?;
        self.load_posts(db)?;
        self.edges.load(|edges| {
            let params = read::edges::keys(edges);
            Ok(keyed(
                db.records_each("WHERE kind = $1 AND owner = $2 AND other = $3", 3, &params)?,
                EdgeRow::edge,
            ))
        })?;
        self.edge_totals.load(|keys| {
            let params: Vec<_> =
                keys.iter().flat_map(|(kind, number)| [*kind as i64, number.integer()]).collect();
            let rows = db.records_each("WHERE kind = $1 AND number = $2", 2, &params)?;
            Ok(keyed(rows, |row: &EdgeTotalsRow| (row.kind, row.number)))
        })?;
        self.reactions.load(|keys| {
            let params: Vec<_> = keys.iter().flat_map(|(post, user)| [post.0, user.integer()]).collect();
            Ok(by_post_and_reactor(db.records_each("WHERE post = $1 AND reactor = $2", 2, &params)?))
        })?;
        self.comments.load(|ids| {
            let sql = format!(
                "{} WHERE id = ANY($1) UNION ALL SELECT NULL, id, NULL, author, NULL, NULL FROM deleted_comments WHERE id = ANY($1)",
                CommentRow::SELECT
            );
            let read = |row: &dyn Row| match row.optional_int(0) {
                Some(_) => Ok((row.id(1), IdUse::Taken(CommentRow::read(row)?))),
                None => Ok((row.id(1), IdUse::Deleted(CommentTombstone { id: row.id(1), author: row.optional_user(3) }))),
            };
            db.all(&sql, &[Value::ids(ids)], read)?.into_iter().collect()
        })?;
        self.load_marks(db)
    }

    fn load_users(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { names, users, last_stored_user, .. } = self;
        names.load(|names| {
            let found = read::users::named(db, names)?;
            if found.len() < names.len() && last_stored_user.is_none() {
                *last_stored_user = Some(read::users::last_number(db)?);
            }
            let learn = |(name, row): (Id, UserRow)| {
                let user = row.id;
                users.learn(user, row);
                (name.clone(), (user, name))
            };
            Ok(found.into_iter().map(learn).collect())
        })?;
        users.load(|numbers| Ok(keyed(read::users::numbered(db, numbers)?, |row| row.id)))?;
        self.profiles.load(|owners| {
            Ok(keyed(db.records("WHERE owner = ANY($1)", &params![owners])?, |row: &ProfileRow| row.owner))
        })?;
        self.ended_tokens.load(|names| {
            Ok(keyed(db.records("WHERE name = ANY($1)", &[Value::ids(names)])?, |row: &EndedTokensRow| {
                row.name.clone()
            }))
        })
    }

    fn load_posts(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { post_ids, posts, whole_posts, .. } = self;
        post_ids.load(|ids| {
            let sql = format!(
                "SELECT {} FROM posts WHERE id = ANY($1)
                 UNION ALL SELECT NULL, id, author, NULL, NULL, NULL, NULL, NULL FROM deleted_posts WHERE id = ANY($1)",
                PostSummary::COLUMNS
            );
            let mut found = Vec::new();
            db.query(&sql, &[Value::ids(ids)], &mut |row| {
                let id = row.id(1);
                let id_use = match row.optional_int(0).map(Position) {
                    Some(position) => {
                        posts.learn(position, PostSummary::read(row));
                        IdUse::Taken(position)
                    }
                    None => IdUse::Deleted(PostTombstone { id: id.clone(), author: row.optional_user(2) }),
                };
                found.push((id, id_use));
            })?;
            Ok(found)
        })?;
        posts.load(|positions| {
            let sql = format!("SELECT {} FROM posts WHERE position = ANY($1)", PostSummary::COLUMNS);
            Ok(keyed(db.all(&sql, &params![positions], PostSummary::read)?, |post| post.key.position))
        })?;
        whole_posts.load(|positions| {
            Ok(keyed(db.records("WHERE position = ANY($1)", &params![positions])?, |row: &PostRow| {
                row.position
            }))
        })
    }

    fn load_marks(&mut self, db: &mut dyn Connection) -> Result<()> {
        self.seen.load(|keys| {
            let params: Vec<_> = keys.iter().flat_map(|(reader, post)| [reader.integer(), post.0]).collect();
            Ok(keyed(db.records_each("WHERE reader = $1 AND post = $2", 2, &params)?, |row: &SeenRow| {
                (row.reader, row.post)
            }))
        })?;
        self.seen_versions.load(|readers| {
            let versions = readers.iter().copied().zip(read::marks::seen_versions(db, readers)?);
            Ok(keyed(versions.collect(), |(reader, _)| *reader))
        })?;
        self.markers.load(|readers| {
            Ok(keyed(db.records("WHERE reader = ANY($1)", &params![readers])?, |row: &MarkerRow| row.reader))
        })
    }

    pub fn save(self, db: &mut dyn Connection) -> Result<Saved> {
        save_users(db, self.users.into_edits(), self.names.into_edits().added)?;
        save(db, &self.profiles.into_edits())?;
        save(db, &self.erasures.into_edits())?;
        save(db, &self.ended_tokens.into_edits())?;
        save(db, &self.edges.into_edits())?;
        save(db, &self.edge_totals.into_edits())?;
        save_reactions(db, self.reactions)?;
        save_comments(db, self.comments)?;
        save_tallies(db, self.tallies)?;

        let (whole_posts, post_ids) = (self.whole_posts.into_edits(), self.post_ids.into_edits());
        db.insert_records(&whole_posts.added)?;
        db.update_records(&whole_posts.changed)?;
        delete_posts(db, &self.posts.into_edits().removed)?;
        db.insert_records(&tombstones(post_ids.added.into_iter().chain(post_ids.changed)))?;

        let versions = self.seen_versions.into_edits();
        save_seen(db, self.seen.into_edits())?;
        save(db, &self.markers.into_edits())?;
        Ok(Saved {
            fresh_posts: self.fresh_posts,
            seen_versions: [versions.added, versions.changed].concat(),
        })
    }
}

fn keyed<K, R>(rows: Vec<R>, key: impl Fn(&R) -> K) -> Vec<(K, R)> {
    rows.into_iter().map(|row| (key(&row), row)).collect()
}

pub fn by_post_and_reactor(rows: Vec<ReactionRow>) -> Vec<((Position, UserId), Vec<ReactionRow>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.into_iter().for_each(|row| groups.entry((row.post, row.reactor)).or_default().push(row));
    groups.into_iter().collect()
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

fn save_reactions(
    db: &mut dyn Connection,
    reactions: Rows<(Position, UserId), Vec<ReactionRow>>,
) -> Result<()> {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (stored, now) in reactions.into_differences() {
        let (stored, now) = (stored.unwrap_or_default(), now.unwrap_or_default());
        removed.extend(stored.iter().filter(|row| !now.contains(row)).cloned());
        added.extend(now.into_iter().filter(|row| !stored.contains(row)));
    }
    save(db, &Edits { added, changed: Vec::new(), removed })
}

fn save_comments(
    db: &mut dyn Connection,
    comments: Rows<Id, IdUse<CommentRow, CommentTombstone>>,
) -> Result<()> {
    let mut rows = Edits { added: Vec::new(), changed: Vec::new(), removed: Vec::new() };
    let mut tombstones = Vec::new();
    for difference in comments.into_differences() {
        match difference {
            (None, Some(IdUse::Taken(comment))) => rows.added.push(comment),
            (Some(_), Some(IdUse::Taken(comment))) => rows.changed.push(comment),
            (stored, Some(IdUse::Deleted(tombstone))) => {
                tombstones.push(tombstone);
                if let Some(IdUse::Taken(comment)) = stored {
                    rows.removed.push(comment);
                }
            }
            (_, None) => unreachable!("an id is never freed"),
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

fn save_tallies(db: &mut dyn Connection, steps: Vec<(Position, String, i64)>) -> Result<()> {
    const TALLIES: Table = Table { name: "tallies", columns: &["post", "kind", "total"] };
    let mut sums = BTreeMap::<_, i64>::new();
    steps.into_iter().for_each(|(post, kind, step)| *sums.entry((post, kind)).or_default() += step);
    let rows: Vec<_> = sums.into_iter().flat_map(|((post, kind), sum)| params![post, kind, sum]).collect();
    db.insert_or(
        &TALLIES,
        &rows,
        "ON CONFLICT (post, kind) DO UPDATE SET total = tallies.total + excluded.total",
    )
}

/// Their reactions and comments, of which there may be millions, are left for later steps.
fn delete_posts(db: &mut dyn Connection, posts: &[PostSummary]) -> Result<()> {
    let positions: Vec<_> = posts.iter().map(|post| post.key.position).collect();
    if positions.is_empty() {
        return Ok(());
    }
    let positions = params![&positions[..]];
    db.execute("DELETE FROM posts WHERE position = ANY($1)", &positions)?;
    let mut engaged =
        db.all("DELETE FROM tallies WHERE post = ANY($1) RETURNING post", &positions, |row| row.int(0))?;
    engaged.sort_unstable();
    engaged.dedup();
    db.insert(
        &Table { name: "purges", columns: &["post"] },
        &engaged.into_iter().map(Value::from).collect::<Vec<_>>(),
    )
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
