//! What a section found: targets met or missed, the tables behind them, and the raw figures.

use std::{collections::BTreeMap, fmt};

use fanline::bench::{Figures, Machine, Table, amount};
use serde::{Deserialize, Serialize};

use crate::chart::Chart;

#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub machine: Machine,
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
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    pub fn met(&self) -> bool {
        match self.bound {
            Bound::AtMost(most) => self.measured <= most,
            Bound::AtLeast(least) => self.measured >= least,
        }
    }
}

impl Findings {
    pub fn new() -> Findings {
        let (targets, tables, charts, runs) = Default::default();
        Findings { machine: Machine::this(), targets, tables, charts, runs }
    }

    pub fn target(&mut self, what: impl Into<String>, from: String, measured: f64, bound: Bound) {
        self.targets.push(Target { what: what.into(), from, measured, bound });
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
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut targets = Table::new(&["", "from", "measured", "target", ""]);
        for target in &self.targets {
            let bound = match target.bound {
                Bound::AtMost(most) => format!("≤ {}", (most * 1e3).round() / 1e3),
                Bound::AtLeast(least) => format!("≥ {least}"),
            };
            let verdict = if target.met() { "met" } else { "**missed**" };
            targets.row(&target.what, [target.from.clone(), amount(target.measured), bound, verdict.into()]);
        }
        if !self.targets.is_empty() {
            writeln!(f, "{targets}")?;
        }
        self.tables.iter().try_for_each(|(caption, table)| writeln!(f, "{caption}:\n\n{table}"))
    }
}
