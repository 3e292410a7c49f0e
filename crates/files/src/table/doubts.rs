//! Stops at a column that may say that a row is not to be imported, or not for everyone.
//!
//! A post that was published cannot be unseen, so such a column is passed over only if every row has the
//! value that means "as usual".

use anyhow::{Result, bail};

use super::{Profile, Table};
use crate::{
    cell::boolean,
    excerpt,
    kind::Kind,
    names::{has_word, plain_name},
    time,
};

/// In a name: the row is withheld, or is not a plain post or follow, if the column is set.
pub const WITHHOLDS: &str = "deleted delete del removed archived trashed trash discarded destroyed tombstone \
    hidden hide private protected restricted locked secret unlisted only direct dm password paid premium \
    draft scheduled unpublished pending requested request rejected declined denied ignored \
    blocked block blocking muted mute muting banned suspended disabled deactivated inactive spam flagged \
    moderated quarantined withheld unfollowed unsubscribed ended expired expires expiry revoked cancelled \
    canceled sensitive nsfw spoiler reply parent retweet retweeted reblog repost reposted quote quoted \
    original recipient recipients";
/// In a name: the row is withheld unless the column is set.
const RELEASES: &str = "approved accepted confirmed active enabled published public visible live listed";
/// In a name: the column's words say what the row is.
const STATES: &str = "status state visibility privacy audience scope access approval moderation \
    relation relationship sign followable likeable likable reactable commentable";
/// In a name: the column only describes something else, as `reply_count` and `comment_status` do.
const DESCRIBES: &str = "count counts num total note notes ping last";

/// As values.
const USUAL: &str = "accepted approved confirmed active published publish public everyone live visible \
    ok follow follows following friend friends mutual";
const UNUSUAL: &str = "pending requested rejected declined denied blocked block muted mute unfollowed \
    unfollow deleted removed archived trash draft scheduled unpublished hidden private protected unlisted \
    direct followers spam banned suspended inactive revision invited left downvote dislike";

fn is_among(words: &str, value: &str) -> bool {
    words.split_whitespace().any(|word| word.eq_ignore_ascii_case(value))
}

/// If the column is in doubt, the end of a `--where` that would keep its usual rows.
fn doubt(kind: Kind, name: &str, profile: &Profile) -> Option<String> {
    let value_that = |test: &dyn Fn(&str) -> bool| {
        format!("={}", profile.values.iter().find(|value| test(value)).map_or("VALUE", String::as_str))
    };
    let is_true = |value: &str| boolean(value) == Some(true);
    // A friend is a usual follow, but a post for friends is not a usual post.
    let is_reach = has_word(name, "visibility privacy audience scope access");
    // What the row refers to, as in `likeable_type`.
    let things = if kind.has("post") { "post status tweet activity" } else { "user member" };
    let is_usual = |value: &str| match is_reach {
        true => is_among("public everyone", value),
        false => is_among(USUAL, value) || is_among(things, value),
    };
    // Words that only describe in this kind of file, and switches that say whether a row is of this kind.
    let (describes, switches) = match kind {
        Kind::Users => ("comment password email phone", ""),
        Kind::Comments => ("", ""),
        Kind::Reactions => ("", "like liked vote upvote value direction"),
        Kind::Blocks => ("comment", "block blocked blocking"),
        Kind::Mutes => ("comment", "mute muted muting"),
        _ => ("comment", ""),
    };
    let is_switch = is_among(switches, plain_name(name).trim_start_matches("is"));
    let is_placed =
        !matches!(kind, Kind::Users | Kind::Groups | Kind::Members) && has_word(name, "group circle");
    let is_type_of_target =
        kind.has("post") && has_word(name, "type") && has_word(name, "target object item");
    if has_word(name, DESCRIBES) || has_word(name, describes) {
        None
    } else if !is_switch && (has_word(name, WITHHOLDS) || is_placed) {
        profile.first_set.as_ref()?;
        Some(match profile.values.iter().find(|value| boolean(value) == Some(false)) {
            Some(no) => format!("={no}"),
            None => "=".into(),
        })
    } else if (is_switch || has_word(name, RELEASES)) && profile.holds_times() {
        (profile.has_unset || time::is_future(&profile.greatest)).then(|| "!=".into())
    } else if is_switch || has_word(name, RELEASES) {
        let is_released = |value: &str| is_true(value) || is_usual(value);
        (!profile.all(is_released)).then(|| value_that(&is_released))
    } else if has_word(name, STATES) || is_type_of_target {
        (!profile.all(is_usual) && !profile.all(str::is_empty)).then(|| value_that(&is_usual))
    } else {
        // With no name to go by, a "no" or a negative edge may mean anything.
        let is_no = |value: &str| name.is_empty() && is_among("false f no -1", value);
        let is_unusual = |value: &String| is_among(UNUSUAL, value) || is_no(value);
        (!profile.has_more_values && profile.values.iter().any(is_unusual))
            .then(|| value_that(&|value| is_usual(value) || is_true(value)))
    }
}

impl Table {
    /// Names every column in doubt, other than those that are `understood`, with the flags that settle it.
    pub fn check_doubts(&self, kind: Kind, understood: &[usize]) -> Result<()> {
        let columns = (0..self.profiles.len()).filter(|at| !understood.contains(at) && !self.is_settled(*at));
        let doubts: Vec<String> = columns
            .filter_map(|at| {
                let keep = doubt(kind, self.header.get(at).map_or("", String::as_str), &self.profiles[at])?;
                let (holds, keep, name) = (self.holds(at), self.flag(at, &keep), self.flag(at, ""));
                Some(format!("{holds}: pass --where {keep} to take only such rows, or --ignore {name}"))
            })
            .collect();
        if !doubts.is_empty() {
            bail!(
                "some rows may not be meant to be imported, or not for everyone, so nothing was stored\n  {}",
                doubts.join("\n  ")
            );
        }
        Ok(())
    }

    /// A column and its values, for a message.
    pub fn holds(&self, column: usize) -> String {
        let name = self.header.get(column).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| (column + 1).to_string(), |name| excerpt(name));
        format!("the column {name} holds {}", self.profiles[column].list())
    }

    /// A flag's value that is safe to paste into a shell: the column, by number if need be, then `rest`.
    pub fn flag(&self, column: usize, rest: &str) -> String {
        let is_word = |text: &str| text.chars().all(|it| it.is_alphanumeric() || "_-.=".contains(it));
        let name = self.header.get(column).map(|name| name.replace(' ', "_"));
        let name = name.filter(|name| !name.is_empty() && is_word(name));
        let name = name.unwrap_or_else(|| (column + 1).to_string());
        if is_word(rest) { format!("{name}{rest}") } else { format!("'{name}{rest}'") }
    }
}
