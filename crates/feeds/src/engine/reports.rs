//! Reports, which users make and moderators close.

use fanline_model::{Id, NewReport, Position, ReportEdit, ReportState, Reported, Result, Time};
use fanline_store::{
    read::{comments::Showing, reports, users},
    tables::{ReportRow, read_text},
    write::{Transaction, report_not_found},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Engine, Target, engagement::refusal};
use crate::feed::lists::List;

/// One of `post`, `comment` and `user` is not null.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub id: Id,
    pub reporter: Id,
    #[schema(required = true)]
    pub post: Option<Id>,
    #[schema(required = true)]
    pub comment: Option<Id>,
    #[schema(required = true)]
    pub user: Option<Id>,
    #[schema(required = true)]
    pub reason: Option<String>,
    pub state: ReportState,
    /// Always null for a token.
    #[schema(required = true)]
    pub note: Option<String>,
    pub created_at: Time,
    #[schema(required = true)]
    pub closed_at: Option<Time>,
}

impl Engine {
    /// Gives the report, and whether it is new. A retry is answered as usual, even if what it names has been taken down.
    pub async fn create_report(&self, new: NewReport, is_by_key: bool) -> Result<(Report, bool)> {
        let (reporter, reported) = new.check()?;
        let viewer = Some(reporter);
        let refusal = refusal(match reported {
            Reported::Post(id) => self.visible_post("post", id, viewer).await.map(drop),
            Reported::Comment(id) => self
                .feeds
                .subject("comment", &Target::Comment(id.clone()), viewer, Showing::Whole)
                .await
                .map(drop),
            Reported::User(name) => self.user(name, viewer).await.map(drop),
        })?;
        let write = move |transaction: &mut Transaction| match &refusal {
            None => transaction.report(&new),
            Some(refusal) => Ok((transaction.earlier_report(&new)?.ok_or_else(|| refusal.clone())?, false)),
        };
        let (row, is_new) = self.store.write(write).await?;
        let report = self.describe_report(row).await?;
        Ok((Report { note: report.note.filter(|_| is_by_key), ..report }, is_new))
    }

    pub async fn report(&self, id: Id) -> Result<Report> {
        let row = self.store.read(move |db| reports::named(db, &id)).await?;
        self.describe_report(row.ok_or_else(report_not_found)?).await
    }

    pub async fn edit_report(&self, id: Id, edit: ReportEdit) -> Result<Report> {
        edit.check()?;
        self.describe_report(self.store.write(move |transaction| transaction.edit_report(&id, &edit)).await?)
            .await
    }

    /// Oldest first.
    pub async fn reports(
        &self,
        state: ReportState,
        limit: usize,
        cursor: Option<&str>,
    ) -> Result<List<Report>> {
        let (signer, binding) =
            (&self.feeds.signer, ["reports", if state == ReportState::Open { "open" } else { "closed" }]);
        let after = cursor.map_or(Ok(Position(0)), |cursor| signer.open(&binding, "cursor", cursor))?;
        let mut rows = self.store.read(move |db| reports::after(db, state, after, limit + 1)).await?;
        let next = (rows.len() > limit).then(|| signer.sign(&binding, &rows[limit - 1].number));
        rows.truncate(limit);
        Ok(List { items: self.describe_reports(rows).await?, next })
    }

    async fn describe_report(&self, row: ReportRow) -> Result<Report> {
        self.describe_reports(vec![row]).await?.pop().ok_or_else(report_not_found)
    }

    async fn describe_reports(&self, rows: Vec<ReportRow>) -> Result<Vec<Report>> {
        let numbers = Vec::from_iter(rows.iter().flat_map(|row| [row.reporter, row.accused]));
        let names = self.store.read(move |db| users::ids(db, &numbers)).await?;
        let describe = |row: ReportRow| {
            let is_of_user = row.post_id.is_none() && row.comment_id.is_none();
            Some(Report {
                id: row.id,
                reporter: names.get(&row.reporter)?.clone(),
                post: row.post_id,
                comment: row.comment_id,
                user: names.get(&row.accused).filter(|_| is_of_user).cloned(),
                reason: read_text(&row.reason_json),
                state: row.state,
                note: read_text(&row.note_json),
                created_at: row.created_at,
                closed_at: row.closed_at,
            })
        };
        Ok(rows.into_iter().filter_map(describe).collect())
    }
}
