//! Who engaged with which post. A file of these is read as `fanline import reactions` reads it.

use fanline_files::{BadLine, Entry, Item, Reader};
use fanline_model::{Id, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Engagement {
    pub line: u64,
    pub user: Id,
    pub post: Id,
    pub kind: Option<String>,
    /// Every row of a file has one, or none has.
    pub time: Option<Time>,
}

/// Takes a reader of reactions.
pub fn engagements(reader: Reader) -> Result<Vec<Engagement>, BadLine> {
    let (has_kinds, has_times) = (reader.has("kind"), reader.has("created_at"));
    let read = |Entry { place, item }| match item {
        Item::Reaction(reaction) if has_times && reaction.created_at.is_none() => {
            Err(BadLine { place, cause: "created_at: the cell is empty".into() })
        }
        Item::Reaction(reaction) => Ok(Engagement {
            line: place.line,
            user: reaction.user,
            post: reaction.post,
            kind: has_kinds.then_some(reaction.kind),
            time: reaction.created_at,
        }),
        _ => Err(BadLine {
            place,
            cause: "comment: only posts count; pass --where or --ignore for that column".into(),
        }),
    };
    reader.map(|entry| read(entry?)).collect()
}
