use anyhow::Result;

use crate::{
    bare,
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    stage::{Backend, Stage},
};

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let stage = Stage::empty(lab, Backend::Embedded).await?;
    let file =
        lab.graph_file().map_or_else(|| lab.main().write_follows(stage.folder()), |file| Ok(file.into()))?;
    let system = stage.start(&[]).await?;
    let seconds = stage.import(&system, "follows", &file).await?;
    system.child.stop().await?;

    let bare = bare::sqlite(&stage.sqlite_file(), &[("users", "true"), ("follows", "true")])?;
    let what = format!("`fanline import follows` / bare bulk insert, {}", lab.main().name);
    findings.ratio(what, [seconds, bare], "s", AtMost(3.0));
    Ok(())
}
