//! What a walk has recommended, in a size that does not grow with the walk.
//!
//! Each window after the first also takes the next stretch of all posts, in order of commit. Everything above that sweep
//! has had its turn, so only the recommendations below it need remembering.

use fanline_model::Position;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Explored {
    /// The sweep has dealt with every post from here up.
    pub below: Position,
    /// The posts below that which have left the window, latest first, each as its distance from the one before.
    gaps: Vec<u64>,
    pub has_begun: bool,
    pub is_at_end: bool,
}

impl Explored {
    pub fn nothing(head: Position) -> Explored {
        Explored { below: Position(head.0 + 1), gaps: Vec::new(), has_begun: false, is_at_end: false }
    }

    pub fn taken(&self) -> impl Iterator<Item = Position> {
        self.gaps.iter().scan(self.below, |post, gap| {
            post.0 -= *gap as i64;
            Some(*post)
        })
    }

    /// These are not to be recommended again.
    pub fn take(&mut self, mut posts: Vec<Position>) {
        if !posts.is_empty() {
            posts.extend(self.taken());
            self.remember(posts);
        }
    }

    pub fn swept_to(&mut self, below: Position) {
        let taken = self.taken().collect();
        self.below = below;
        self.remember(taken);
    }

    fn remember(&mut self, mut posts: Vec<Position>) {
        posts.retain(|post| *post < self.below);
        posts.sort_unstable();
        posts.dedup();
        let mut above = self.below;
        self.gaps = posts
            .into_iter()
            .rev()
            .map(|post| std::mem::replace(&mut above, post).0.abs_diff(post.0))
            .collect();
    }
}
