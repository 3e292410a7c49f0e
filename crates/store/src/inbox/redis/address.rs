//! What a `--redis` URL says.

use anyhow::{Context, Result, bail, ensure};
use redis::{ClientTlsConfig, RedisConnectionInfo, TlsCertificates};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::server_url::{Host, ServerUrl};

const EXAMPLE: &str = "redis://:PASSWORD@HOST, redis+cluster://HOST,HOST or redis+sentinel://HOST,HOST/NAME \
                       (rediss for TLS)";
const OPTIONS: &[&str] = &["cacert", "cert", "key", "sentinel_username", "sentinel_password"];

/// Does not derive `Debug`: it holds credentials.
pub struct Address {
    pub layout: Layout,
    /// The one server, the Sentinels, or some nodes of the Cluster.
    pub hosts: Vec<Host>,
    pub login: RedisConnectionInfo,
    pub(super) tls: Option<TlsCertificates>,
}

pub enum Layout {
    Single,
    Sentinel { name: String, login: RedisConnectionInfo },
    Cluster,
}

impl Address {
    pub fn parse(url: &str) -> Result<Address> {
        let url = ServerUrl::parse(url, EXAMPLE, OPTIONS)?;
        let (protocol, layout) = url.scheme.split_once('+').unwrap_or((&url.scheme, ""));
        let encrypted = match protocol {
            "redis" | "valkey" => false,
            "rediss" | "valkeys" => true,
            _ => bail!("expected a URL like {EXAMPLE}"),
        };
        let (layout, port, database) = match layout {
            "" => (Layout::Single, 6379, &*url.path),
            "cluster" => (Layout::Cluster, 6379, &*url.path),
            "sentinel" => {
                let (name, database) = url.path.split_once('/').unwrap_or((&url.path, ""));
                ensure!(
                    !name.is_empty(),
                    "name the primary that the Sentinels watch: redis+sentinel://HOST/NAME"
                );
                let login = login(url.option("sentinel_username"), url.option("sentinel_password"));
                (Layout::Sentinel { name: name.into(), login }, 26379, database)
            }
            _ => bail!("expected a URL like {EXAMPLE}"),
        };
        let database: u16 = match database {
            "" => 0,
            number => number.parse().ok().context("the URL's path must be the number of a database")?,
        };
        let hosts = url.hosts(port);
        ensure!(!hosts.is_empty(), "the URL names no host");
        ensure!(
            hosts.len() == 1 || !matches!(layout, Layout::Single),
            "several hosts need redis+cluster:// or redis+sentinel://"
        );
        // As for redis-cli, a lone word before the @ is a password.
        let login = match (url.user.as_deref(), url.password.as_deref()) {
            (password, None) => login(None, password),
            (user, password) => login(user, password),
        };
        Ok(Address {
            layout,
            hosts,
            login: login.set_db(database.into()),
            tls: certificates(&url, encrypted)?,
        })
    }

    /// Says where Redis is, with no credentials.
    pub fn describe(&self) -> String {
        let hosts = Host::list(&self.hosts);
        match &self.layout {
            Layout::Single => format!("Redis at {hosts}"),
            Layout::Sentinel { name, .. } => format!("Redis {name:?} by the Sentinels at {hosts}"),
            Layout::Cluster => format!("Redis Cluster at {hosts}"),
        }
    }
}

pub fn login(user: Option<&str>, password: Option<&str>) -> RedisConnectionInfo {
    let mut login = RedisConnectionInfo::default().set_skip_set_lib_name();
    if let Some(user) = user {
        login = login.set_username(user);
    }
    if let Some(password) = password {
        login = login.set_password(password);
    }
    login
}

fn certificates(url: &ServerUrl, encrypted: bool) -> Result<Option<TlsCertificates>> {
    let (root_cert, identity) = (url.file("cacert")?, url.identity("cert", "key")?);
    if !encrypted {
        ensure!(root_cert.is_none() && identity.is_none(), "certificates need a URL that begins with rediss");
        return Ok(None);
    }
    crate::install_tls();
    if let Some(pem) = &root_cert {
        ensure!(CertificateDer::from_pem_slice(pem).is_ok(), "cacert holds no PEM certificate");
    }
    let client_tls = identity.map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
    Ok(Some(TlsCertificates { client_tls, root_cert }))
}
