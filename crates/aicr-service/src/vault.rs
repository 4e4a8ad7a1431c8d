//! The installation's secret key, and what is derived from it.

use std::collections::BTreeMap;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::hmac;

use crate::error::{Error, Result};

pub(crate) type Secrets = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Vault(hmac::Key);

impl Vault {
    pub fn new(secret_key: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret_key.as_bytes()))
    }

    /// A secret that only this installation can make, and that differs for each `purpose` and
    /// `subject`.
    pub fn derive(&self, purpose: &str, subject: &str) -> String {
        hex::encode(self.bytes(purpose, subject))
    }

    /// Compares in constant time.
    pub fn is_derived(&self, purpose: &str, subject: &str, given: &str) -> bool {
        let expected = self.derive(purpose, subject);
        verify_slices_are_equal(expected.as_bytes(), given.as_bytes()).is_ok()
    }

    /// Tells one secret key from another, and gives nothing of it away.
    pub(crate) fn fingerprint(&self) -> i64 {
        self.bytes("fingerprint", "")
            .as_ref()
            .first_chunk()
            .map_or(0, |bytes| i64::from_le_bytes(*bytes))
    }

    /// They open only for the same `owner`, so a row's secrets are useless in another row.
    pub(crate) fn seal(&self, owner: &str, secrets: &Secrets) -> Result<String> {
        let mut bytes = serde_json::to_vec(secrets)?;
        let Ok(nonce) = self.encrypt(owner, &mut bytes) else {
            return Err(Error::Internal("could not seal a secret".into()));
        };
        Ok(hex::encode(nonce.as_ref()) + &hex::encode(bytes))
    }

    pub(crate) fn open(&self, owner: &str, sealed: &str) -> Result<Secrets> {
        self.decrypt(owner, sealed).ok_or_else(|| {
            Error::Internal("a connector's secrets could not be opened; save it again".into())
        })
    }

    fn encrypt(&self, owner: &str, bytes: &mut Vec<u8>) -> std::result::Result<Nonce, Unspecified> {
        self.cipher()?
            .seal_in_place_append_tag(Aad::from(owner), bytes)
    }

    fn decrypt(&self, owner: &str, sealed: &str) -> Option<Secrets> {
        let mut bytes = hex::decode(sealed).ok()?;
        let (nonce, encrypted) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let cipher = self.cipher().ok()?;
        let json = cipher.open_in_place(nonce, Aad::from(owner), encrypted);
        serde_json::from_slice(json.ok()?).ok()
    }

    fn cipher(&self) -> std::result::Result<RandomizedNonceKey, Unspecified> {
        RandomizedNonceKey::new(&AES_256_GCM, self.bytes("seal", "").as_ref())
    }

    fn bytes(&self, purpose: &str, subject: &str) -> hmac::Tag {
        hmac::sign(&self.0, format!("{purpose}\0{subject}").as_bytes())
    }
}

/// 256 random bits.
pub fn random_token() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| Error::Internal("the system gave no randomness".into()))?;
    Ok(hex::encode(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_open_only_with_their_key_and_owner() {
        let vault = Vault::new("key");
        let secrets = Secrets::from([("TOKEN".into(), "hunter2".into())]);
        let sealed = vault.seal("a", &secrets).unwrap();
        assert_eq!(vault.open("a", &sealed).unwrap(), secrets);
        assert!(vault.open("b", &sealed).is_err(), "another owner opens it");
        let stranger = Vault::new("other");
        assert!(stranger.open("a", &sealed).is_err(), "another key opens it");
        assert_ne!(vault.seal("a", &secrets).unwrap(), sealed);
    }
}
