//! Compares the names of columns, whatever their letter case and punctuation.

/// The words of names such as `inserted_at` and `date_created`: what happened, and when.
const EVENTS: &str =
    "create created creation insert inserted pub publish published publication post posted sent";
const MOMENTS: &str = "at on date time timestamp ts utc gmt unix epoch ms";

/// `Created At` and `created_at` are the same.
pub fn plain_name(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A column by its name, or by its number from 1.
pub fn column_named(header: &[impl AsRef<str>], name: &str) -> Option<usize> {
    let (names, plain) = (|| header.iter().map(AsRef::as_ref), plain_name(name));
    let alike = || names().position(|other| !plain.is_empty() && plain_name(other) == plain);
    names()
        .position(|other| other == name)
        .or_else(alike)
        .or_else(|| name.parse::<usize>().ok()?.checked_sub(1))
}

/// Whether a name such as `is_deleted`, `deletedAt` or `ISDELETED` has one of these space-separated words.
pub fn has_word(name: &str, words: &str) -> bool {
    let (mut spaced, mut after_lowercase) = (String::new(), false);
    for character in name.chars() {
        if after_lowercase && character.is_uppercase() {
            spaced.push(' ');
        }
        after_lowercase = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    spaced.split(|it: char| !it.is_alphanumeric()).any(|part| {
        let stems = [Some(part), part.strip_prefix("is"), part.strip_suffix("at"), part.strip_suffix("id")];
        words.split_whitespace().any(|word| stems.contains(&Some(word)))
    })
}

/// Takes a [`plain_name`].
pub fn is_creation_time(name: &str) -> bool {
    fn is_made_of(name: &str, words: &str) -> bool {
        name.is_empty()
            || words.split(' ').filter_map(|it| name.strip_prefix(it)).any(|rest| is_made_of(rest, words))
    }
    (3..32).contains(&name.len())
        && is_made_of(name, &format!("{MOMENTS} {EVENTS}"))
        && !is_made_of(name, EVENTS)
}
