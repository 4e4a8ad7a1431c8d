//! Signing in through OpenID Connect: the authorisation code flow with PKCE.

use aicr_service::{OpenIdUser, Vault};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

pub struct Oidc {
    issuer: Url,
    client_id: String,
    client_secret: Option<String>,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    userinfo_endpoint: Option<Url>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

/// One attempt to sign in. Its secrets all derive from a value that only the visitor's browser holds.
pub(crate) struct Attempt<'a> {
    pub vault: &'a Vault,
    pub seed: &'a str,
    pub redirect: String,
}

impl Oidc {
    pub fn new(
        issuer: Url,
        client_id: String,
        client_secret: Option<String>,
    ) -> Result<Self, String> {
        trusted(&issuer)?;
        Ok(Self {
            issuer,
            client_id,
            client_secret,
        })
    }

    pub(crate) fn host(&self) -> &str {
        self.issuer.host_str().unwrap_or_default()
    }

    pub(crate) async fn authorization_url(&self, attempt: &Attempt<'_>) -> Result<Url, String> {
        let [state, nonce, verifier] = ["state", "nonce", "verifier"]
            .map(|purpose| attempt.vault.derive(purpose, attempt.seed));
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(aws_lc_rs::digest::digest(
            &aws_lc_rs::digest::SHA256,
            verifier.as_bytes(),
        ));
        let mut url = self.discover().await?.authorization_endpoint;
        url.query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("scope", "openid profile email"),
                ("code_challenge_method", "S256"),
            ])
            .extend_pairs([
                ("client_id", &self.client_id),
                ("redirect_uri", &attempt.redirect),
                ("state", &state),
                ("nonce", &nonce),
                ("code_challenge", &challenge),
            ]);
        Ok(url)
    }

    /// The ID token comes straight from the provider over TLS, which the standard accepts in place of
    /// checking its signature.
    pub(crate) async fn identity(
        &self,
        attempt: &Attempt<'_>,
        state: &str,
        code: &str,
    ) -> Result<OpenIdUser, String> {
        if attempt.seed.is_empty() || !attempt.vault.is_derived("state", attempt.seed, state) {
            return Err("this sign-in was not started in this browser".into());
        }
        let (provider, verifier) = (
            self.discover().await?,
            attempt.vault.derive("verifier", attempt.seed),
        );
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &attempt.redirect),
            ("code_verifier", &verifier),
            ("client_id", &self.client_id),
        ];
        let mut request = client(&provider.token_endpoint)?
            .post(provider.token_endpoint)
            .header("content-type", "application/x-www-form-urlencoded");
        if let Some(secret) = &self.client_secret {
            request = request.basic_auth(
                aicr_service::encode(&self.client_id),
                Some(aicr_service::encode(secret)),
            );
        }
        let tokens: Tokens =
            read(request.body(serde_urlencoded::to_string(form).unwrap_or_default())).await?;

        let payload = tokens
            .id_token
            .split('.')
            .nth(1)
            .and_then(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok());
        let mut claims: Value = serde_json::from_slice(&payload.unwrap_or_default())
            .map_err(|_| "the ID token cannot be read")?;
        let subject = self
            .subject(&claims, &provider.issuer, attempt)
            .ok_or("the ID token is not for this sign-in")?;
        if let Some(url) = provider
            .userinfo_endpoint
            .filter(|_| claims.get("email").is_none())
        {
            let details: Value =
                read(client(&url)?.get(url).bearer_auth(tokens.access_token)).await?;
            claims = Some(details)
                .filter(|details| text(details, "sub") == Some(&subject))
                .ok_or("the provider describes someone else")?;
        }
        let verified_email = text(&claims, "email")
            .filter(|_| claims.get("email_verified") == Some(&Value::Bool(true)))
            .map(str::to_owned);
        let username = text(&claims, "preferred_username")
            .or(verified_email.as_deref())
            .unwrap_or(&subject)
            .to_owned();
        Ok(OpenIdUser {
            issuer: provider.issuer,
            subject,
            username,
            verified_email,
        })
    }

    fn subject(&self, claims: &Value, issuer: &str, attempt: &Attempt<'_>) -> Option<String> {
        let audience = claims.get("aud")?;
        let is_for_us = audience
            .as_array()
            .map_or(std::slice::from_ref(audience), Vec::as_slice)
            .iter()
            .any(|one| *one == self.client_id)
            && text(claims, "azp").is_none_or(|party| party == self.client_id);
        let is_current = claims.get("exp")?.as_f64()? * 1e3 > aicr_service::now() as f64;
        let is_ours = text(claims, "iss")? == issuer
            && attempt
                .vault
                .is_derived("nonce", attempt.seed, text(claims, "nonce")?);
        text(claims, "sub")
            .filter(|subject| is_for_us && is_current && is_ours && !subject.is_empty())
            .map(str::to_owned)
    }

    async fn discover(&self) -> Result<Discovery, String> {
        let issuer = self.issuer.as_str().trim_end_matches('/');
        let found: Discovery =
            read(client(&self.issuer)?.get(format!("{issuer}/.well-known/openid-configuration")))
                .await?;
        if found.issuer.trim_end_matches('/') == issuer {
            Ok(found)
        } else {
            Err(format!("the provider calls itself `{}`", found.issuer))
        }
    }
}

fn text<'a>(claims: &'a Value, name: &str) -> Option<&'a str> {
    claims.get(name)?.as_str()
}

fn trusted(url: &Url) -> Result<(), String> {
    (url.scheme() == "https" || aicr_http::is_loopback(url))
        .then_some(())
        .ok_or("an OpenID Connect provider needs https, except on loopback".into())
}

fn client(url: &Url) -> Result<aicr_http::Client, String> {
    trusted(url).and_then(|()| aicr_http::client_for(url).map_err(|error| error.to_string()))
}

async fn read<T: DeserializeOwned>(request: aicr_http::RequestBuilder) -> Result<T, String> {
    let exchange = async {
        aicr_http::body(
            request
                .timeout(std::time::Duration::from_secs(20))
                .send()
                .await?
                .error_for_status()?,
        )
        .await
    };
    let body = exchange
        .await
        .map_err(|error| format!("the provider did not answer as it should: {error}"))?;
    serde_json::from_slice(&body).map_err(|_| "the provider's reply cannot be read".into())
}
