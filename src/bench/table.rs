//! Tables that read well in a terminal and are Markdown too.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The first row is the heading. The first column is text, and the others are figures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(heading: &[&str]) -> Table {
        Table(vec![heading.iter().map(|&name| name.to_owned()).collect()])
    }

    pub fn row(&mut self, name: impl Into<String>, figures: impl IntoIterator<Item = String>) {
        let row: Vec<String> = [name.into()].into_iter().chain(figures).collect();
        assert_eq!(row.len(), self.0[0].len(), "a row has one cell for each column");
        self.0.push(row);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        let mut rule: Vec<String> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
        rule[0] = "-".repeat(widths[0]);
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            write!(f, "| {:1$} |", row[0], widths[0])?;
            row.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(f, " {cell:>width$} |"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

/// To about three figures, with thousands set apart; a dash if absent.
pub fn amount(value: impl Into<Option<f64>>) -> String {
    match value.into() {
        None => "-".into(),
        Some(value) if value >= 99.95 || value.fract() == 0.0 && value >= 0.0 => {
            indicatif::HumanCount(value.round() as u64).to_string()
        }
        Some(value) if value >= 9.995 => format!("{value:.1}"),
        Some(value) if value >= 0.9995 => format!("{value:.2}"),
        Some(value) => format!("{value:.3}"),
    }
}

pub fn size(bytes: impl Into<Option<u64>>) -> String {
    bytes.into().map_or("-".into(), |bytes| bytesize::ByteSize(bytes).to_string())
}
