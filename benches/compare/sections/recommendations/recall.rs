//! `discover` on default settings, as `fanline evaluate` measures it, beside two baselines on the same split.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fanline::{
    bench::{Table, amount},
    evaluate::{Engagement, History, HoldOut, Reader, Score, Trial, ask, engagements, load, most_liked},
    generate::Tastes,
};
use fanline_files::Kind;
use fanline_model::Id;
use fanline_server::config::Config;
use foldhash::HashMap;

use super::TOP;
use crate::{
    findings::{Bound::AtLeast, Findings},
    lab::{Lab, SEED},
    stage::{Backend, Stage},
};

const HOLD_OUT: HoldOut = HoldOut { one_in: 5, latest: false, readers: 2_000 };
const NEIGHBOURS: usize = 100;
/// For the Last.fm files that docs/performance.md names.
const REAL_TARGET: f64 = 0.245;

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let tastes = lab.size(
        Tastes { users: 2_000, posts: 2_000, mean_likes: 120.0 },
        Tastes { users: 60, posts: 100, mean_likes: 15.0 },
    );
    let mut sets = vec![("generated dense likes", None, generated(tastes))];
    if let Some(file) = lab.options.likes.as_deref().filter(|_| !lab.options.smoke) {
        sets.push(("real likes", Some(REAL_TARGET), read(file, None)?));
        if let Some(follows) = lab.options.likers_follows.as_deref() {
            sets.push(("real likes and follows", Some(REAL_TARGET), read(file, Some(follows))?));
        }
    }
    let mut table = Table::new(&["", "known likes", "most liked", "item cosine", "`discover`"]);
    for (name, target, history) in sets {
        let trial = Trial::new(history, HOLD_OUT)?;
        let stage = Stage::empty(lab, Backend::Embedded).await?;
        let system = stage.start(&[]).await?;
        load(system.api(), &trial, &Config::from_flags([""; 0])?.reactions).await?;
        let ours = ask(system.api(), &trial, "discover", "", TOP).await?;
        ensure!(ours.degraded == 0, "{} readers' pages were degraded", ours.degraded);
        let (liked, cosine) = (most_liked(&trial, TOP), item_cosine(&trial));
        let cell = |score: Score| format!("{:.3} ({:.0}%)", score.recall, 100.0 * score.coverage);
        let likes = amount(trial.known.engagements.len() as f64);
        table.row(name, [likes].into_iter().chain([liked, cosine, ours].map(cell)));
        let what = format!("Recall@{TOP} of `discover`");
        if let Some(target) = target {
            findings.target(
                format!("{what}, {name}"),
                format!("± {:.3}", ours.margin),
                ours.recall,
                AtLeast(target),
            );
        }
        findings.ratio(
            format!("{what} / of item cosine, {name}"),
            [ours.recall, cosine.recall],
            "",
            AtLeast(1.0),
        );
    }
    findings.table(
        format!("Recall@{TOP} with a fifth of the likes held out, and in brackets the coverage"),
        table,
    );
    Ok(())
}

fn generated(tastes: Tastes) -> History {
    let like = |(user, post): (u32, u32)| {
        let [user, post] = [user, post].map(|number| Id::trusted(number.to_string()));
        Engagement { line: 0, user, post, kind: None, time: None }
    };
    History { engagements: tastes.likes(SEED).into_iter().map(like).collect(), ..History::default() }
}

fn read(likes: &Path, follows: Option<&Path>) -> Result<History> {
    let file = fanline_files::Reader::open(likes, Kind::Reactions, &Default::default()).context("--likes")?;
    let mut history = History { engagements: engagements(file).context("--likes")?, ..History::default() };
    if let Some(path) = follows {
        let file = fanline_files::Reader::open(path, Kind::Follows, &Default::default())?;
        history.follows = file.follows().collect::<Result<_, _>>().context("--likers-follows")?;
    }
    Ok(history)
}

/// Each post that a reader liked gives its cosine to the posts that are most like it.
fn item_cosine(trial: &Trial) -> Score {
    let posts = Vec::from_iter(trial.known.posts.iter().filter_map(|post| post.id.as_ref()));
    let numbers = HashMap::from_iter(posts.iter().copied().zip(0..));
    let (mut likes, mut fans) = (HashMap::<&Id, Vec<usize>>::default(), vec![Vec::new(); posts.len()]);
    for Engagement { user, post, .. } in &trial.known.engagements {
        likes.entry(user).or_default().push(numbers[post]);
        fans[numbers[post]].push(user);
    }
    let nearest = |post: usize| {
        let shared = fans[post].iter().flat_map(|fan| &likes[fan]).filter(|other| **other != post);
        best(
            shared.map(|&other| (other, 1.0 / ((fans[post].len() * fans[other].len()) as f64).sqrt())),
            NEIGHBOURS,
        )
    };
    let neighbours = Vec::from_iter((0..posts.len()).map(nearest));
    let list = |reader: &Reader| {
        let votes =
            likes.get(&reader.id).into_iter().flatten().flat_map(|post| neighbours[*post].iter().copied());
        let chosen = best(votes.filter(|(post, _)| !reader.known.contains(posts[*post])), TOP);
        chosen.into_iter().map(|(post, _)| posts[post].clone()).collect()
    };
    Score::of(trial, &Vec::from_iter(trial.readers.iter().map(list)))
}

/// The numbers whose weights add up to the most.
fn best(votes: impl Iterator<Item = (usize, f64)>, count: usize) -> Vec<(usize, f64)> {
    let mut sums = HashMap::<usize, f64>::default();
    votes.for_each(|(number, weight)| *sums.entry(number).or_default() += weight);
    let mut sums = Vec::from_iter(sums);
    sums.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    sums.truncate(count);
    sums
}
