//! Making reports, closing them, and erasing a user's.

use fanline_model::{
    Code, Error, EventType, Id, NewReport, ReportEdit, ReportState, Reported, Result, UserId,
    limits::OPEN_REPORTS,
};

use super::{Decision, Transaction, post_not_found};
use crate::{
    sql::params,
    tables::{ReportRow, json},
};

pub fn report_not_found() -> Error {
    Code::NotFound.because("id: no such report")
}

impl Transaction<'_> {
    /// Answers a request whose id has been used before.
    pub fn earlier_report(&self, new: &NewReport) -> Decision<Option<ReportRow>> {
        match new.id.as_ref().map_or(Ok(None), |id| self.tables.reports.get(id))? {
            Some(row) if row.fingerprint != new.fingerprint() => {
                Err(Code::IdConflict.because("id: this is a report with other content").into())
            }
            earlier => Ok(earlier.cloned()),
        }
    }

    /// Gives the report, and whether it is new. The caller has checked what the reporter may see.
    pub fn report(&mut self, new: &NewReport) -> Decision<(ReportRow, bool)> {
        let (reporter, reported) = new.check()?;
        self.tables.names.prefetch(reporter);
        let accused = self.accused(reported);
        if let Some(earlier) = self.earlier_report(new)? {
            return Ok((earlier, false));
        }

        let accused = match (accused?, reported) {
            (Some(author), _) => author,
            (None, Reported::User(name)) => self.mention("user", name)?,
            (None, _) => return Err(post_not_found("post").into()),
        };
        let reporter = self.mention("reporter", reporter)?;
        if self.count_open_reports(reporter, 1)? > OPEN_REPORTS {
            let detail = format!("reporter: a user can have at most {OPEN_REPORTS} open reports");
            return Err(Code::LimitReached.because(detail).into());
        }
        let (number, created_at) = self.tick();
        let row = ReportRow {
            number,
            id: new.id.clone().unwrap_or_else(|| Id::generate(number.0)),
            fingerprint: new.fingerprint(),
            reporter,
            accused,
            post_id: new.post.clone(),
            comment_id: new.comment.clone(),
            state: ReportState::Open,
            created_at,
            closed_at: None,
            reason_json: json(&new.reason),
            note_json: "null".into(),
        };
        let [post, comment, user] = [&new.post, &new.comment, &new.user].map(|id| id.as_ref().into());
        self.emit(EventType::ReportCreated, [(&row.id).into(), reporter.into(), post, comment, user]);
        self.tables.reports.set(row.id.clone(), row.clone());
        Ok((row, true))
    }

    /// `None` for a user who was never mentioned, or a post that is gone.
    fn accused(&self, reported: Reported) -> Decision<Option<UserId>> {
        Ok(match reported {
            Reported::Post(id) => self.living_post(self.named_post("post", id)?)?.map(|post| post.author),
            Reported::Comment(id) => Some(self.named_comment("comment", id)?.author),
            Reported::User(name) => self.find_living_user("user", name)?,
        })
    }

    pub fn edit_report(&mut self, id: &Id, edit: &ReportEdit) -> Decision<ReportRow> {
        let before = self.tables.reports.get(id)?.ok_or_else(report_not_found)?.clone();
        let mut row = before.clone();
        row.note_json = edit.note.as_ref().map_or(row.note_json, json);
        if let Some(state) = edit.state.filter(|state| *state != row.state) {
            let is_closed = state == ReportState::Closed;
            self.count_open_reports(row.reporter, if is_closed { -1 } else { 1 })?;
            (row.state, row.closed_at) = (state, is_closed.then(|| self.tick().1));
        }
        if row != before {
            self.emit(EventType::ReportUpdated, [id.into()]);
            self.tables.reports.set(id.clone(), row.clone());
        }
        Ok(row)
    }

    /// Gives the new count.
    fn count_open_reports(&mut self, reporter: UserId, step: i64) -> Decision<u64> {
        let count = self.tables.open_reports.get(&reporter)?.map_or(0, |count| *count);
        let count = count.saturating_add_signed(step);
        self.tables.open_reports.set(reporter, count);
        Ok(count)
    }

    /// A part of an erasure: the reports by a user, and those of them or of what they wrote.
    pub(super) fn remove_reports_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        let sql = "DELETE FROM reports WHERE number IN (SELECT number FROM reports WHERE reporter = $1
                   UNION ALL SELECT number FROM reports WHERE accused = $1 AND reporter <> $1 LIMIT $2)";
        Ok(self.write_directly().execute(sql, &params![user, room])? as usize)
    }
}
