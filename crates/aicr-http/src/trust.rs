//! Which certificate authorities are trusted.
//!
//! To most programs `SSL_CERT_FILE` replaces the system's authorities. Here it adds to them, so
//! that a forge under a private authority and a public model provider work together.

use std::path::Path;

use rustls::{RootCertStore, pki_types::CertificateDer};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::HttpError;

/// Those of `SSL_CERT_FILE` and of the system, in PEM, for programs that take one file.
/// `None` if the variable is not set.
pub fn authorities_as_pem() -> Result<Option<String>, HttpError> {
    let Some(authorities) = authorities()? else {
        return Ok(None);
    };
    let blocks: Vec<_> = authorities
        .iter()
        .map(|certificate| pem::Pem::new("CERTIFICATE", certificate.as_ref()))
        .collect();
    Ok(Some(pem::encode_many(&blocks)))
}

/// Those of `SSL_CERT_FILE` and of the system. `None` if the variable is not set.
pub(crate) fn authorities() -> Result<Option<Vec<CertificateDer<'static>>>, HttpError> {
    let Some(file) = std::env::var_os("SSL_CERT_FILE") else {
        return Ok(None);
    };
    let mut authorities = load(Path::new(&file), openssl_probe::candidate_cert_dirs())?;
    // This adds those of `SSL_CERT_DIR`.
    authorities.extend(load_native_certs().certs.into_iter().filter(is_usable));
    authorities.sort_by(|a, b| a.as_ref().cmp(b.as_ref()));
    authorities.dedup();
    Ok(Some(authorities))
}

fn load<'a>(
    file: &Path,
    system_folders: impl IntoIterator<Item = &'a Path>,
) -> Result<Vec<CertificateDer<'static>>, HttpError> {
    let mut authorities = load_certs_from_paths(Some(file), None).certs;
    authorities.retain(is_usable);
    if authorities.is_empty() && !file.as_os_str().is_empty() {
        return Err(HttpError::NoAuthority(file.to_owned()));
    }
    for folder in system_folders {
        let found = load_certs_from_paths(None, Some(folder)).certs;
        authorities.extend(found.into_iter().filter(is_usable));
    }
    Ok(authorities)
}

/// Systems keep some old certificates, and a single one would make the whole client fail.
fn is_usable(certificate: &CertificateDer<'static>) -> bool {
    RootCertStore::empty().add(certificate.clone()).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_certificate(path: &Path) -> CertificateDer<'static> {
        let certificate = rcgen::generate_simple_self_signed([]).unwrap().cert;
        std::fs::write(path, certificate.pem()).unwrap();
        certificate.der().clone()
    }

    #[test]
    fn the_file_adds_to_the_systems_authorities() {
        let home = tempfile::tempdir().unwrap();
        let system = tempfile::tempdir().unwrap();
        let file = home.path().join("private.pem");
        let private = write_certificate(&file);
        let public = write_certificate(&system.path().join("bundle.crt"));
        let broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
        std::fs::write(system.path().join("broken.pem"), broken).unwrap();

        assert_eq!(load(&file, [system.path()]).unwrap(), [private, public]);
    }
}
