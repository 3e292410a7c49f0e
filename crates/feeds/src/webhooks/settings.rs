//! The `[webhooks.NAME]` tables of the config file.
//!
//! They are read by hand, because serde's messages quote a value that is in the wrong place, and it may be a secret.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use fanline_model::{Id, limits};
use toml::{Table, Value};
use url::Url;

use crate::events::Types;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
const TIMEOUTS: std::ops::RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(60);
/// As the Standard Webhooks specification has them.
const SECRET_BYTES: std::ops::RangeInclusive<usize> = 24..=64;

/// Does not derive `Debug`: it holds secrets, and the URL may hold a password.
#[derive(Clone)]
pub struct Settings {
    pub name: Id,
    pub(super) url: Url,
    /// The current one first.
    pub(super) secrets: Vec<Vec<u8>>,
    pub(super) types: Types,
    /// The most events in one request. Without it, a request's body is one bare event.
    pub(super) batch: Option<usize>,
    pub(super) timeout: Duration,
    /// Whether a new webhook also gets the events from before it was made.
    pub(super) starts_at_oldest: bool,
}

impl Settings {
    /// The key of the config file that is read here.
    pub const TABLE: &str = "webhooks";

    pub fn read_all(webhooks: &Value) -> Result<Vec<Settings>> {
        let tables = webhooks.as_table().filter(|tables| tables.values().all(Value::is_table));
        let tables = tables.context("webhooks: expected a table for each, headed like [webhooks.push]")?;
        ensure!(tables.len() <= limits::WEBHOOKS, "webhooks: there can be at most {}", limits::WEBHOOKS);
        let read = |(name, table): (&String, &Value)| {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
            ensure!(
                (1..=64).contains(&name.len()) && name.chars().all(is_plain),
                "webhooks: a name is 1 to 64 letters, digits, - and _"
            );
            let table = table.as_table().expect("each was found to be a table");
            Settings::read(name, table).map_err(|cause| anyhow!("webhooks.{name}.{cause:#}"))
        };
        tables.iter().map(read).collect()
    }

    fn read(name: &str, table: &Table) -> Result<Settings> {
        let (mut url, mut secret, mut old_secret) = (None, None, None);
        let (mut types, mut batch, mut timeout, mut starts_at_oldest) =
            (Types::default(), None, DEFAULT_TIMEOUT, false);
        for (key, value) in table {
            let mut take = || {
                match key.as_str() {
                    "url" => url = Some(read_url(value)?),
                    "secret" => secret = Some(read_secret(value)?),
                    "old_secret" | "old-secret" => old_secret = Some(read_secret(value)?),
                    "types" => types = read_types(value)?,
                    "batch" => batch = Some(read_batch(value)?),
                    "timeout" => timeout = read_timeout(value)?,
                    "start" => starts_at_oldest = read_start(value)?,
                    _ => bail!(
                        "there is no such setting; a webhook has url, secret, old_secret, types, batch, timeout and start"
                    ),
                }
                Ok(())
            };
            take().with_context(|| key.escape_debug().to_string())?;
        }
        let url = url.context("url: a webhook needs one")?;
        let secret = secret
            .context("secret: a webhook needs one, such as whsec_ followed by `openssl rand -base64 32`")?;
        let secrets = [secret].into_iter().chain(old_secret).collect();
        Ok(Settings { name: Id::trusted(name), url, secrets, types, batch, timeout, starts_at_oldest })
    }
}

fn read_url(value: &Value) -> Result<Url> {
    let url = value.as_str().and_then(|text| Url::parse(text).ok());
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .context("expected a URL that begins http:// or https://")
}

fn read_secret(value: &Value) -> Result<Vec<u8>> {
    let encoded = value.as_str().and_then(|text| text.trim().strip_prefix("whsec_"));
    let secret = encoded.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    let secret = secret.filter(|secret| SECRET_BYTES.contains(&secret.len()));
    secret.context(
        "expected whsec_ followed by 24 to 64 random bytes in base64, as from `openssl rand -base64 32`",
    )
}

fn read_types(value: &Value) -> Result<Types> {
    let patterns: Option<Vec<&str>> = match value {
        Value::Array(patterns) => patterns.iter().map(Value::as_str).collect(),
        _ => value.as_str().map(|list| list.split(',').collect()),
    };
    Types::matching(patterns.context(r#"expected a list such as ["post.*", "follow.added"]"#)?)
        .map_err(anyhow::Error::msg)
}

fn read_batch(value: &Value) -> Result<usize> {
    let batch = value.as_integer().and_then(|batch| usize::try_from(batch).ok());
    let batch = batch.filter(|batch| (1..=limits::EVENTS_AT_ONCE).contains(batch));
    batch.with_context(|| format!("expected a number from 1 to {}, with no quotes", limits::EVENTS_AT_ONCE))
}

fn read_timeout(value: &Value) -> Result<Duration> {
    let timeout = value.as_str().and_then(|text| fanline_model::duration(text).ok());
    timeout.filter(|timeout| TIMEOUTS.contains(timeout)).context(r#"expected a duration from "1ms" to "60s""#)
}

fn read_start(value: &Value) -> Result<bool> {
    match value.as_str() {
        Some("oldest") => Ok(true),
        Some("now") => Ok(false),
        _ => bail!(r#"expected "now" or "oldest""#),
    }
}
