//! What an error from Redis means for us.

use std::time::Duration;

use fanline_model::{Code, Error};
use redis::{ErrorKind, RedisError, RedisResult};

#[derive(Debug)]
pub struct Trouble {
    pub kind: Kind,
    /// One line, with no credentials.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// This call failed and others may not: memory is full, or a slot is on the move.
    Refused,
    /// The slot now belongs to another server.
    Moved,
    /// The server is of no use for now.
    Down,
    /// Waiting will not help: the URL, a password or a certificate is wrong.
    Misconfigured,
}

impl Kind {
    pub fn because(self, cause: impl Into<String>) -> Trouble {
        Trouble { kind: self, cause: cause.into() }
    }
}

pub async fn within<T>(patience: Duration, call: impl Future<Output = RedisResult<T>>) -> Result<T, Trouble> {
    match tokio::time::timeout(patience, call).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err(Kind::Down.because(format!("no answer in {} ms", patience.as_millis()))),
    }
}

impl From<RedisError> for Trouble {
    fn from(error: RedisError) -> Trouble {
        let text = error.to_string().replace(char::is_control, " ");
        let says = |phrase| text.contains(phrase);
        let kind = match (error.kind(), error.code()) {
            _ if says("max number of clients") || says("LOADING") => {
                return Kind::Down.because("it takes no clients now");
            }
            _ if error.is_timeout() => return Kind::Down.because("no answer to a new connection"),
            // The server's own words could quote the password.
            (ErrorKind::AuthenticationFailed, _) if !error.is_io_error() => {
                return Kind::Misconfigured.because("it refused the user name or password");
            }
            _ if says("NOAUTH") || says("Authentication required") => {
                return Kind::Misconfigured.because("it needs a password");
            }
            _ if says("unknown command") || says("cluster support disabled") => {
                return Kind::Misconfigured
                    .because("it is not the kind of server that the URL's scheme says");
            }
            _ if says("UnknownIssuer") => {
                return Kind::Misconfigured
                    .because(text + "; name the authority that signed it with ?cacert=FILE");
            }
            _ if says("ertificate") || says("private key") || says("switch database") => Kind::Misconfigured,
            (ErrorKind::InvalidClientConfig, _) | (_, Some("NOPERM")) => Kind::Misconfigured,
            (_, Some("MOVED")) => Kind::Moved,
            (
                _,
                None | Some("BUSY" | "CLUSTERDOWN" | "MASTERDOWN" | "MISCONF" | "NOREPLICAS" | "READONLY"),
            ) => Kind::Down,
            (_, Some(_)) => Kind::Refused,
        };
        kind.because(text)
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Error {
        Code::Unavailable.because(format!("Redis: {}", trouble.cause))
    }
}
