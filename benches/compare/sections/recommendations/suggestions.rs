//! Suggestions on the main graph with a tenth of its follows held out, beside counting common neighbours.

use std::{cmp::Reverse, collections::BTreeSet};

use anyhow::{Context, Result};
use fanline::{
    bench::{Api, Table, amount, follow_batches, segment},
    generate::{Graph, User, random},
};
use fanline_model::Id;
use foldhash::HashMap;
use rand::{RngExt, seq::IteratorRandom};

use super::TOP;
use crate::{
    findings::{Bound::AtLeast, Findings},
    lab::{Lab, SEED},
    probe::{Probe, median},
    stage::{Backend, Stage},
};

const HELD_OUT: f64 = 0.1;

struct Split {
    known: Graph,
    hidden: Graph,
    /// Each has a held-out follow.
    readers: Vec<User>,
    /// The most followed, who fill a baseline's short list as they fill Fanline's.
    popular: Vec<User>,
}

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let split = Split::of(&lab.main().network.graph, lab.size(2_000, 30));
    let known = &split.known;
    let neighbours =
        |user| BTreeSet::from_iter(known.following(user).iter().chain(known.followers(user)).copied());
    let baselines = [
        ("Most followed", split.counting(|_| Vec::new())),
        (
            "Common neighbours, along follows",
            split.counting(|reader| {
                known.following(reader).iter().flat_map(|via| known.following(*via)).copied().collect()
            }),
        ),
        (
            "Common neighbours, either way",
            split.counting(|reader| neighbours(reader).into_iter().flat_map(neighbours).collect()),
        ),
    ];
    let mut table = Table::new(&["", &format!("recall@{TOP}"), "median ms"]);
    baselines.iter().for_each(|(name, recall)| table.row(*name, [format!("{recall:.3}"), amount(None)]));
    let to_beat = baselines[1].1.max(baselines[2].1);

    let stage = Stage::empty(lab, Backend::Embedded).await?;
    let mut system = stage.start(&[]).await?;
    for batch in
        follow_batches(known.follows().map(|(from, to)| (known.name(from).clone(), known.name(to).clone())))
    {
        system.api().post("/v1/batch?import=true", &batch).await?;
    }
    let callers: [(_, &[&str], _); 3] = [
        ("the key", &[], false),
        ("a token", &[], true),
        ("a token, `--public-follows`", &["--public-follows"], true),
    ];
    for (caller, flags, as_viewer) in callers {
        system.child.stop().await?;
        system = stage.start(flags).await?;
        let (recall, milliseconds) = split.asking(system.api(), as_viewer).await?;
        table.row(format!("Suggestions for {caller}"), [format!("{recall:.3}"), amount(milliseconds)]);
        // By default a token gets nothing from others' follows, of which the baseline is made.
        if !as_viewer || !flags.is_empty() {
            let what = format!("Recall@{TOP} of suggestions for {caller} / of common neighbours");
            findings.ratio(what, [recall, to_beat], "", AtLeast(1.0));
        }
    }
    let readers = amount(split.readers.len() as f64);
    findings.table(
        format!(
            "Whom to follow on the {}, for {readers} users, with a tenth of the follows held out",
            lab.main().name
        ),
        table,
    );
    Ok(())
}

impl Split {
    fn of(graph: &Graph, readers: usize) -> Split {
        let random = &mut random(SEED, "held-out follows");
        let (hidden, known): (Vec<_>, Vec<_>) = graph.follows().partition(|_| random.random_bool(HELD_OUT));
        let names = Vec::from_iter(graph.users().map(|user| graph.name(user).clone()));
        let [hidden, known] = [hidden, known].map(|follows| Graph::new(names.clone(), follows));
        let readers =
            hidden.users().filter(|user| !hidden.following(*user).is_empty()).sample(random, readers);
        Split { popular: known.largest(1_000), known, hidden, readers }
    }

    /// The recall of suggesting those who come most often in a reader's `votes`.
    fn counting(&self, votes: impl Fn(User) -> Vec<User>) -> f64 {
        let recall = |&reader: &User| {
            let mut counts = HashMap::from_iter(self.popular.iter().map(|user| (*user, 0)));
            votes(reader).into_iter().for_each(|user| *counts.entry(user).or_default() += 1);
            let is_new =
                |user: &User| *user != reader && self.known.following(reader).binary_search(user).is_err();
            let mut users = Vec::from_iter(counts.keys().copied().filter(is_new));
            users
                .sort_by_cached_key(|user| Reverse((counts[user], self.known.followers(*user).len(), *user)));
            self.recall(
                reader,
                &Vec::from_iter(users.iter().take(TOP).map(|user| self.known.name(*user).clone())),
            )
        };
        self.readers.iter().map(recall).sum::<f64>() / self.readers.len() as f64
    }

    /// The recall of the server's first pages, and their median time.
    async fn asking(&self, api: &Api, as_viewer: bool) -> Result<(f64, f64)> {
        let (mut probe, mut sum, mut times) = (Probe::open(api).await?, 0.0, Vec::new());
        for &reader in &self.readers {
            let name = segment(self.known.name(reader));
            let viewer = if as_viewer { format!("&viewer={name}") } else { String::new() };
            let (time, page) =
                probe.get(&format!("/v1/users/{name}/suggestions?limit={TOP}{viewer}")).await?;
            let items = page["items"].as_array().context("a page has no items")?;
            sum += self.recall(
                reader,
                &Vec::from_iter(items.iter().filter_map(|item| item["id"].as_str().map(Id::trusted))),
            );
            times.push(time);
        }
        Ok((sum / self.readers.len() as f64, median(times)))
    }

    fn recall(&self, reader: User, suggested: &[Id]) -> f64 {
        let hidden = self.hidden.following(reader);
        hidden.iter().filter(|user| suggested.contains(self.hidden.name(**user))).count() as f64
            / hidden.len() as f64
    }
}
