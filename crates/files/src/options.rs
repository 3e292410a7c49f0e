//! The flags that say how to read a file.

use std::str::FromStr;

use crate::{
    split::{Quoting, Separator},
    time::DateOrder,
};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct Options {
    /// Read a field from this column, by name or number: author=creator, data.bio=about. May be repeated
    #[arg(long, value_name = "FIELD=COLUMN")]
    pub map: Vec<Assignment>,

    /// Give every row this value, as in follower=ada. May be repeated
    #[arg(long, value_name = "FIELD=VALUE")]
    pub set: Vec<Assignment>,

    /// Take only such rows: status=accepted, deleted_at= (empty), accepted_at!= (filled). May be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    pub filters: Vec<Filter>,

    /// These columns are harmless: read the file as if it did not have them
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub ignore: Vec<String>,

    /// The first row is a header
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,

    /// The first row is not a header
    #[arg(long)]
    pub no_header: bool,

    /// What separates the columns [default: as the first rows show]
    #[arg(long)]
    pub separator: Option<Separator>,

    /// How a cell holds separators and line breaks [default: as the file shows]
    #[arg(long)]
    pub quoting: Option<Quoting>,

    /// How to read a date such as 01/02/2026 [default: as days above 12 show]
    #[arg(long, value_name = "ORDER")]
    pub dates: Option<DateOrder>,

    /// Of follows: each row means that the two follow each other
    #[arg(long)]
    pub mutual: bool,

    /// Of follows, blocks and mutes: swap the two users
    #[arg(long)]
    pub reverse: bool,

    /// Keep the columns that no field takes in `data`.
    #[arg(skip)]
    pub others_in_data: bool,

    /// Give each row's text with it, so that it can be set aside if the server refuses it.
    #[arg(skip)]
    pub with_rows: bool,
}

impl Options {
    pub fn mapped(&self, field: &str) -> Option<&str> {
        self.map.iter().find(|given| given.field == field).map(|given| given.value.as_str())
    }

    pub fn constant(&self, field: &str) -> Option<&str> {
        self.set.iter().find(|given| given.field == field).map(|given| given.value.as_str())
    }

    /// Whether `--map` or `--set` names the field.
    pub fn gives(&self, field: &str) -> bool {
        self.mapped(field).or(self.constant(field)).is_some()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub field: String,
    pub value: String,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Assignment, Self::Err> {
        let parts = text.split_once('=').filter(|(_, value)| !value.is_empty());
        let (field, value) = parts.ok_or("expected a field, =, and then a column or a value")?;
        Ok(Assignment { field: field.into(), value: value.into() })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub column: String,
    /// False for `!=`.
    pub equal: bool,
    pub value: String,
}

impl FromStr for Filter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Filter, Self::Err> {
        let (left, value) = text.split_once('=').ok_or("expected COLUMN=VALUE or COLUMN!=VALUE")?;
        let column = left.strip_suffix('!').unwrap_or(left);
        Ok(Filter { column: column.into(), equal: column == left, value: value.into() })
    }
}
