//! The social rules cannot be switched off, so "in place and unused" compares a network that has no social data
//! with the same network where only users whom the readers never see have some.

use anyhow::{Result, ensure};
use fanline::{
    bench::{Mix, Shares, System, batches},
    generate::{Network, User, random},
};
use fanline_model::{Batch, BatchBlock, BatchMute, BatchReaction};
use rand::RngExt;

use super::warm_all;
use crate::{
    findings::{
        Bound::{AtLeast, AtMost},
        Findings,
    },
    lab::{Lab, SEED},
    probe::{cpu, cpu_side_by_side, cycle, feed_of, in_turns, next_cursor},
    stage::Backend,
};

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let dataset = &lab.main().without_social();
    let network = &dataset.network;
    let mut seen = vec![false; network.graph.users().len()];
    for &reader in &network.readers {
        network.graph.following(reader).iter().chain([&reader]).for_each(|&user| seen[user as usize] = true);
    }
    let unseen = Vec::from_iter(network.graph.users().filter(|&user| !seen[user as usize]));
    ensure!(unseen.len() > 1, "the readers see every user, so there are no others to use the rules");
    let by_others = likes(network, |author| !seen[author as usize], &unseen).chain(mutes(network, &unseen));
    let in_use = likes(network, |_| true, &network.readers).chain(mutes(network, &network.readers));
    let stages = [
        lab.stage(dataset, Backend::Embedded).await?,
        lab.stage_with_batches(dataset, "others-social", by_others.chain(blocks(network, &unseen))).await?,
        lab.stage_with_batches(dataset, "social", in_use).await?,
    ];
    let systems = [stages[0].start(&[]).await?, stages[1].start(&[]).await?, stages[2].start(&[]).await?];
    warm_all(&systems, network).await?;

    let script = |run, connection| Mix::scripts(network, Shares::FIRST_PAGES, run)(connection);
    let [plain, unused, used] = cpu_side_by_side(&systems, lab.window(), script).await?;
    findings.ratio("Speed kept when only other users use the rules", [plain, unused], "µs CPU", AtLeast(0.9));
    let what = "Speed kept with a like on every post and 10% of followees muted";
    findings.ratio(what, [plain, used], "µs CPU", AtLeast(0.6));
    ranking(lab, &systems[2], findings).await
}

/// Among readers whose feeds fill the window of candidates.
async fn ranking(lab: &Lab, system: &System, findings: &mut Findings) -> Result<()> {
    let network = &lab.main().network;
    let readers = lab.main().with_feeds_over(250, network.readers.iter().copied());
    let mut chronological = Vec::new();
    for feed in readers.iter().take(1_000).map(|&reader| feed_of(&network.graph, reader)) {
        // A mute may have shortened it.
        if system.api().get(&format!("{feed}?limit=200")).await?["next"].is_string() {
            chronological.push(feed);
        }
    }
    let first = Vec::from_iter(chronological.iter().map(|feed| format!("{feed}?rank=top")));
    let costs = in_turns(3, async |which| {
        let mut later = Vec::new();
        // Fetched for each round, because the flood of first pages may push their snapshots out.
        for path in first.iter().filter(|_| which == 2) {
            let page = system.api().get(path).await?;
            ensure!(page["degraded"] == false, "a ranked page was degraded");
            later.push(format!("{path}&cursor={}", next_cursor(&page)?));
        }
        cpu(&system.measure(lab.window(), cycle([&chronological, &first, &later][which])).await?)
    });
    let [chronological, first, later] = costs.await?;
    findings.ratio("First `top` page / chronological page", [first, chronological], "µs CPU", AtMost(8.0));
    findings.ratio("Later `top` page / chronological page", [later, chronological], "µs CPU", AtMost(2.0));
    Ok(())
}

/// One like, by one of `users`, on each post of the chosen authors.
fn likes(network: &Network, chosen: impl Fn(User) -> bool, users: &[User]) -> impl Iterator<Item = Batch> {
    let mut random = random(SEED, "likes");
    let likes = network.history().filter(move |post| chosen(post.author)).map(move |post| {
        let user = network.graph.name(users[random.random_range(0..users.len())]).clone();
        BatchReaction { post: post.id, user, kind: "like".into(), created_at: None }
    });
    batches(likes, |reactions| Batch { reactions, ..Batch::default() })
}

/// Each of `users` mutes a tenth of those they follow.
fn mutes(network: &Network, users: &[User]) -> impl Iterator<Item = Batch> {
    let (graph, mut random) = (&network.graph, random(SEED, "mutes"));
    let follows =
        users.iter().flat_map(|&user| graph.following(user).iter().map(move |&author| [user, author]));
    let mutes = follows.filter(move |_| random.random_bool(0.1)).map(|pair| {
        let [muter, muted] = pair.map(|user| graph.name(user).clone());
        BatchMute { muter, muted, created_at: None }
    });
    batches(mutes, |mutes| Batch { mutes, ..Batch::default() })
}

fn blocks(network: &Network, users: &[User]) -> impl Iterator<Item = Batch> {
    let blocks = users.chunks_exact(2).map(|pair| {
        let [blocker, blocked] = [pair[0], pair[1]].map(|user| network.graph.name(user).clone());
        BatchBlock { blocker, blocked, created_at: None }
    });
    batches(blocks, |blocks| Batch { blocks, ..Batch::default() })
}
