//! Signed cursors. Each carries all of its walk's state, so it works on any node and after a restart.
//!
//! The state is also encrypted, with the signature as its nonce: it may point at a hidden post, and count them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use fanline_model::{Code, Result};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Serialize, de::DeserializeOwned};
use sha2::Sha256;

const SIGNATURE_BYTES: usize = 12;

pub struct Signer(Hmac<Sha256>);

impl Signer {
    pub fn new(secret: &str) -> Signer {
        Signer(Hmac::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any size"))
    }

    /// `binding` names what the cursor is for: the kind of list, whose it is, and who reads it.
    pub fn sign(&self, binding: &[&str], state: &impl Serialize) -> String {
        let mut bytes = postcard::to_extend(state, Vec::with_capacity(64)).expect("a cursor is plain data");
        // So that its length says nothing either. Decoding ignores what is left over.
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let signature = self.mac(binding, &bytes).finalize().into_bytes();
        self.mask(&mut bytes, &signature[..SIGNATURE_BYTES]);
        bytes.extend_from_slice(&signature[..SIGNATURE_BYTES]);
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    /// `parameter` is where the request carried the cursor.
    pub fn open<T: DeserializeOwned>(&self, binding: &[&str], parameter: &str, cursor: &str) -> Result<T> {
        let open = || {
            let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
            let (state, signature) = bytes.split_last_chunk_mut::<SIGNATURE_BYTES>()?;
            self.mask(state, signature);
            self.mac(binding, state).verify_truncated_left(signature).ok()?;
            postcard::from_bytes(state).ok()
        };
        let foreign = || format!("{parameter}: not a value that this feed or list gave to this reader");
        open().ok_or_else(|| Code::InvalidCursor.because(foreign()))
    }

    /// Its own inverse.
    fn mask(&self, state: &mut [u8], signature: &[u8]) {
        for (number, block) in (0u16..).zip(state.chunks_mut(32)) {
            let mac =
                self.0.clone().chain_update([2]).chain_update(signature).chain_update(number.to_le_bytes());
            block.iter_mut().zip(mac.finalize().into_bytes()).for_each(|(byte, mask)| *byte ^= mask);
        }
    }

    fn mac(&self, binding: &[&str], state: &[u8]) -> Hmac<Sha256> {
        let mut mac = self.0.clone();
        // Ids hold no control characters, so these separators cannot be forged.
        for part in binding {
            mac.update(part.as_bytes());
            mac.update(&[0]);
        }
        mac.chain_update([1]).chain_update(state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_shows_nothing_of_its_state_and_opens_only_where_it_was_made() {
        let (signer, state) =
            (Signer::new("secret"), "a hidden post, and more than one block of it".to_owned());
        let cursor = signer.sign(&["next", "ada"], &state);
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(&cursor).unwrap();
        assert!(!bytes.windows(4).any(|part| state.as_bytes().windows(4).any(|plain| plain == part)));
        assert_eq!(signer.open(&["next", "ada"], "cursor", &cursor), Ok(state));
        assert!(signer.open::<String>(&["next", "bob"], "cursor", &cursor).is_err());
    }
}
