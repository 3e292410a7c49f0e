//! One request to a webhook's receiver, signed as the Standard Webhooks specification says.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use fanline_model::Time;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{
    Client, Response,
    header::{CONTENT_TYPE, RETRY_AFTER},
    redirect::Policy,
};
use sha2::Sha256;
use url::Url;

use super::settings::Settings;

/// An answer's body means nothing. It is read only so that its connection can be used again, and only this far.
const LONGEST_BODY: usize = 64 << 10;
const PATIENCE_FOR_BODY: Duration = Duration::from_millis(100);

pub struct Endpoint {
    url: Url,
    keys: Vec<Hmac<Sha256>>,
    timeout: Duration,
    client: Client,
}

pub struct Failure {
    /// Holds no part of the URL's credentials, path or query, and nothing that the receiver wrote.
    pub cause: String,
    /// The receiver's `Retry-After`, or zero.
    pub asked_pause: Duration,
}

impl Endpoint {
    pub fn new(settings: &Settings) -> anyhow::Result<Endpoint> {
        // Events name private posts and relations, so they go to the address that was named and nowhere else.
        let client = Client::builder().no_proxy().redirect(Policy::none());
        let client = client.user_agent(concat!("Fanline/", env!("CARGO_PKG_VERSION")));
        // A machine with no certificates can still reach a plain HTTP receiver.
        let client =
            if settings.url.scheme() == "http" { client.tls_certs_only([]) } else { client }.build()?;
        let key = |secret: &Vec<u8>| Hmac::new_from_slice(secret).expect("HMAC takes a key of any size");
        let keys = settings.secrets.iter().map(key).collect();
        Ok(Endpoint { url: settings.url.clone(), keys, timeout: settings.timeout, client })
    }

    pub async fn send(&self, id: &str, body: Vec<u8>) -> Result<(), Failure> {
        let seconds = Time::now().since(Time(0)).as_secs();
        let request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", self.signatures(id, seconds, &body))
            .body(body);
        let unanswered = |cause| Failure { cause, asked_pause: Duration::ZERO };
        let response = match tokio::time::timeout(self.timeout, request.send()).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => {
                return Err(unanswered(format!("{:#}", anyhow::Error::new(error.without_url()))));
            }
            Err(_) => return Err(unanswered(format!("no answer within {:?}", self.timeout))),
        };
        let status = response.status();
        let asked_seconds =
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let _ = tokio::time::timeout(PATIENCE_FOR_BODY, discard(response)).await;
        if status.is_success() {
            return Ok(());
        }
        let note = if status.is_redirection() { ", and no redirect is followed" } else { "" };
        let asked_pause = Duration::from_secs(asked_seconds.unwrap_or(0));
        Err(Failure { cause: format!("it answered {status}{note}"), asked_pause })
    }

    /// One for each secret, so that the receiver can change over at any time.
    fn signatures(&self, id: &str, seconds: u64, body: &[u8]) -> String {
        let sign = |key: &Hmac<Sha256>| {
            let mac = key.clone().chain_update(format!("{id}.{seconds}.")).chain_update(body);
            format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
        };
        self.keys.iter().map(sign).collect::<Vec<_>>().join(" ")
    }
}

async fn discard(mut response: Response) {
    let mut bytes = 0;
    while bytes <= LONGEST_BODY
        && let Ok(Some(chunk)) = response.chunk().await
    {
        bytes += chunk.len();
    }
}
