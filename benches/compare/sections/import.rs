use anyhow::{Result, ensure};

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

    let tables = bare::large_tables(&stage.sqlite_file(), lab.main().network.graph.users().len())?;
    ensure!(tables.len() >= 2, "the users and the follows should have filled two tables: {tables:?}");
    let whole = Vec::from_iter(tables.iter().map(|table| (table.as_str(), "true")));
    let bare = bare::sqlite(&stage.sqlite_file(), &whole)?;
    let what = format!("`fanline import follows` / bare bulk insert, {}", lab.main().name);
    findings.ratio(what, [seconds, bare], "s", AtMost(3.0));
    Ok(())
}
