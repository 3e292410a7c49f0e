//! The nodes of one installation must have an API key in common.

use anyhow::ensure;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use crate::{
    migrations::{set, setting},
    sql::Connection,
};

/// Salted hashes of the keys of the node that started last, with spaces between.
const SETTING: &str = "key_hash";

/// A node that shares no key with its peers would refuse every request that they accept. So a key is changed
/// in two rounds of restarts: from the old key to both, and from both to the new one.
pub fn agree(db: &mut dyn Connection, salt: &str, keys: &[String], replace: bool) -> anyhow::Result<()> {
    let hash =
        |key| BASE64_URL_SAFE_NO_PAD.encode(Sha256::new().chain_update(salt).chain_update(key).finalize());
    let ours: Vec<String> = keys.iter().map(hash).collect();
    let to_store = ours.join(" ");
    db.begin_migration()?;
    let stored = setting(db, SETTING)?;
    if let Some(theirs) = &stored {
        ensure!(
            replace || theirs.split(' ').any(|hash| ours.iter().any(|own| own == hash)),
            "this node's API key is not the one that the other nodes have: give every node the same \
             FANLINE_API_KEY; to change the key, also give the old one as FANLINE_OLD_API_KEY, or use \
             --replace-key if it is lost"
        );
    }
    if stored.as_ref() != Some(&to_store) {
        set(db, SETTING, &to_store)?;
    }
    Ok(db.commit()?)
}
