//! The HTTP client behind the commands that talk to a running server.

pub mod terminal;

use std::{
    fmt,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header, redirect};
use serde::{Deserialize, de::DeserializeOwned};
use url::{Host, Url};

/// How long a request is repeated while the server asks for patience.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long it is repeated when a server that has answered before cannot be reached.
const RESTART: Duration = Duration::from_secs(5);
/// How long a server may take to begin or go on with an answer.
const SILENCE: Duration = Duration::from_secs(120);

pub const DEFAULT_URL: &str = "http://127.0.0.1:7420";
pub const DEFAULT_FOLDER: &str = "./fanline-data";

/// The flags that say which server to talk to.
#[derive(Clone, Debug, clap::Args)]
pub struct Target {
    /// The server's address
    #[arg(
        long,
        global = true,
        env = "FANLINE_URL",
        hide_env_values = true,
        default_value = DEFAULT_URL
    )]
    pub url: String,

    /// The server's data folder, which has the API key unless FANLINE_API_KEY is set
    #[arg(
        long,
        global = true,
        env = "FANLINE_DATA",
        default_value = DEFAULT_FOLDER,
        value_name = "FOLDER"
    )]
    pub data: PathBuf,
}

impl Target {
    pub fn client(&self) -> Result<Client> {
        Client::new(&self.url, fanline_server::api_key::read(&self.data)?)
    }
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    key: String,
    has_answered: AtomicBool,
}

/// An error that the server answered with.
#[derive(Clone, Debug, Deserialize)]
pub struct Problem {
    pub status: u16,
    pub code: String,
    pub detail: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", terminal::safe(&self.detail), self.status, terminal::safe(&self.code))
    }
}

impl std::error::Error for Problem {}

impl Client {
    pub fn new(url: &str, key: impl Into<String>) -> Result<Client> {
        let with_scheme = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let base =
            Url::parse(&with_scheme).context("--url is not an address such as http://127.0.0.1:7420")?;
        ensure!(matches!(base.scheme(), "http" | "https"), "--url must begin with http:// or https://");
        ensure!(base.username().is_empty() && base.password().is_none(), "--url takes no user or password");
        fanline_server::install_tls();
        let mut http = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10));
        if base.scheme() == "http" {
            // Loading the system's certificates takes longer than most commands, and fails where it has none.
            http = http.tls_certs_only([]);
        }
        // A proxy would be shown the key, and could not reach this machine's server anyway.
        if is_loopback(&base) {
            http = http.no_proxy();
        }
        Ok(Client { http: http.build()?, base, key: key.into(), has_answered: AtomicBool::new(false) })
    }

    /// A request for `/v1/` and these segments, each of which is percent-encoded.
    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().push("v1").extend(segments);
        self.http.request(method, url).bearer_auth(&self.key)
    }

    /// Sends a request that is safe to repeat, and repeats it while the server is busy or restarting.
    /// An error that the server gave is a [`Problem`].
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let mut failing_since = None;
        let mut backoff = Duration::from_millis(100);
        loop {
            let attempt = request.try_clone().context("the API key or the address cannot go in a request")?;
            let outcome = within_silence(attempt.send()).await?;
            let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
            let pause = match outcome {
                Ok(response) => {
                    self.has_answered.store(true, Ordering::Relaxed);
                    let pause = retry_after(&response, backoff).filter(|it| failing_for + *it < PATIENCE);
                    match pause {
                        Some(pause) => pause,
                        None => return self.accept(response).await,
                    }
                }
                Err(_) if self.has_answered.load(Ordering::Relaxed) && failing_for < RESTART => backoff,
                Err(error) => return Err(self.unreachable(error)),
            };
            tokio::time::sleep(pause).await;
            backoff = (backoff * 2).min(Duration::from_secs(2));
        }
    }

    /// Sends a request whose body is a stream, and so cannot be repeated, however long that takes.
    pub async fn send_once(&self, request: RequestBuilder) -> Result<Response> {
        self.accept(request.send().await.map_err(|error| self.unreachable(error))?).await
    }

    /// [`Client::send`], and the answer's JSON.
    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let body = within_silence(self.send(request).await?.bytes()).await?;
        let body = body.map_err(|error| self.unreachable(error))?;
        serde_json::from_slice(&body)
            .with_context(|| format!("{} does not answer as Fanline does", self.base))
    }

    async fn accept(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let Ok(problem) = within_silence(response.json::<Problem>()).await? else {
            return Err(anyhow!("{} answered {status}, and not as Fanline does; check --url", self.base));
        };
        Err(match status {
            StatusCode::UNAUTHORIZED => anyhow::Error::new(problem)
                .context("the server has another API key; set FANLINE_API_KEY, or --data to its folder"),
            _ => problem.into(),
        })
    }

    fn unreachable(&self, error: reqwest::Error) -> anyhow::Error {
        let connecting = error.is_connect();
        let cause = anyhow::Error::new(error).root_cause().to_string();
        match connecting {
            true => {
                anyhow!("cannot reach {} ({cause}); is `fanline serve` running, and --url right?", self.base)
            }
            false => anyhow!("lost the connection to {} ({cause})", self.base),
        }
    }
}

/// Gives up on a server that has stopped answering.
pub async fn within_silence<T>(answer: impl Future<Output = T>) -> Result<T> {
    let outcome = tokio::time::timeout(SILENCE, answer).await;
    outcome.map_err(|_| anyhow!("the server has said nothing for {} seconds", SILENCE.as_secs()))
}

/// How long to wait, if the answer says to try again.
fn retry_after(response: &Response, backoff: Duration) -> Option<Duration> {
    let asked = || response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.parse::<u32>().ok();
    matches!(response.status().as_u16(), 408 | 429 | 502 | 503 | 504)
        .then(|| asked().map_or(backoff, |seconds| Duration::from_secs(seconds.into()).max(backoff)))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}
