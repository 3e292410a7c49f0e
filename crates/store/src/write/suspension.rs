//! Suspending a user, and ending that.
//!
//! Reads hide a suspended user's profile and posts by the flag on their row. What they have left elsewhere is in stored
//! counts, and taking it off at every read would cost more with every suspension. So a job goes through their rows in
//! short steps, marks each as *withheld* and takes it out of its count. Until it ends, reads treat the user as they do
//! one who is being erased. When the suspension ends, the same job puts the rows back.

use fanline_model::{Change, EdgeKind, EventType, Id, Position, Result, Revision, Subject, Tallies, UserId};

use super::{Decision, Transaction};
use crate::{
    record::Record,
    sql::{Row, Value, params},
    tables::{ActRow, EdgeRow, PostRow, SuspensionJob, json, read_text},
};

const JOBS_IN_A_STEP: usize = 8;

/// Where one stage of a job finds the user's rows.
struct Index {
    /// From `SELECT` up to where a further condition would go.
    query: String,
    /// The column with the user, and then the rest of the index that it begins.
    owner: &'static str,
    key: &'static [&'static str],
}

/// A job's place within its stage.
struct Place {
    user: UserId,
    suspended: bool,
    after: Vec<i64>,
}

/// Takes up to so many rows, and gives how many that was. A job stores its place in this list.
type Stage = fn(&mut Transaction, &mut Place, usize) -> Result<usize>;

const STAGES: [Stage; 7] = [
    |transaction, place, room| transaction.withhold_reactions(place, room),
    |transaction, place, room| transaction.withhold_comments(place, room),
    |transaction, place, room| transaction.withhold_reposts(place, room),
    |transaction, place, room| transaction.withhold_acts(place, room),
    |transaction, place, room| transaction.withhold_edges(EdgeKind::Member, "owner", &["other"], place, room),
    |transaction, place, room| transaction.withhold_edges(EdgeKind::Follow, "owner", &["other"], place, room),
    |transaction, place, room| transaction.withhold_edges(EdgeKind::Follow, "other", &["owner"], place, room),
];

impl Transaction<'_> {
    /// The user's own row must be loaded. `has_rows` is false for one who is only now being made.
    pub(super) fn set_suspended(
        &mut self,
        user: UserId,
        name: &Id,
        suspended: bool,
        has_rows: bool,
    ) -> Decision<()> {
        if self.loaded_user(user).suspended == suspended {
            return Ok(());
        }
        self.change_user(user, |row| row.suspended = suspended);
        self.record(Change::SuspensionChanged { user, name: name.clone(), suspended });
        self.revise(Subject::settings(user), Revision::Suspension { user, suspended: !suspended });
        self.emit(
            if suspended { EventType::UserSuspended } else { EventType::UserUnsuspended },
            [user.into()],
        );
        if has_rows {
            self.tables.suspension_jobs.get(&user)?;
            self.tables
                .suspension_jobs
                .set(user, SuspensionJob { owner: user, suspended, stage: 0, after_json: "[]".into() });
        } else {
            self.record(Change::SuspensionCounted { user, suspended });
        }
        Ok(())
    }

    /// Takes a step of this user's job, or of anyone's. Says whether there was one to take.
    pub fn suspension_step(&mut self, name: Option<&Id>) -> Result<bool> {
        let jobs: Vec<SuspensionJob> = match name {
            Some(name) => {
                self.db.records("WHERE owner = (SELECT id FROM users WHERE name = $1)", &params![name])?
            }
            // An import may have suspended many users who have few rows.
            None => self.db.records("ORDER BY owner LIMIT $1", &params![JOBS_IN_A_STEP])?,
        };
        let (is_found, mut room) = (!jobs.is_empty(), self.options.erasure_step);
        for job in jobs {
            if room > 0 {
                room = self.carry_on(job, room)?;
            }
        }
        Ok(is_found)
    }

    /// Gives the room that is left.
    fn carry_on(&mut self, job: SuspensionJob, mut room: usize) -> Result<usize> {
        let SuspensionJob { owner: user, suspended, .. } = job;
        self.tables.suspension_jobs.learn(user, job.clone());
        self.decide(|transaction| transaction.user(user).map(drop))?;
        let mut place = Place { user, suspended, after: read_text(&job.after_json) };
        for (stage, take) in (0..).zip(STAGES).skip(job.stage as usize) {
            room -= take(self, &mut place, room)?;
            if room == 0 {
                let job = SuspensionJob { stage, after_json: json(&place.after), ..job };
                self.tables.suspension_jobs.set(user, job);
                return Ok(0);
            }
            place.after.clear();
        }
        self.tables.suspension_jobs.remove(&user);
        self.record(Change::SuspensionCounted { user, suspended });
        Ok(room)
    }

    /// The user's next rows, past which it moves the place.
    fn next_rows<T>(
        &mut self,
        Index { query, owner, key }: Index,
        place: &mut Place,
        room: usize,
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        place.after.resize(key.len(), i64::MIN);
        let columns = key.join(", ");
        let slots = Vec::from_iter((0..key.len()).map(|index| format!("${}", index + 3))).join(", ");
        let sql = format!(
            "{query} {owner} BETWEEN $1 AND $1 AND ({columns}) > ({slots}) ORDER BY {owner}, {columns} LIMIT $2"
        );
        let mut params = Vec::from(params![place.user, room]);
        params.extend(place.after.iter().copied().map(Value::from));
        self.db.all(&sql, &params, read)?.into_iter().collect()
    }

    fn withhold_reactions(&mut self, place: &mut Place, room: usize) -> Result<usize> {
        let index =
            Index { query: "SELECT post FROM reactions WHERE".into(), owner: "reactor", key: &["post"] };
        let posts = self.next_rows(index, place, room, |row| Ok(row.position(0)))?;
        place.after = posts.last().map(|post| vec![post.0]).unwrap_or_default();
        let Place { user, suspended, .. } = *place;
        self.remove_each(&posts, |transaction, post| {
            transaction.tables.posts.prefetch(post);
            let mut reactions =
                transaction.tables.reactions.get(&(*post, user))?.cloned().unwrap_or_default();
            for reaction in &mut reactions {
                let was_counted = !std::mem::replace(&mut reaction.withheld, suspended);
                transaction.recount(*post, user, &reaction.kind, [was_counted, !suspended])?;
            }
            transaction.tables.reactions.set((*post, user), reactions);
            Ok(())
        })
    }

    fn withhold_comments(&mut self, place: &mut Place, room: usize) -> Result<usize> {
        let query = "SELECT post, position, hidden, withheld FROM comments WHERE".into();
        let index = Index { query, owner: "author", key: &["post", "position"] };
        let read = |row: &dyn Row| Ok((row.position(0), row.position(1), row.flag(2), row.flag(3)));
        let comments = self.next_rows(index, place, room, read)?;
        let Some((post, position, ..)) = comments.last() else { return Ok(0) };
        place.after = vec![post.0, position.0];
        let Place { user, suspended, .. } = *place;
        // Directly, so that their texts need not be read.
        let positions = Vec::from_iter(comments.iter().map(|(_, position, ..)| *position));
        let sql = "UPDATE comments SET withheld = $2 WHERE position = ANY($1)";
        self.write_directly().execute(sql, &params![&positions[..], suspended])?;
        self.remove_each(&comments, |transaction, &(post, _, hidden, withheld)| {
            transaction.recount(
                post,
                user,
                Tallies::COMMENT,
                [withheld, suspended].map(|out| !out && !hidden),
            )
        })
    }

    fn withhold_reposts(&mut self, place: &mut Place, room: usize) -> Result<usize> {
        // The condition is that of the index `reposts_by_author`.
        let query =
            r#"SELECT repost_of FROM posts WHERE repost_of IS NOT NULL AND text_json = '""' AND"#.into();
        let index = Index { query, owner: "author", key: &["repost_of"] };
        let originals = self.next_rows(index, place, room, |row| Ok(row.position(0)))?;
        let Some(last) = originals.last() else { return Ok(0) };
        place.after = vec![last.0];
        let user = place.user;
        self.remove_each(&originals, |transaction, original| {
            transaction.tables.posts.prefetch(original);
            let reposts = transaction.tables.reposts.get(&(*original, user))?.cloned().unwrap_or_default();
            reposts.into_iter().try_for_each(|repost| transaction.withhold_repost(repost))
        })
    }

    fn withhold_repost(&mut self, position: Position) -> Decision<()> {
        let (summary, row) = (self.post_at(position), self.tables.whole_posts.get(&position));
        let Some((mut repost, row)) = summary?.cloned().zip(row?.cloned()) else { return Ok(()) };
        self.touch_original(&repost)?;
        self.settle_repost_count(&mut repost)?;
        self.tables.whole_posts.set(position, PostRow { counting: repost.counting, ..row });
        self.tables.posts.set(position, repost);
        Ok(())
    }

    fn withhold_acts(&mut self, place: &mut Place, room: usize) -> Result<usize> {
        let key = &["target", "kind", "recipient", "notice"];
        let index = Index { query: format!("{} WHERE", ActRow::SELECT), owner: "actor", key };
        let acts = self.next_rows(index, place, room, ActRow::read)?;
        let Some(last) = acts.last() else { return Ok(0) };
        place.after = vec![last.target, last.kind as i64, last.recipient.into(), last.notice.0];
        acts.iter().for_each(|act| self.tables.acts.learn(act.key(), act.clone()));
        self.remove_each(&acts, |transaction, act| match act.undone.is_none() || act.withheld {
            true => transaction.let_stand(act.clone()),
            false => Ok(()),
        })
    }

    fn withhold_edges(
        &mut self,
        kind: EdgeKind,
        owner: &'static str,
        key: &'static [&'static str],
        place: &mut Place,
        room: usize,
    ) -> Result<usize> {
        // With any further column, SQLite would walk everyone's edges to find one user's followers.
        let index = Index {
            query: format!("SELECT owner, other FROM edges WHERE kind = {} AND", kind as i64),
            owner,
            key,
        };
        let edges = self.next_rows(index, place, room, |row| Ok(kind.between(row.int(0), row.int(1))))?;
        let Some(last) = edges.last() else { return Ok(0) };
        place.after = vec![if last.owner == i64::from(place.user) { last.other } else { last.owner }];
        self.remove_each(&edges, |transaction, &edge| {
            let (row, withheld) = (transaction.tables.edges.get(&edge), transaction.suspended_ends(edge));
            let (Some(row), withheld) = (row?.cloned(), withheld?) else { return Ok(()) };
            transaction.count_withheld(edge, row.withheld, -1)?;
            transaction.tables.edges.set(edge, EdgeRow { withheld, ..row });
            transaction.count_withheld(edge, withheld, 1)
        })
    }

    /// For a reaction or a comment that was or was not in its count, and is or is not now.
    pub(super) fn recount(
        &mut self,
        post: Position,
        user: UserId,
        kind: &str,
        [was_counted, is_counted]: [bool; 2],
    ) -> Decision<()> {
        if was_counted != is_counted {
            return self.count_engagement(post, user, kind, is_counted);
        }
        // A suspension that ended before its job came this far had still hidden it from reads.
        if self.post_at(post)?.is_some() {
            self.touch(post, kind);
        }
        Ok(())
    }
}
