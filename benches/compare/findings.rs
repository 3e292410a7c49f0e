//! What a section found: targets met or missed, the tables behind them, and the raw figures.

use std::{collections::BTreeMap, fmt};

use fanline::bench::{Figures, Machine, Table, amount};
use serde::{Deserialize, Serialize};

use crate::chart::Chart;

#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub machine: Machine,
    /// How saved figures were taken, where the method has since changed. A new run leaves none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub targets: Vec<Target>,
    /// Each with its caption.
    pub tables: Vec<(String, Table)>,
    pub charts: Vec<Chart>,
    runs: BTreeMap<String, serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Target {
    what: String,
    /// The figures that `measured` comes from.
    from: String,
    measured: f64,
    bound: Bound,
    /// A verdict that the figure alone does not give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    overruled: Option<Verdict>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Met,
    Missed,
    /// The baseline was worse than the figure that should cost more, so the comparison shows nothing.
    Noise,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Met => "met",
            Verdict::Missed => "**missed**",
            Verdict::Noise => "noise",
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    pub fn verdict(&self) -> Verdict {
        let within = match self.bound {
            Bound::AtMost(most) => self.measured <= most,
            Bound::AtLeast(least) => self.measured >= least,
        };
        self.overruled.unwrap_or(if within { Verdict::Met } else { Verdict::Missed })
    }
}

impl Findings {
    pub fn new() -> Findings {
        let (targets, tables, charts, runs) = Default::default();
        Findings { machine: Machine::this(), note: None, targets, tables, charts, runs }
    }

    pub fn target(&mut self, what: impl Into<String>, from: String, measured: f64, bound: Bound) {
        self.targets.push(Target { what: what.into(), from, measured, bound, overruled: None });
    }

    /// A latency beside a load, which should be no better than the quiet one and at most `most`.
    pub fn slowdown(&mut self, what: impl Into<String>, [loaded, quiet]: [f64; 2], most: f64) -> Verdict {
        let target = Target {
            what: what.into(),
            from: format!("{} ms when quiet", amount(quiet)),
            measured: loaded,
            bound: Bound::AtMost(most),
            overruled: (quiet > loaded).then_some(Verdict::Noise),
        };
        let verdict = target.verdict();
        self.targets.push(target);
        verdict
    }

    /// A measurement that gave no figure, which counts as a missed target.
    pub fn failure(&mut self, what: impl Into<String>, error: &anyhow::Error) {
        let from = format!("{error:#}").replace(['\n', '|'], " ").chars().take(200).collect();
        let (bound, overruled) = (Bound::AtMost(0.0), Some(Verdict::Missed));
        self.targets.push(Target { what: what.into() + ", failures", from, measured: 1.0, bound, overruled });
    }

    pub fn ratio(&mut self, what: impl Into<String>, [ours, baseline]: [f64; 2], unit: &str, bound: Bound) {
        self.target(what, format!("{} / {} {unit}", amount(ours), amount(baseline)), ours / baseline, bound);
    }

    pub fn table(&mut self, caption: impl Into<String>, table: Table) {
        self.tables.push((caption.into(), table));
    }

    /// Keeps every figure of a run in the saved JSON.
    pub fn run(&mut self, name: impl Into<String>, figures: &Figures) {
        self.runs.insert(name.into(), serde_json::json!(figures));
    }

    pub fn targets_table(&self) -> Table {
        let mut table = Table::new(&["", "from", "measured", "target", ""]);
        for target in &self.targets {
            let bound = match target.bound {
                Bound::AtMost(most) => format!("≤ {}", (most * 1e3).round() / 1e3),
                Bound::AtLeast(least) => format!("≥ {least}"),
            };
            let verdict = target.verdict().to_string();
            table.row(&target.what, [target.from.clone(), amount(target.measured), bound, verdict]);
        }
        table
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.targets.is_empty() {
            writeln!(f, "{}", self.targets_table())?;
        }
        self.tables.iter().try_for_each(|(caption, table)| writeln!(f, "{caption}:\n\n{table}"))
    }
}
