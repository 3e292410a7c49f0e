//! An authority and some certificates, made by openssl.

use std::process::Command;

use tempfile::TempDir;

use super::process::{output_of, program};

/// Each name has a `.crt` and a `.key`. `authority` signed `server` and `client`. `stranger` is
/// self-signed. Those for servers are valid for 127.0.0.1, and not for `localhost`.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn make() -> Certificates {
        let folder = TempDir::new().unwrap();
        let signed = "-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE";
        let address = "-addext subjectAltName=IP:127.0.0.1";
        for (name, more) in [
            ("authority", "-subj /CN=authority".to_owned()),
            ("stranger", format!("-subj /CN=stranger {address}")),
            ("server", format!("-subj /CN=server {signed} {address}")),
            ("client", format!("-subj /CN={} {signed}", super::postgres::USER)),
        ] {
            let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
            let arguments = format!("req -x509 -days 2 {key} -keyout {name}.key -out {name}.crt {more}");
            output_of(Command::new(program("openssl")).current_dir(&folder).args(arguments.split(' ')))
                .unwrap();
        }
        Certificates(folder)
    }

    /// Has `authority` sign the key of `name` again, as the PostgreSQL manual does: with no extensions unless some are
    /// given, which makes a certificate of X.509 version 1.
    pub fn sign_again(&self, name: &str, extensions: Option<&str>) {
        let openssl = |arguments: String| {
            output_of(Command::new(program("openssl")).current_dir(&self.0).args(arguments.split(' ')))
                .unwrap()
        };
        openssl(format!("req -new -key {name}.key -subj /CN={name} -out {name}.csr"));
        let mut sign =
            format!("x509 -req -in {name}.csr -CA authority.crt -CAkey authority.key -out {name}.crt");
        if let Some(extensions) = extensions {
            std::fs::write(self.path("extensions"), extensions).unwrap();
            sign += " -extfile extensions";
        }
        openssl(sign);
    }

    pub fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.path(file)).unwrap()
    }
}
