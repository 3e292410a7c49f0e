//! Keeps a post from coming in both parts of `for-you`.
//!
//! The parts have no post in common, unless the reader follows, unfollows, joins or leaves something during the walk.
//! A walk cannot list all that it has shown, so it keeps a Bloom filter of that, and asks it only after such a change.

use fanline_model::Position;
use serde::{Deserialize, Serialize};

use super::blend::Part;
use crate::feed::sources::Sources;

const FILTER_BYTES: usize = 512;

#[derive(Serialize, Deserialize)]
pub struct Overlap {
    /// The [`fingerprint`] of the reader's sources, until it changes.
    sources: Option<u64>,
    recalled: Vec<u8>,
}

pub fn fingerprint(sources: &Sources) -> u64 {
    let links = sources.topics.iter().chain(sources.groups).map(|link| link.other as u64);
    sources.authors.iter().map(|author| author.0.into()).chain(links).fold(0, |sum, end| sum ^ scramble(end))
}

impl Overlap {
    pub fn new(fingerprint: u64) -> Overlap {
        Overlap { sources: Some(fingerprint), recalled: vec![0; FILTER_BYTES] }
    }

    pub fn note_sources(&mut self, fingerprint: u64) {
        self.sources.take_if(|first| *first != fingerprint);
    }

    pub fn note_post(&mut self, part: Part, post: Position) {
        bits(part, post).into_iter().for_each(|bit| self.recalled[bit / 8] |= 1 << (bit % 8));
    }

    /// Whether a post that one part has found may have been in the other.
    pub fn may_repeat(&self, part: Part, post: Position) -> bool {
        let other = if part == Part::Followed { Part::Recommended } else { Part::Followed };
        self.sources.is_none()
            && bits(other, post).iter().all(|bit| self.recalled[bit / 8] >> (bit % 8) & 1 == 1)
    }
}

fn bits(part: Part, post: Position) -> [usize; 4] {
    let hash = scramble((post.0 as u64) << 1 | part as u64);
    [0, 16, 32, 48].map(|shift| (hash >> shift) as usize % (FILTER_BYTES * 8))
}

/// A hash that every node agrees on.
fn scramble(number: u64) -> u64 {
    (0..3).fold(number, |hash, _| {
        let product = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    })
}
