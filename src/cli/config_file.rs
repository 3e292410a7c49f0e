//! `--config FILE`. Its values become the flags' defaults, so that flags and the environment win, and so
//! that one parser checks all three. Its tables define rankings and webhooks, which have no flags.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Command;
use fanline_server::config::{rank, webhooks};
use toml::{Table, Value};

/// Gives `serve` with the file's values as its defaults, and the file's rankings and webhooks.
pub fn load(path: &Path, serve: &Command) -> Result<(Command, rank::Settings, Vec<webhooks::Settings>)> {
    let apply = || -> Result<_> {
        let mut file = read(path)?;
        let webhooks = file.remove(webhooks::Settings::TABLE);
        let webhooks = webhooks.as_ref().map_or(Ok(Vec::new()), webhooks::Settings::read_all)?;
        let is_table = |(key, _): &(String, Value)| rank::Settings::TABLES.contains(&key.as_str());
        let (tables, flags): (Table, Table) = file.into_iter().partition(is_table);
        let serve =
            flags.iter().try_fold(serve.clone(), |serve, (key, value)| set_default(serve, key, value))?;
        Ok((serve, rank::Settings::read(tables)?, webhooks))
    };
    apply().with_context(|| format!("--config {}", path.display()))
}

fn read(path: &Path) -> Result<Table> {
    let text = std::fs::read_to_string(path)?;
    // The parser's own message quotes the line, which may hold a password.
    text.parse().map_err(|error: toml::de::Error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        anyhow::anyhow!("line {line}: {}", error.message())
    })
}

fn set_default(serve: Command, key: &str, value: &Value) -> Result<Command> {
    let id = key.replace('-', "_");
    let Some(arg) = serve.get_arguments().find(|arg| arg.get_id() == id.as_str() && id != "config") else {
        bail!("{key}: there is no such setting; `fanline serve --help` lists them");
    };
    let words = match value {
        Value::Array(values) if arg.get_value_delimiter().is_some() => values.iter().map(word).collect(),
        value => word(value).map(|word| vec![word]),
    };
    let words = words.with_context(|| format!("{key}: expected a string, number or boolean"))?;
    let alone = Command::new("fanline").arg(arg.clone().env(None).action(clap::ArgAction::Append));
    let flags = words.iter().map(|word| format!("--{}={word}", arg.get_long().unwrap_or_default()));
    if let Err(error) = alone.no_binary_name(true).try_get_matches_from(flags) {
        let message = error.to_string();
        let cause: Vec<_> = message.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
        bail!("{key}: {}", cause.join(" ").trim_start_matches("error: "));
    }
    Ok(serve.mut_arg(id, |arg| arg.default_values(words)))
}

fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(_) | Value::Boolean(_) => Some(value.to_string()),
        _ => None,
    }
}
