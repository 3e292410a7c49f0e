use anyhow::Result;
use fanline::bench::{Load, Mix, Shares};

use crate::{
    bare,
    findings::{Bound::AtLeast, Findings},
    lab::Lab,
    stage::Backend,
};

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.main().network;
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let (name, stage) = (backend.name(), lab.stage(lab.main(), backend).await?);
        let system = stage.start(&[]).await?;
        let load = Load { connections: 256, ..lab.windows(4) };
        let figures = system.measure(load, Mix::scripts(network, Shares::POSTS, "writers")).await?;
        system.child.stop().await?;

        let new_posts = format!("created_at > {}", network.habits.now.0);
        let seconds = match &stage.postgres {
            Some(postgres) => bare::postgres(postgres, "posts", &new_posts).await?,
            None => bare::sqlite(&stage.sqlite_file(), &[("posts", &new_posts)])?,
        };
        let posts = figures.posts as f64;
        findings.ratio(
            format!("{name}, posts / flushes"),
            [posts, figures.commits as f64],
            "",
            AtLeast(50.0),
        );
        let rates = [figures.requests_per_second, posts / seconds];
        findings.ratio(
            format!("{name}, posts over HTTP / bare bulk insert"),
            rates,
            "a second",
            AtLeast(0.35),
        );
        findings.run(name, &figures);
    }
    Ok(())
}
