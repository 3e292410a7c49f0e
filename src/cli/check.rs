//! `fanline check`: compares sampled live feeds with the plain SQL answer.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use fanline_model::Id;
use fanline_server::api::{Checked, MOST_PAGES, Verdict};
use indicatif::{ProgressBar, ProgressFinish};
use rand::seq::IndexedRandom;
use reqwest::Method;
use serde::{Deserialize, de::IgnoredAny};

use crate::client::{
    Client, Problem, Target,
    terminal::{self, count},
};

/// How many of a reader's groups are checked, and of their topics, and of their lists.
const FEEDS_OF_EACH_SORT: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// Check these users' feeds instead of a sample
    #[arg(value_name = "USER")]
    users: Vec<Id>,

    /// How many readers to draw at random
    #[arg(long, default_value_t = 100, value_name = "READERS", value_parser = value_parser!(u64).range(1..), conflicts_with = "users")]
    sample: u64,

    /// Check only this group's feed. Readers are drawn from its members
    #[arg(long, value_name = "ID", conflicts_with_all = ["topic", "list"])]
    group: Option<String>,

    /// Check only this topic's feed
    #[arg(long, conflicts_with = "list")]
    topic: Option<String>,

    /// Check only the feed of this list, of each USER
    #[arg(long, value_name = "ID", requires = "users")]
    list: Option<String>,

    /// How many pages of 20 to compare in each feed
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..=MOST_PAGES as u64))]
    pages: u64,

    #[command(flatten)]
    target: Target,
}

/// A feed other than the home feed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct OtherFeed {
    /// The parameter of `/v1/check` that names it.
    sort: &'static str,
    id: String,
}

#[derive(Deserialize)]
struct Listing {
    items: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.target.client()?;
    // The feed of a mistyped name is empty in SQL too, and would pass.
    for user in &args.users {
        let found = client.json::<IgnoredAny>(client.request(Method::GET, &["users", user])).await;
        found.with_context(|| format!("cannot check {}", terminal::safe(user)))?;
    }
    let named = [("group", args.group), ("topic", args.topic), ("list", args.list)];
    let named = named.into_iter().find_map(|(sort, id)| Some(OtherFeed { sort, id: id? }));
    let check = async |user: Option<&Id>, feed: Option<&OtherFeed>| {
        let mut query = Vec::from_iter(user.map(|user| ("user", user.as_str())));
        query.extend(feed.map(|feed| (feed.sort, feed.id.as_str())));
        let request = client.request(Method::GET, &["check"]).query(&[("pages", args.pages)]).query(&query);
        client.json::<Checked>(request).await
    };

    let rounds = if args.users.is_empty() { args.sample } else { args.users.len() as u64 };
    let bar = ProgressBar::new(rounds).with_finish(ProgressFinish::AndClear);
    let (mut tally, mut readers) = (Tally::default(), BTreeSet::new());
    for round in bar.wrap_iter(0..rounds) {
        let checked = check(args.users.get(round as usize), named.as_ref()).await?;
        let Some(user) = checked.user.clone() else {
            return Ok(terminal::print("There are no users, and so no feeds to check.")?);
        };
        tally.add(&bar, &user, named.clone(), checked)?;
        if named.is_none() && readers.insert(user.clone()) {
            for feed in some_feeds_of(&client, &user).await? {
                if let Some(checked) = unless_gone(check(Some(&user), Some(&feed)).await)? {
                    tally.add(&bar, &user, Some(feed), checked)?;
                }
            }
        }
    }
    drop(bar);
    tally.conclude()
}

/// A few of a user's groups, topics and lists, drawn at random from the first page of each.
async fn some_feeds_of(client: &Client, user: &Id) -> Result<Vec<OtherFeed>> {
    let mut feeds = Vec::new();
    for (sort, route) in [("group", "groups"), ("topic", "topics"), ("list", "lists")] {
        let request = client.request(Method::GET, &["users", user, route]).query(&[("limit", 200)]);
        let Some(Listing { items }) = unless_gone(client.json(request).await)? else { continue };
        let drawn = items.sample(&mut rand::rng(), FEEDS_OF_EACH_SORT);
        feeds.extend(drawn.map(|listed| OtherFeed { sort, id: listed.id.clone() }));
    }
    Ok(feeds)
}

/// A reader may leave a group, or delete a list, while the check runs.
fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.downcast_ref::<Problem>().is_some_and(|problem| problem.status == 404) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// Counts each feed once, though it may be drawn again.
#[derive(Default)]
struct Tally {
    same: BTreeSet<(Id, Option<OtherFeed>)>,
    different: BTreeSet<(Id, Option<OtherFeed>)>,
    unsettled: BTreeSet<(Id, Option<OtherFeed>)>,
    posts: u64,
}

impl Tally {
    /// Prints a difference at once.
    fn add(&mut self, bar: &ProgressBar, user: &Id, feed: Option<OtherFeed>, checked: Checked) -> Result<()> {
        let place = feed.as_ref().map(|OtherFeed { sort, id }| format!(", {sort} {id}")).unwrap_or_default();
        let feed = (user.clone(), feed);
        match checked.verdict {
            Verdict::Same if self.same.insert(feed.clone()) => self.posts += checked.posts,
            Verdict::Different if self.different.insert(feed.clone()) => {
                let line =
                    terminal::safe(&format!("{user}{place}: {}", checked.difference.unwrap_or_default()));
                bar.suspend(|| terminal::print(&line))?;
            }
            Verdict::Unsettled => drop(self.unsettled.insert(feed)),
            _ => {}
        }
        Ok(())
    }

    fn conclude(self) -> Result<()> {
        let Tally { same, different, unsettled, posts } = self;
        let settled = same.union(&different).count();
        ensure!(
            different.is_empty(),
            "feeds that differ from the plain SQL answer: {} of {settled}",
            different.len()
        );
        ensure!(settled > 0, "every feed kept changing while it was compared; try again");
        if let racing @ 1.. = unsettled.difference(&same).count() {
            terminal::print(&format!(
                "Left out, since they kept changing while they were compared: {racing}."
            ))?;
        }
        let (feeds, posts) = (count(settled as u64), count(posts));
        Ok(terminal::print(&format!(
            "Checked {feeds} feeds and {posts} posts: the same as the plain SQL answer."
        ))?)
    }
}
