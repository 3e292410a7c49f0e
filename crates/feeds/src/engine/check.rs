//! Compares a live feed with the plain SQL answer.
//!
//! The two are read at slightly different moments. So a mismatch counts only if the log shows that nothing
//! which bears on the feed happened between them.

mod notifications;

use fanline_model::{Change, Code, Error, Id, Mark, Position, Result, Time};
pub use fanline_store::plain::Subject;
use fanline_store::{
    log,
    plain::{Entry, PlainFeed, random_reader},
    sql::Connection,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Engine;
use crate::feed::page::{Feed, PageRequest};

pub const MOST_PAGES: usize = 50;
const TRIES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Different,
    /// The feed changed each time that it was compared.
    Unsettled,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Checked {
    /// Null if the server has no users.
    pub user: Option<Id>,
    pub verdict: Verdict,
    /// How many of the feed's posts were compared.
    pub posts: u64,
    /// The first one, in words.
    pub difference: Option<String>,
}

/// The first pages of a live feed.
struct Walked {
    began: Time,
    /// The log's end before the first page.
    before: Mark,
    head: Position,
    entries: Vec<Entry>,
    at_end: bool,
    /// The 404 of a feed that does not exist for this reader, which is compared as an empty one.
    absence: Option<Error>,
}

#[derive(Deserialize)]
struct Page {
    items: Vec<Entry>,
    next: Option<String>,
    head: String,
}

impl Engine {
    /// With no `user`, draws one.
    pub async fn check(
        &self,
        user: Option<Id>,
        subject: Subject,
        pages: usize,
        limit: usize,
    ) -> Result<Checked> {
        let user = match (user, subject.clone()) {
            (None, subject) => self.store.read(move |db| random_reader(db, &subject)).await?,
            (named, _) => named,
        };
        let Some(reader) = user.clone() else {
            return Ok(Checked { user, verdict: Verdict::Same, posts: 0, difference: None });
        };
        let (is_home, name) = (matches!(subject, Subject::Home), reader.clone());
        for _ in 0..TRIES {
            let mut walked = self.walk_live(&reader, &subject, pages, limit).await?;
            let (posts, absence) = (walked.entries.len() as u64, walked.absence.take());
            let (reader, subject) = (reader.clone(), subject.clone());
            let (verdict, difference) =
                self.store.read(move |db| judge(db, &reader, &subject, &walked)).await?;
            match (verdict, absence) {
                (Verdict::Unsettled, _) => {}
                // A mistyped name must not pass.
                (Verdict::Same, Some(absence)) => return Err(absence),
                (Verdict::Same, None) if is_home => {
                    let difference = self.check_notifications(&name).await?;
                    let verdict = if difference.is_some() { Verdict::Different } else { verdict };
                    return Ok(Checked { user, verdict, posts, difference });
                }
                _ => return Ok(Checked { user, verdict, posts, difference }),
            }
        }
        Ok(Checked { user, verdict: Verdict::Unsettled, posts: 0, difference: None })
    }

    async fn walk_live(&self, reader: &Id, subject: &Subject, pages: usize, limit: usize) -> Result<Walked> {
        let (began, before) = (Time::now(), self.store.read(log::end).await?);
        // A commit is in the database a moment before it is acknowledged, and reads owe it nothing until then.
        self.node.reach(before.position).await?;
        let feed = match subject {
            Subject::Home => Feed::Home { reader },
            Subject::Group(group) => Feed::Group { group, viewer: Some(reader) },
            Subject::Topic(topic) => Feed::Topic { topic, viewer: Some(reader) },
            Subject::List(list) => Feed::List { reader, list },
        };
        let mut next = None;
        let mut walked = Walked {
            began,
            before,
            head: before.position,
            entries: Vec::new(),
            at_end: false,
            absence: None,
        };
        for _ in 0..pages {
            let request = PageRequest { limit, cursor: next.as_deref(), ..PageRequest::default() };
            let page = match self.feeds.page(feed, request).await {
                Err(error) if error.code == Code::NotFound => {
                    return Ok(Walked { at_end: true, absence: Some(error), ..walked });
                }
                page => page?,
            };
            let page: Page = serde_json::from_slice(&page)
                .map_err(|error| Code::Internal.because(format!("a page is malformed: {error}")))?;
            // A head from before the walk began would excuse a stale feed.
            walked.head = walked.head.max(self.feeds.open_head(feed, "head", &page.head)?);
            walked.entries.extend(page.items);
            (walked.at_end, next) = (page.next.is_none(), page.next);
            if walked.at_end {
                break;
            }
        }
        Ok(walked)
    }
}

fn judge(
    db: &mut dyn Connection,
    reader: &Id,
    subject: &Subject,
    live: &Walked,
) -> Result<(Verdict, Option<String>)> {
    // Where the feed says that it ends, one more shows whether it does.
    let count = live.entries.len() + usize::from(live.at_end);
    let mut plain = PlainFeed::new(db, reader, subject, live.head, Time::now())?;
    let (expected, consulted) = (plain.first(count)?, plain.consulted);
    let Some(difference) = first_difference(&live.entries, &expected) else {
        return Ok((Verdict::Same, None));
    };

    if has_happened(db, live.before, |change| consulted.is_touched_by(change, &live.entries))? {
        return Ok((Verdict::Unsettled, None));
    }
    // Time alone can take a post past its author's `history_days`.
    let aged = PlainFeed::new(db, reader, subject, live.head, live.began)?.first(count)? != expected;
    Ok(if aged { (Verdict::Unsettled, None) } else { (Verdict::Different, Some(difference)) })
}

/// Whether the log has such a change after a mark, or has lost the mark.
fn has_happened(db: &mut dyn Connection, mut known: Mark, matters: impl Fn(&Change) -> bool) -> Result<bool> {
    loop {
        let Some(commits) = log::after(db, known)? else { return Ok(true) };
        let commits = commits.collect::<Result<Vec<_>>>()?;
        let Some(last) = commits.last() else { return Ok(false) };
        if commits.iter().flat_map(|commit| &commit.changes).any(|(_, change)| matters(change)) {
            return Ok(true);
        }
        known = last.mark;
    }
}

fn first_difference(live: &[Entry], plain: &[Entry]) -> Option<String> {
    let at = (0..live.len().max(plain.len())).find(|&at| live.get(at) != plain.get(at))?;
    let [live, plain] =
        [live, plain].map(|all| all.get(at).map_or("nothing".into(), |it| format!("{:?}", it.id)));
    Some(match live == plain {
        true => format!("item {}: {live} has other content in the feed than in SQL", at + 1),
        false => format!("item {}: the feed has {live}, and SQL has {plain}", at + 1),
    })
}
