//! Tells from the names of columns which field of a post each one holds.

use crate::{excerpt, plain_name, table::Cell};

/// Each field of a post, with the other names that its column goes by, the surest first.
pub const FIELDS: [(&str, &[&[&str]]); 8] = [
    ("author", &[&["authorid"], &["userid", "accountid"], &["user", "username", "account", "screenname"]]),
    ("id", &[&["postid", "tweetid", "statusid"]]),
    ("text", &[&["content", "body", "message", "fulltext", "tweet", "caption"]]),
    ("kind", &[&["type"]]),
    ("data", &[]),
    ("created_at", &[&["created", "postedat", "publishedat"], &["timestamp", "datetime"], &["date", "time"]]),
    ("audience", &[&["visibility", "privacy"]]),
    ("repost_of", &[]),
];

/// The words of names such as `inserted_at` and `date_created`: what happened, and when.
const EVENTS: [&str; 12] = [
    "create",
    "created",
    "creation",
    "insert",
    "inserted",
    "pub",
    "publish",
    "published",
    "publication",
    "post",
    "posted",
    "sent",
];
const MOMENTS: [&str; 11] =
    ["at", "on", "date", "time", "timestamp", "ts", "utc", "gmt", "unix", "epoch", "ms"];

/// The words of names such as `is_private` and `visibility_level`: who may see, and what stands around that.
const REACHES: [&str; 11] = [
    "private",
    "protected",
    "public",
    "privacy",
    "visibility",
    "visible",
    "audience",
    "hidden",
    "restricted",
    "friendsonly",
    "followersonly",
];
const AROUND_REACHES: [&str; 12] =
    ["is", "post", "user", "author", "account", "to", "flag", "level", "setting", "status", "type", "id"];

/// The columns with the surest name that the header has for a field.
pub fn candidates(field: usize, header: &[Cell]) -> Vec<usize> {
    let (name, others) = FIELDS[field];
    let named = |names: &[&str]| -> Vec<usize> {
        (0..header.len()).filter(|&at| names.contains(&plain_name(header[at].value()).as_str())).collect()
    };
    let mut groups =
        std::iter::once(named(&[&plain_name(name)])).chain(others.iter().map(|names| named(names)));
    groups.find(|columns| !columns.is_empty()).unwrap_or_else(|| {
        let is_time = |at: &usize| name == "created_at" && says(header[*at].value(), &MOMENTS, &EVENTS);
        (0..header.len()).filter(is_time).collect()
    })
}

/// Whether a name has one of the `key` words, and nothing but those and the `others`.
fn says(name: &str, key: &[&str], others: &[&str]) -> bool {
    fn is_made_of(name: &str, words: &[&str]) -> bool {
        name.is_empty()
            || words.iter().filter_map(|it| name.strip_prefix(it)).any(|rest| is_made_of(rest, words))
    }
    let name = plain_name(name);
    (3..32).contains(&name.len()) && is_made_of(&name, &[key, others].concat()) && !is_made_of(&name, others)
}

pub fn unused<'a>(header: &'a [Cell], fields: &'a [Option<usize>]) -> impl Iterator<Item = &'a str> {
    let columns =
        header.iter().enumerate().filter(|(at, name)| !fields.contains(&Some(*at)) && !name.is_empty());
    columns.map(|(_, name)| name.value())
}

/// A post cannot be imported a second time with more fields, so a column that may be one is not ignored.
pub fn assign(header: &[Cell]) -> Result<[Option<usize>; FIELDS.len()], String> {
    let mut fields = [None; FIELDS.len()];
    for (at, (field, _)) in FIELDS.iter().enumerate() {
        fields[at] = match candidates(at, header)[..] {
            [] => None,
            [column] => Some(column),
            [one, other, ..] => {
                let [one, other] = [one, other].map(|at| excerpt(header[at].value()));
                return Err(format!(
                    "both {one} and {other} could be {field}; give just one column that name"
                ));
            }
        };
    }
    let [_, _, text, _, data, _, audience, repost_of] = fields;
    for name in unused(header, &fields) {
        if audience.is_none() && says(name, &REACHES, &AROUND_REACHES) {
            return Err(format!(
                "the column {} seems to say who may see a post, and there is no audience; \
                 add an audience column that holds public or friends, or remove this one",
                excerpt(name)
            ));
        }
        // Two letters from `created_at`, but no slip.
        if plain_name(name) == "createdby" && text.is_some() {
            continue;
        }
        let missing = FIELDS.iter().zip(fields).filter(|(_, at)| at.is_none()).map(|((field, _), _)| *field);
        let misspelt = missing
            .filter(|field| field.len() > 4)
            .find(|field| is_slip(&plain_name(name), &plain_name(field)));
        if let Some(field) = misspelt.or(text.or(data).or(repost_of).is_none().then_some("text")) {
            let name = excerpt(name);
            return Err(format!(
                "the column {name} is unknown and there is no {field}; rename it or remove it"
            ));
        }
    }
    Ok(fields)
}

/// Whether two names differ in at most two neighbouring letters.
fn is_slip(one: &str, other: &str) -> bool {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = one.bytes().zip(other.bytes()).take_while(same).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(same).count();
    one.len().abs_diff(other.len()) <= 1 && start + end + 2 >= one.len().max(other.len())
}
