//! What one column holds, gathered over the whole file in bounded memory.

use crate::{
    cell::{Cell, Spelling, boolean},
    excerpt,
    time::{self, DateOrder},
};

/// A column of states has no more values than this.
const FEW: usize = 12;
/// So many values show whether a column holds times.
const TIME_SAMPLES: u64 = 100;
/// Stands for any JSON object among the values.
pub const OBJECT: &str = "{…}";

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The first distinct values. An empty one stands for NULL too.
    pub values: Vec<String>,
    pub has_more_values: bool,
    /// The first value that is not empty, false or zero.
    pub first_set: Option<String>,
    pub has_unset: bool,
    pub has_zero: bool,
    pub has_missing: bool,
    pub has_null_word: bool,
    /// The last value in the order of text, which for most spellings of times is the latest.
    pub greatest: String,
    /// The orders that dates such as `13.02.2026` have shown.
    pub date_orders: Vec<DateOrder>,
    pub open_date: Option<String>,
    sampled: u64,
    times: u64,
}

impl Profile {
    pub fn missing_from(rows: u64) -> Profile {
        let mut profile = Profile::default();
        if rows > 0 {
            profile.add(&Cell::default());
        }
        profile
    }

    pub fn add(&mut self, cell: &Cell) {
        self.has_missing |= cell.spelling == Spelling::Missing;
        self.has_null_word |= cell.is_null_word();
        let value = cell.filled().map_or("", |value| if value.starts_with('{') { OBJECT } else { value });
        if !self.has_more_values && !self.values.iter().any(|seen| seen == value) {
            self.has_more_values = self.values.len() == FEW;
            self.values.push(value.into());
        }
        self.has_zero |= value == "0";
        if matches!(value, "" | "[]") || time::is_never(value) || boolean(value) == Some(false) {
            self.has_unset = true;
            return;
        }
        self.first_set.get_or_insert_with(|| value.into());
        if self.sampled < TIME_SAMPLES {
            self.sampled += 1;
            self.times += u64::from(time::is_likely(value));
        }
        if value > self.greatest.as_str() {
            value.clone_into(&mut self.greatest);
        }
        match time::year_last(value).map(DateOrder::shown_by) {
            Some(Some(order)) if !self.date_orders.contains(&order) => self.date_orders.push(order),
            Some(None) if self.open_date.is_none() => self.open_date = Some(value.into()),
            _ => {}
        }
    }

    /// A few damaged values do not make it another kind of column.
    pub fn holds_times(&self) -> bool {
        self.times * 2 > self.sampled
    }

    pub fn all(&self, test: impl Fn(&str) -> bool) -> bool {
        !self.has_more_values && self.values.iter().all(|value| test(value))
    }

    /// The values, for a message.
    pub fn list(&self) -> String {
        let shown = if self.has_more_values { 3 } else { FEW };
        let mut values: Vec<&String> = self.values.iter().take(shown).collect();
        values.extend(
            self.first_set
                .iter()
                .filter(|value| !self.values[..shown.min(self.values.len())].contains(value)),
        );
        let words: Vec<_> = values.iter().map(|value| excerpt(value)).collect();
        words.join(", ") + if self.has_more_values { " and others" } else { "" }
    }
}
