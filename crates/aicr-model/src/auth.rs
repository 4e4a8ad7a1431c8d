//! Puts a connector's credentials on a request, and keeps them out of errors.

use std::error::Error;
use std::time::SystemTime;

use aicr_http::Redaction;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::RequestBuilder;
use url::Url;

use crate::Provider;
use crate::connector::{Auth, Connector};

/// `text` without the connector's key, and without one that its base URL may hold.
pub(crate) fn redact(connector: &Connector, text: &str) -> String {
    let mut redaction = Redaction::default();
    redaction.add_address(&connector.base_url);
    let secret = match &connector.auth {
        Auth::None => None,
        Auth::Key(key) => Some(key.as_str()),
        Auth::SigV4 { credentials, .. } => credentials.session_token(),
    };
    // A shorter one is a stand-in such as `none`, for a server that asks for no key.
    if let Some(secret) = secret.filter(|secret| secret.len() >= 8) {
        redaction.add_secret(secret);
    }
    redaction.clean_result(text)
}

pub(crate) fn authorize(
    mut request: RequestBuilder,
    connector: &Connector,
    url: &Url,
    body: &[u8],
) -> Result<RequestBuilder, Box<dyn Error>> {
    match &connector.auth {
        Auth::None => {}
        Auth::Key(key) => {
            request = request.bearer_auth(key);
            if may_be_an_azure_key(connector, key) {
                request = request.header("api-key", key);
            }
        }
        Auth::SigV4 {
            credentials,
            region,
        } => {
            let identity = credentials.clone().into();
            let params = SigningParams::builder()
                .identity(&identity)
                .region(region)
                .name("bedrock")
                .time(SystemTime::now())
                .settings(SigningSettings::default())
                .build()?;
            let body = SignableBody::Bytes(body);
            let unsigned = SignableRequest::new("POST", url.as_str(), std::iter::empty(), body)?;
            for (name, value) in sign(unsigned, &params.into())?.output().headers() {
                request = request.header(name, value);
            }
        }
    }
    Ok(request)
}

/// Azure can stand behind any address. Its Entra tokens, which are JWTs, go as a bearer only.
fn may_be_an_azure_key(connector: &Connector, key: &str) -> bool {
    matches!(
        connector.provider,
        Provider::OpenAi | Provider::OpenAiCompatible
    ) && !connector.is_at_openai()
        && !key.starts_with("eyJ")
}
