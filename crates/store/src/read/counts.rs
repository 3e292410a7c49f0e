//! Counts of what is left on a post or a comment by some users, however many there are of either. Each query takes one
//! round trip for any number of posts.

use fanline_model::{Position, Result, Tallies, UserId};

use super::{
    edges::{BLOCK, friends_query},
    engagement::all_on,
    sight::{Extent, LEAVING, Sight, is_blocked, stays},
};
use crate::{
    sql::{Connection, Integer, params},
    tables::EdgeTotalsRow,
};

/// When a post's counts last changed, or were touched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Changed {
    pub any: Position,
    pub reposts: Position,
}

impl Changed {
    pub fn record(&mut self, kind: &str, at: Position) {
        self.any = self.any.max(at);
        if kind == Tallies::REPOST {
            self.reposts = at;
        }
    }
}

/// Over everyone.
pub fn tallies(db: &mut dyn Connection, posts: &[Position]) -> Result<Vec<Tallies>> {
    Ok(dated_tallies(db, posts)?.into_iter().map(|(tallies, _)| tallies).collect())
}

pub fn dated_tallies(db: &mut dyn Connection, posts: &[Position]) -> Result<Vec<(Tallies, Changed)>> {
    let mut all: foldhash::HashMap<Position, (Tallies, Changed)> = Default::default();
    db.query(
        "SELECT post, kind, total, changed FROM tallies WHERE post = ANY($1)",
        &params![posts],
        &mut |row| {
            let (tallies, changed) = all.entry(row.position(0)).or_default();
            tallies.add(row.text(1), row.int(2));
            changed.record(row.text(1), row.position(3));
        },
    )?;
    Ok(posts.iter().map(|post| all.get(post).cloned().unwrap_or_default()).collect())
}

/// For each user and post, what that user has left on it.
pub fn by_one(db: &mut dyn Connection, keys: &[(UserId, Position)]) -> Result<Vec<Tallies>> {
    count(db, &of_users("SELECT $1 AS other"), keys)
}

/// For each viewer and post, what is left by the viewer, their friends and the post's author, less those who are leaving.
/// There is no block between friends, nor with the author of a post that the viewer sees.
pub fn by_circle(db: &mut dyn Connection, keys: &[(UserId, Position)]) -> Result<Vec<Tallies>> {
    let circle = format!(
        "SELECT other FROM ({} UNION SELECT $1 
                            UNION SELECT author FROM posts
                                  WHERE position = coalesce((SELECT post FROM comments WHERE position = $2), $2)) AS circle
         WHERE {}", friends_query(), stays("circle.other")
    );
    count(db, &of_users(&circle), keys)
}

/// For each post, what is left by users who are [`LEAVING`].
pub fn by_leaving(db: &mut dyn Connection, posts: &[Position]) -> Result<Vec<Tallies>> {
    let keys: Vec<_> = posts.iter().map(|post| (UserId::STRANGER, *post)).collect();
    count(
        db,
        &of_users(&format!("SELECT owner AS other FROM ({LEAVING}) AS leaving WHERE owner > $1")),
        &keys,
    )
}

/// For each viewer and post, what is left by users across a block from the viewer, less those who are leaving. It starts
/// from the blocks or from the post's reactions, whichever are fewer; `totals` gives the latter.
pub fn by_blocked(
    db: &mut dyn Connection,
    keys: &[(UserId, Position)],
    totals: &[u64],
) -> Result<Vec<Tallies>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let viewers: Vec<_> = keys.iter().map(|(viewer, _)| *viewer).collect();
    let rows: Vec<EdgeTotalsRow> =
        db.records(&format!("WHERE kind = {BLOCK} AND number = ANY($1)"), &params![&viewers[..]])?;
    let blocks = |viewer: UserId| {
        rows.iter().find(|row| row.number == viewer.integer()).map_or(0, |row| row.outgoing + row.incoming)
    };
    let (from_blocks, from_post): (Vec<_>, Vec<_>) =
        (0..keys.len()).partition(|index| blocks(keys[*index].0) <= totals[*index]);

    let blocked = format!(
        "SELECT other FROM (SELECT other FROM edges WHERE kind = {BLOCK} AND owner = $1
                            UNION SELECT owner FROM edges WHERE kind = {BLOCK} AND other = $1) AS blocked
         WHERE {}",
        stays("blocked.other")
    );
    let of_post = format!(
        "SELECT kind, count(*) FROM ({}) AS engaged
         WHERE {} AND {} GROUP BY kind",
        all_on("$2"),
        is_blocked("$1", "actor"),
        stays("actor"),
    );
    let mut all = vec![Tallies::default(); keys.len()];
    for (indexes, sql) in [(from_blocks, of_users(&blocked)), (from_post, of_post)] {
        let chosen: Vec<_> = indexes.iter().map(|index| keys[*index]).collect();
        indexes.into_iter().zip(count(db, &sql, &chosen)?).for_each(|(index, tallies)| all[index] = tallies);
    }
    Ok(all)
}

/// Counts what the users in the column `other` of a query have left on the post `$2`, with a lookup for each.
fn of_users(users: &str) -> String {
    let (comment, repost) = (Tallies::COMMENT, Tallies::REPOST);
    let sum =
        |rows: &str| format!("CAST(sum((SELECT count(*) FROM {rows} AND author = chosen.other)) AS BIGINT)");
    let (comments, reposts) = (
        sum("comments WHERE post = $2 AND hidden + withheld = 0"),
        sum("posts WHERE repost_of = $2 AND counting = 1"),
    );
    format!(
        "SELECT kind, count(*) FROM ({users}) AS chosen CROSS JOIN reactions
         WHERE post = $2 AND reactor = chosen.other AND withheld = 0 GROUP BY kind
         UNION ALL SELECT '{comment}', {comments} FROM ({users}) AS chosen WHERE other > 0
         UNION ALL SELECT '{repost}', {reposts} FROM ({users}) AS chosen"
    )
}

/// For each comment of one post, the reactions that are seen, and the viewer's own.
pub fn seen(db: &mut dyn Connection, sight: Sight, comments: &[Position]) -> Result<Vec<[Tallies; 2]>> {
    let everyone = comments.iter().copied().zip(tallies(db, comments)?);
    let (engaged, mut counts): (Vec<_>, Vec<_>) = everyone.filter(|(_, tallies)| tallies.total() > 0).unzip();
    let keys: Vec<_> = engaged.iter().map(|comment| (sight.viewer, *comment)).collect();
    let own = by_one(db, &keys)?;
    match sight.extent {
        Extent::Own => counts.clone_from(&own),
        Extent::Circle => counts = by_circle(db, &keys)?,
        Extent::Whole => {
            let totals: Vec<_> = counts.iter().map(|tallies| tallies.total() as u64).collect();
            for hidden in [by_blocked(db, &keys, &totals)?, by_leaving(db, &engaged)?] {
                counts.iter_mut().zip(&hidden).for_each(|(counts, hidden)| counts.subtract(hidden));
            }
        }
    }
    let found = engaged.into_iter().zip(counts.into_iter().zip(own).map(<[Tallies; 2]>::from));
    Ok(super::in_order(comments, found.collect()).into_iter().map(Option::unwrap_or_default).collect())
}

fn count(db: &mut dyn Connection, sql: &str, keys: &[(UserId, Position)]) -> Result<Vec<Tallies>> {
    let params: Vec<i64> = keys.iter().flat_map(|(user, post)| [user.integer(), post.0]).collect();
    let mut all = vec![Tallies::default(); keys.len()];
    if !keys.is_empty() {
        db.query_each(sql, 2, &params, &mut |run, row| all[run].add(row.text(0), row.int(1)))?;
    }
    Ok(all)
}
