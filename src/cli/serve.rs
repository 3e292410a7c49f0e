use std::io::{IsTerminal, Write};

use anyhow::Result;
use fanline_model::{Strategy, Time};
use fanline_server::{
    Server, api_key,
    config::{Config, LogFormat},
};
use tracing_subscriber::{filter::Targets, prelude::*};

pub async fn run(mut config: Config) -> Result<()> {
    start_logging_as(config.log_format);
    config.api_key = api_key::from_environment(api_key::VARIABLE);
    config.old_api_key = api_key::from_environment(api_key::OLD_VARIABLE);
    let stop = stop_signal()?;
    let server = Server::start(config).await?;
    // A closed standard output is no reason to stop serving.
    let _ = std::io::stdout().write_all(summary(&server).as_bytes());
    stop.await;
    tracing::info!("draining");
    server.stop().await;
    Ok(())
}

pub fn start_logging() {
    start_logging_as(LogFormat::Text);
}

fn start_logging_as(format: LogFormat) {
    let chosen = std::env::var("FANLINE_LOG").ok().and_then(|levels| levels.parse::<Targets>().ok());
    let levels = chosen.unwrap_or_else(|| "warn,fanline=info".parse().expect("these are levels"));
    let subscriber = tracing_subscriber::registry().with(levels);
    // Its own way to report a closed standard error is a print that panics.
    let log = tracing_subscriber::fmt::layer().log_internal_errors(false).with_writer(std::io::stderr);
    match format {
        LogFormat::Text => subscriber.with(log.with_ansi(std::io::stderr().is_terminal())).init(),
        LogFormat::Json => {
            subscriber.with(log.json().flatten_event(true)).init();
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
    }
}

/// Listens from this call on, so that a signal during start-up is not lost.
#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

fn summary(server: &Server) -> String {
    let (engine, url) = (server.engine(), server.url());
    let config = server.config();
    let mut key = match config.api_key {
        Some(_) => format!("from {}", api_key::VARIABLE),
        None => config.data.join(api_key::FILE).display().to_string(),
    };
    if server.accepts_old_key() {
        key += &format!("; {} works too, until you remove it", api_key::OLD_VARIABLE);
    }
    let strategy = match config.strategy {
        Strategy::Hybrid => format!("hybrid: authors with over {} followers are pulled", config.pull_above),
        Strategy::Push => "push".into(),
        Strategy::Pull => "pull: no inboxes are kept".into(),
    };
    let mut lines = vec![
        ("Data", engine.describe_database()),
        ("Inboxes", engine.describe_inboxes().into()),
        ("API key", key),
        ("Strategy", strategy),
        ("Memory", config.memory.to_string()),
        ("API docs", format!("{url}/docs")),
    ];
    if !config.webhooks.is_empty() {
        let names = Vec::from_iter(config.webhooks.iter().map(|webhook| webhook.name.as_str()));
        lines.push(("Webhooks", names.join(", ")));
    }
    let headline = format!("Fanline {} is listening on {url}", env!("CARGO_PKG_VERSION"));
    match config.log_format {
        LogFormat::Text => {
            let lines: String = lines.iter().map(|(name, value)| format!("  {name:<9} {value}\n")).collect();
            format!("{headline}\n{lines}")
        }
        // A collector that merges the two outputs must find nothing but JSON.
        LogFormat::Json => {
            let mut line =
                serde_json::json!({"timestamp": Time::now(), "level": "INFO", "message": headline});
            for (name, value) in lines {
                line[name.to_lowercase().replace(' ', "_")] = value.into();
            }
            format!("{line}\n")
        }
    }
}
