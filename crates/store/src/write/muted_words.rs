//! Muted words, which are edges that may end by themselves.

use fanline_model::{Change, Code, EdgeKind, Flags, Id, Result, Time, Topic};

use super::{Decision, Origin, Transaction, edge_news::EdgeChange, edges::Details};
use crate::{sql::params, tables::EdgeRow};

impl Transaction<'_> {
    /// Says whether it is new. A request gives a word that is already muted this `until`.
    pub fn mute_word(&mut self, name: &Id, word: &Topic, until: Option<Time>) -> Decision<bool> {
        if fanline_model::searchable(word.name()).trim().is_empty() {
            return Err(Code::InvalidField.because("word: it has nothing but white space").into());
        }
        let is_request = self.origin == Origin::Request;
        match until.filter(|until| *until <= self.now) {
            Some(past) if is_request => {
                return Err(Code::InvalidField.because(format!("until: {past} is not in the future")).into());
            }
            Some(_) => return Ok(false),
            None => {}
        }
        let edge = EdgeKind::MutedWord.between(self.mention("user", name)?, word.number());
        let details = Details { label: Some(word.name()), expires_at: until, ..Details::default() };
        let is_new = self.add_edge(edge, details)?;
        if let Some(row) = self.edge(edge)?.filter(|row| is_request && row.expires_at != until).cloned() {
            self.record(Change::EdgeSet { edge, flags: Flags::NONE });
            self.report_edge(&row, EdgeChange::Updated, Some(Flags::NONE))?;
            self.tables.edges.set(edge, EdgeRow { expires_at: until, ..row });
        }
        Ok(is_new)
    }

    pub fn unmute_word(&mut self, name: &Id, word: &Topic) -> Decision<()> {
        let user = self.find_living_user("user", name)?;
        user.map_or(Ok(()), |user| self.remove_edge(EdgeKind::MutedWord.between(user, word.number())))
    }

    /// Reads go by the clock. Removing the edge is what tells syncs and streams. Says whether there were any.
    pub(super) fn remove_expired_edges(&mut self) -> Result<bool> {
        let rest = "WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2";
        let rows: Vec<EdgeRow> = self.db.records(rest, &params![self.now, self.options.erasure_step])?;
        let edges: Vec<_> = rows.iter().map(EdgeRow::edge).collect();
        rows.into_iter().for_each(|row| self.tables.edges.learn(row.edge(), row));
        Ok(self.remove_each(&edges, |transaction, edge| transaction.remove_edge(*edge))? > 0)
    }
}
