//! Keeps each section's findings in benches/results, and copies the parts that docs/performance.md asks for.
//!
//! The page asks with a pair of comments, such as `<!-- mix table 1 -->` and `<!-- /mix table 1 -->`. After the
//! section's name comes `targets`, `table N` or `chart N`.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;

use crate::{
    findings::{
        Findings,
        Verdict::{Met, Missed, Noise},
    },
    sections::Section,
};

const RESULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/results");
const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

/// Every section by its name, with its findings if it has been measured.
type Saved = BTreeMap<String, Option<Findings>>;

pub fn save(section: &str, findings: &Findings) -> Result<()> {
    fs::create_dir_all(RESULTS)?;
    fs::write(format!("{RESULTS}/{section}.json"), serde_json::to_string_pretty(findings)? + "\n")?;
    render()
}

pub fn render() -> Result<()> {
    let (mut saved, mut report) =
        (Saved::new(), "# All results\n\n`cargo bench` writes this page.\n".to_owned());
    for name in Section::value_variants().iter().map(|section| section.name()) {
        let file = Path::new(RESULTS).join(&name).with_extension("json");
        let findings: Option<Findings> =
            if file.exists() { Some(serde_json::from_slice(&fs::read(file)?)?) } else { None };
        if let Some(findings) = &findings {
            let block =
                format!("\n## {name}\n\nMeasured on {}.\n\n{findings}{}", findings.machine, note(findings));
            report += &(block.trim_end().to_owned() + "\n");
        }
        saved.insert(name, findings);
    }
    fs::write(Path::new(RESULTS).join("README.md"), report)?;

    let path = Path::new(DOCS).join("performance.md");
    let old_page = fs::read_to_string(&path)?;
    let (mut rest, mut page) = (old_page.as_str(), String::new());
    while let Some((before, opened)) = rest.split_once("<!-- ") {
        let (marker, inside) = opened.split_once(" -->").context("a comment is not closed")?;
        let closing = format!("<!-- /{marker} -->");
        rest = inside.split_once(&closing).with_context(|| format!("the page lacks {closing}"))?.1;
        let block =
            block(marker, &saved).with_context(|| format!("docs/performance.md asks for {marker}"))?;
        page += &format!("{before}<!-- {marker} -->\n\n{}\n\n{closing}", block.trim());
    }
    Ok(fs::write(path, page + rest)?)
}

fn block(marker: &str, saved: &Saved) -> Result<String> {
    if marker == "summary" {
        return Ok(summary(saved));
    }
    let words = Vec::from_iter(marker.split(' '));
    let Some(findings) = saved.get(words[0]).context("there is no such section")? else {
        return Ok(format!("Not measured yet: `cargo bench -- {}` fills this in.", words[0]));
    };
    let index = |number: &str| number.parse::<usize>()?.checked_sub(1).context("they count from 1");
    Ok(match words[..] {
        [_, "targets"] => format!("{}\n{}", findings.targets_table(), note(findings)),
        [_, "table", number] => {
            let (caption, table) = findings.tables.get(index(number)?).context("there is no such table")?;
            format!("{caption}:\n\n{table}\n{}", note(findings))
        }
        [section, "chart", number] => {
            let chart = findings.charts.get(index(number)?).context("there is no such chart")?;
            let file = format!("charts/{section}-{number}.svg");
            fs::create_dir_all(Path::new(DOCS).join("charts"))?;
            fs::write(Path::new(DOCS).join(&file), chart.to_string())?;
            format!("![{}]({file})", chart.title)
        }
        _ => bail!("expected `targets`, `table N` or `chart N` after the section's name"),
    })
}

fn note(findings: &Findings) -> &str {
    findings.note.as_deref().unwrap_or_default()
}

fn summary(saved: &Saved) -> String {
    let mut machines = Vec::from_iter(saved.values().flatten().map(|findings| findings.machine.to_string()));
    machines.sort();
    machines.dedup();
    let targets = Vec::from_iter(saved.values().flatten().flat_map(|findings| &findings.targets));
    let count = |verdict| targets.iter().filter(|target| target.verdict() == verdict).count();
    format!(
        "Measured on {}. Of {} targets, {} are met, {} are missed and {} cannot be told from noise. \
         [All results](../benches/results/README.md) lists each one.",
        machines.join("; "),
        targets.len(),
        count(Met),
        count(Missed),
        count(Noise)
    )
}
