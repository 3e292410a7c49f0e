//! `fanline moderate`: each thing that a moderator does.

mod export;
mod reports;

use std::{
    fmt,
    io::{self, IsTerminal},
};

use anyhow::{Result, ensure};
use clap::{Subcommand, ValueEnum};
use fanline_model::Id;
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Client, Target, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    target: Target,
}

#[derive(Subcommand)]
enum Action {
    /// List the open reports, oldest first, each with what it names
    Reports(reports::Args),
    /// Close a report
    Close {
        /// The report's id
        report: Id,
        /// A note for other moderators
        #[arg(long)]
        note: Option<String>,
    },
    /// Hide a post or a comment, in a way that its author cannot undo
    Hide(Writing),
    /// Show a hidden post or comment again
    Restore(Writing),
    /// Delete a post or a comment for good
    Delete {
        #[command(flatten)]
        writing: Writing,
        #[command(flatten)]
        consent: Consent,
    },
    /// Hide a user and all that they did, and refuse their tokens
    Suspend {
        /// The user's id
        user: Id,
    },
    /// End a suspension, which brings everything back
    Unsuspend {
        /// The user's id
        user: Id,
    },
    /// Erase a user and all that they wrote, for good
    Erase {
        /// The user's id
        user: Id,
        #[command(flatten)]
        consent: Consent,
    },
    /// Write all that is stored of a user, as JSON Lines
    Export(export::Args),
}

#[derive(clap::Args)]
struct Writing {
    /// What the id names
    sort: Sort,
    /// Its id
    id: Id,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    Post,
    Comment,
}

#[derive(clap::Args)]
struct Consent {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Writing {
    fn path(&self) -> [&str; 2] {
        match self.sort {
            Sort::Post => ["posts", &self.id],
            Sort::Comment => ["comments", &self.id],
        }
    }
}

impl fmt::Display for Writing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.sort {
            Sort::Post => write!(f, "post {}", self.id),
            Sort::Comment => write!(f, "comment {}", self.id),
        }
    }
}

impl Consent {
    fn ask(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        ensure!(io::stdin().is_terminal(), "this cannot be undone; pass --yes to do it");
        eprint!("{} This cannot be undone. [y/N] ", terminal::safe(question));
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was done");
        Ok(())
    }
}

pub async fn run(Args { action, target }: Args) -> Result<()> {
    let client = target.client()?;
    let change = async |method, path: &[&str], body: Value| {
        client.send(client.request(method, path).json(&body)).await.map(drop)
    };
    let outcome = match action {
        Action::Reports(args) => return reports::run(&client, args).await,
        Action::Export(args) => return export::run(&client, args).await,
        Action::Close { report, note } => {
            let mut edit = json!({"state": "closed"});
            note.into_iter().for_each(|note| edit["note"] = note.into());
            change(Method::PATCH, &["reports", &report], edit).await?;
            format!("The report {report} is closed.")
        }
        Action::Hide(writing) => {
            change(Method::PATCH, &writing.path(), json!({"hidden": true})).await?;
            format!("The {writing} is hidden.")
        }
        Action::Restore(writing) => {
            change(Method::PATCH, &writing.path(), json!({"hidden": false})).await?;
            format!("The {writing} is no longer hidden.")
        }
        Action::Delete { writing, consent } => {
            delete(&client, &writing.path(), &consent, &format!("Delete the {writing}?")).await?;
            format!("The {writing} is deleted.")
        }
        Action::Suspend { user } => {
            check_exists(&client, &["users", &user]).await?;
            change(Method::PUT, &["users", &user], json!({"suspended": true})).await?;
            format!("{user} is suspended.")
        }
        Action::Unsuspend { user } => {
            check_exists(&client, &["users", &user]).await?;
            change(Method::PUT, &["users", &user], json!({"suspended": false})).await?;
            format!("{user} is no longer suspended.")
        }
        Action::Erase { user, consent } => {
            delete(&client, &["users", &user], &consent, &format!("Erase {user} and all that they wrote?"))
                .await?;
            format!("{user} is erased.")
        }
    };
    Ok(terminal::print(&terminal::safe(&outcome))?)
}

/// With a mistyped id, a PUT would make a user and a DELETE would use the id up, and both would seem to have worked.
async fn check_exists(client: &Client, path: &[&str]) -> Result<()> {
    client.send(client.request(Method::GET, path)).await.map(drop)
}

async fn delete(client: &Client, path: &[&str], consent: &Consent, question: &str) -> Result<()> {
    check_exists(client, path).await?;
    consent.ask(question)?;
    client.send(client.request(Method::DELETE, path)).await.map(drop)
}
