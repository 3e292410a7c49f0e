//! Which facts nodes share, and how each is packed. They are those that a page of a feed needs.

use std::hash::BuildHasher;

use fanline_model::{AuthorRow, Id, Order, Position, Source, UserId};
use fanline_store::inbox::redis::SharedKey;
use foldhash::fast::FixedState;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    counts::Engagers,
    fact::Sharing,
    item::Item,
    outbox::{Outbox, OutboxId},
    reacted::Reacted,
    relations::Relations,
    reposts::Reposted,
    users::Profile,
};

/// The key is a hash of the name, so the value says whose it is.
pub const NAMES: Sharing<Id, UserId> = Sharing {
    key: |name| key(b'n', FixedState::default().hash_one(name) as i64),
    pack: |name, user| pack(name, &(name.as_str(), user)).filter(|_| *user != UserId::STRANGER),
    unpack: |name, bytes, _| {
        postcard::from_bytes::<(&str, UserId)>(bytes)
            .ok()
            .filter(|(of, _)| *of == name.as_str())
            .map(|(_, user)| user)
    },
};

pub const AUTHORS: Sharing<UserId, AuthorRow> = Sharing { key: |user| key(b'a', *user), pack, unpack };

pub const PROFILES: Sharing<UserId, Profile> = Sharing { key: |user| key(b'u', *user), pack, unpack };

pub const REACTED: Sharing<UserId, Reacted> = Sharing { key: |user| key(b'r', *user), pack, unpack };

pub const ENGAGERS: Sharing<Position, Engagers> = Sharing { key: |post| key(b'e', post.0), pack, unpack };

pub const RELATIONS: Sharing<i64, Relations> = Sharing {
    key: |owner| key(b'f', *owner),
    pack,
    unpack: |owner, bytes, since| Some(unpack::<_, Relations>(owner, bytes, since)?.unchanged_since(since)),
};

pub const REPOSTED: Sharing<(UserId, Option<Position>), Reposted> = Sharing {
    key: |(user, post)| key(b's', *user).filter(|_| post.is_none()),
    pack,
    unpack: |user, bytes, since| Some(unpack::<_, Reposted>(user, bytes, since)?.unchanged_since(since)),
};

/// A long post is not shared.
pub const ITEMS: Sharing<Position, Option<Item>> = Sharing {
    key: |post| key(b'p', post.0),
    pack: |post, item| item.as_ref().and_then(Item::unread_bytes).is_none().then(|| pack(post, item))?,
    unpack: |post, bytes, since| {
        Some(unpack::<_, Option<Item>>(post, bytes, since)?.map(|item| item.unchanged_since(since)))
    },
};

/// Only a source's newest keys are shared.
pub const OUTBOXES: Sharing<OutboxId, Outbox> = Sharing {
    key: |id| match *id {
        (Source::Author(author), Order::Created) => key(b'o', author),
        (Source::Filed(filing), Order::Created) => key(b'g', filing.0),
        _ => None,
    },
    pack: |id, outbox| outbox.is_top().then(|| pack(id, outbox))?,
    unpack,
};

fn key(kind: u8, number: impl Into<i64>) -> Option<SharedKey> {
    Some(SharedKey { kind, number: number.into() })
}

fn pack<K, V: Serialize>(_: &K, value: &V) -> Option<Vec<u8>> {
    postcard::to_stdvec(value).ok()
}

fn unpack<K, V: DeserializeOwned>(_: &K, bytes: &[u8], _: Position) -> Option<V> {
    postcard::from_bytes(bytes).ok()
}
