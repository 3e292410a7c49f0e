//! How good recommendations and suggestions are beside the usual baselines, and what their pages cost.

mod pages;
mod recall;
mod suggestions;

use anyhow::Result;

use crate::{findings::Findings, lab::Lab};

/// How many of a list's first entries count.
const TOP: usize = 20;

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    if lab.wants("recall") {
        recall::run(lab, findings).await?;
    }
    if lab.wants("suggestions") {
        suggestions::run(lab, findings).await?;
    }
    if lab.wants("pages") {
        pages::run(lab, findings).await?;
    }
    Ok(())
}
