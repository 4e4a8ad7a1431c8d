//! An OpenID Connect provider that signs its tokens, and at which everyone is already signed in.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair as RsaKeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_SHA256};
use aws_lc_rs::{digest, hmac};
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::Server;

pub const CLIENT_ID: &str = "aicr";
pub const CLIENT_SECRET: &str = "the-clients-secret";
const ACCESS_TOKEN: &str = "the-access-token";

type Parameters = HashMap<String, String>;
type Shared = Arc<Mutex<Provider>>;

pub struct FakeProvider {
    pub server: Server,
    provider: Shared,
}

/// What a test may change about the provider, at any time.
pub struct Provider {
    /// What it calls itself. At first this is its address.
    pub issuer: String,
    /// Whether it demands the client's secret.
    pub has_secret: bool,
    /// Claims that go into each ID token, in place of any good ones of the same name.
    pub claims: Value,
    pub user_info: Value,
    pub signature: Signature,
    pub is_down: bool,
    /// Whether it names a token endpoint that redirects to the real one.
    pub has_moved: bool,
    url: String,
    key: RsaKeyPair,
    key_number: u32,
    /// The last request for a code, until that code is redeemed.
    authorization: Option<Parameters>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Signature {
    PublishedKey,
    /// Another key, under the name of the published one.
    UnpublishedKey,
    /// HS256, by a provider that publishes no keys.
    ClientSecret,
    /// `alg: none`.
    Missing,
}

impl FakeProvider {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let provider = Arc::new(Mutex::new(Provider {
            issuer: url.clone(),
            has_secret: true,
            claims: json!({}),
            user_info: json!({"sub": "42"}),
            signature: Signature::PublishedKey,
            is_down: false,
            has_moved: false,
            url,
            key: new_key(),
            key_number: 1,
            authorization: None,
        }));
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/authorize", get(authorize))
            .route("/token", post(token))
            .route("/moved", post(async || Redirect::temporary("/token")))
            .route("/keys", get(keys))
            .route("/user-info", get(user_info))
            .with_state(provider.clone());
        Self {
            server: Server::on(listener, router),
            provider,
        }
    }

    pub fn edit(&self) -> MutexGuard<'_, Provider> {
        self.provider.lock().unwrap()
    }
}

impl Provider {
    pub fn rotate_key(&mut self) {
        self.key = new_key();
        self.key_number += 1;
    }

    fn is_from_client(&self, headers: &HeaderMap, form: &Parameters) -> bool {
        let credentials = BASE64_STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}"));
        match headers.get("authorization") {
            Some(given) => self.has_secret && *given == format!("Basic {credentials}"),
            None => !self.has_secret && form["client_id"] == CLIENT_ID,
        }
    }

    fn id_token(&self, nonce: &str) -> String {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        let mut claims = json!({
            "iss": self.issuer,
            "sub": "42",
            "aud": CLIENT_ID,
            "iat": now.as_secs(),
            "exp": now.as_secs() + 300,
            "nonce": nonce,
        });
        for (name, value) in self.claims.as_object().unwrap() {
            claims[name] = value.clone();
        }
        let algorithm = match self.signature {
            Signature::PublishedKey | Signature::UnpublishedKey => "RS256",
            Signature::ClientSecret => "HS256",
            Signature::Missing => "none",
        };
        let header = json!({"alg": algorithm, "kid": self.key_number.to_string()});
        let header = encode(header.to_string());
        let signed = format!("{header}.{}", encode(claims.to_string()));
        format!("{signed}.{}", encode(self.sign(signed.as_bytes())))
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        match self.signature {
            Signature::PublishedKey => rs256(&self.key, message),
            Signature::UnpublishedKey => rs256(&new_key(), message),
            Signature::ClientSecret => {
                let key = hmac::Key::new(hmac::HMAC_SHA256, CLIENT_SECRET.as_bytes());
                hmac::sign(&key, message).as_ref().to_vec()
            }
            Signature::Missing => vec![],
        }
    }
}

async fn discovery(State(provider): State<Shared>) -> Response {
    let provider = provider.lock().unwrap();
    if provider.is_down {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let url = &provider.url;
    let token_path = if provider.has_moved { "moved" } else { "token" };
    let document = json!({
        "issuer": provider.issuer,
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/{token_path}"),
        "userinfo_endpoint": format!("{url}/user-info"),
        "jwks_uri": format!("{url}/keys"),
        "response_types_supported": ["code"],
        "subject_types_supported": ["public"],
        // Real providers list `none` too, and a client must refuse it all the same.
        "id_token_signing_alg_values_supported": ["RS256", "HS256", "none"],
    });
    Json(document).into_response()
}

async fn authorize(State(provider): State<Shared>, Query(query): Query<Parameters>) -> Redirect {
    assert_eq!(query["response_type"], "code");
    assert_eq!(query["client_id"], CLIENT_ID);
    assert_eq!(query["scope"], "openid profile email");
    assert_eq!(query["code_challenge_method"], "S256");
    let back = format!("{}?code=c&state={}", query["redirect_uri"], query["state"]);
    provider.lock().unwrap().authorization = Some(query);
    Redirect::to(&back)
}

async fn token(State(provider): State<Shared>, headers: HeaderMap, body: Bytes) -> Response {
    let refusal = |error| (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response();
    let mut provider = provider.lock().unwrap();
    let form: Parameters = form_urlencoded::parse(&body).into_owned().collect();
    if !provider.is_from_client(&headers, &form) {
        return refusal("invalid_client");
    }
    let Some(asked) = provider.authorization.take() else {
        return refusal("invalid_grant");
    };
    let verifier = form["code_verifier"].as_bytes();
    let challenge = encode(digest::digest(&digest::SHA256, verifier));
    if challenge != asked["code_challenge"] || form["redirect_uri"] != asked["redirect_uri"] {
        return refusal("invalid_grant");
    }
    let tokens = json!({
        "token_type": "Bearer",
        "access_token": ACCESS_TOKEN,
        "id_token": provider.id_token(&asked["nonce"]),
    });
    Json(tokens).into_response()
}

async fn keys(State(provider): State<Shared>) -> Json<Value> {
    let provider = provider.lock().unwrap();
    if provider.signature == Signature::ClientSecret {
        return Json(json!({}));
    }
    // In the DER of a key of this size, the modulus follows nine bytes of tags and lengths.
    let modulus = &provider.key.public_key().as_ref()[9..][..256];
    let key = json!({
        "kty": "RSA",
        "use": "sig",
        "kid": provider.key_number.to_string(),
        "n": encode(modulus),
        "e": "AQAB",
    });
    Json(json!({"keys": [key]}))
}

async fn user_info(State(provider): State<Shared>, headers: HeaderMap) -> Json<Value> {
    assert_eq!(headers["authorization"], format!("Bearer {ACCESS_TOKEN}"));
    Json(provider.lock().unwrap().user_info.clone())
}

fn new_key() -> RsaKeyPair {
    RsaKeyPair::generate(KeySize::Rsa2048).unwrap()
}

fn rs256(key: &RsaKeyPair, message: &[u8]) -> Vec<u8> {
    let mut signature = vec![0; key.public_modulus_len()];
    let random = SystemRandom::new();
    key.sign(&RSA_PKCS1_SHA256, &random, message, &mut signature)
        .unwrap();
    signature
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}
