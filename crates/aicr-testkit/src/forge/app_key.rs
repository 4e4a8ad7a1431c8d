//! The key of the fake GitHub's App.

use std::sync::OnceLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa;
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;

/// It is made when it is first asked for, since that is slow.
#[derive(Default)]
pub(super) struct AppKey(OnceLock<rsa::KeyPair>);

impl AppKey {
    pub fn pem(&self) -> String {
        let generate = || rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap();
        let der = self.0.get_or_init(generate).as_der().unwrap();
        pem::encode(&pem::Pem::new("PRIVATE KEY", der.as_ref()))
    }

    /// `None` unless this key signed the token.
    pub fn claims(&self, jwt: &str) -> Option<Value> {
        let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
        let (message, signature) = jwt.rsplit_once('.')?;
        let public_key = self.0.get()?.public_key().as_ref();
        UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key)
            .verify(message.as_bytes(), &decode(signature)?)
            .ok()?;
        let (_header, claims) = message.split_once('.')?;
        serde_json::from_slice(&decode(claims)?).ok()
    }
}
