//! Finds the separator of a follow file that has no known header. Ids may hold the other separators,
//! as `auth0|17` and `Ada Lovelace` do.

use crate::{
    BadLine,
    cell::{Cell, is_integer},
    lines::Line,
    split::Separator::{self, Comma, Pipe, Semicolon, Spaces, Tab},
};

pub fn has_numbers(cells: &[Cell]) -> bool {
    cells.len() >= 2 && cells[..2].iter().all(|cell| is_integer(cell.value()))
}

fn has_single_words(cells: &[Cell]) -> bool {
    cells.len() >= 2 && !cells[..2].iter().any(|cell| cell.value().contains([' ', '\t', ';', ',', '|']))
}

/// The `->` of `1 -> 2`, or the like, whether it was split off as the cell `at` or left inside it.
pub fn arrow(cells: &[Cell], at: usize) -> Option<&str> {
    let is_drawn = |word: &str| !word.is_empty() && word.chars().all(|it| "-–—=<>:→←↔⇒⟶➔".contains(it));
    let text = Some(&cells[at]).filter(|cell| cell.is_bare())?.value();
    let is_between = at > 0 && cells.get(at + 1).is_some_and(|next| !next.is_empty());
    if is_drawn(text) {
        return is_between.then_some(text);
    }
    text.split(' ').find(|word| matches!(*word, "->" | "-->" | "=>" | "<-" | "<->" | "→"))
}

/// `rows` is not empty.
pub fn find(rows: &[&Line]) -> Result<Separator, BadLine> {
    let count = |separator: Separator, test: &dyn Fn(&[Cell]) -> bool| {
        rows.iter().filter(|row| test(&separator.sample(row))).count()
    };
    let split = |separator| count(separator, &|cells| cells.len() >= 2);
    let mut left: Vec<Separator> = Separator::ALL.into_iter().filter(|&it| split(it) > 0).collect();
    // Tabs on some lines and spaces on others.
    let width = Spaces.sample(rows[0]).len();
    if split(Tab) < rows.len() && count(Spaces, &|cells| cells.len() == width.max(2)) == rows.len() {
        left.retain(|&it| it != Tab);
    }
    let mut prefer = |test: &dyn Fn(Separator, &[Cell]) -> bool| {
        let passes = |&it: &Separator| count(it, &|cells| test(it, cells)) * 2 > rows.len();
        if left.iter().any(passes) {
            left.retain(passes);
        }
    };
    prefer(&|_, cells| cells.len() >= 2);
    prefer(&|_, cells| has_numbers(cells));
    prefer(&|separator, cells| {
        let has_dictionary = cells.get(2).is_some_and(|cell| cell.value().starts_with('{'));
        has_single_words(cells) && (separator != Spaces || has_dictionary)
    });
    let always_two = |separator| count(separator, &|cells| cells.len() == 2) == rows.len();
    match left[..] {
        [] => Err(rows[0].bad(
            "expected two ids, follower and followee, separated by a comma, semicolon, tab, pipe or spaces",
        )),
        [Pipe, Spaces] if always_two(Pipe) => Ok(Pipe),
        [Pipe, Spaces] if always_two(Spaces) => Ok(Spaces),
        [one @ Semicolon, other @ Comma, ..] | [one @ Pipe, other @ Spaces] => Err(rows[0].bad(format!(
            "the columns could be separated by {one} or by {other}; say which with --separator"
        ))),
        [first, ..] => Ok(first),
    }
}
