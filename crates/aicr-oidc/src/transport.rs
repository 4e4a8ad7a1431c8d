//! Requests to the provider. They go through the shared client, which trusts `SSL_CERT_FILE`,
//! follows no redirect and limits the size of a reply.

use std::time::Duration;

use aicr_http::HttpError;
use openidconnect::http::StatusCode;
use openidconnect::{HttpRequest, HttpResponse};
use url::Url;

use crate::OidcError;

const TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) fn require_secure(url: &Url) -> Result<(), OidcError> {
    if url.scheme() == "https" || aicr_http::is_loopback(url) {
        Ok(())
    } else {
        Err(OidcError::Insecure)
    }
}

/// The body of a public document.
pub(crate) async fn get(address: &str) -> Result<Vec<u8>, OidcError> {
    let response = send_to(address.parse()?, HttpRequest::default()).await?;
    match response.status() {
        StatusCode::OK => Ok(response.into_body()),
        status => Err(OidcError::Exchange(format!("status {status}"))),
    }
}

/// Sends a request that the library made.
pub(crate) async fn send(request: HttpRequest) -> Result<HttpResponse, OidcError> {
    send_to(request.uri().to_string().parse()?, request).await
}

async fn send_to(url: Url, request: HttpRequest) -> Result<HttpResponse, OidcError> {
    require_secure(&url)?;
    let response = exchange(url, request).await;
    response.map_err(|error| OidcError::exchange(&error))
}

async fn exchange(url: Url, request: HttpRequest) -> Result<HttpResponse, HttpError> {
    let (head, body) = request.into_parts();
    let reply = aicr_http::client_for(&url)?
        .request(head.method, url)
        .headers(head.headers)
        .body(body)
        .timeout(TIMEOUT)
        .send()
        .await?;
    let mut response = HttpResponse::default();
    *response.status_mut() = reply.status();
    *response.headers_mut() = reply.headers().clone();
    *response.body_mut() = aicr_http::body(reply).await?;
    Ok(response)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_only() {
        let check = |address: &str| require_secure(&address.parse().unwrap());
        check("https://id.invalid").unwrap();
        check("http://localhost:3000").unwrap();
        let plain = check("http://id.invalid");
        assert!(matches!(plain, Err(OidcError::Insecure)), "{plain:?}");
    }
}
