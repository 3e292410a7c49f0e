//! The names of keys: `fanline:NAMESPACE:{TAG}:…`, where each partition has a hash tag of its own.

use std::sync::LazyLock;

use fanline_model::UserId;
use redis::Cmd;

use super::SharedKey;
use crate::inbox::{PARTITIONS, partition_of};

const SLOTS: usize = 16_384;

/// Each partition's tag is the first number whose Cluster slot lies in the middle of that partition's
/// share of the slots. Shards with equal ranges then hold equal numbers of partitions.
static TAGS: LazyLock<[String; PARTITIONS]> = LazyLock::new(|| {
    std::array::from_fn(|partition| {
        let middle = (2 * partition + 1) * SLOTS / (2 * PARTITIONS);
        let mut tags = (0u32..).map(|number| number.to_string());
        tags.find(|tag| slot_of_tag(tag).abs_diff(middle) < 16).expect("every slot has tags")
    })
});

/// CRC-16/XMODEM, as the Cluster specification has it.
fn slot_of_tag(tag: &str) -> usize {
    let shift = |crc: u16, _| if crc & 0x8000 == 0 { crc << 1 } else { (crc << 1) ^ 0x1021 };
    let crc = tag.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ (u16::from(byte) << 8), shift));
    usize::from(crc) % SLOTS
}

pub fn slot_of(partition: usize) -> usize {
    slot_of_tag(&TAGS[partition])
}

#[derive(Clone)]
pub struct Keys {
    prefixes: [String; PARTITIONS],
}

impl Keys {
    pub fn new(namespace: &str) -> Keys {
        Keys { prefixes: TAGS.each_ref().map(|tag| format!("fanline:{namespace}:{{{tag}}}:")) }
    }

    fn named(&self, partition: usize, name: &str) -> String {
        [&self.prefixes[partition], name].concat()
    }

    pub fn watermark(&self, partition: usize) -> String {
        self.named(partition, "watermark")
    }

    pub fn roster(&self, partition: usize) -> String {
        self.named(partition, "roster")
    }

    /// Ends with the reader's number, which advance.lua reads.
    pub fn inbox(&self, reader: UserId) -> String {
        self.named(partition_of(reader), itoa::Buffer::new().format(reader.0))
    }

    pub fn snapshot(&self, partition: usize, id: u128) -> String {
        self.named(partition, &format!("snapshot:{id:x}"))
    }

    /// Each release has its own, since it may pack entries differently.
    pub fn stamp(&self, partition: usize) -> String {
        self.named(partition, concat!(env!("CARGO_PKG_VERSION"), ":stamp"))
    }

    /// Adds the keys of entries of the shared cache to a command.
    pub fn add_entries(&self, command: &mut Cmd, partition: usize, entries: impl Iterator<Item = SharedKey>) {
        let mut key = self.prefixes[partition].clone().into_bytes();
        for SharedKey { kind, number } in entries {
            key.truncate(self.prefixes[partition].len());
            key.extend(itoa::Buffer::new().format(number).bytes().chain([kind]));
            command.arg(&key[..]);
        }
    }

    pub fn nodes(&self, partition: usize) -> String {
        self.named(partition, "nodes")
    }

    pub fn lease(&self, partition: usize) -> String {
        self.named(partition, "lease")
    }

    /// Never exists.
    pub fn probe(&self, partition: usize) -> String {
        self.named(partition, "probe")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_those_of_the_cluster_specification() {
        assert_eq!(slot_of_tag("123456789"), 0x31C3);
    }

    #[test]
    fn equal_shards_get_equal_shares_of_the_partitions() {
        for shards in 1..=PARTITIONS {
            for shard in 0..shards {
                let held =
                    (0..PARTITIONS).filter(|partition| slot_of(*partition) * shards / SLOTS == shard).count();
                assert!(
                    (PARTITIONS / shards..=PARTITIONS.div_ceil(shards)).contains(&held),
                    "{shard} of {shards}"
                );
            }
        }
    }
}
