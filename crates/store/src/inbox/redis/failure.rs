//! What an error from Redis means for us.

use std::time::Duration;

use fanline_model::{Code, Error};
use redis::{ErrorKind, RedisError, RedisResult};

#[derive(Debug)]
pub struct Failure {
    pub kind: Kind,
    /// One line, with no credentials.
    pub cause: String,
}

/// From the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// This call failed and others may not: memory is full, or a slot is on the move.
    Refused,
    /// The slot now belongs to another server.
    Moved,
    /// The server answers, but is of no use for now.
    Down,
    /// The connection failed or timed out.
    NoAnswer,
    /// Waiting will not help: the URL, a password, a certificate or the user's rights are wrong.
    Misconfigured,
}

impl Kind {
    pub fn because(self, cause: impl Into<String>) -> Failure {
        Failure { kind: self, cause: cause.into() }
    }
}

pub async fn within<T>(timeout: Duration, call: impl Future<Output = RedisResult<T>>) -> Result<T, Failure> {
    match tokio::time::timeout(timeout, call).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err(Kind::NoAnswer.because(format!("no answer in {} ms", timeout.as_millis()))),
    }
}

impl From<RedisError> for Failure {
    fn from(error: RedisError) -> Failure {
        let text = error.to_string().replace(char::is_control, " ");
        let says = |phrase| text.contains(phrase);
        let kind = match (error.kind(), error.code()) {
            _ if says("max number of clients") || says("LOADING") => {
                return Kind::Down.because("it takes no clients now");
            }
            _ if error.is_timeout() => return Kind::NoAnswer.because("no answer to a new connection"),
            // The server's own words could quote the password.
            (ErrorKind::AuthenticationFailed, _) if !error.is_io_error() => {
                return Kind::Misconfigured.because("it refused the user name or password");
            }
            _ if says("NOAUTH") || says("Authentication required") => {
                return Kind::Misconfigured.because("it needs a password");
            }
            _ if says("unknown command") || says("cluster support disabled") => {
                return Kind::Misconfigured.because(
                    "it is not the kind of server that the URL's scheme says, or its scripts are turned off",
                );
            }
            _ if says("UnknownIssuer") => {
                return Kind::Misconfigured
                    .because(text + "; name the authority that signed it with ?cacert=FILE");
            }
            _ if says("CertificateRequired") => {
                return Kind::Misconfigured
                    .because("it needs a client certificate; name one with ?cert=FILE&key=FILE");
            }
            _ if says("ertificate")
                || says("UnknownCA")
                || says("private key")
                || says("switch database") =>
            {
                Kind::Misconfigured
            }
            (ErrorKind::InvalidClientConfig, _) | (_, Some("NOPERM")) => Kind::Misconfigured,
            (_, Some("MOVED")) => Kind::Moved,
            (_, Some("BUSY" | "CLUSTERDOWN" | "MASTERDOWN" | "MISCONF" | "NOREPLICAS" | "READONLY")) => {
                Kind::Down
            }
            (_, Some(_)) => Kind::Refused,
            (_, None) => Kind::NoAnswer,
        };
        kind.because(text)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        Code::Unavailable.because(format!("Redis: {}", failure.cause))
    }
}
