//! Looks over the columns that no field has taken. A row cannot be imported a second time with more fields, or
//! unseen once it is published, so a column that may matter is not passed over.

use anyhow::{Result, bail, ensure};

use super::{Columns, Origin};
use crate::{
    cell::is_integer,
    excerpt,
    kind::{Field, Holds},
    names::{has_word, plain_name},
    options::Options,
    table::{Format, Table, WITHHOLDS},
};

/// The words of names such as `updated_at` and `user_created_at`, which are times of something else.
const OTHER_TIMES: &str = "updated modified edited last user author account joined birthday birth \
    fetched scraped exported imported event start end due";
/// What a table often holds, and its readers must not see.
const SECRETS: &str = "password passwd pwd salt hash digest token secret otp key email mail phone mobile ip ssn \
    address birthday birth dob";

impl Columns {
    pub(super) fn settle_unused(&mut self, table: &Table, options: &Options) -> Result<()> {
        if self.kind.has("created_at") && self.of("created_at").is_none() {
            let time = self.only_times(table)?;
            self.all.extend(time.map(|at| ("created_at".into(), Origin::Column(at))));
        }
        let unused = Vec::from_iter(self.unused(table).filter(|at| !table.is_settled(*at)));
        for &at in &unused {
            let (name, flag) = (excerpt(&table.header[at]), table.flag(at, ""));
            if let Some(field) = self.meant_by(&table.header[at], options) {
                bail!(
                    "the column {name} is unknown and there is no {field}; pass --map {field}={flag} or --ignore {flag}"
                );
            }
            // Where it stands, it may be a misspelling of a key that the other rows have.
            let is_stray = table.format == Format::JsonObjects && table.profiles[at].has_missing;
            ensure!(
                !is_stray || !self.kind.has("text") || options.others_in_data,
                "only some rows have the unknown key {name}; rename it, or pass --where {flag}=VALUE or --ignore {flag}"
            );
        }
        // A post's time or type is stored, but an empty `published_at` or the type `draft` says more than that.
        let says_more = |field: &str, at: usize| {
            matches!(field, "created_at" | "kind")
                && self.kind.has("text")
                && table.header.get(at).is_some_and(|name| plain_name(name) != "kind")
        };
        let understood =
            self.all.iter().filter_map(|(field, _)| self.column(field).filter(|at| !says_more(field, *at)));
        table.check_doubts(self.kind, &Vec::from_iter(understood))?;
        if options.others_in_data {
            let secrets = unused.iter().filter(|at| has_word(&table.header[**at], SECRETS));
            let secrets = Vec::from_iter(secrets.map(|at| table.flag(*at, ""))).join(",");
            ensure!(
                secrets.is_empty(),
                "--data would show {secrets} to every reader; pass --ignore {secrets}, or keep one with --map data.KEY=COLUMN"
            );
            self.all.extend(
                unused.into_iter().map(|at| (format!("data.{}", table.header[at]), Origin::Column(at))),
            );
        }
        Ok(())
    }

    /// The column of times, when no name says which it is.
    fn only_times(&self, table: &Table) -> Result<Option<usize>> {
        let header = table.names();
        let holds_times = |at: &usize| {
            let column = table.profiles.get(*at).filter(|_| !header[*at].is_empty());
            !has_word(header[*at], WITHHOLDS) && column.is_some_and(|column| column.holds_times())
        };
        let times: Vec<usize> = self.unused(table).filter(holds_times).collect();
        // A large number may be an id as well as a Unix time.
        let is_sure = |at: usize| {
            let is_number = is_integer(&table.profiles[at].greatest);
            !has_word(header[at], OTHER_TIMES)
                && (!is_number || has_word(header[at], "published posted sent"))
        };
        match times[..] {
            [] => Ok(None),
            [only] if is_sure(only) => Ok(Some(only)),
            _ => bail!(
                "no column is named created_at, and a row's time could be in {}; \
                 name the right one with --map created_at=COLUMN, or the wrong ones with --ignore",
                Vec::from_iter(times.iter().map(|at| excerpt(header[*at]))).join(" or ")
            ),
        }
    }

    /// The missing field that an unknown column may have been meant for.
    fn meant_by(&self, name: &str, options: &Options) -> Option<&'static str> {
        let name = plain_name(name);
        // `created_by` is two letters from `created_at`, but no slip.
        let is_misspelt = |field: &&Field| {
            self.of(field.name).is_none()
                && matches!(field.holds, Holds::Id | Holds::Value)
                && field.name.len() > 5
                && name != "createdby"
                && is_slip(&name, &plain_name(field.name))
        };
        let is_content = |field: &str| matches!(field, "text" | "repost_of") || field.starts_with("data");
        let has_content = options.others_in_data || self.all.iter().any(|(field, _)| is_content(field));
        let misspelt = self.kind.fields().iter().find(is_misspelt).map(|field| field.name);
        misspelt.or((self.kind.has("text") && !has_content).then_some("text"))
    }
}

/// Whether two names differ in at most two neighbouring letters.
fn is_slip(one: &str, other: &str) -> bool {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = one.bytes().zip(other.bytes()).take_while(same).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(same).count();
    one.len().abs_diff(other.len()) <= 1 && start + end + 2 >= one.len().max(other.len())
}
