//! Sends a file's batches in order, reading the next while one is on its way.
//!
//! An import stops at the first row that the file or the server finds bad, with every row before it stored, unless
//! bad rows are set aside. A row whose parent is not stored yet waits on disk, and is sent again after the others.

use std::{collections::BTreeMap, thread};

use anyhow::{Context, Result, anyhow};
use fanline_files::{BadLine, Entry, Spool};
use fanline_model::{BatchCounts, LeaveOut, LeftOut, limits};
use reqwest::{Method, header};
use serde::Deserialize;
use tokio::sync::mpsc;

use super::{
    Progress, SetAside,
    batches::{self, BAD_ROWS, Batch, Lists, Row},
};
use crate::client::{
    Client, Problem,
    terminal::{count, safe},
};

const AGAIN: &str = "nothing is added twice";

#[derive(Default)]
pub struct Stored {
    /// By the list of a batch.
    pub lists: BTreeMap<String, BatchCounts>,
    pub set_aside: u64,
}

/// A batch's answer, with its lists by name.
#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    left_out: Vec<LeftOut>,
    #[serde(flatten)]
    lists: BTreeMap<String, BatchCounts>,
}

pub struct Upload {
    client: Client,
    set_aside: Option<SetAside>,
    progress: Progress,
    stored: Stored,
    /// Each with what the server last said of it. All are of one list.
    orphans: Spool<(Row, String)>,
    orphans_list: String,
}

impl Upload {
    pub fn new(client: Client, set_aside: Option<SetAside>, progress: Progress) -> Upload {
        let (stored, orphans, orphans_list) = Default::default();
        Upload { client, set_aside, progress, stored, orphans, orphans_list }
    }

    /// Gives the rows back, read to their end.
    pub async fn all<R>(mut self, rows: R) -> Result<(Stored, R)>
    where
        R: Iterator<Item = Result<Entry, BadLine>> + Send + 'static,
    {
        let outcome = self.send_all(rows).await;
        let (total, mut stored) = (self.stored.total(), self.stored);
        stored.set_aside = self.set_aside.map_or(0, |file| file.rows);
        let aside = if stored.set_aside > 0 {
            format!(", and {} set aside", count(stored.set_aside))
        } else {
            String::new()
        };
        match outcome {
            Ok(Ok(rows)) => Ok((stored, rows)),
            Ok(Err(bad)) => Err(anyhow!(
                "{}\nStopped at {}, with {}{aside}. Mend the file and run the import again; {AGAIN}.",
                named(&bad),
                safe(&bad[0].place.to_string()),
                so_far(total)
            )),
            Err(error) if total == BatchCounts::default() => Err(error),
            Err(error) => {
                Err(anyhow!("{error:#}\nSo far: {}. Run the import again; {AGAIN}.", so_far(total)))
            }
        }
    }

    /// The inner error has the bad rows that it stopped at.
    async fn send_all<R>(&mut self, mut rows: R) -> Result<Result<R, Vec<BadLine>>>
    where
        R: Iterator<Item = Result<Entry, BadLine>> + Send + 'static,
    {
        let ((sender, mut receiver), sets_aside) = (mpsc::channel(1), self.set_aside.is_some());
        // Not one of the runtime's threads, which the process would wait for while a pipe stays open.
        let reader = thread::spawn(move || {
            (batches::cut(&mut rows, sets_aside, |it| sender.blocking_send(it).is_ok()), rows)
        });
        while let Some(batch) = receiver.recv().await {
            if batch.rows.first().is_some_and(|row| row.list != self.orphans_list) {
                let bad = self.settle_orphans(true).await?;
                if !bad.is_empty() {
                    return Ok(Err(bad));
                }
            }
            if let Some(refused) = self.send(batch).await? {
                self.settle_orphans(false).await?;
                return Ok(Err(vec![refused]));
            }
        }
        let (bad, rows) = reader.join().map_err(|_| anyhow!("reading the file failed"))?;
        // After a stop, an orphan's parent may be among the rows that were never sent.
        let orphans = self.settle_orphans(bad.is_empty()).await?;
        Ok([bad, orphans].into_iter().find(|bad| !bad.is_empty()).map_or(Ok(rows), Err))
    }

    /// Sends the orphans again for as long as that stores any. If `is_final`, those that are left are bad rows.
    async fn settle_orphans(&mut self, is_final: bool) -> Result<Vec<BadLine>> {
        let mut before = u64::MAX;
        while (1..before).contains(&self.orphans.count) {
            before = self.orphans.count;
            let mut orphans = std::mem::take(&mut self.orphans).into_rows()?.peekable();
            while orphans.peek().is_some() {
                let mut batch = Batch::default();
                while let Some(orphan) = orphans.next_if(|_| !batch.is_full(limits::IMPORT_ITEMS)) {
                    batch.push(orphan?.0);
                }
                if let Some(refused) = self.send(batch).await? {
                    return Ok(vec![refused]);
                }
            }
        }
        let orphans = std::mem::take(&mut self.orphans).into_rows()?.take_while(|_| is_final);
        let mut bad = orphans.map(|orphan| orphan.map(|(row, cause)| BadLine { place: row.place, cause }));
        match &mut self.set_aside {
            Some(file) => bad.try_for_each(|bad| file.add(vec![bad?])).map(|()| Vec::new()),
            None => bad.take(BAD_ROWS).collect(),
        }
    }

    /// A batch is all or nothing, so if the server refuses a row, the others are sent again. Gives the row to stop at.
    async fn send(&mut self, mut batch: Batch) -> Result<Option<BadLine>> {
        let mut stop = None;
        loop {
            let lists = batch.lists();
            let orphans = batch.has_parents().then_some(LeaveOut::Orphans);
            let request = self
                .client
                .request(Method::POST, &["batch"])
                .query(&[("import", true)])
                .query(&[("leave_out", self.set_aside.as_ref().map(|_| LeaveOut::Refused).or(orphans))])
                .header(header::CONTENT_TYPE, "application/json");
            let error = match self.client.json(request.body(batch.body(&lists))).await {
                Ok(report) => {
                    let refused = self.note(report, &batch, &lists)?;
                    batch.bad.extend(refused);
                    break;
                }
                Err(error) => error,
            };
            let Some((at, cause)) = error.downcast_ref().and_then(|problem| row_of(problem, &lists)) else {
                return Err(error);
            };
            let bad = BadLine { place: batch.rows.remove(at).place, cause };
            if self.set_aside.is_some() {
                batch.bad.push(bad);
            } else {
                // A row may have given several items.
                batch.rows.truncate(
                    batch.rows[..at]
                        .iter()
                        .rposition(|row| row.place != bad.place)
                        .map_or(0, |last| last + 1),
                );
                stop = Some(bad);
            }
        }
        self.set_aside.as_mut().map(|file| file.add(batch.bad)).transpose()?;
        let total = self.stored.total();
        self.progress.show(total.added + total.skipped);
        Ok(stop)
    }

    /// Gives the rows that the server refused for good.
    fn note(&mut self, report: Report, batch: &Batch, lists: &Lists) -> Result<Vec<BadLine>> {
        for (list, counts) in report.lists {
            let sum = self.stored.lists.entry(list).or_default();
            *sum = plus(*sum, counts);
        }
        let mut refused = Vec::new();
        for left_out in report.left_out {
            let at = lists.get(left_out.list.as_str()).and_then(|rows| rows.get(left_out.index));
            let row = &batch.rows[*at.context("the server left out an item that was not sent")?];
            if left_out.is_orphan() {
                self.orphans_list = left_out.list;
                self.orphans.push(&(row.clone(), left_out.detail))?;
            } else {
                refused.push(BadLine { place: row.place.clone(), cause: left_out.detail });
            }
        }
        Ok(refused)
    }
}

impl Stored {
    pub fn total(&self) -> BatchCounts {
        self.lists.values().copied().fold(BatchCounts::default(), plus)
    }
}

fn plus(a: BatchCounts, b: BatchCounts) -> BatchCounts {
    BatchCounts { added: a.added + b.added, skipped: a.skipped + b.skipped, deleted: a.deleted + b.deleted }
}

/// A refusal's detail begins like `posts[17].id: `.
fn row_of(problem: &Problem, lists: &Lists) -> Option<(usize, String)> {
    let (list, rest) = problem.detail.split_once('[')?;
    let (index, cause) = rest.split_once(']')?;
    Some((
        *lists.get(list)?.get(index.parse::<usize>().ok()?)?,
        cause.trim_start_matches(['.', ':', ' ']).into(),
    ))
}

pub fn so_far(counts: BatchCounts) -> String {
    let said =
        format!("{} added, {} already there", count(counts.added), count(counts.skipped - counts.deleted));
    match counts.deleted {
        0 => said,
        deleted => format!("{said}, {} deleted earlier and not brought back", count(deleted)),
    }
}

pub fn named(bad: &[BadLine]) -> String {
    Vec::from_iter(bad.iter().map(|bad| safe(&bad.to_string()))).join("\n  also ")
}
