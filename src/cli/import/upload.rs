//! Sends a file's batches in order, reading the next while one is on its way.
//!
//! An import stops at the first row that the file or the server finds bad, with every row before it stored.

use std::{fmt::Write, thread};

use anyhow::{Result, anyhow};
use fanline_files::BadLine;
use fanline_model::BatchCounts;
use reqwest::{Method, header};
use tokio::sync::mpsc;

use super::{
    Progress,
    batches::{self, Batch, Row},
};
use crate::client::{
    Client, Problem,
    terminal::{count, safe},
};

/// Gives the file back, read to its end.
pub async fn all<R: Row, F>(client: &Client, mut file: F, mut progress: Progress) -> Result<(BatchCounts, F)>
where
    F: Iterator<Item = Result<R, BadLine>> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(1);
    // Not one of the runtime's threads, which the process would wait for while a pipe stays open.
    let reader =
        thread::spawn(move || (batches::cut(&mut file, |it| sender.blocking_send(it).is_ok()), file));
    let mut counts = BatchCounts::default();
    while let Some(batch) = receiver.recv().await {
        match send::<R>(client, batch, &mut counts).await {
            Ok(None) => progress.show(counts.added + counts.skipped),
            Ok(Some(refused)) => return Err(stopped_at(&[refused], counts)),
            Err(error) if counts == BatchCounts::default() => return Err(error),
            Err(error) => {
                return Err(anyhow!("{error:#}\nSo far: {}. Run the import again; {AGAIN}.", so_far(counts)));
            }
        }
    }
    let (bad, file) = reader.join().map_err(|_| anyhow!("reading the file failed"))?;
    if bad.is_empty() { Ok((counts, file)) } else { Err(stopped_at(&bad, counts)) }
}

/// A batch is all or nothing, so if the server refuses a row, those before it are sent again.
async fn send<R: Row>(
    client: &Client,
    mut batch: Batch,
    counts: &mut BatchCounts,
) -> Result<Option<BadLine>> {
    let mut refused = None;
    loop {
        let request = client
            .request(Method::POST, &["batch"])
            .query(&[("import", true)])
            .header(header::CONTENT_TYPE, "application/json");
        match client.json(request.body(batch.body(R::LIST))).await.map(|report| R::counts(&report)) {
            Ok(stored) => {
                counts.added += stored.added;
                counts.skipped += stored.skipped;
                counts.deleted += stored.deleted;
                return Ok(refused);
            }
            Err(error) => {
                let Some(bad) = error.downcast_ref().and_then(|it| row_of(it, R::LIST, &batch)) else {
                    return Err(error);
                };
                batch.keep_before(bad.line);
                refused = Some(bad);
            }
        }
    }
}

/// A refusal's detail begins like `posts[17].id: `.
fn row_of(problem: &Problem, list: &str, batch: &Batch) -> Option<BadLine> {
    let (item, cause) = problem.detail.strip_prefix(list)?.strip_prefix('[')?.split_once(']')?;
    Some(BadLine::new(batch.line_of(item.parse().ok()?)?, cause.trim_start_matches(['.', ':', ' '])))
}

const AGAIN: &str = "nothing is added twice";

pub fn so_far(counts: BatchCounts) -> String {
    let said =
        format!("{} added, {} already there", count(counts.added), count(counts.skipped - counts.deleted));
    match counts.deleted {
        0 => said,
        deleted => format!("{said}, {} deleted earlier and not brought back", count(deleted)),
    }
}

fn stopped_at(bad: &[BadLine], counts: BatchCounts) -> anyhow::Error {
    let mut message = bad.iter().map(|it| safe(&it.to_string())).collect::<Vec<_>>().join("\n  also ");
    let (line, so_far) = (bad[0].line, so_far(counts));
    let _ = write!(
        message,
        "\nStopped at line {line}, with {so_far}. Mend the file and run the import again; {AGAIN}."
    );
    anyhow!(message)
}
