//! A user's notifications and their acts, whoever may see them.

use fanline_model::{EdgeKind, Id, NotificationKind, Position, Result, UserId, limits::NOTIFICATIONS};

use super::{
    edges::{BLOCK, FOLLOW},
    in_order,
    sight::LEAVING,
};
use crate::{
    record::Record,
    sql::{Connection, Integer, Row, params},
    tables::{ActRow, NotificationRow, RecipientRow},
};

/// One notification's acts are within a day. This leaves room for a clock that was set.
const LONGEST_SPAN: i64 = 2 * 24 * 60 * 60 * 1_000_000;

/// The notifications of the user `$1`, through the index `notifications_by_place`.
pub(crate) const BY_PLACE: &str = "recipient = $1 AND place >= 0";

#[derive(Clone)]
pub struct FoundAct {
    pub row: ActRow,
    /// The actor's id.
    pub name: Option<Id>,
}

/// The acts of one notification.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ActsOf {
    pub number: Position,
    pub recipient: UserId,
    pub kind: NotificationKind,
    pub target: i64,
    pub which: Which,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Which {
    /// The latest few before a position, of those that stand or were undone after another.
    Below { position: Position, count: usize, undone_after: Position },
    /// All by users whom the recipient follows, and by this one.
    FollowedOr(UserId),
    /// All that the recipient may be unable to see: by users who are blocked, blocking, muted or leaving, and
    /// reposts that are not for everyone.
    Doubtful,
}

pub fn recipients(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<RecipientRow>> {
    let rows: Vec<RecipientRow> = db.records("WHERE owner = ANY($1)", &params![users])?;
    let found = in_order(users, rows.into_iter().map(|row| (row.owner, row)).collect());
    Ok(found
        .into_iter()
        .zip(users)
        .map(|(row, user)| row.unwrap_or_else(|| RecipientRow::new(*user)))
        .collect())
}

/// For each user, the place of the first notification that is past the limit, or zero.
pub fn first_past_limit(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Position>> {
    let sql = format!(
        "SELECT * FROM (SELECT place FROM notifications WHERE {BY_PLACE} ORDER BY place DESC LIMIT 1 OFFSET {NOTIFICATIONS}) AS past"
    );
    let runs = db.all_each(&sql, 1, &super::integers(users), |row| row.position(0))?;
    Ok(runs.into_iter().map(|mut run| run.pop().unwrap_or_default()).collect())
}

pub fn numbered(
    db: &mut dyn Connection,
    keys: &[(Position, UserId)],
) -> Result<Vec<Option<NotificationRow>>> {
    let params: Vec<_> = keys.iter().flat_map(|(number, user)| [number.0, user.integer()]).collect();
    let sql = format!("{} WHERE number = $1 AND recipient = $2", NotificationRow::SELECT);
    db.all_each(&sql, 2, &params, NotificationRow::read)?
        .into_iter()
        .map(|mut run| run.pop().transpose())
        .collect()
}

/// For each user, position and limit, the latest notifications whose place is below it, latest first.
pub fn below(
    db: &mut dyn Connection,
    keys: &[(UserId, Position, usize)],
) -> Result<Vec<Vec<NotificationRow>>> {
    let params: Vec<_> =
        keys.iter().flat_map(|(user, below, limit)| [user.integer(), below.0, *limit as i64]).collect();
    let sql = format!(
        "SELECT * FROM ({} WHERE {BY_PLACE} AND place > 0 AND place < $2 ORDER BY place DESC LIMIT $3) AS latest",
        NotificationRow::SELECT
    );
    let sorted = |run: Vec<Result<NotificationRow>>| {
        let mut rows = run.into_iter().collect::<Result<Vec<_>>>()?;
        rows.sort_unstable_by_key(|row| std::cmp::Reverse(row.place));
        Ok(rows)
    };
    db.all_each(&sql, 3, &params, NotificationRow::read)?.into_iter().map(sorted).collect()
}

/// The notifications that have acts both below a position and from it on.
pub fn across(db: &mut dyn Connection, user: UserId, position: Position) -> Result<Vec<NotificationRow>> {
    // Adding zero keeps the database from walking everyone's by number.
    let rest = format!("WHERE {BY_PLACE} AND place >= $2 AND place < $3 AND number + 0 < $2");
    db.records(&rest, &params![user, position, position.0 + LONGEST_SPAN])
}

/// Each list is latest first.
pub fn acts(db: &mut dyn Connection, keys: &[ActsOf]) -> Result<Vec<Vec<FoundAct>>> {
    let select = format!("SELECT {}, (SELECT name FROM users WHERE id = actor) AS name", ActRow::COLUMNS);
    let by_users = |users: &str| {
        format!(
            "{select} FROM ({users}) AS chosen CROSS JOIN acts
             WHERE actor = chosen.other AND target = $3 AND kind = $4 AND recipient = $2 AND number + 0 = $1"
        )
    };
    let queries = [
        format!(
            "SELECT * FROM ({select} FROM acts WHERE number = $1 AND recipient = $2 AND position < $3
                            AND (undone IS NULL OR undone > $5) ORDER BY position DESC LIMIT $4) AS latest"
        ),
        by_users(&format!("SELECT other FROM edges WHERE kind = {FOLLOW} AND owner = $2 UNION SELECT $5")),
        by_users(&format!(
            r#"SELECT other FROM edges WHERE kind IN ({BLOCK}, {}) AND owner = $2
               UNION SELECT owner FROM edges WHERE kind = {BLOCK} AND other = $2
               UNION {LEAVING}
               UNION SELECT author FROM posts WHERE $4 = {} AND repost_of = $3 AND counting <> 1 AND text_json = '""'"#,
            EdgeKind::Mute as i64,
            NotificationKind::Repost as i64,
        )),
    ];
    let plan = |key: &ActsOf| {
        let (number, user, kind) = (key.number.0, key.recipient.integer(), key.kind as i64);
        match key.which {
            Which::Below { position, count, undone_after } => {
                (0, vec![number, user, position.0, count as i64, undone_after.0])
            }
            Which::FollowedOr(other) => (1, vec![number, user, key.target, kind, other.integer()]),
            Which::Doubtful => (2, vec![number, user, key.target, kind]),
        }
    };
    let read = |row: &dyn Row| {
        let name = row.optional_text(ActRow::TABLE.columns.len()).map(Id::trusted);
        Ok(FoundAct { row: ActRow::read(row)?, name })
    };
    let (plans, mut all): (Vec<_>, _) = (keys.iter().map(plan).collect(), vec![Vec::new(); keys.len()]);
    for (query, sql) in queries.iter().enumerate() {
        let indexes: Vec<_> = (0..keys.len()).filter(|index| plans[*index].0 == query).collect();
        let Some(width) = indexes.first().map(|index| plans[*index].1.len()) else { continue };
        let params: Vec<_> = indexes.iter().flat_map(|index| plans[*index].1.iter().copied()).collect();
        for (index, run) in indexes.into_iter().zip(db.all_each(sql, width, &params, read)?) {
            all[index] = run.into_iter().collect::<Result<_>>()?;
            all[index].sort_unstable_by_key(|act| std::cmp::Reverse(act.row.position));
        }
    }
    Ok(all)
}

/// The `data` of each of these notices.
pub fn notice_data(db: &mut dyn Connection, numbers: &[Position]) -> Result<Vec<Option<String>>> {
    let sql = "SELECT number, data_json FROM notices WHERE number = ANY($1) AND data_json IS NOT NULL";
    Ok(in_order(numbers, db.all(sql, &params![numbers], |row| (row.position(0), row.text(1).to_owned()))?))
}
