//! The API key: from `FANLINE_API_KEY`, or from a file in the data folder that only its owner can read.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

pub const VARIABLE: &str = "FANLINE_API_KEY";
pub const FILE: &str = "api-key";
const SHORTEST: usize = 32;

pub fn from_environment() -> Option<String> {
    std::env::var_os(VARIABLE).map(|key| key.to_string_lossy().into_owned())
}

/// The key as a client finds it.
pub fn read(folder: &Path) -> Result<String> {
    from_environment().map_or_else(|| read_file(folder), |key| checked(&key, VARIABLE))
}

/// The key as a server finds it. Its first start makes one, unless it is `given` one.
pub fn establish(given: Option<&str>, folder: &Path) -> Result<String> {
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
                .or_else(|it| if path.exists() { Ok(()) } else { Err(it.error) })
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
