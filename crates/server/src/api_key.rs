//! The API key: from `FANLINE_API_KEY`, or from a file in the data folder that only its owner can read.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

pub const VARIABLE: &str = "FANLINE_API_KEY";
/// A key that a server accepts too, while the key is being changed.
pub const OLD_VARIABLE: &str = "FANLINE_OLD_API_KEY";
pub const FILE: &str = "api-key";
const SHORTEST: usize = 32;

pub fn from_environment(variable: &str) -> Option<String> {
    std::env::var_os(variable).map(|key| key.to_string_lossy().into_owned())
}

/// The key as a client finds it.
pub fn read(folder: &Path) -> Result<String> {
    from_environment(VARIABLE).map_or_else(|| read_file(folder), |key| checked(&key, VARIABLE))
}

/// The keys that a server accepts, the current one first.
pub fn accepted(given: Option<&str>, old: Option<&str>, folder: &Path) -> Result<Vec<String>> {
    // A compose file passes on a variable that is not set as an empty one.
    let old = old.filter(|key| !key.is_empty()).map(|key| checked(key, OLD_VARIABLE)).transpose()?;
    Ok([establish(given, folder)?].into_iter().chain(old).collect())
}

/// A server's first start makes a key, unless it is `given` one.
fn establish(given: Option<&str>, folder: &Path) -> Result<String> {
    if let Some(key) = given {
        return checked(key, VARIABLE);
    }
    let path = folder.join(FILE);
    if !path.exists() {
        // Written aside with mode 0600 and then renamed, so that a crash cannot leave half a key.
        let write = || -> std::io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()))?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path)
                .map(drop)
                .or_else(|failure| if path.exists() { Ok(()) } else { Err(failure.error) })
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    read_file(folder)
}

fn read_file(folder: &Path) -> Result<String> {
    let path = folder.join(FILE);
    let key = std::fs::read_to_string(&path).with_context(|| {
        format!(
            "no API key: set {VARIABLE}, or point --data at the server's folder (tried {})",
            path.display()
        )
    })?;
    checked(&key, &path.display().to_string())
}

fn checked(key: &str, source: &str) -> Result<String> {
    let key = key.trim();
    ensure!(
        key.len() >= SHORTEST,
        "the key in {source} is {} bytes; it must be at least {SHORTEST}",
        key.len()
    );
    ensure!(
        !key.chars().any(char::is_control),
        "the key in {source} has control characters, which no header can carry"
    );
    Ok(key.to_owned())
}
