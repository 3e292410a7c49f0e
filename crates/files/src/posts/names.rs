//! Tells which column holds each field of a post.

use anyhow::{Result, bail, ensure};

use crate::{
    cell::is_integer,
    excerpt,
    names::{has_word, is_creation_time, plain_name},
    table::{Format, Table, WITHHOLDS},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Author,
    Id,
    Text,
    Kind,
    Data,
    CreatedAt,
    Audience,
    RepostOf,
    /// Read only from the column that `--topics` names.
    Topics,
}

/// The words of names such as `updated_at` and `user_created_at`, which are times of something else.
const OTHER_TIMES: &str = "updated modified edited last user author account joined birthday birth \
    fetched scraped exported imported event start end due";

impl Field {
    pub const ALL: [Field; 9] = {
        use Field::*;
        [Author, Id, Text, Kind, Data, CreatedAt, Audience, RepostOf, Topics]
    };

    /// The field's own name, then groups of others that its column goes by, the surest first.
    fn names(self) -> &'static [&'static str] {
        match self {
            Field::Author => &[
                "author",
                "authorid postauthor",
                "userid accountid",
                "user username account screenname",
                "creatorid",
                "creator",
            ],
            Field::Id => &["id", "postid tweetid statusid"],
            Field::Text => &["text", "content body message fulltext tweet caption postcontent"],
            Field::Kind => &["kind", "type"],
            Field::Data => &["data"],
            Field::CreatedAt => {
                &["created_at", "created postedat publishedat", "timestamp datetime", "date time"]
            }
            Field::Audience => &["audience", "visibility privacy"],
            Field::RepostOf => &["repost_of", "repostofid reblogofid retweetofid"],
            Field::Topics => &["topics"],
        }
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The columns with the surest name that the header has for this field.
    pub fn candidates(self, header: &[&str]) -> Vec<usize> {
        let named = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..header.len()).filter(|&at| test(&plain_name(header[at]))).collect()
        };
        let in_group = |group: &&str| named(&|name| group.split(' ').any(|known| plain_name(known) == name));
        let known = self.names().iter().map(in_group).find(|columns| !columns.is_empty());
        known.unwrap_or_else(|| named(&|name| self == Field::CreatedAt && is_creation_time(name)))
    }
}

/// The column of each field.
pub struct Columns([Option<usize>; Field::ALL.len()]);

impl Columns {
    /// A post cannot be imported a second time with more fields, so a column that may be one is not ignored.
    pub fn assign(table: &Table, topics: Option<&str>) -> Result<Columns> {
        let header = table.names();
        let mut columns = Columns(Default::default());
        if let Some(name) = topics {
            let at = table.column(name).filter(|at| *at < header.len());
            ensure!(at.is_some(), "--topics: there is no column {}", excerpt(name));
            columns.0[Field::Topics as usize] = at;
        }
        for field in Field::ALL.into_iter().filter(|field| *field != Field::Topics) {
            let candidates = field.candidates(&header);
            if let [one, other, ..] = candidates[..] {
                let ([one, other], field) = ([one, other].map(|at| excerpt(header[at])), field.name());
                bail!("both {one} and {other} could be {field}; name the wrong one with --ignore");
            }
            columns.0[field as usize] = candidates.first().copied();
        }
        if columns.of(Field::CreatedAt).is_none() {
            columns.0[Field::CreatedAt as usize] = columns.only_times(table)?;
        }
        for at in columns.unused(table).filter(|at| !table.is_settled(*at)) {
            let (name, flag) = (excerpt(header[at]), table.flag(at, ""));
            if let Some(field) = columns.meant_by(header[at]).map(Field::name) {
                bail!(
                    "the column {name} is unknown and there is no {field}; rename it, or pass --ignore {flag}"
                );
            }
            // Where it stands, it may be a misspelling of a key that the other rows have.
            let is_stray = table.format == Format::JsonObjects && table.profiles[at].has_missing;
            ensure!(
                !is_stray,
                "only some rows have the unknown key {name}; rename it, or pass --where {flag}=VALUE or --ignore {flag}"
            );
        }
        Ok(columns)
    }

    pub fn of(&self, field: Field) -> Option<usize> {
        self.0[field as usize]
    }

    pub fn unused(&self, table: &Table) -> impl Iterator<Item = usize> {
        (0..table.header.len()).filter(|at| !self.0.contains(&Some(*at)) && !table.header[*at].is_empty())
    }

    /// The column of times, when no name says which it is.
    fn only_times(&self, table: &Table) -> Result<Option<usize>> {
        let header = table.names();
        let holds_times = |at: &usize| {
            !header[*at].is_empty() && !has_word(header[*at], WITHHOLDS) && table.profiles[*at].holds_times()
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
                "no column is named created_at, and the time of a post could be in {}; \
                 rename the right one, or name the wrong ones with --ignore",
                Vec::from_iter(times.iter().map(|at| excerpt(header[*at]))).join(" or ")
            ),
        }
    }

    /// The missing field that an unknown column may have been meant for.
    fn meant_by(&self, name: &str) -> Option<Field> {
        let name = plain_name(name);
        // `created_by` is two letters from `created_at`, but no slip.
        let is_misspelt = |field: &Field| {
            self.of(*field).is_none()
                && *field != Field::Topics
                && field.name().len() > 4
                && name != "createdby"
                && is_slip(&name, &plain_name(field.name()))
        };
        let has_content = [Field::Text, Field::Data, Field::RepostOf].iter().any(|it| self.of(*it).is_some());
        Field::ALL.into_iter().find(is_misspelt).or((!has_content).then_some(Field::Text))
    }
}

/// Whether two names differ in at most two neighbouring letters.
fn is_slip(one: &str, other: &str) -> bool {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = one.bytes().zip(other.bytes()).take_while(same).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(same).count();
    one.len().abs_diff(other.len()) <= 1 && start + end + 2 >= one.len().max(other.len())
}
