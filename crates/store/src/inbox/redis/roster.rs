//! A partition's roster: a bitmap of the readers who may have an inbox, so that a step need not name the others.
//!
//! A build sets a bit, and a push that finds no inbox clears it. A roster that was lost is made again only with a
//! new epoch, since it would otherwise lack inboxes that count. Without one, a step names every follower.

use fanline_model::UserId;

use crate::inbox::{PARTITIONS, Step};

/// A step with fewer references costs less than the call for a roster.
const FEWEST_REFERENCES: usize = 16;
/// Redis passes over about this many of a roster's bytes in the time that one needless push takes.
const BYTES_FOR_A_PUSH: usize = 256;

/// advance.lua works it out too.
pub fn bit_of(reader: UserId) -> usize {
    reader.0 as usize / PARTITIONS
}

pub fn is_worth_reading(step: &Step) -> bool {
    let bytes = step.pushes.last().map_or(0, |(reader, _)| bit_of(*reader) / 8);
    step.pushes.len() >= FEWEST_REFERENCES + bytes / BYTES_FOR_A_PUSH
}

/// Redis counts a byte's bits from the top.
pub fn lists(roster: &[u8], reader: UserId) -> bool {
    let bit = bit_of(reader);
    roster.get(bit / 8).is_some_and(|byte| byte & (0x80 >> (bit % 8)) != 0)
}
