//! Shows users' text in a terminal as text: nothing in it can move the cursor, recolour or reorder.

use std::{
    fmt::Write as _,
    io::{self, Write as _},
};

use serde_json::Value;

/// Control characters, and those that break a line or turn its direction.
fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line. The escapes are JSON's, so compact JSON stays the same JSON.
pub fn safe(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            let _ = write!(shown, "\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Prints a line. A reader that has had enough, as `head` does, is no error.
pub fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// `1768135` as `1,768,135`.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A page of a feed, as the API gives it, for people to read.
pub fn page(page: &Value) -> String {
    let items = page["items"].as_array().map_or(&[][..], Vec::as_slice);
    if items.is_empty() {
        return "No posts.".into();
    }
    items.iter().map(|item| post(item).join("\n")).collect::<Vec<_>>().join("\n\n")
}

/// Everything below the heading is indented, so that a text cannot pass for another post.
fn post(post: &Value) -> Vec<String> {
    let field = |name: &str| post[name].as_str().unwrap_or_default();
    let minute = field("created_at").get(..16).unwrap_or_default().replace('T', " ");
    let mut heading = vec![field("author").to_owned(), format!("{minute} UTC")];
    let original = Some(&post["repost_of"]).filter(|it| it.is_object());
    let notes = [
        (field("kind") != "post").then(|| field("kind")),
        post["audience"]["to"].as_str().filter(|to| *to != "public").map(|to| match to {
            "only" => "chosen readers",
            _ => to,
        }),
        post["edited_at"].is_string().then_some("edited"),
        original.filter(|_| field("text").is_empty()).map(|_| "reposted"),
    ];
    heading.extend(notes.into_iter().flatten().map(str::to_owned));
    heading.push(format!("id {}", field("id")));

    let mut body: Vec<String> = field("text").lines().map(|line| safe(&line.replace('\t', "    "))).collect();
    if body.is_empty() && !post["data"].is_null() {
        body.push(safe(&post["data"].to_string()));
    }
    body.extend(original.into_iter().flat_map(self::post).map(|line| format!("| {line}")));
    let reactions = post["reactions"].as_object().into_iter().flatten();
    let mut tallies: Vec<String> = reactions.map(|(kind, count)| format!("{count} {kind}")).collect();
    match post["comments"].as_u64() {
        None | Some(0) => {}
        Some(1) => tallies.push("1 comment".into()),
        Some(comments) => tallies.push(format!("{comments} comments")),
    }
    if !tallies.is_empty() {
        body.push(safe(&format!("[{}]", tallies.join(", "))));
    }
    std::iter::once(safe(&heading.join(" · "))).chain(body.iter().map(|line| format!("  {line}"))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_page_shows_hostile_text_as_text() {
        let time = "2026-01-31T09:30:00.000000Z";
        let original = json!({"id": "p1", "author": "ada\u{202e}", "kind": "photo", "created_at": time,
            "text": "\u{1b}[2Jone\r\ntwo\rthree\u{9b}", "reactions": {"like": 2}, "comments": 1});
        let repost = json!({"id": "p2", "author": "bob", "kind": "post", "created_at": time, "text": "",
            "repost_of": original});
        let shown = [
            "bob · 2026-01-31 09:30 UTC · reposted · id p2",
            r"  | ada\u202e · 2026-01-31 09:30 UTC · photo · id p1",
            r"  |   \u001b[2Jone",
            r"  |   two\u000dthree\u009b",
            "  |   [2 like, 1 comment]",
        ];
        assert_eq!(page(&json!({"items": [repost]})), shown.join("\n"));
    }

    #[test]
    fn escaped_json_is_the_same_json() {
        let value = json!({"text": "\\\u{7f}\u{9b}\u{2028}é"});
        let shown = safe(&value.to_string());
        assert!(!shown.contains(is_unsafe));
        assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), value);
    }
}
