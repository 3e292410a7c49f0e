use anyhow::{Result, ensure};
use fanline::{
    bench::{amount, batches},
    generate::random,
};
use fanline_model::{Batch, BatchReaction, Id};
use rand::seq::IndexedRandom;

use crate::{
    findings::{
        Bound::{AtLeast, AtMost},
        Findings,
    },
    lab::{Lab, SEED},
    probe::{Probe, cpu, cycle, feed_of, in_turns},
    stage::Stage,
};

/// Under `--pull-rate`, so that each author stays in the tier that their followers put them in.
const POSTS: usize = 51;
/// Room for the noise of the measurement, in a comparison whose two sides should be equal.
const THE_SAME: f64 = 1.1;

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    // A fan who had muted the celebrity, or blocked another fan, would see other posts and counts.
    let dataset = lab.celebrities().without_social();
    let network = &dataset.network;
    let (graph, fans) = (&network.graph, network.graph.followers(0));
    let posts: Vec<Id> = network.history().take(2).map(|post| post.id).collect();
    let likes = [(&posts[0], fans), (&posts[1], &fans[..10])].into_iter().flat_map(|(post, fans)| {
        let like = |&fan| BatchReaction {
            post: post.clone(),
            user: graph.name(fan).clone(),
            kind: "like".into(),
            created_at: None,
        };
        fans.iter().map(like)
    });
    let likes = batches(likes, |reactions| Batch { reactions, ..Batch::default() });
    let stage = lab.stage_with_batches(&dataset, "likes", likes).await?;

    let system = stage.start(&[]).await?;
    let (mut probe, random, mut fresh) = (Probe::open(system.api()).await?, &mut random(SEED, "fans"), 0);
    // Half of the followers who are asked have inboxes and warm caches from before the post.
    let active: Vec<_> = fans.sample(random, 200).copied().collect();
    system.warm(graph, &active).await?;
    let times = in_turns(POSTS, async |which| {
        let (time, post) = probe.post([graph.name(0), "nobody"][which]).await?;
        for fan in [&active[..], fans].map(|fans| *fans.choose(random).expect("there are fans")) {
            let (_, page) = probe.get(&feed_of(graph, fan)).await?;
            fresh += usize::from(which == 0 && page["items"][0]["id"] == post["id"]);
        }
        Ok(time)
    });
    let followers = amount(fans.len() as f64);
    findings.ratio(
        format!("Post by an author with {followers} followers / with none"),
        times.await?,
        "ms",
        AtMost(2.0),
    );
    let reads = [fresh as f64, 2.0 * POSTS as f64];
    findings.ratio("Share of followers' very next reads that held the post", reads, "reads", AtLeast(1.0));
    system.child.stop().await?;

    let viewer = graph.name(fans[0]);
    let paths = [0, 1].map(|which| [format!("/v1/posts/{}?viewer={viewer}", posts[which])]);
    let what = format!("Showing a post with {followers} likes / with 10");
    show_likes(lab, &stage, &paths, [fans.len(), 10], &what, findings).await
}

async fn show_likes(
    lab: &Lab,
    stage: &Stage<'_>,
    paths: &[[String; 1]; 2],
    likes: [usize; 2],
    what: &str,
    findings: &mut Findings,
) -> Result<()> {
    let cold = in_turns(15, async |which| {
        let system = stage.start(&[]).await?;
        let mut probe = Probe::open(system.api()).await?;
        probe.get(&paths[1 - which][0]).await?;
        let (time, post) = probe.get(&paths[which][0]).await?;
        ensure!(post["reactions"]["like"] == likes[which], "the count of likes is wrong: {post}");
        system.child.stop().await?;
        Ok(time)
    });
    let cold = cold.await?;
    let system = stage.start(&[]).await?;
    let warm =
        in_turns(3, async |which| cpu(&system.measure(lab.window(), cycle(&paths[which])).await?)).await?;
    findings.ratio(what, warm, "µs CPU", AtMost(THE_SAME));
    findings.ratio("The same with cold caches", cold, "ms", AtMost(THE_SAME));
    Ok(())
}
