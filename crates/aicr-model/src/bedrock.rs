//! Signs requests to Amazon Bedrock.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use url::Url;

type Headers = Vec<(String, String)>;

pub(crate) fn signature_headers(
    credentials: &Credentials,
    region: &str,
    url: &Url,
    body: &[u8],
) -> Result<Headers, Box<dyn std::error::Error>> {
    let identity = credentials.clone().into();
    let params = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock");
    let params = params
        .time(SystemTime::now())
        .settings(SigningSettings::default())
        .build()?
        .into();
    let request = SignableRequest::new(
        "POST",
        url.as_str(),
        std::iter::empty(),
        SignableBody::Bytes(body),
    )?;
    let signed = sign(request, &params)?;
    Ok(signed
        .output()
        .headers()
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect())
}
