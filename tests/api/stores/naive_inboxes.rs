//! The contract of `InboxStore` as plain lists.

use std::collections::HashMap;

use fanline_model::{Ref, UserId};
use fanline_store::inbox::{Header, Slice, Step, Ticket, Watermark, partition_of};

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Nonce(u64),
    Whole,
    Post(Ref),
}

#[derive(Default)]
pub struct NaiveInboxes {
    pub cap: usize,
    pub watermarks: HashMap<usize, Watermark>,
    headers: HashMap<UserId, Header>,
    lists: HashMap<UserId, Vec<Entry>>,
}

fn newest(list: &[Entry], count: usize) -> Vec<Entry> {
    list[list.len().saturating_sub(count)..].to_vec()
}

impl NaiveInboxes {
    pub fn new(cap: usize) -> NaiveInboxes {
        NaiveInboxes { cap, ..NaiveInboxes::default() }
    }

    pub fn advance(&mut self, step: &Step) -> Option<u64> {
        if self.watermarks.get(&step.partition) != step.from.as_ref() {
            return None;
        }
        let mut appended = 0;
        for (reader, post) in &step.pushes {
            if let Some(list) = self.lists.get_mut(reader) {
                list.push(Entry::Post(*post));
                *list = newest(list, self.cap);
                appended += 1;
            }
        }
        self.watermarks.insert(step.partition, step.to);
        Some(appended)
    }

    pub fn begin_build(&mut self, reader: UserId, nonce: u64) -> Option<Watermark> {
        let watermark = *self.watermarks.get(&partition_of(reader))?;
        self.lists.insert(reader, vec![Entry::Nonce(nonce)]);
        self.headers.remove(&reader);
        Some(watermark)
    }

    pub fn finish_build(&mut self, ticket: &Ticket, oldest_first: &[Ref], whole: bool) -> bool {
        let list = self.lists.get_mut(&ticket.reader).unwrap();
        if list[0] != Entry::Nonce(ticket.nonce) {
            return false;
        }
        let built = oldest_first.iter().copied().map(Entry::Post);
        list.splice(..1, whole.then_some(Entry::Whole).into_iter().chain(built));
        *list = newest(list, self.cap);
        let Watermark { epoch, position, .. } = ticket.watermark;
        self.headers.insert(ticket.reader, Header { epoch, built: position });
        true
    }

    pub fn read(&self, reader: UserId, count: usize) -> Option<Slice> {
        let (watermark, header) = (*self.watermarks.get(&partition_of(reader))?, *self.headers.get(&reader)?);
        let slice = newest(&self.lists[&reader], count);
        let posts =
            slice.iter().filter_map(|entry| if let Entry::Post(post) = entry { Some(*post) } else { None });
        Some(Slice { watermark, header, entries: posts.collect(), whole: slice.contains(&Entry::Whole) })
    }
}
