//! `fanline post`: writes a post.

use anyhow::Result;
use fanline_model::{Id, NewPost, Time};
use reqwest::Method;

use crate::client::{Target, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Who writes it
    author: Id,

    /// What it says
    #[arg(allow_hyphen_values = true)]
    text: String,

    /// Your own id for the post, so that running this twice makes one
    #[arg(long)]
    id: Option<Id>,

    /// The kind of post [default: post]
    #[arg(long)]
    kind: Option<String>,

    #[command(flatten)]
    target: Target,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.target.client()?;
    // The id is chosen here, so that a retry cannot make a second post.
    let id = args.id.unwrap_or_else(|| Id::generate(Time::now().0));
    let post =
        NewPost { id: Some(id.clone()), text: Some(args.text), kind: args.kind, ..NewPost::by(args.author) };
    client.send(client.request(Method::POST, &["posts"]).json(&post)).await?;
    Ok(terminal::print(&terminal::safe(&id))?)
}
