//! Turns the cast's lines into text.

use std::collections::{HashMap, VecDeque};

use rand::seq::{IndexedRandom, SliceRandom};

use crate::generate::Random;

type Lines = &'static [&'static str];

/// The latest texts, which are not said again word for word if a few more tries can help it.
const MEMORY: usize = 150;
const TRIES: usize = 8;

/// Deals each set of lines like a deck of cards, so that all are said before any is said again.
#[derive(Default)]
pub struct Script {
    decks: HashMap<Lines, Vec<&'static str>>,
    said: VecDeque<String>,
}

impl Script {
    pub fn say(&mut self, lines: Lines, random: &mut Random) -> String {
        let deck = self.decks.entry(lines).or_default();
        if deck.is_empty() {
            deck.extend(lines);
            deck.shuffle(random);
        }
        let line = deck.pop().unwrap_or_default();
        let fresh = (0..TRIES).map(|_| fill_in(line, random)).find(|text| !self.said.contains(text));
        let text = fresh.unwrap_or_else(|| fill_in(line, random));
        self.said.truncate(MEMORY - 1);
        self.said.push_front(text.clone());
        text
    }
}

/// Replaces each `{a|b}` with one of its choices.
fn fill_in(line: &str, random: &mut Random) -> String {
    let choose = |part: &str| {
        let choices: Vec<&str> = part.split('|').collect();
        choices.choose(random).copied().unwrap_or_default().to_owned()
    };
    line.split(['{', '}']).map(choose).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_line_is_said_before_any_is_repeated_and_then_in_other_words() {
        let (mut script, mut random) = (Script::default(), crate::generate::random(1, "test"));
        let mut said = BTreeSet::new();
        for _ in 0..2 {
            let mut round = [(); 2].map(|()| script.say(&["A {b|c}.", "{D|E} f."], &mut random));
            round.sort();
            assert!(round[0].starts_with('A') && round[1].ends_with("f."), "{round:?}");
            said.extend(round);
        }
        assert_eq!(Vec::from_iter(said), ["A b.", "A c.", "D f.", "E f."]);
    }
}
