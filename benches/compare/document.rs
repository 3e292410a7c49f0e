//! Keeps each section's findings as JSON, and writes them into docs/performance.md between its markers.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::{findings::Findings, sections::Section};

const RESULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/results");
const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

pub fn save(section: &str, findings: &Findings) -> Result<()> {
    fs::create_dir_all(RESULTS)?;
    fs::write(format!("{RESULTS}/{section}.json"), serde_json::to_string_pretty(findings)? + "\n")?;
    render()
}

pub fn render() -> Result<()> {
    let path = Path::new(DOCS).join("performance.md");
    let mut page = fs::read_to_string(&path)?;
    let (mut machines, mut met, mut targets) = (BTreeSet::new(), 0, 0);
    for name in Section::value_variants().iter().map(|section| section.name()) {
        let saved = Path::new(RESULTS).join(&name).with_extension("json");
        if !saved.exists() {
            page = replace(&page, &name, "Not measured yet.")?;
            continue;
        }
        let findings: Findings = serde_json::from_slice(&fs::read(saved)?)?;
        let mut block = findings.to_string();
        for (chart, number) in findings.charts.iter().zip(1..) {
            let file = format!("charts/{name}-{number}.svg");
            fs::create_dir_all(Path::new(DOCS).join("charts"))?;
            fs::write(Path::new(DOCS).join(&file), chart.to_string())?;
            block += &format!("![{}]({file})\n\n", chart.title);
        }
        page = replace(&page, &name, &block)?;
        machines.insert(findings.machine.to_string());
        met += findings.targets.iter().filter(|target| target.met()).count();
        targets += findings.targets.len();
    }
    let machines = Vec::from_iter(machines).join("; ");
    let summary = format!("Measured on {machines}. {met} of the {targets} targets below are met.");
    Ok(fs::write(path, replace(&page, "summary", &summary)?)?)
}

fn replace(page: &str, marker: &str, block: &str) -> Result<String> {
    let (opening, closing) = (format!("<!-- {marker} -->"), format!("<!-- /{marker} -->"));
    let around =
        page.split_once(&opening).and_then(|(before, rest)| Some((before, rest.split_once(&closing)?.1)));
    let (before, after) =
        around.with_context(|| format!("docs/performance.md lacks {opening} or {closing}"))?;
    Ok(format!("{before}{opening}\n\n{}\n\n{closing}{after}", block.trim()))
}
