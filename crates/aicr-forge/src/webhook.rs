//! What forges tell us. An event is only a hint to look at a pull request, so one that is late,
//! repeated or out of order does no harm.

use aicr_results::CommitSha;
use aws_lc_rs::hmac;
pub use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{Kind, PullRequest};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// It was opened or reopened, or got a commit.
    Changed {
        number: u64,
    },
    /// It was edited, closed or merged.
    Touched {
        number: u64,
    },
    Comment {
        number: u64,
        id: u64,
        author: String,
        text: String,
    },
    /// Someone pressed GitHub's re-run button, which takes write access.
    Rerun {
        head: CommitSha,
        by: String,
    },
    Queued(Box<PullRequest>),
}

/// Whether the holder of `secret` signed `body`.
pub fn is_signed(kind: Kind, headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    let names: &[&str] = match kind {
        Kind::GitHub => &["x-hub-signature-256"],
        Kind::Gitea => &["x-gitea-signature", "x-forgejo-signature"],
        Kind::HarnessCode => &["x-gitness-signature", "x-harness-signature"],
    };
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let mut signatures = names.iter().filter_map(|name| {
        hex::decode(aicr_http::header(headers, name)?.trim_start_matches("sha256=")).ok()
    });
    signatures.any(|signature| hmac::verify(&key, body, &signature).is_ok())
}

/// The `owner/repo` that a GitHub or Gitea payload is about.
pub fn repository(payload: &Value) -> Option<&str> {
    payload.pointer("/repository/full_name")?.as_str()
}

/// The event in a payload, if it is one that concerns us. Headers are not signed, so they play no part.
pub fn event(kind: Kind, payload: &Value) -> Option<Event> {
    let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str);
    let number = |pointer: &str| {
        payload
            .pointer(pointer)
            .and_then(Value::as_u64)
            .filter(|number| i64::try_from(*number).is_ok())
    };
    let comment = |pull: &str, author: &str, body: &str| {
        Some(Event::Comment {
            number: number(pull)?,
            id: number("/comment/id")?,
            author: text(author)?.into(),
            text: text(body)?.into(),
        })
    };
    if kind == Kind::HarnessCode {
        return match text("/trigger")? {
            "pullreq_created" | "pullreq_reopened" | "pullreq_branch_updated" => {
                Some(Event::Changed {
                    number: number("/pull_req/number")?,
                })
            }
            "pullreq_updated"
            | "pullreq_target_branch_changed"
            | "pullreq_closed"
            | "pullreq_merged" => Some(Event::Touched {
                number: number("/pull_req/number")?,
            }),
            "pullreq_comment_created" => {
                comment("/pull_req/number", "/principal/uid", "/comment/text")
            }
            "merge_queue_checks_requested" => Some(Event::Queued(Box::new(PullRequest::queued(
                0,
                text("/commit_sha")?.parse().ok()?,
                text("/branch")?,
                None,
            )))),
            _ => None,
        };
    }
    let is_on_pull = payload
        .pointer("/issue/pull_request")
        .is_some_and(|pull| !pull.is_null());
    match text("/action")? {
        "created" if is_on_pull => comment("/issue/number", "/comment/user/login", "/comment/body"),
        _ if payload.get("comment").is_some() => None,
        "opened" | "reopened" | "synchronize" | "synchronized" => Some(Event::Changed {
            number: number("/pull_request/number")?,
        }),
        "edited" | "closed" => Some(Event::Touched {
            number: number("/pull_request/number")?,
        }),
        "rerequested" => {
            let head = text("/check_run/head_sha")
                .or(text("/check_suite/head_sha"))?
                .parse()
                .ok()?;
            Some(Event::Rerun {
                head,
                by: text("/sender/login")?.into(),
            })
        }
        "checks_requested" => {
            // The queue's branch is named `…/pr-NUMBER-BASE`.
            let number = text("/merge_group/head_ref")?
                .rsplit("/pr-")
                .next()?
                .split('-')
                .next()?
                .parse()
                .unwrap_or(0);
            let (head, base) = (
                text("/merge_group/head_sha")?.parse().ok()?,
                text("/merge_group/base_sha")?.parse().ok(),
            );
            Some(Event::Queued(Box::new(PullRequest::queued(
                number,
                head,
                text("/merge_group/base_ref")?,
                base,
            ))))
        }
        _ => None,
    }
}
