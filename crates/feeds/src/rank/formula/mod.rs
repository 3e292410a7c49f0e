//! Arithmetic over features, as operators write it in the config file.

mod parse;
#[cfg(test)]
mod tests;

use std::{fmt, str::FromStr};

use serde::Deserialize;

use super::features::Feature;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Formula {
    root: Term,
    /// Each feature once, with where it is first named.
    mentions: Vec<(Feature, Place)>,
}

#[derive(Clone, Debug)]
enum Term {
    Number(f64),
    /// An index into the formula's features.
    Feature(usize),
    Unary(fn(f64) -> f64, Box<Term>),
    Binary(fn(f64, f64) -> f64, Box<[Term; 2]>),
    If(Box<[Term; 3]>),
}

/// Where something stands in a formula, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    line: usize,
    column: usize,
}

impl Formula {
    pub fn mentions(&self) -> &[(Feature, Place)] {
        &self.mentions
    }

    /// `values` follow [`Formula::mentions`]. A result that is not a number becomes the lowest score.
    pub fn score(&self, values: &[f64]) -> f64 {
        let score = self.root.value(values);
        if score.is_nan() { f64::NEG_INFINITY } else { score }
    }

    /// Whether it gives a number other than zero.
    pub fn holds(&self, values: &[f64]) -> bool {
        self.root.value(values).abs() > 0.0
    }
}

impl Term {
    #[inline]
    fn value(&self, values: &[f64]) -> f64 {
        // Half of the terms are leaves, which are spared a call.
        match self {
            Term::Number(number) => *number,
            Term::Feature(index) => values[*index],
            _ => self.compute(values),
        }
    }

    fn compute(&self, values: &[f64]) -> f64 {
        match self {
            Term::Unary(apply, term) => apply(term.value(values)),
            Term::Binary(apply, terms) => apply(terms[0].value(values), terms[1].value(values)),
            Term::If(terms) => terms[if terms[0].value(values).abs() > 0.0 { 1 } else { 2 }].value(values),
            leaf => leaf.value(values),
        }
    }
}

impl FromStr for Formula {
    type Err = String;

    fn from_str(text: &str) -> Result<Formula, String> {
        parse::formula(text)
    }
}

impl TryFrom<String> for Formula {
    type Error = String;

    fn try_from(text: String) -> Result<Formula, String> {
        text.parse()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            1 => write!(f, "at column {}", self.column),
            line => write!(f, "at line {line}, column {}", self.column),
        }
    }
}
