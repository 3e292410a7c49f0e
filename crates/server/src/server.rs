//! A running server: the engine, its background work and its listener.

use std::{fs::DirBuilder, net::SocketAddr, sync::Arc};

use anyhow::{Context, Result};
use fanline_feeds::Engine;
use tokio::{
    net::TcpSocket,
    task::{JoinHandle, JoinSet},
};
use tokio_util::sync::CancellationToken;

use crate::{api_key, config::Config, http};

/// Dropping one stops it too, without waiting.
pub struct Server {
    address: SocketAddr,
    /// The API keys that it accepts, the current one first.
    keys: Vec<String>,
    config: Config,
    engine: Arc<Engine>,
    /// Cancelled when the server begins to drain.
    stopping: CancellationToken,
    serving: JoinHandle<()>,
    background: JoinSet<()>,
}

impl Server {
    pub async fn start(config: Config) -> Result<Server> {
        config.check()?;
        fanline_feeds::install_tls();
        // Bound first, so that a port in use is reported before anything is made; listening comes last, so
        // that nobody is kept waiting on a server that is still starting.
        let listen = config.listen;
        let cannot_listen = || format!("cannot listen on {listen}");
        let socket = bind(listen).with_context(cannot_listen)?;
        if config.database.is_none() || config.api_key.is_none() {
            let cannot_make = || format!("cannot make the data folder {}", config.data.display());
            private_folder().create(&config.data).with_context(cannot_make)?;
        }
        let keys = api_key::accepted(config.api_key.as_deref(), config.old_api_key.as_deref(), &config.data)?;
        let engine = Arc::new(
            Engine::open(config.engine_options(keys.clone()), &config.ranking, &config.webhooks).await?,
        );

        let listener = socket.listen(4096).with_context(cannot_listen)?;
        let address = listener.local_addr()?;
        let mut background = JoinSet::new();
        let (tuning, stopping) = (&config.tuning, CancellationToken::new());
        if tuning.background {
            engine.start_background_work(&mut background);
        }
        let router = http::router(engine.clone(), &config, &keys, stopping.clone());
        let serving = tokio::spawn(http::serve(listener, router, tuning.read_timeout, stopping.clone()));
        Ok(Server { address, keys, config, engine, stopping, serving, background })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn api_key(&self) -> &str {
        &self.keys[0]
    }

    pub fn accepts_old_key(&self) -> bool {
        self.keys.len() > 1
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// Answers the requests that have begun, then lets go of the database.
    pub async fn stop(mut self) {
        self.stopping.cancel();
        let _ = (&mut self.serving).await;
        self.background.shutdown().await;
        self.engine.close().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.cancel();
    }
}

fn bind(address: SocketAddr) -> std::io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}
