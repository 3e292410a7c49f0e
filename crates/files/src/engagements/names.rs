//! Tells which column holds each part of an engagement.

use anyhow::{Result, bail};

use super::EngagementOptions;
use crate::{
    excerpt,
    names::{has_word, is_creation_time, plain_name},
    table::Table,
};

/// Groups of names, the surest first.
const USER: [&str; 3] = ["userid accountid profileid", "user username account", "actorid actor reader liker"];
const POST: [&str; 3] = ["postid statusid tweetid itemid", "post tweet item", "targetid target object"];
const KIND: [&str; 2] = ["kind reaction", "type action event eventtype"];
const TIME: [&str; 2] = ["createdat", "created likedat reactedat at"];
/// A column such as `like_id` or `author_id` does not name the post.
const OTHER_IDS: &str =
    "like reaction favorite favourite engagement event row session author user account uuid";

#[derive(Clone, Copy)]
pub struct Columns {
    pub user: usize,
    pub post: usize,
    pub kind: Option<usize>,
    pub time: Option<usize>,
}

impl Columns {
    pub fn assign(table: &Table, options: &EngagementOptions) -> Result<Columns> {
        let header = table.names();
        let only = |part: &str, candidates: Vec<usize>| match candidates[..] {
            [one, other, ..] => {
                let [one, other] = [one, other].map(|at| excerpt(header[at]));
                bail!("both {one} and {other} could be the {part}; name the wrong one with --ignore")
            }
            _ => Ok(candidates.first().copied()),
        };
        let (Some(user), Some(post)) =
            (only("user", users(&header, options))?, only("post", posts(&header, options))?)
        else {
            bail!(expected(&header.join(", ")));
        };
        if user == post {
            bail!("the column {} cannot be both the user and the post", excerpt(header[user]));
        }
        let is_free = |at: &usize| ![user, post].contains(at);
        let mut times = surest(&header, &TIME);
        if times.is_empty() {
            times = named(&header, is_creation_time);
        }
        Ok(Columns {
            user,
            post,
            kind: only("kind", surest(&header, &KIND))?.filter(is_free),
            time: only("time", times)?.filter(is_free),
        })
    }

    pub fn named(self) -> impl Iterator<Item = (&'static str, usize)> {
        let all =
            [("user", Some(self.user)), ("post", Some(self.post)), ("kind", self.kind), ("time", self.time)];
        all.into_iter().filter_map(|(part, at)| Some((part, at?)))
    }
}

pub fn is_header(names: &[&str], options: &EngagementOptions) -> bool {
    !users(names, options).is_empty() && !posts(names, options).is_empty()
}

pub fn expected(found: &str) -> String {
    format!(
        "expected a header with the columns user and post, not {}; add one, or name the two with \
         --user-column and --post-column",
        excerpt(found)
    )
}

fn users(header: &[&str], options: &EngagementOptions) -> Vec<usize> {
    options.user_column.as_ref().map_or_else(|| surest(header, &USER), |given| called(header, given))
}

/// With no known name, any other id, such as `video_id`.
fn posts(header: &[&str], options: &EngagementOptions) -> Vec<usize> {
    if let Some(given) = &options.post_column {
        return called(header, given);
    }
    let mut found = surest(header, &POST);
    if found.is_empty() {
        let users = users(header, options);
        found = named(header, |name| name.len() > 2 && name.ends_with("id"));
        found.retain(|at| !users.contains(at) && !has_word(header[*at], OTHER_IDS));
    }
    found
}

fn called(header: &[&str], given: &str) -> Vec<usize> {
    named(header, |name| !name.is_empty() && name == plain_name(given))
}

fn surest(header: &[&str], groups: &[&str]) -> Vec<usize> {
    let in_group = |group: &&str| named(header, |name| group.split(' ').any(|known| known == name));
    groups.iter().map(in_group).find(|columns| !columns.is_empty()).unwrap_or_default()
}

fn named(header: &[&str], test: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..header.len()).filter(|at| test(&plain_name(header[*at]))).collect()
}
