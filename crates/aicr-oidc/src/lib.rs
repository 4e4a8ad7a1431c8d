//! Signing in through OpenID Connect: the authorisation code flow with PKCE.
//!
//! Nothing is remembered about the provider. Each sign-in reads its addresses and keys anew, so it
//! may be down when the service starts, and may change its keys at any time.
//!
//! The library's generic types are large. They stay in this crate, behind boxed futures, so that
//! they are compiled once and need not be optimised.

mod error;
mod person;
mod transport;

use futures_util::future::BoxFuture;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreIdToken, CoreIdTokenClaims, CoreJsonWebKeySet,
    CoreProviderMetadata, CoreTokenResponse, CoreUserInfoClaims,
};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, JwsSigningAlgorithm, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use url::Url;

pub use crate::error::OidcError;
pub use crate::person::Person;

/// The library's client, with the addresses that discovery gives.
type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// A provider, and who we are to it.
pub struct Oidc {
    issuer: Url,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
}

/// One attempt to sign in. Its start and its end must be given the same values.
pub struct Attempt {
    /// Comes back with the visitor. The caller compares it.
    pub state: String,
    pub nonce: String,
    /// The secret of PKCE, 43 to 128 characters long.
    pub verifier: String,
    /// Where the provider sends the visitor back to.
    pub redirect: String,
}

impl Oidc {
    pub fn new(
        issuer: Url,
        client_id: String,
        client_secret: Option<String>,
    ) -> Result<Self, OidcError> {
        transport::require_secure(&issuer)?;
        Ok(Self {
            issuer,
            client_id: ClientId::new(client_id),
            client_secret: client_secret.map(ClientSecret::new),
        })
    }

    pub fn host(&self) -> &str {
        self.issuer.host_str().unwrap_or_default()
    }

    /// The provider's page that the visitor is sent to.
    pub fn start<'a>(&'a self, attempt: &'a Attempt) -> BoxFuture<'a, Result<Url, OidcError>> {
        Box::pin(async move {
            let client = self.client(self.discover().await?, attempt)?;
            let state = CsrfToken::new(attempt.state.clone());
            let nonce = Nonce::new(attempt.nonce.clone());
            let verifier = PkceCodeVerifier::new(attempt.verifier.clone());
            let flow = CoreAuthenticationFlow::AuthorizationCode;
            let (url, _, _) = client
                .authorize_url(flow, || state, || nonce)
                .add_scope(Scope::new("profile".into()))
                .add_scope(Scope::new("email".into()))
                .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
                .url();
            Ok(url)
        })
    }

    /// Who it is that came back from the provider with `code`.
    pub fn finish<'a>(
        &'a self,
        attempt: &'a Attempt,
        code: &'a str,
    ) -> BoxFuture<'a, Result<Person, OidcError>> {
        Box::pin(async move {
            let provider = self.discover().await?;
            let client = self.client(provider.clone(), attempt)?;
            let tokens = redeem(&client, attempt, code).await?;
            let id_token = tokens.id_token().ok_or(OidcError::NoIdToken)?;
            let claims = self.verify(provider, attempt, id_token).await?;
            if claims.email().is_none() && client.user_info_url().is_some() {
                let details = user_info(&client, &tokens, claims).await?;
                return Ok(Person::from_user_info(claims.issuer(), &details));
            }
            Ok(Person::from_id_token(claims))
        })
    }

    /// The library's own discovery would refuse an issuer that differs by a final slash, which a
    /// parsed address gains.
    async fn discover(&self) -> Result<CoreProviderMetadata, OidcError> {
        let issuer = self.issuer.as_str().trim_end_matches('/');
        let body = transport::get(&format!("{issuer}/.well-known/openid-configuration")).await?;
        let provider: CoreProviderMetadata = serde_json::from_slice(&body)?;
        if provider.issuer().trim_end_matches('/') != issuer {
            return Err(OidcError::OtherIssuer(provider.issuer().to_string()));
        }
        Ok(provider)
    }

    fn client(
        &self,
        provider: CoreProviderMetadata,
        attempt: &Attempt,
    ) -> Result<Client, OidcError> {
        let client = CoreClient::from_provider_metadata(
            provider,
            self.client_id.clone(),
            self.client_secret.clone(),
        );
        Ok(client.set_redirect_uri(RedirectUrl::new(attempt.redirect.clone())?))
    }

    /// The token's claims, if its signature, issuer, audience, expiry and nonce hold.
    async fn verify<'t>(
        &self,
        mut provider: CoreProviderMetadata,
        attempt: &Attempt,
        id_token: &'t CoreIdToken,
    ) -> Result<&'t CoreIdTokenClaims, OidcError> {
        // A provider that signs with the client's secret need not publish any keys.
        let algorithm = id_token.signing_alg();
        if !algorithm.is_ok_and(|algorithm| algorithm.uses_shared_secret()) {
            let body = transport::get(provider.jwks_uri()).await?;
            let keys: CoreJsonWebKeySet = serde_json::from_slice(&body)?;
            provider = provider.set_jwks(keys);
        }
        let client = self.client(provider, attempt)?;
        // Some providers name further audiences, such as a project. What counts then is the
        // authorised party, which the library leaves to us.
        let verifier = client
            .id_token_verifier()
            .set_other_audience_verifier_fn(|_| true);
        let claims = id_token.claims(&verifier, &Nonce::new(attempt.nonce.clone()))?;
        if let Some(party) = claims.authorized_party()
            && *party != self.client_id
        {
            return Err(OidcError::OtherClient);
        }
        if claims.subject().is_empty() {
            return Err(OidcError::NoSubject);
        }
        Ok(claims)
    }
}

async fn redeem(
    client: &Client,
    attempt: &Attempt,
    code: &str,
) -> Result<CoreTokenResponse, OidcError> {
    let request = client
        .exchange_code(AuthorizationCode::new(code.to_owned()))
        .map_err(|error| OidcError::exchange(&error))?
        .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()));
    let tokens = request.request_async(&transport::send).await;
    tokens.map_err(|error| OidcError::exchange(&error))
}

/// The library refuses details that are about another subject than `claims`.
async fn user_info(
    client: &Client,
    tokens: &CoreTokenResponse,
    claims: &CoreIdTokenClaims,
) -> Result<CoreUserInfoClaims, OidcError> {
    let subject = claims.subject().clone();
    let request = client
        .user_info(tokens.access_token().clone(), Some(subject))
        .map_err(|error| OidcError::exchange(&error))?;
    let details = request.request_async(&transport::send).await;
    details.map_err(|error| OidcError::exchange(&error))
}
