//! The nodes of one installation must agree on the API key.

use anyhow::bail;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use crate::{
    migrations::{set, setting},
    sql::Connection,
};

/// A node with another key would refuse the tokens that its peers accept. Only a salted hash is stored.
pub fn agree(db: &mut dyn Connection, salt: &str, keys: &[String], replace: bool) -> anyhow::Result<()> {
    let ours =
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::new().chain_update(salt).chain_update(&keys[0]).finalize());
    db.begin_migration()?;
    match setting(db, "key_hash")? {
        Some(theirs) if theirs == ours => {}
        Some(_) if !replace => bail!(
            "this node's API key is not the one that the database was set up with: give every node the same \
             FANLINE_API_KEY, or change the key with --replace-key"
        ),
        _ => set(db, "key_hash", &ours)?,
    }
    Ok(db.commit()?)
}
