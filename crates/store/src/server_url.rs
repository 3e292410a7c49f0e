//! The URL of a database or a Redis: `SCHEME://USER:PASSWORD@HOST:PORT,HOST:PORT/PATH?NAME=VALUE`.
//!
//! No error quotes the URL. When one is malformed, any part of it may be a piece of the password.

use std::{collections::HashMap, fmt, net::IpAddr};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;

/// Does not derive `Debug`: it holds credentials.
pub struct ServerUrl {
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    hosts: Vec<(String, Option<u16>)>,
    /// Without its first slash.
    pub path: String,
    options: HashMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    pub name: String,
    pub port: u16,
}

impl ServerUrl {
    /// `example` is shown to someone whose text is no URL at all.
    pub fn parse(url: &str, example: &str, known_options: &[&str]) -> Result<ServerUrl> {
        let Some((scheme, rest)) = url.trim().split_once("://") else {
            bail!("expected a URL like {example}")
        };
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        ensure!(
            !rest.contains(['@', '#']),
            "in a user name, password or option, write / as %2F, ? as %3F, # as %23 and @ as %40"
        );
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut options = HashMap::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some((name, value)) if known_options.contains(&name) => {
                    options.insert(name.to_owned(), decode(value)?)
                }
                _ => bail!("the URL has an unknown option; it may have {}", known_options.join(", ")),
            };
        }
        let present = |text: String| (!text.is_empty()).then_some(text);
        Ok(ServerUrl {
            scheme: scheme.to_ascii_lowercase(),
            user: present(decode(user)?),
            password: present(decode(password)?),
            hosts: hosts.split(',').filter(|host| !host.is_empty()).map(host).collect::<Result<_>>()?,
            path: decode(path.trim_matches('/'))?,
            options,
        })
    }

    pub fn hosts(&self, default_port: u16) -> Vec<Host> {
        let host = |(name, port): &(String, Option<u16>)| Host {
            name: name.clone(),
            port: port.unwrap_or(default_port),
        };
        self.hosts.iter().map(host).collect()
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// The contents of the file that an option names.
    pub fn file(&self, option: &str) -> Result<Option<Vec<u8>>> {
        let read = self.option(option).map(std::fs::read).transpose();
        read.with_context(|| format!("cannot read the file that {option} names"))
    }

    /// A client's certificate and key, which come together or not at all.
    pub fn identity(&self, certificate: &str, key: &str) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        match (self.file(certificate)?, self.file(key)?) {
            (Some(certificate), Some(key)) => Ok(Some((certificate, key))),
            (None, None) => Ok(None),
            _ => bail!("{certificate} and {key} go together"),
        }
    }
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8().ok();
    decoded.map(Into::into).context("the URL has a % escape that is not UTF-8; write % itself as %25")
}

fn host(text: &str) -> Result<(String, Option<u16>)> {
    let (name, port) = match text.rsplit_once(':') {
        Some((name, port)) if !text.ends_with(']') => (name, Some(port_number(port)?)),
        _ => (text, None),
    };
    let name = decode(name.trim_matches(['[', ']']))?;
    check_host_name(&name)?;
    Ok((name, port))
}

fn check_host_name(name: &str) -> Result<()> {
    let plausible = name.starts_with('/')
        || name.parse::<IpAddr>().is_ok()
        || (!name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)));
    ensure!(plausible, "the URL's host is not a name or an address");
    Ok(())
}

pub fn port_number(text: &str) -> Result<u16> {
    text.parse().ok().context("the URL's port is not a number up to 65535")
}

impl Host {
    pub fn new(name: &str, port: u16) -> Result<Host> {
        check_host_name(name)?;
        Ok(Host { name: name.to_owned(), port })
    }

    /// Whether traffic to it stays on this machine. A path is a Unix socket.
    pub fn is_local(&self) -> bool {
        self.name.starts_with('/')
            || self.name.eq_ignore_ascii_case("localhost")
            || self.name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    pub fn list(hosts: &[Host]) -> String {
        hosts.iter().map(Host::to_string).collect::<Vec<_>>().join(",")
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.contains(':') {
            true => write!(f, "[{}]:{}", self.name, self.port),
            false => write!(f, "{}:{}", self.name, self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<ServerUrl> {
        ServerUrl::parse(url, "db://HOST", &["password"])
    }

    #[test]
    fn a_url_may_have_several_hosts_and_an_at_sign_in_its_password() {
        let url = parse("DB://ada:p@ss%2F:+@one,[::1]:7,two:8/feeds?password=a+b%26").unwrap();
        assert_eq!((url.scheme.as_str(), url.path.as_str()), ("db", "feeds"));
        assert_eq!((url.user.as_deref(), url.password.as_deref()), (Some("ada"), Some("p@ss/:+")));
        assert_eq!(Host::list(&url.hosts(5)), "one:5,[::1]:7,two:8");
        assert_eq!(url.option("password"), Some("a+b&"));
    }

    #[test]
    fn a_malformed_url_is_refused_without_being_quoted() {
        for url in [
            "ada:hunter2@host",
            "db://ada:hunter2",
            "db://ada:hunter2/host",
            "db://ada:12/hunter2@host",
            "db://ada:12?hunter2@host",
            "db://ada:12#hunter2@host",
            "db://ada:hunter2:5432/feeds",
            "db://ada:hunter2%ff@host",
            "db://host?password=a&hunter2",
            "db://host?password=a@hunter2",
        ] {
            let error = format!("{:#}", parse(url).err().unwrap_or_else(|| panic!("{url} was accepted")));
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
