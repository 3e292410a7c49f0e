//! The end of the log, as far back as a watermark or a build is likely to ask.

use std::collections::VecDeque;

use fanline_model::{Mark, Position, Ref};

const KEPT: usize = 1 << 16;

pub struct Recent {
    marks: VecDeque<Mark>,
    deletes: VecDeque<(Position, Ref)>,
    /// Every delete after this position is in `deletes`.
    deletes_from: Position,
}

impl Recent {
    pub(super) fn starting_at(mark: Mark) -> Recent {
        Recent { marks: [mark].into(), deletes: VecDeque::new(), deletes_from: mark.position }
    }

    pub(super) fn push_mark(&mut self, mark: Mark) {
        if self.marks.len() == KEPT {
            self.marks.pop_front();
        }
        self.marks.push_back(mark);
    }

    pub(super) fn push_delete(&mut self, at: Position, post: Ref) {
        if self.deletes.len() == KEPT {
            self.deletes_from = self.deletes.pop_front().expect("it is full").0;
        }
        self.deletes.push_back((at, post));
    }

    pub fn end(&self) -> Mark {
        *self.marks.back().expect("there is always a mark")
    }

    /// False also for a mark that is too old to remember, which only makes a read pull.
    pub fn holds(&self, mark: Mark) -> bool {
        let found = || self.marks.binary_search_by_key(&mark.position, |it| it.position);
        mark == self.end() || found().is_ok_and(|index| self.marks[index] == mark)
    }

    /// False also for a commit that is too old to remember.
    pub fn has_commit_at(&self, position: Position) -> bool {
        self.marks.binary_search_by_key(&position, |mark| mark.position).is_ok()
    }

    /// Where the first commit after a position stands. `None` if there is none, or it is too far back to say.
    pub fn first_after(&self, position: Position) -> Option<Position> {
        let index = self.marks.partition_point(|mark| mark.position <= position);
        self.marks.get(index).filter(|_| index > 0).map(|mark| mark.position)
    }

    /// `None` if the position is too far back to say.
    pub fn deleted_after(&self, position: Position) -> Option<impl Iterator<Item = Ref>> {
        let later = self.deletes.iter().rev().take_while(move |(at, _)| *at > position);
        (position >= self.deletes_from).then(|| later.map(|(_, post)| *post))
    }
}
