//! Muted words. A word is spelt as a [`Topic`](crate::Topic) is, and so stands for that topic too.

use serde::Deserialize;
use unicode_normalization::char::is_combining_mark;
use utoipa::ToSchema;

use crate::{Time, topic::fold};

/// Keyboards differ in whether they put this after an emoji.
const EMOJI_SELECTOR: char = '\u{fe0f}';

#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WordMute {
    /// When the mute ends by itself. Without it, it lasts until it is deleted.
    pub until: Option<Time>,
}

/// A text in one letter case, with one space on each side of every word. A text has a muted word exactly if this form of
/// the one contains this form of the other.
///
/// Each sign counts as a word, and so does each character of a script that has no spaces.
pub fn searchable(text: &str) -> String {
    let (mut spaced, mut is_in_word) = (String::with_capacity(text.len() + 2), false);
    for character in fold(text).chars().filter(|character| *character != EMOJI_SELECTOR) {
        let goes_on = std::mem::replace(&mut is_in_word, forms_words(character)) && is_in_word;
        if !character.is_whitespace() {
            spaced.extend((!goes_on).then_some(' '));
            spaced.push(character);
        }
    }
    spaced + " "
}

fn forms_words(character: char) -> bool {
    (character.is_alphanumeric() || is_combining_mark(character)) && !is_written_without_spaces(character)
}

fn is_written_without_spaces(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{109f}' // Thai, Lao, Tibetan and Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{1950}'..='\u{1aaf}' // the Tai scripts
        | '\u{2e80}'..='\u{312f}' // radicals, kana and Bopomofo
        | '\u{3190}'..='\u{a4cf}' // Han and Yi
        | '\u{f900}'..='\u{faff}' // more Han
        | '\u{ff66}'..='\u{ff9f}' // half-width katakana
        | '\u{20000}'..='\u{3ffff}' // rare Han
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_whole_in_any_case_and_anywhere_in_a_script_without_spaces() {
        let cases = [
            ("cat", "A CAT's life", true),
            ("cat", "#Cat", true),
            ("cat", "concatenate cats", false),
            ("straße", "STRASSE", true),
            ("café", "CAFE\u{301}!", true),
            ("cafe", "café", false),
            ("new york", "New\n  York", true),
            ("new york", "new yorker", false),
            ("c++", "I like C++.", true),
            ("c++", "I like C.", false),
            ("кот", "Котлета", false),
            ("कम", "कमी", false),
            ("猫", "私は猫が好き", true),
            ("iphone", "新しいiPhoneを買った", true),
            ("แมว", "ฉันรักแมวมาก", true),
            ("❤", "so❤\u{fe0f}much", true),
        ];
        for (word, text, is_found) in cases {
            assert_eq!(searchable(text).contains(&searchable(word)), is_found, "{word} in {text}");
        }
    }
}
