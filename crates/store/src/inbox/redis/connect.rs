//! Opens one connection, with or without TLS.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo, RedisFuture,
    RedisResult, TlsCertificates,
    aio::MultiplexedConnection,
    io::{AsyncDNSResolver, tcp::TcpSettings},
};
use tokio::time::timeout;

use super::{
    address::{Address, login},
    failure::{Failure, Kind},
};
use crate::server_url::Host;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const DIAGNOSIS_TIMEOUT: Duration = Duration::from_secs(1);

/// The certificates to use, and the name that the server's must have.
struct Tls<'a> {
    certificates: &'a TlsCertificates,
    name: &'a str,
}

impl Address {
    /// Sentinels and Clusters announce IP addresses, which certificates seldom have. So a server's certificate
    /// may name any host of the URL instead of the server itself.
    pub async fn connect(
        &self,
        host: &Host,
        login: &RedisConnectionInfo,
    ) -> RedisResult<MultiplexedConnection> {
        let Some(certificates) = &self.tls else { return open(host, login, None).await };
        let mut names = vec![host.name.as_str()];
        for Host { name, .. } in &self.hosts {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        // Each name costs a handshake, so the likelier ones come first.
        names.sort_by_key(|name| name.parse::<IpAddr>().is_ok());
        let mut wrong_name = None;
        for name in names {
            match open(host, login, Some(Tls { certificates, name })).await {
                Err(error) if error.to_string().contains("not valid for name") => {
                    wrong_name.get_or_insert(error)
                }
                outcome => return outcome,
            };
        }
        Err(wrong_name.expect("a name was tried"))
    }

    /// A server that disagrees with the URL about TLS hangs up or stays silent, just as one that is down does.
    /// Greeting it the other way, with no credentials, tells the two apart.
    pub(super) async fn diagnose(&self, host: &Host, failure: Failure) -> Failure {
        if failure.kind != Kind::NoAnswer {
            return failure;
        }
        let mismatch = async {
            match self.tls {
                None => answers_with_tls(host).await.then_some("it expects TLS: begin the URL with rediss"),
                Some(_) => answers_without_tls(host).await.then_some(
                    "it does not use TLS on that port: name its TLS port, or begin the URL with redis",
                ),
            }
        };
        match timeout(DIAGNOSIS_TIMEOUT, mismatch).await {
            Ok(Some(cause)) => Kind::Misconfigured.because(cause),
            _ => failure,
        }
    }
}

/// No authority is trusted here, so the handshake ends as soon as the server shows a certificate.
async fn answers_with_tls(host: &Host) -> bool {
    crate::install_tls();
    let certificates = &TlsCertificates { client_tls: None, root_cert: Some(Vec::new()) };
    let opened = open(host, &login(None, None), Some(Tls { certificates, name: &host.name })).await;
    opened.is_err_and(|error| error.to_string().contains("invalid peer certificate"))
}

/// An error with a code, such as NOAUTH, is an answer too.
async fn answers_without_tls(host: &Host) -> bool {
    let Ok(mut connection) = open(host, &login(None, None), None).await else { return false };
    let answer = redis::cmd("PING").exec_async(&mut connection).await;
    answer.err().is_none_or(|error| error.code().is_some())
}

async fn open(
    host: &Host,
    login: &RedisConnectionInfo,
    tls: Option<Tls<'_>>,
) -> RedisResult<MultiplexedConnection> {
    let port = host.port;
    let socket = match &tls {
        None => ConnectionAddr::Tcp(host.name.clone(), port),
        Some(tls) => {
            ConnectionAddr::TcpTls { host: tls.name.into(), port, insecure: false, tls_params: None }
        }
    };
    let info = socket.into_connection_info()?.set_redis_settings(login.clone());
    let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
    let client = match tls {
        None => Client::open(info)?,
        Some(tls) => Client::build_with_tls(info, tls.certificates.clone())?,
    };
    let config = AsyncConnectionConfig::new()
        .set_dns_resolver(ResolveTo(host.name.clone()))
        .set_connection_timeout(Some(CONNECT_TIMEOUT))
        // Each call sets a deadline of its own.
        .set_response_timeout(None);
    client.get_multiplexed_async_connection_with_config(&config).await
}

/// Leads to this host, whichever name its certificate is checked against.
struct ResolveTo(String);

impl AsyncDNSResolver for ResolveTo {
    fn resolve<'a, 'b: 'a>(
        &'a self,
        _: &'b str,
        port: u16,
    ) -> RedisFuture<'a, Box<dyn Iterator<Item = SocketAddr> + Send + 'a>> {
        Box::pin(async move { Ok(Box::new(tokio::net::lookup_host((self.0.as_str(), port)).await?) as _) })
    }
}
