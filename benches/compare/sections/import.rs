use std::time::Instant;

use anyhow::{Result, ensure};
use fanline::bench::Child;

use crate::{
    bare,
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    stage::{Backend, Stage},
};

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let (graph, stage) = (&lab.main().network.graph, Stage::empty(lab, Backend::Embedded).await?);
    let written = stage.folder().join("follows.txt");
    if lab.graph_file().is_none() {
        let lines = graph.follows().map(|(from, to)| format!("{} {}\n", graph.name(from), graph.name(to)));
        std::fs::write(&written, lines.collect::<String>())?;
    }
    let system = stage.start(&[]).await?;
    let mut import = Child::command(&lab.options.fanline, &stage.key);
    import.args(["import", "follows"]).arg(lab.graph_file().unwrap_or(&written));
    import.arg(format!("--url=http://{}", system.api().address));

    let start = Instant::now();
    let output = import.output().await?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "the import failed: {}", String::from_utf8_lossy(&output.stderr));
    system.child.stop().await?;

    let bare = bare::sqlite(&stage.sqlite_file(), &[("users", "true"), ("follows", "true")])?;
    let what = format!("`fanline import follows` / bare bulk insert, {}", lab.main().name);
    findings.ratio(what, [seconds, bare], "s", AtMost(3.0));
    Ok(())
}
