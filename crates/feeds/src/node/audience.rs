//! A post's audience as a node keeps it. Its lists go by name, so they hold for users who do not exist yet.

use std::{
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use fanline_model::{AudienceSpec, Id, Reach};
use serde::{Deserialize, Serialize};

use super::cache::HeapBytes;

/// It is packed as its JSON, since each process has hashes of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Box<str>", try_from = "Box<str>")]
pub struct Audience {
    pub to: Reach,
    only: Box<[NameHash]>,
    except: Box<[NameHash]>,
    /// As its author is shown it.
    pub json: Box<str>,
}

/// Stands for a name of up to 255 bytes in eight. Its key is this process's secret, so nobody can make two collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NameHash(u64);

impl NameHash {
    pub fn of(name: &Id) -> NameHash {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        NameHash(KEY.hash_one(name))
    }
}

impl Audience {
    pub fn new(spec: &AudienceSpec) -> Audience {
        let sorted = |names: &[Id]| {
            let mut hashes: Box<[_]> = names.iter().map(NameHash::of).collect();
            hashes.sort_unstable();
            hashes
        };
        let json = serde_json::to_string(spec).expect("an audience is JSON").into();
        Audience { to: spec.to, only: sorted(spec.only()), except: sorted(spec.except()), json }
    }

    pub fn lists(&self, name: NameHash) -> bool {
        self.only.binary_search(&name).is_ok()
    }

    pub fn has_exceptions(&self) -> bool {
        !self.except.is_empty()
    }

    pub fn excepts(&self, name: NameHash) -> bool {
        self.except.binary_search(&name).is_ok()
    }
}

impl From<Audience> for Box<str> {
    fn from(audience: Audience) -> Box<str> {
        audience.json
    }
}

impl TryFrom<Box<str>> for Audience {
    type Error = serde_json::Error;

    fn try_from(json: Box<str>) -> Result<Audience, Self::Error> {
        Ok(Audience::new(&serde_json::from_str(&json)?))
    }
}

impl HeapBytes for Audience {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.only) + size_of_val(&*self.except) + self.json.len()
    }
}
