//! Signed cursors. Each carries all of its walk's state, so it works on any node and after a restart.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Serialize, de::DeserializeOwned};
use sha2::Sha256;

use crate::model::{Code, Result};

const SIGNATURE_BYTES: usize = 12;

pub struct Signer(Hmac<Sha256>);

impl Signer {
    pub fn new(secret: &str) -> Signer {
        Signer(Hmac::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any size"))
    }

    /// `binding` names what the cursor is for: the kind of list, whose it is, and who reads it.
    pub fn sign(&self, binding: &[&str], state: &impl Serialize) -> String {
        let mut bytes = postcard::to_extend(state, Vec::with_capacity(64)).expect("a cursor is plain data");
        let signature = self.mac(binding, &bytes).finalize().into_bytes();
        bytes.extend_from_slice(&signature[..SIGNATURE_BYTES]);
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    /// `parameter` is where the request carried the cursor.
    pub fn open<T: DeserializeOwned>(&self, binding: &[&str], parameter: &str, cursor: &str) -> Result<T> {
        let open = || {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
            let (state, signature) = bytes.split_last_chunk::<SIGNATURE_BYTES>()?;
            self.mac(binding, state).verify_truncated_left(signature).ok()?;
            postcard::from_bytes(state).ok()
        };
        let foreign = || format!("{parameter}: not a value that this feed or list gave to this reader");
        open().ok_or_else(|| Code::InvalidCursor.because(foreign()))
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
