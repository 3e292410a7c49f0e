/// Chooses the cryptography that TLS clients use. Calling it again does nothing.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
pub fn install_tls() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
