use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use fanline::{
    bench::follow_batches,
    generate::{Network, User, random},
};
use fanline_model::Id;
use rand::RngExt;

use crate::{
    findings::{Bound::AtMost, Findings},
    lab::{Lab, SEED},
    probe::{Probe, feed_of, in_turns},
};

const READERS: usize = 11;

/// The server is started afresh for every read, so that no reader warms the caches for the next.
pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let (network, widths) = (&lab.main().network, lab.size([5_000, 300], [500, 30]));
    ensure!(network.graph.users().len() > widths[0], "the graph has too few users to follow");
    let names = (0..READERS).flat_map(|reader| widths.map(|width| (format!("cold-{width}-{reader}"), width)));
    let follows = names.clone().flat_map(|(name, width)| {
        let reader: Id = name.parse().expect("a plain name");
        followees(network, &name, width)
            .into_iter()
            .map(move |it| (reader.clone(), network.graph.name(it).clone()))
    });
    let stage = lab.stage_with_batches(lab.main(), "cold-readers", follow_batches(follows)).await?;

    let narrow =
        *network.readers.iter().min_by_key(|&&it| network.graph.following(it).len()).expect("a reader");
    let mut names = names;
    let times = in_turns(READERS, async |_| {
        let system = stage.start(&[]).await?;
        let mut probe = Probe::open(system.api()).await?;
        // What any first request costs a new process would otherwise make the two look alike.
        probe.get(&feed_of(&network.graph, narrow)).await?;
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        let (time, page) =
            probe.get(&format!("/v1/users/{}/feed", names.next().expect("one for each turn").0)).await?;
        ensure!(
            page["items"].as_array().is_some_and(|items| items.len() == 20),
            "the page is not full: {page}"
        );
        system.child.stop().await?;
        Ok(time)
    });
    let what = format!("First page with no inbox and cold caches, {} follows / {}", widths[0], widths[1]);
    findings.ratio(what, times.await?, "ms", AtMost(5.0));
    Ok(())
}

/// Half by posting rate, and half at random.
fn followees(network: &Network, reader: &str, count: usize) -> BTreeSet<User> {
    let (random, mut followees) = (&mut random(SEED, reader), BTreeSet::new());
    while followees.len() < count {
        let by_rate = followees.len() % 2 == 0;
        followees.insert(if by_rate {
            network.author(random)
        } else {
            random.random_range(network.graph.users())
        });
    }
    followees
}
