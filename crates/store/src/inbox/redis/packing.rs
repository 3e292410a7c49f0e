//! The bytes that Redis holds. Lua's numbers are doubles, so scripts only compare and copy these.
//!
//! An inbox is one list: a head, then references, oldest first. The head is the header or, during a
//! build, the nonce. Scripts tell the three apart by length: 17, 41 and 20 bytes.

use bytes::{Buf, BufMut};
use fanline_model::{Key, Mark, Position, Ref, Time, UserId};

use crate::inbox::{Epoch, Header, Slice, Ticket, Watermark};

pub const REFERENCE_BYTES: usize = 20;
pub const WATERMARK_BYTES: usize = 32;
pub const HEADER_BYTES: usize = 17;

// A head's first byte. trim.lua replaces any with `PARTIAL`.
const WHOLE: u8 = b'w';
const PARTIAL: u8 = b'-';
const BUILDING: u8 = b'b';

pub fn reference(reference: &Ref) -> [u8; REFERENCE_BYTES] {
    let mut packed = [0; REFERENCE_BYTES];
    let mut rest = &mut packed[..];
    rest.put_i64(reference.key.created_at.0);
    rest.put_i64(reference.key.position.0);
    rest.put_u32(reference.author.0);
    packed
}

fn read_reference(mut bytes: &[u8]) -> Ref {
    let key = Key { created_at: Time(bytes.get_i64()), position: Position(bytes.get_i64()) };
    Ref { key, author: UserId(bytes.get_u32()) }
}

pub fn watermark(mark: &Watermark) -> Vec<u8> {
    let fields = [mark.epoch.0 as i64, mark.position.0, mark.seen.position.0, mark.seen.tag];
    fields.map(i64::to_be_bytes).concat()
}

/// `None` for one that a script left broken.
pub fn read_watermark(mut bytes: &[u8]) -> Option<Watermark> {
    (bytes.len() == WATERMARK_BYTES).then(|| Watermark {
        epoch: Epoch(bytes.get_u64()),
        position: Position(bytes.get_i64()),
        seen: Mark { position: Position(bytes.get_i64()), tag: bytes.get_i64() },
    })
}

/// begin_build.lua adds the watermark.
pub fn nonce(nonce: u64) -> Vec<u8> {
    [&[BUILDING][..], &nonce.to_be_bytes()].concat()
}

pub fn head_while_building(ticket: &Ticket) -> Vec<u8> {
    [nonce(ticket.nonce), watermark(&ticket.watermark)].concat()
}

pub fn header(built_at: &Watermark, whole: bool) -> Vec<u8> {
    let mut packed = vec![if whole { WHOLE } else { PARTIAL }];
    packed.put_u64(built_at.epoch.0);
    packed.put_i64(built_at.position.0);
    packed
}

/// What read.lua gives.
pub type PackedSlice = (Vec<u8>, Vec<u8>, Vec<u8>, bool);

pub fn read_slice((watermark, head, entries, reaches_head): PackedSlice) -> Option<Slice> {
    if head.len() != HEADER_BYTES || entries.len() % REFERENCE_BYTES != 0 {
        return None;
    }
    let mut fields = &head[1..];
    Some(Slice {
        watermark: read_watermark(&watermark)?,
        header: Header { epoch: Epoch(fields.get_u64()), built: Position(fields.get_i64()) },
        entries: entries.chunks(REFERENCE_BYTES).map(read_reference).collect(),
        whole: reaches_head && head[0] == WHOLE,
    })
}
