//! TLS that always verifies the server.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::sink::Failure;

/// Trusts the authorities in the PEM text `ca`, or else the system's.
pub(crate) fn client_config(ca: Option<&str>) -> Result<ClientConfig, Failure> {
    let mut roots = RootCertStore::empty();
    match ca {
        Some(pem) => {
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten())
        }
        None => roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
    };
    if ca.is_some() && roots.is_empty() {
        return Err(Failure::Misconfigured("`ca` must be the text of a PEM certificate".into()));
    }
    #[allow(deprecated, reason = "the other provider is a second, much larger, C library to cross-compile")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| Failure::Misconfigured(error.to_string()))?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}
