//! TLS to PostgreSQL. Unlike libpq, no mode encrypts without checking who is at the other end.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::server_url::{Host, ServerUrl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Issuer,
    IssuerAndName,
}

impl Check {
    /// `None` is no TLS, which is the default only when traffic stays on this machine.
    pub fn wanted(url: &ServerUrl, hosts: &[Host]) -> Result<Option<Check>> {
        let names_files = url.option("sslrootcert").or(url.option("sslcert")).is_some();
        Ok(match url.option("sslmode") {
            Some("disable") => None,
            None if hosts.iter().all(Host::is_local) && !names_files => None,
            // Anyone can get a certificate from a public authority, so there only the name proves anything.
            Some("verify-ca") if own_authority(url) => Some(Check::Issuer),
            None | Some("require" | "verify-ca" | "verify-full") => Some(Check::IssuerAndName),
            Some(_) => bail!("sslmode must be verify-full, verify-ca, require or disable"),
        })
    }
}

fn own_authority(url: &ServerUrl) -> bool {
    url.option("sslrootcert").is_some_and(|file| file != "system")
}

pub fn connector(url: &ServerUrl, check: Option<Check>) -> Result<MakeRustlsConnect> {
    let trusted = match check {
        None => Vec::new(),
        Some(_) if own_authority(url) => {
            certificates(&url.file("sslrootcert")?.unwrap_or_default(), "sslrootcert")?
        }
        Some(_) => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    crate::install_tls();
    let provider = CryptoProvider::get_default().expect("it was just installed");
    let builder =
        ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { trusted, roots, algorithms, any_name: check == Some(Check::Issuer) };
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(match url.identity("sslcert", "sslkey")? {
        None => builder.with_no_client_auth(),
        Some((chain, key)) => {
            let key = PrivateKeyDer::from_pem_slice(&key).ok().context("sslkey holds no PEM private key")?;
            let config = builder.with_client_auth_cert(certificates(&chain, "sslcert")?, key);
            config.map_err(|error| anyhow!("sslcert: {error}{}", advice(&error.to_string())))?
        }
    }))
}

fn certificates(pem: &[u8], option: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    ensure!(!found.is_empty(), "{option} holds no PEM certificate");
    Ok(found)
}

/// What to do about a failure to connect, if it came from TLS.
pub fn advice(cause: &str) -> &'static str {
    if cause.contains("does not support TLS") {
        "; on a network that you trust, add ?sslmode=disable to the URL"
    } else if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") {
        "; name the authority that signed it with ?sslrootcert=FILE"
    } else if cause.contains("UnsupportedCertVersion") {
        "; it is an X.509 version 1 certificate: sign it again, and give `openssl x509 -req` the option \
         `-extfile FILE`, where FILE holds the line subjectAltName=DNS:HOST"
    } else {
        ""
    }
}

/// The usual checks, with the two variations that libpq's users rely on: `verify-ca`, and a self-signed
/// certificate that is itself named as trusted.
#[derive(Debug)]
struct Verifier {
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
    any_name: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(presented)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all)
        {
            // The dates are checked first, and have errors of their own.
            Err(rustls::Error::InvalidCertificate(rustls::CertificateError::Other(_)))
                if self.trusted.contains(presented) => {}
            checked => checked?,
        }
        if !self.any_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_off_only_when_asked_or_on_this_machine() {
        let wanted = |rest: &str| {
            let url = ServerUrl::parse(&format!("postgres://{rest}"), "", super::super::OPTIONS).unwrap();
            Check::wanted(&url, &url.hosts(5432)).map_err(drop)
        };
        for rest in ["localhost", "127.0.0.1,[::1]", "%2Frun%2Fpostgresql", "db?sslmode=disable"] {
            assert_eq!(wanted(rest), Ok(None), "{rest}");
        }
        for rest in [
            "db",
            "localhost,db",
            "localhost?sslrootcert=a",
            "localhost?sslmode=require",
            "db?sslmode=verify-ca",
        ] {
            assert_eq!(wanted(rest), Ok(Some(Check::IssuerAndName)), "{rest}");
        }
        assert_eq!(wanted("db?sslmode=verify-ca&sslrootcert=a"), Ok(Some(Check::Issuer)));
        assert_eq!(wanted("db?sslmode=prefer"), Err(()));
    }
}
