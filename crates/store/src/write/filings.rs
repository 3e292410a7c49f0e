//! Keeps a post filed under its group and its topics.

use fanline_model::{Change, Filing, Id, Position, Result, Revision, Subject, TopicId};

use super::{Decision, Transaction, tables::PostSummary};
use crate::{
    sql::params,
    tables::{FilingRow, GroupRow},
};

/// A post has several rows to move.
const ROWS_LIKE_A_POST: usize = 4;

/// `is_open` says that it is outside private groups.
fn rows(post: &PostSummary, is_open: bool) -> Vec<FilingRow> {
    let row = |source, open_topic: Option<&Id>| FilingRow {
        source,
        position: post.key.position,
        created_at: post.key.created_at,
        open_topic: open_topic.cloned(),
    };
    let mut rows = Vec::new();
    if let Some(group) = post.group {
        rows.extend([row(Filing::group(group), None), row(Filing::in_groups_by(post.author), None)]);
    }
    for name in &post.topics {
        let topic = TopicId::of(name);
        rows.extend(
            is_open.then(|| row(Filing::open_topic(topic), Some(name).filter(|_| post.is_for_all()))),
        );
        if let Some(group) = post.group {
            rows.extend([
                row(Filing::topic_in_group(topic, group), None),
                row(Filing::topic_in_any_group(topic), None),
            ]);
        }
    }
    rows
}

impl Transaction<'_> {
    /// Files a post that has no rows, and gives its sources.
    pub(super) fn file(&mut self, post: &PostSummary) -> Decision<Vec<Filing>> {
        let is_open = post.group.map_or(Ok(true), |group| self.is_public_group(group))?;
        Ok(self.change_filings(rows(post, is_open), true))
    }

    /// Takes the post out of its sources, and with `now` files it as it has become.
    pub(super) fn refile(&mut self, post: &PostSummary, now: Option<&PostSummary>) -> Decision<()> {
        // Its group may have been public when it was filed.
        let removed = self.change_filings(rows(post, true), false);
        let added = now.map_or(Ok(Vec::new()), |now| self.file(now))?;
        if !removed.is_empty() {
            self.record(Change::Refiled { key: post.key, removed, added: Vec::new() });
            // A home feed looks for departures only in these.
            let topics = post.topics.iter().map(|name| Filing::open_topic(TopicId::of(name)));
            for source in topics.chain(post.group.map(Filing::group)) {
                self.revise(Subject::filing(source), Revision::Departure(post.key.position));
            }
        }
        if let Some(now) = now.filter(|_| !added.is_empty()) {
            self.record(Change::Refiled { key: now.key, removed: Vec::new(), added });
        }
        Ok(())
    }

    fn change_filings(&mut self, rows: Vec<FilingRow>, are_added: bool) -> Vec<Filing> {
        let sources = rows.iter().map(|row| row.source).collect();
        self.tables.filings.extend(rows.into_iter().map(|row| (row, are_added)));
        sources
    }

    /// Refiles the next posts of a group whose visibility has changed. Until that is done, readers of a topic merge
    /// the group's part of it by itself.
    pub(super) fn refile_some(&mut self) -> Result<()> {
        let rest = "WHERE refiled_to IS NOT NULL ORDER BY refiled_to LIMIT 1";
        let Some(group) = self.db.records::<GroupRow>(rest, &[])?.pop() else { return Ok(()) };
        self.tables.groups.learn(group.number, group.clone());
        let limit = self.options.erasure_step.div_ceil(ROWS_LIKE_A_POST);
        let sql = format!(
            "SELECT {} FROM posts WHERE position IN (
                 SELECT position FROM filings WHERE source = $1 AND position > $2 ORDER BY position LIMIT $3)",
            PostSummary::COLUMNS
        );
        let posts = self.db.all(
            &sql,
            &params![Filing::group(group.number), group.refiled_to, limit],
            PostSummary::read,
        )?;
        let with_topics = || posts.iter().filter(|post| !post.topics.is_empty());
        self.decide(|transaction| with_topics().try_for_each(|post| transaction.refile(post, Some(post))))?;
        let last: Option<Position> = posts.iter().map(|post| post.key.position).max();
        let refiled_to = last.filter(|_| posts.len() == limit);
        self.store_group(GroupRow { refiled_to, ..group }, refiled_to.is_none());
        Ok(())
    }
}
