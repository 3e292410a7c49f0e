//! Short lists within a budget of bytes. The lists that have gone longest without an addition make room.

use std::{collections::VecDeque, hash::Hash};

use foldhash::HashMap;

const LONGEST_LIST: usize = 256;

/// Which end of the lists an addition goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    Newest,
    /// Older than all that is held, so it never pushes anything out.
    Oldest,
}

pub struct List<T> {
    /// Oldest first.
    pub latest: VecDeque<T>,
    /// With those that did not fit in `latest`.
    pub total: u32,
    /// Whether it has grown since it last joined the queue.
    has_grown: bool,
}

pub struct Table<K, T> {
    lists: HashMap<K, List<T>>,
    /// Every key once. The first is the next to go, unless it has grown.
    queue: VecDeque<K>,
    bytes: usize,
    budget: usize,
}

impl<K: Copy + Eq + Hash, T> Table<K, T> {
    /// The map and the queue grow by doubling, and so may be mostly empty.
    const BYTES_OF_A_KEY: usize = 3 * size_of::<(K, List<T>)>() + 2 * size_of::<K>();

    pub fn new(budget: usize) -> Self {
        Table { lists: HashMap::default(), queue: VecDeque::new(), bytes: 0, budget }
    }

    pub fn get(&self, key: &K) -> Option<&List<T>> {
        self.lists.get(key)
    }

    /// For changing or removing what is in a list.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut List<T>> {
        self.lists.get_mut(key)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= self.budget
    }

    pub fn add(&mut self, key: K, value: T, age: Age) {
        if age == Age::Oldest && self.is_full() {
            return;
        }
        let list = self.lists.entry(key).or_insert_with(|| {
            self.bytes += Self::BYTES_OF_A_KEY;
            match age {
                Age::Newest => self.queue.push_back(key),
                Age::Oldest => self.queue.push_front(key),
            }
            List { latest: VecDeque::new(), total: 0, has_grown: false }
        });
        let (capacity, is_long) = (list.latest.capacity(), list.latest.len() == LONGEST_LIST);
        list.total = list.total.saturating_add(1);
        match age {
            Age::Newest => {
                list.has_grown = !list.latest.is_empty();
                list.latest.drain(..usize::from(is_long));
                list.latest.push_back(value);
            }
            Age::Oldest if is_long => {}
            Age::Oldest => list.latest.push_front(value),
        }
        self.bytes += (list.latest.capacity() - capacity) * size_of::<T>();
        if age == Age::Newest {
            self.make_room();
        }
    }

    fn make_room(&mut self) {
        // An addition spares only so many, or one could take a turn through the whole queue.
        let mut chances = 64;
        while self.bytes > self.budget
            && let Some(key) = self.queue.pop_front()
        {
            let list = self.lists.get_mut(&key).expect("each key in the queue has a list");
            if std::mem::take(&mut list.has_grown) && chances > 0 {
                chances -= 1;
                self.queue.push_back(key);
            } else {
                self.bytes -= Self::BYTES_OF_A_KEY + list.latest.capacity() * size_of::<T>();
                self.lists.remove(&key);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_to_its_budget_and_keeps_the_lists_that_grow() {
        let mut table = Table::<u32, u32>::new(50_000);
        for n in 1..20_000 {
            table.add(n, n, Age::Newest);
            table.add(0, n, Age::Newest);
            assert!(table.bytes() <= 50_000);
        }
        let busy = table.get(&0).unwrap();
        assert_eq!((busy.total, busy.latest.len(), busy.latest.back()), (19_999, 256, Some(&19_999)));
        assert!(table.get(&19_999).is_some() && table.get(&19_000).is_none());

        (30_000..31_000).for_each(|n| table.add(n, n, Age::Oldest));
        assert!(table.get(&19_999).is_some() && table.get(&30_999).is_none());
    }
}
