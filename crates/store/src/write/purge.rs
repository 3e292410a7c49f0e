//! Removes, a step at a time, what hung on a deleted post, comment, group or list. An erasure uses the same parts.

use fanline_model::{EdgeKind, End, Result};

use super::{
    Decision, Stop, Transaction,
    load::by_post_and_reactor,
    tables::{IdUse, PostSummary},
};
use crate::{
    record::Record,
    sql::{BY_OTHER, Row, Value, params},
    tables::{CommentRow, EdgeRow},
};

/// Removing this much text takes about as long as removing one more row.
const BYTES_LIKE_A_ROW: usize = 2_048;
/// Deleted things that one step clears up after.
const PURGES_IN_A_STEP: usize = 64;

impl Transaction<'_> {
    /// Says whether there was anything to clear up after.
    pub(super) fn purge(&mut self) -> Result<bool> {
        let sql = "SELECT post FROM purges ORDER BY post LIMIT $1";
        let numbers = &self.db.all(sql, &params![PURGES_IN_A_STEP], |row| row.int(0))?[..];
        if numbers.is_empty() {
            return Ok(false);
        }
        type Removal = fn(&mut Transaction, &[i64], usize) -> Result<usize>;
        let removals: [Removal; 5] = [
            |transaction, numbers, room| transaction.remove_acts_of(numbers, room),
            |transaction, numbers, room| {
                transaction.remove_edges_at(numbers, &[End::Group, End::List, End::Post], room)
            },
            |transaction, numbers, room| {
                transaction.remove_reactions_where("post = ANY($1)", numbers.into(), room)
            },
            |transaction, numbers, room| {
                transaction.remove_comments_where("post = ANY($1)", numbers.into(), room)
            },
            |transaction, numbers, room| transaction.remove_filed_posts(numbers, room),
        ];
        let mut room = self.options.erasure_step;
        for remove in removals {
            room = room.saturating_sub(remove(self, numbers, room)?);
            if room == 0 {
                return Ok(true);
            }
        }
        self.write_directly()
            .execute("DELETE FROM purges WHERE post = ANY($1)", &params![numbers])
            .map(|_| true)
    }

    // Each of these gives how much of its room it used. It has used it all if there may be more to remove.

    /// The edges that have one of these numbers at an end of these sorts, but for those that outlive it.
    pub(super) fn remove_edges_at(&mut self, numbers: &[i64], sorts: &[End], room: usize) -> Result<usize> {
        let mut selects = Vec::new();
        for kind in EdgeKind::ALL {
            let [owner, other] = kind.rule().ends.map(|end| sorts.contains(&end));
            let other = other && !kind.outlives_other();
            let columns = [owner.then_some(("owner", "")), other.then_some(("other", BY_OTHER))];
            let select = |(end, index)| {
                format!("{} {index} WHERE kind = {} AND {end} = ANY($1)", EdgeRow::SELECT, kind as i64)
            };
            selects.extend(columns.into_iter().flatten().map(select));
        }
        let sql = selects.join(" UNION ALL ") + " LIMIT $2";
        let rows = self
            .db
            .all(&sql, &params![numbers, room], EdgeRow::read)?
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let edges: Vec<_> = rows.iter().map(EdgeRow::edge).collect();
        rows.into_iter().for_each(|row| self.tables.edges.learn(row.edge(), row));
        self.remove_each(&edges, |transaction, edge| transaction.remove_edge(*edge))
    }

    pub(super) fn remove_reactions_where(
        &mut self,
        condition: &str,
        value: Value,
        room: usize,
    ) -> Result<usize> {
        let rows = self.db.records(&format!("WHERE {condition} LIMIT $2"), &[value, room.into()])?;
        let (count, groups) = (rows.len(), by_post_and_reactor(rows));
        let keys: Vec<_> = groups.iter().map(|(key, _)| *key).collect();
        groups.into_iter().for_each(|(key, rows)| self.tables.reactions.learn(key, rows));
        self.remove_each(&keys, |transaction, (post, user)| {
            transaction.remove_reactions(*post, *user, |_| true)
        })?;
        Ok(count)
    }

    pub(super) fn remove_comments_where(
        &mut self,
        condition: &str,
        value: Value,
        room: usize,
    ) -> Result<usize> {
        let without_content = CommentRow::COLUMNS.replace("text_json", "''").replace("data_json", "NULL");
        let sql = format!(
            "SELECT {without_content}, octet_length(text_json) + coalesce(octet_length(data_json), 0)
             FROM comments WHERE {condition} LIMIT $2"
        );
        let (rows, used) =
            self.find_within(&sql, value, room, CommentRow::TABLE.columns.len(), CommentRow::read)?;
        let (placeholders, comments): (Vec<_>, Vec<_>) =
            rows.into_iter().collect::<Result<Vec<_>>>()?.into_iter().partition(|row| row.author.0 == 0);
        if !placeholders.is_empty() {
            self.write_directly().delete_records(&placeholders)?;
        }
        let ids: Vec<_> = comments.iter().map(|row| row.id.clone()).collect();
        for row in comments {
            self.tables.comment_places.learn(row.position, (&row).into());
            self.tables.comments.learn(row.id.clone(), IdUse::Taken(row));
        }
        self.remove_each(&ids, |transaction, id| transaction.remove_comment(id)).map(|_| used)
    }

    pub(super) fn remove_filed_posts(&mut self, sources: &[i64], room: usize) -> Result<usize> {
        let rest = "position IN (SELECT position FROM filings WHERE source = ANY($1) LIMIT $2)";
        self.remove_posts_where(rest, sources.into(), room)
    }

    /// `rest` must have the limit, as `$2`.
    pub(super) fn remove_posts_where(&mut self, rest: &str, value: Value, room: usize) -> Result<usize> {
        let sql = format!(
            "SELECT {}, octet_length(text_json) + octet_length(data_json) FROM posts WHERE {rest}",
            PostSummary::COLUMNS
        );
        let (posts, used) = self.find_within(&sql, value, room, PostSummary::WIDTH, PostSummary::read)?;
        let positions: Vec<_> = posts.iter().map(|post| post.key.position).collect();
        for post in posts {
            self.tables.post_ids.learn(post.id.clone(), IdUse::Taken(post.key.position));
            self.tables.posts.learn(post.key.position, post);
        }
        self.remove_each(&positions, |transaction, post| transaction.remove_post(*post)).map(|_| used)
    }

    /// The first rows of a query that fit in `room`, given the column with their size, and the room that they take.
    fn find_within<T>(
        &mut self,
        sql: &str,
        value: Value,
        room: usize,
        size_column: usize,
        read: impl Fn(&dyn Row) -> T,
    ) -> Result<(Vec<T>, usize)> {
        let (mut rows, mut used) = (Vec::new(), 0);
        self.db.query(sql, &[value, room.into()], &mut |row| {
            if used < room {
                used += 1 + row.int(size_column) as usize / BYTES_LIKE_A_ROW;
                rows.push(read(row));
            }
        })?;
        Ok((rows, used))
    }

    /// Every thing is tried before a missing row is passed on, so that one load fetches all that they lack.
    pub(super) fn remove_each<T>(
        &mut self,
        things: &[T],
        remove: impl Fn(&mut Transaction, &T) -> Decision<()>,
    ) -> Result<usize> {
        self.decide(|transaction| {
            let stops = things
                .iter()
                .filter_map(|thing| transaction.attempt(|transaction| remove(transaction, thing)).err());
            stops.reduce(|first: Stop, _| first).map_or(Ok(things.len()), Err)
        })
    }
}
