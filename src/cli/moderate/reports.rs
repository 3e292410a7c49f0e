//! `fanline moderate reports`: a page of reports, each with what it names.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, value::RawValue};

use crate::client::{Client, Problem, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// List those that have been closed
    #[arg(long)]
    closed: bool,

    /// Print the page as the API gives it
    #[arg(long)]
    json: bool,

    /// The most reports to show, up to 200
    #[arg(long, value_name = "REPORTS", default_value_t = 20)]
    limit: u32,

    /// Go on from an earlier page's `next`
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
}

pub async fn run(client: &Client, args: Args) -> Result<()> {
    let state = if args.closed { "closed" } else { "open" };
    let mut query = vec![("state", state.to_owned()), ("limit", args.limit.to_string())];
    query.extend(args.cursor.map(|cursor| ("cursor", cursor)));
    let json: Box<RawValue> = client.json(client.request(Method::GET, &["reports"]).query(&query)).await?;
    if args.json {
        return Ok(terminal::print(&terminal::safe(json.get()))?);
    }
    let (page, mut blocks): (Value, _) = (serde_json::from_str(json.get())?, Vec::new());
    for report in page["items"].as_array().into_iter().flatten() {
        blocks.push(describe(client, report).await?.join("\n"));
    }
    if blocks.is_empty() {
        blocks.push(format!("No {state} reports."));
    }
    blocks
        .extend(page["next"].as_str().map(|next| format!("For more, add --cursor {}", terminal::safe(next))));
    Ok(terminal::print(&blocks.join("\n\n"))?)
}

/// Users' text is indented and marked, so that it cannot pass for another report.
async fn describe(client: &Client, report: &Value) -> Result<Vec<String>> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let sort = ["post", "comment"].into_iter().find(|sort| report[sort].is_string()).unwrap_or("user");
    let (id, minute) =
        (text(&report[sort]), text(&report["created_at"]).chars().take(16).collect::<String>());
    let heading = format!(
        "report {} · {} UTC · by {}",
        text(&report["id"]),
        minute.replace('T', " "),
        text(&report["reporter"])
    );
    let mut lines = vec![heading];
    lines.extend(
        ["reason", "note"].iter().filter_map(|name| Some(format!("  {name}: {}", report[name].as_str()?))),
    );
    match fetch(client, &[&format!("{sort}s"), &id]).await? {
        None => lines.push(format!("  {sort} {id} · gone")),
        Some(named) => {
            let author = named["author"].as_str().map(|author| format!(" · by {author}"));
            let state = ["hidden", "suspended"]
                .iter()
                .find(|state| named[state] == true)
                .map(|state| format!(" · {state}"));
            lines.push(format!("  {sort} {id}{}{}", author.unwrap_or_default(), state.unwrap_or_default()));
            let shown = text(&named[if sort == "user" { "name" } else { "text" }]);
            lines.extend(shown.lines().map(|line| format!("  | {line}")));
        }
    }
    Ok(lines.iter().map(|line| terminal::safe(line)).collect())
}

/// `None` if it has been deleted.
async fn fetch(client: &Client, path: &[&str]) -> Result<Option<Value>> {
    match client.json(client.request(Method::GET, path)).await {
        Err(error) if error.downcast_ref::<Problem>().is_some_and(|problem| problem.status == 404) => {
            Ok(None)
        }
        found => found.map(Some),
    }
}
