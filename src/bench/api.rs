//! The calls around a measurement, whose own speed does not matter.

use std::{
    collections::HashMap,
    fmt::Display,
    net::SocketAddr,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde_json::Value;

/// An id as part of a path or query.
pub fn segment(id: &str) -> impl Display {
    utf8_percent_encode(id, NON_ALPHANUMERIC)
}

#[derive(Clone)]
pub struct Api {
    pub address: SocketAddr,
    pub key: String,
    http: reqwest::Client,
}

impl Api {
    pub fn new(address: SocketAddr, key: String) -> Result<Api> {
        fanline_server::install_tls();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(120));
        // Shorter than the server waits for a next request, so that none is sent on a connection as it closes.
        Ok(Api { address, key, http: http.pool_idle_timeout(Duration::from_secs(5)).build()? })
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_str(&answer(self.request(Method::GET, path), path).await?)?)
    }

    pub async fn post(&self, path: &str, body: &impl Serialize) -> Result<Value> {
        Ok(serde_json::from_str(&answer(self.request(Method::POST, path).json(body), path).await?)?)
    }

    /// A call with no body either way.
    pub async fn call(&self, method: Method, path: &str) -> Result<()> {
        answer(self.request(method, path), path).await.map(drop)
    }

    pub async fn metrics(&self) -> Result<Metrics> {
        let text = answer(self.request(Method::GET, "/metrics"), "/metrics").await?;
        let samples =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once(' '));
        Ok(Metrics(
            samples.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect(),
        ))
    }

    /// Waits until every acknowledged post has been delivered.
    pub async fn settle(&self) -> Result<()> {
        let start = Instant::now();
        while self.metrics().await?.lag() > 0.0 {
            ensure!(start.elapsed() < Duration::from_secs(300), "delivery has not caught up in five minutes");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.address)).bearer_auth(&self.key)
    }
}

async fn answer(request: RequestBuilder, path: &str) -> Result<String> {
    let response = request.send().await.with_context(|| format!("no answer to {path}"))?;
    let (status, body) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "{path} gave {status}: {body}");
    Ok(body)
}

pub struct Metrics(HashMap<String, f64>);

impl Metrics {
    /// Takes a name with its labels. A series that has not begun is zero.
    pub fn get(&self, series: &str) -> f64 {
        self.0.get(series).copied().unwrap_or_default()
    }

    pub fn reads_from_inbox(&self) -> f64 {
        self.get(r#"fanline_feed_reads_total{source="inbox"}"#)
    }

    pub fn lag(&self) -> f64 {
        self.get("fanline_delivery_lag_seconds")
    }
}
