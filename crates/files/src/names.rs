//! Compares the names of columns, whatever their letter case and punctuation.

/// `Created At` and `created_at` are the same.
pub fn plain_name(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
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
        words.split(' ').any(|word| stems.contains(&Some(word)))
    })
}
