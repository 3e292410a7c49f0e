//! An HTTP client that keeps tests short.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::Value;

use super::PATIENCE;

/// The API key of every test server.
pub const KEY: &str = "a-key-for-tests-only-0123456789abcdef";

/// For an id in a path or a query.
pub fn encode(id: &str) -> String {
    utf8_percent_encode(id, NON_ALPHANUMERIC).to_string()
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    pub bearer: Option<String>,
}

impl Client {
    /// Holds the key.
    pub fn new(url: &str) -> Client {
        fanline_server::install_tls();
        // Loading the system's certificates would cost more than most tests do.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let http = http.pool_idle_timeout(Duration::from_secs(2)).build().unwrap();
        Client { http, url: url.to_owned(), bearer: Some(KEY.to_owned()) }
    }

    pub fn with_bearer(&self, bearer: &str) -> Client {
        Client { bearer: Some(bearer.to_owned()), ..self.clone() }
    }

    pub fn anonymous(&self) -> Client {
        Client { bearer: None, ..self.clone() }
    }

    /// Holds a token of `user` that may write.
    pub fn as_user(&self, user: &str) -> Client {
        self.with_token(user, true)
    }

    /// Holds a token of `user` that may only read.
    pub fn as_reader(&self, user: &str) -> Client {
        self.with_token(user, false)
    }

    fn with_token(&self, user: &str, write: bool) -> Client {
        let valid_for = Duration::from_secs(3600);
        self.with_bearer(&fanline_server::token::sign(KEY, &user.parse().unwrap(), write, valid_for))
    }

    /// For a request that needs its own headers or bytes, or whose answer is a stream.
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        match &self.bearer {
            Some(bearer) => request.bearer_auth(bearer),
            None => request,
        }
    }

    /// A null `body` sends none. Fails only if no answer came.
    pub async fn try_call(&self, method: &str, path: &str, body: &Value) -> reqwest::Result<Reply> {
        let request = self.request(method, path);
        let request = if body.is_null() { request } else { request.json(body) };
        Reply::read(format!("{method} {path}"), request.send().await?).await
    }

    pub async fn call(&self, method: &str, path: &str, body: Value) -> Reply {
        let reply = self.try_call(method, path, &body).await;
        reply.unwrap_or_else(|error| panic!("{method} {path}: {error:?}"))
    }

    /// Sends these very bytes as JSON.
    pub async fn call_raw(&self, method: &str, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        let request = self.request(method, path).header("content-type", "application/json").body(body.into());
        Reply::read(format!("{method} {path}"), request.send().await.unwrap()).await.unwrap()
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.call("GET", path, Value::Null).await
    }

    pub async fn put(&self, path: &str) -> Reply {
        self.call("PUT", path, Value::Null).await
    }

    pub async fn put_json(&self, path: &str, body: Value) -> Reply {
        self.call("PUT", path, body).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.call("POST", path, body).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        self.call("PATCH", path, body).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        self.call("DELETE", path, Value::Null).await
    }

    /// One series of `/metrics`, such as `fanline_feed_reads_total{source="inbox"}`.
    pub async fn metric(&self, series: &str) -> f64 {
        let text = self.get("/metrics").await.text;
        let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {series} in:\n{text}")).parse().unwrap()
    }

    /// The pages of which an inbox served a part.
    pub async fn inbox_reads(&self) -> u64 {
        self.metric(r#"fanline_feed_reads_total{source="inbox"}"#).await as u64
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub request: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub body: Value,
}

impl Reply {
    pub async fn read(request: String, response: reqwest::Response) -> reqwest::Result<Reply> {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Reply { request, status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status)
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self}");
        self.body
    }

    /// Any 2xx.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.succeeded(), "{self}");
        self.body
    }

    /// A well-formed problem with this status. Gives its code.
    #[track_caller]
    pub fn problem(&self, status: u16) -> String {
        assert_eq!(self.status, status, "{self}");
        assert!(self.header("content-type").starts_with("application/problem+json"), "{self}");
        assert_eq!(self.body["status"], status, "{self}");
        assert!(self.body["detail"].as_str().is_some_and(|detail| !detail.is_empty()), "{self}");
        if matches!(status, 429 | 503) {
            assert!(self.header("retry-after").parse::<u32>().is_ok(), "no Retry-After: {self}");
        }
        self.body["code"].as_str().expect("a problem has a code").to_owned()
    }

    /// A 400 or 422 whose detail names `field`.
    #[track_caller]
    pub fn bad_input(&self, field: &str) {
        self.problem(if self.status == 400 { 400 } else { 422 });
        assert!(self.body["detail"].as_str().unwrap().contains(field), "{field} is not named: {self}");
    }
}

impl std::fmt::Display for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.300} answered {} {:.2000}", self.request, self.status, self.text)
    }
}
