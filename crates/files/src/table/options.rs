//! The flags that every kind of file takes.

use std::str::FromStr;

use crate::split::{Quoting, Separator};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct TableOptions {
    /// Take only such rows: status=accepted, deleted_at= (empty), accepted_at!= (filled). May be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    pub filters: Vec<Filter>,

    /// These columns are harmless: read the file as if it did not have them
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub ignore: Vec<String>,

    /// What separates the columns [default: as the first rows show]
    #[arg(long)]
    pub separator: Option<Separator>,

    /// How a cell holds separators and line breaks [default: as the file shows]
    #[arg(long)]
    pub quoting: Option<Quoting>,
}

#[derive(Clone, Debug)]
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
