use rand::{RngExt, seq::IndexedRandom};

use super::Random;

const WORDS: [&str; 32] = [
    "morning", "coffee", "the", "train", "was", "late", "again", "reading", "about", "rivers", "and", "maps",
    "today", "finally", "shipped", "a", "small", "garden", "with", "friends", "rain", "over", "harbour",
    "new", "recipe", "for", "bread", "walking", "home", "through", "autumn", "music",
];

/// 5 to 35 words, about 120 bytes on average, with nothing that JSON would escape.
pub fn sentence(random: &mut Random) -> String {
    let words = random.random_range(5..=35);
    (0..words).filter_map(|_| WORDS.choose(random).copied()).collect::<Vec<_>>().join(" ")
}
