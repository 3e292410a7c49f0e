//! `fanline check`: compares sampled live feeds with the plain SQL answer.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use fanline_model::Id;
use fanline_server::api::{Checked, MOST_PAGES, Verdict};
use indicatif::{ProgressBar, ProgressFinish};
use reqwest::Method;
use serde::de::IgnoredAny;

use crate::client::{
    Target,
    terminal::{self, count},
};

#[derive(clap::Args)]
pub struct Args {
    /// Check these users' feeds instead of a sample
    #[arg(value_name = "USER")]
    users: Vec<Id>,

    /// How many readers to draw at random
    #[arg(long, default_value_t = 100, value_name = "READERS", value_parser = value_parser!(u64).range(1..), conflicts_with = "users")]
    sample: u64,

    /// How many pages of 20 to compare in each feed
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..=MOST_PAGES as u64))]
    pages: u64,

    #[command(flatten)]
    target: Target,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.target.client()?;
    // The feed of a mistyped name is empty in SQL too, and would pass.
    for user in &args.users {
        let found = client.json::<IgnoredAny>(client.request(Method::GET, &["users", user])).await;
        found.with_context(|| format!("cannot check {}", terminal::safe(user)))?;
    }
    let rounds = if args.users.is_empty() { args.sample } else { args.users.len() as u64 };
    let bar = ProgressBar::new(rounds).with_finish(ProgressFinish::AndClear);
    let (mut same, mut different, mut unsettled) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut posts = 0;
    for round in bar.wrap_iter(0..rounds) {
        let user = Vec::from_iter(args.users.get(round as usize).map(|user| ("user", user)));
        let request = client.request(Method::GET, &["check"]).query(&[("pages", args.pages)]).query(&user);
        let checked: Checked = client.json(request).await?;
        let Some(user) = checked.user else {
            return Ok(terminal::print("There are no users, and so no feeds to check.")?);
        };
        match checked.verdict {
            Verdict::Same if same.insert(user.clone()) => posts += checked.posts,
            Verdict::Different if different.insert(user.clone()) => {
                let line = terminal::safe(&format!("{user}: {}", checked.difference.unwrap_or_default()));
                bar.suspend(|| terminal::print(&line))?;
            }
            Verdict::Unsettled => drop(unsettled.insert(user)),
            _ => {}
        }
    }
    drop(bar);
    let settled = same.union(&different).count();
    ensure!(
        different.is_empty(),
        "feeds that differ from the plain SQL answer: {} of {settled}",
        different.len()
    );
    ensure!(settled > 0, "every feed kept changing while it was compared; try again");
    if let racing @ 1.. = unsettled.difference(&same).count() {
        terminal::print(&format!("Left out, since they kept changing while they were compared: {racing}."))?;
    }
    let (feeds, posts) = (count(settled as u64), count(posts));
    Ok(terminal::print(&format!(
        "Checked {feeds} feeds and {posts} posts: the same as the plain SQL answer."
    ))?)
}
