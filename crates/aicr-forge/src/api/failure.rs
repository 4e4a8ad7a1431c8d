//! A request that did not succeed: whether to try again, and what to call it otherwise.

use std::time::{Duration, SystemTime};

use aicr_http::{HttpError, header};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::ForgeError;

const MAX_RETRIES: u32 = 4;
/// A rate limit that lasts longer counts as an outage.
const MAX_WAIT: Duration = Duration::from_secs(15 * 60);

pub(super) struct Failure {
    cause: Cause,
    /// The status, if there was one, and the forge's own words. They may quote a secret.
    pub message: String,
}

enum Cause {
    /// The forge did not carry the request out, and may have said how long to wait.
    RateLimit(Option<Duration>),
    /// The forge may or may not have carried the request out.
    Outage,
    /// The forge did not carry the request out, perhaps because of another at the same time.
    Conflict,
    Denied,
    NotFound,
    Rejected,
}

impl Failure {
    pub fn no_reply(error: &HttpError) -> Self {
        Self {
            cause: Cause::Outage,
            message: error.to_string(),
        }
    }

    pub fn refusal(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let words = match json.get("message").and_then(Value::as_str) {
            _ if (301..=308).contains(&status) => "it was renamed, or has moved".into(),
            Some(message) => message.into(),
            None => String::from_utf8_lossy(body),
        };
        let told_wait = aicr_http::retry_after(headers).or_else(|| until_limit_resets(headers));
        let cause = match status {
            429 => Cause::RateLimit(told_wait),
            403 if told_wait.is_some() || words.to_lowercase().contains("rate limit") => {
                Cause::RateLimit(told_wait)
            }
            408 | 500.. => Cause::Outage,
            409 => Cause::Conflict,
            401 | 403 => Cause::Denied,
            // No redirect is followed, so what has moved is not found.
            301..=308 | 404 | 410 => Cause::NotFound,
            _ => Cause::Rejected,
        };
        // Some forges begin their words with the status.
        let start = format!("{status} ");
        Self {
            cause,
            message: format!("{start}{}", words.trim_start_matches(&start)),
        }
    }

    /// How long to wait before trying again, or `None` to give up.
    pub fn retry_in(&self, retries_so_far: u32, is_repeatable: bool) -> Option<Duration> {
        if retries_so_far >= MAX_RETRIES {
            return None;
        }
        let wait = match self.cause {
            Cause::RateLimit(Some(wait)) => wait,
            Cause::RateLimit(None) => Duration::from_secs(60 << retries_so_far),
            Cause::Outage if is_repeatable => aicr_http::backoff(retries_so_far),
            Cause::Conflict => aicr_http::backoff(retries_so_far),
            _ => return None,
        };
        (wait <= MAX_WAIT).then_some(wait)
    }

    pub fn into_error(self, detail: String) -> ForgeError {
        match self.cause {
            Cause::RateLimit(_) | Cause::Outage => ForgeError::Unavailable(detail),
            Cause::Denied => ForgeError::Denied(detail),
            Cause::NotFound => ForgeError::NotFound(detail),
            Cause::Conflict | Cause::Rejected => ForgeError::Rejected(detail),
        }
    }
}

/// `None` unless the limit is used up.
fn until_limit_resets(headers: &HeaderMap) -> Option<Duration> {
    if header(headers, "x-ratelimit-remaining") != Some("0") {
        return None;
    }
    let reset = Duration::from_secs(header(headers, "x-ratelimit-reset")?.parse().ok()?);
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    Some(reset.saturating_sub(now) + Duration::from_secs(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(status: u16, headers: &[(&'static str, &str)], body: &str) -> Failure {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            map.insert(*name, value.parse().unwrap());
        }
        Failure::refusal(status, &map, body.as_bytes())
    }

    fn first_wait_of_a_write(failure: &Failure) -> Option<u64> {
        Some(failure.retry_in(0, false)?.as_secs())
    }

    #[test]
    fn even_a_write_waits_out_a_rate_limit() {
        let told = refusal(403, &[("retry-after", "7")], "");
        assert_eq!(first_wait_of_a_write(&told), Some(7));

        let used_up = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1")];
        assert_eq!(first_wait_of_a_write(&refusal(403, &used_up, "")), Some(1));

        let untold = refusal(403, &[], r#"{"message": "A secondary Rate Limit"}"#);
        assert_eq!(first_wait_of_a_write(&untold), Some(60));
    }

    #[test]
    fn a_long_rate_limit_is_an_outage() {
        let failure = refusal(429, &[("retry-after", "3600")], "");
        assert_eq!(first_wait_of_a_write(&failure), None);
        assert_eq!(
            failure.into_error("why".into()),
            ForgeError::Unavailable("why".into())
        );
    }

    #[test]
    fn after_an_outage_only_a_read_is_repeated_and_not_for_ever() {
        let failure = refusal(502, &[], "");
        assert_eq!(first_wait_of_a_write(&failure), None);
        assert_ne!(failure.retry_in(MAX_RETRIES - 1, true), None);
        assert_eq!(failure.retry_in(MAX_RETRIES, true), None);
    }
}
