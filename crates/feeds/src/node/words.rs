//! A reader's muted words, and texts in the form in which they are looked for. Both are made off the node's lock, so
//! that judging a post takes one pass over its text however many words there are.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use fanline_model::{Position, Result, Time, TopicId, UserId, searchable};
use fanline_store::{read::muted_words, tables::EdgeRow};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

#[derive(Clone)]
pub struct MutedWords {
    words: AhoCorasick,
    topics: Box<[TopicId]>,
    /// When the first of them ends.
    pub until: Option<Time>,
}

impl MutedWords {
    pub fn are_in(&self, text: &SearchableText) -> bool {
        self.words.is_match(&*text.text)
    }

    pub fn has_topic(&self, topic: TopicId) -> bool {
        self.topics.binary_search(&topic).is_ok()
    }

    fn new(rows: Vec<EdgeRow>) -> MutedWords {
        let words = rows.iter().filter_map(|row| row.label.as_deref()).map(searchable);
        // The faster kind would take a kilobyte for each letter.
        let words = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(words);
        let mut topics: Box<[_]> = rows.iter().map(|row| TopicId(row.other)).collect();
        topics.sort_unstable();
        let until = rows.iter().filter_map(|row| row.expires_at).min();
        MutedWords { words: words.expect("the words are few and short"), topics, until }
    }
}

impl Fact for MutedWords {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, readers: &[UserId]) -> Result<Vec<MutedWords>> {
        Ok(muted_words::of(snapshot.db, readers, Time::now())?.into_iter().map(MutedWords::new).collect())
    }
}

impl HeapBytes for MutedWords {
    fn heap_bytes(&self) -> usize {
        512 + self.words.memory_usage() + size_of_val(&*self.topics)
    }
}

/// Of a post or a comment. The log keeps only a post's current.
#[derive(Clone)]
pub struct SearchableText {
    text: Arc<str>,
    pub read_at: Position,
}

impl Fact for SearchableText {
    type Key = Position;
    const MOST_IN_A_LOAD: usize = 256;

    fn load(snapshot: &mut Snapshot, positions: &[Position]) -> Result<Vec<SearchableText>> {
        let keep =
            |text: String| SearchableText { text: searchable(&text).into(), read_at: snapshot.position };
        Ok(muted_words::texts(snapshot.db, positions)?.into_iter().map(keep).collect())
    }
}

impl HeapBytes for SearchableText {
    fn heap_bytes(&self) -> usize {
        16 + self.text.len()
    }
}
