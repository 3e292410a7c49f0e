//! `fanline follow`: makes one user follow another.

use anyhow::Result;
use fanline_model::Id;
use reqwest::{Method, StatusCode};

use crate::client::{Target, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Who follows
    user: Id,

    /// Whom they follow
    other: Id,

    #[command(flatten)]
    target: Target,
}

pub async fn run(Args { user, other, target }: Args) -> Result<()> {
    let client = target.client()?;
    let answer = client.send(client.request(Method::PUT, &["users", &user, "following", &other])).await?;
    let outcome = match answer.status() {
        StatusCode::ACCEPTED => format!("{other} is private, so {user} has asked to follow them."),
        _ => format!("{user} follows {other}."),
    };
    Ok(terminal::print(&terminal::safe(&outcome))?)
}
