use anyhow::{Result, ensure};
use fanline::bench::{Mix, Shares, System};

use crate::{
    datasets::Dataset,
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{Probe, cpu, cycle, feed_of, in_turns, median, next_cursor},
    rivals::start_ceiling,
    stage::Backend,
};

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    for dataset in [lab.main(), lab.celebrities()].into_iter().filter(|dataset| lab.wants(dataset.name)) {
        let (network, stage) = (&dataset.network, lab.stage(dataset, Backend::Embedded).await?);
        let fanline = stage.start(&[]).await?;
        fanline.warm(&network.graph, &network.readers).await?;
        let pages = fanline.measure(lab.window(), Mix::scripts(network, Shares::FIRST_PAGES, "size")).await?;
        findings.run(dataset.name, &pages);

        let systems = [&fanline, &start_ceiling(pages.page_bytes).await?];
        let script = Mix::scripts(network, Shares::FIRST_PAGES, "first pages");
        let costs =
            in_turns(7, async |which| cpu(&systems[which].measure(lab.window(), &script).await?)).await?;
        findings.ratio(
            format!("Warm first page / HTTP ceiling, {}", dataset.name),
            costs,
            "µs CPU",
            AtMost(1.7),
        );
        depth(lab, dataset, &fanline, findings).await?;
    }
    Ok(())
}

/// Compares the two pages of the same readers: those of the graph's own users whose feeds go that deep.
async fn depth(lab: &Lab, dataset: &Dataset, fanline: &System, findings: &mut Findings) -> Result<()> {
    let (graph, depth) = (&dataset.network.graph, lab.size(5_000, 400));
    let mut readers = dataset.with_feeds_over(depth + 20, graph.users());
    ensure!(!readers.is_empty(), "no feed of the {} is {depth} posts deep", dataset.name);
    readers.truncate(lab.size(100, 10));
    fanline.warm(graph, &readers).await?;

    let mut probe = Probe::open(fanline.api()).await?;
    let (mut paths, mut first_times, mut deep_times) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
    for feed in readers.iter().map(|&reader| feed_of(graph, reader)) {
        let mut cursor = String::new();
        for _ in 0..depth / 200 {
            let (_, page) = probe
                .get(&format!("{feed}?{cursor}{}limit=200", if cursor.is_empty() { "" } else { "&" }))
                .await?;
            cursor = format!("cursor={}", next_cursor(&page)?);
        }
        let deep = format!("{feed}?{cursor}");
        deep_times.push(probe.get(&deep).await?.0);
        first_times.push(probe.get(&feed).await?.0);
        paths[0].push(deep);
        paths[1].push(feed);
    }
    let costs =
        in_turns(1, async |which| cpu(&fanline.measure(lab.window(), cycle(&paths[which])).await?)).await?;
    let what =
        format!("Page at depth {} / first page, {}", fanline::bench::amount(depth as f64), dataset.name);
    findings.ratio(what, costs, "µs CPU", AtMost(5.0));
    let times = [median(deep_times), median(first_times)];
    findings.ratio(
        "The same in latency, the first time that the deep page is read",
        times,
        "ms",
        AtMost(5.0),
    );
    Ok(())
}
