//! `fanline feed`: prints a page of a home feed.

use anyhow::Result;
use fanline_model::Id;
use reqwest::Method;
use serde_json::{Value, value::RawValue};

use crate::client::{Target, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Whose home feed to show
    user: Id,

    /// Print the page as the API gives it
    #[arg(long)]
    json: bool,

    /// The most posts to show, up to 200 [default: 20]
    #[arg(long, value_name = "POSTS")]
    limit: Option<u32>,

    /// Go on from an earlier page's `next`
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,

    /// Rank the feed, by `top` or a ranking of the config file
    #[arg(long, value_name = "NAME")]
    rank: Option<String>,

    #[command(flatten)]
    target: Target,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.target.client()?;
    let limit = args.limit.map(|limit| limit.to_string());
    let parameters = [("limit", limit), ("cursor", args.cursor), ("rank", args.rank)];
    let given: Vec<_> = parameters.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    let request = client.request(Method::GET, &["users", &args.user, "feed"]).query(&given);
    let json: Box<RawValue> = client.json(request).await?;
    if args.json {
        return Ok(terminal::print(&terminal::safe(json.get()))?);
    }
    let page: Value = serde_json::from_str(json.get())?;
    terminal::print(&terminal::page(&page))?;
    if let Some(next) = page["next"].as_str() {
        terminal::print(&format!("\nFor more, add --cursor {}", terminal::safe(next)))?;
    }
    Ok(())
}
