//! A private certificate authority, as PEM files.

use std::{fs, path::PathBuf};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::CryptoProvider;
use tempfile::TempDir;

#[expect(deprecated, reason = "it is the one that the product uses")]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Holds `ca.pem`; `server.pem`, `server.key` and `server.pub` for 127.0.0.1; and `client.pem` and
/// `client.key` for the user `tidegate-cert`.
pub struct Pki(TempDir);

impl Pki {
    pub fn new() -> Self {
        let pki = Self(TempDir::new().unwrap());
        let params = |common_name: &str, hosts: &[String]| {
            let mut params = CertificateParams::new(hosts).unwrap();
            params.distinguished_name.push(DnType::CommonName, common_name);
            params
        };
        let mut ca = params("test authority", &[]);
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        fs::write(pki.path("ca.pem"), ca.pem()).unwrap();

        let server = params("server", &["127.0.0.1".into()]);
        for (file, params) in [("server", server), ("client", params("tidegate-cert", &[]))] {
            let key = KeyPair::generate().unwrap();
            let cert = params.signed_by(&key, &ca).unwrap();
            let pems = [cert.pem(), key.serialize_pem(), key.public_key_pem()];
            for (extension, pem) in ["pem", "key", "pub"].into_iter().zip(pems) {
                fs::write(pki.path(file).with_extension(extension), pem).unwrap();
            }
        }
        pki
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    /// A line of config that sets `key` to one of the files.
    pub fn key(&self, key: &str, file: &str) -> String {
        format!("{key} = '{}'\n", self.path(file).display())
    }
}
