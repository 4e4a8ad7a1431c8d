//! What forges tell us. An event is only a hint to look at a pull request, so one that is late,
//! repeated or out of order does no harm.

use aicr_results::CommitSha;
use aws_lc_rs::hmac;
pub use reqwest::header::HeaderMap;
use serde_json::Value;

pub use crate::github::repository_of_delivery as repository;
use crate::{CommentId, Kind, PostedCommand, PullRequest};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// The pull request may call for a review: it was opened, reopened, marked ready or merged, or
    /// got a commit.
    Changed { number: u64 },
    /// Something else about the pull request has changed, such as its title or its target branch.
    Touched { number: u64 },
    /// A pipeline of this commit has begun or moved on. If it is a new one, it lacks our checks.
    PipelineRan { head: CommitSha },
    /// Someone pushed to this branch, by force or not. Its name has no `refs/heads/`.
    BranchMoved { branch: String },
    /// Someone wrote or edited a comment that is addressed to us. Its thread is not told.
    Command { number: u64, command: PostedCommand },
    /// Someone submitted a review, whose comments are not told.
    Reviewed { number: u64 },
    /// Someone pressed a check's re-run button, which takes write access.
    Rerun { head: CommitSha, by: String },
    /// A merge queue waits for the checks of this commit.
    Queued(Box<PullRequest>),
}

/// Whether the holder of `secret` signed `body`.
pub fn is_signed(kind: Kind, headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    (kind.descriptor().is_signed)(headers, body, secret)
}

/// The event in a payload, if it is one that concerns us. Headers are not signed, so they play no
/// part.
pub fn event(kind: Kind, payload: &Value) -> Option<Event> {
    (kind.descriptor().read_event)(Payload(payload))
}

/// Whether a header with one of these `names` holds the body's HMAC-SHA256, in hexadecimal.
pub(crate) fn has_hmac(names: &[&str], headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    names
        .iter()
        .filter_map(|name| aicr_http::header(headers, name))
        .filter_map(|value| hex::decode(value.trim_start_matches("sha256=")).ok())
        .any(|signature| hmac::verify(&key, body, &signature).is_ok())
}

/// The event for a comment, unless that is not addressed to us.
pub(crate) fn command(
    number: u64,
    id: CommentId,
    author: &str,
    body: &str,
    is_edited: bool,
) -> Option<Event> {
    let command = PostedCommand {
        id,
        author: author.to_owned(),
        body: body.to_owned(),
        is_edited,
        thread: None,
        created: None,
    };
    command.said()?;
    Some(Event::Command { number, command })
}

/// The event for a push to `reference`, unless that is a tag or some other kind of reference.
pub(crate) fn branch_moved(reference: &str) -> Option<Event> {
    let branch = reference.strip_prefix("refs/heads/")?.to_owned();
    Some(Event::BranchMoved { branch })
}

/// A delivery's JSON, read by JSON pointers.
#[derive(Clone, Copy)]
pub(crate) struct Payload<'a>(&'a Value);

impl<'a> Payload<'a> {
    pub fn has(self, pointer: &str) -> bool {
        self.0
            .pointer(pointer)
            .is_some_and(|value| !value.is_null())
    }

    pub fn text(self, pointer: &str) -> Option<&'a str> {
        self.0.pointer(pointer)?.as_str()
    }

    pub fn commit(self, pointer: &str) -> Option<CommitSha> {
        self.text(pointer)?.parse().ok()
    }

    /// `None` for a number that a database's signed column could not hold.
    pub fn number(self, pointer: &str) -> Option<u64> {
        self.0.pointer(pointer)?.as_i64()?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn moved(branch: &str) -> Option<Event> {
        Some(Event::BranchMoved {
            branch: branch.to_owned(),
        })
    }

    #[test]
    fn a_push_moves_a_branch_unless_it_is_of_a_tag_or_deletes() {
        for kind in [Kind::GitHub, Kind::Gitea] {
            let push = |reference: &str, digit: &str| {
                event(kind, &json!({"ref": reference, "after": digit.repeat(40)}))
            };
            assert_eq!(push("refs/heads/v1/main", "a"), moved("v1/main"), "{kind}");
            assert_eq!(push("refs/tags/v1", "a"), None, "{kind}");
            assert_eq!(push("refs/heads/gone", "0"), None, "{kind}");
        }
    }

    #[test]
    fn a_push_on_harness_code_moves_a_branch_unless_it_deletes() {
        let push = |trigger: &str| {
            let payload = json!({"trigger": trigger, "ref": {"name": "refs/heads/v1/main"}});
            event(Kind::HarnessCode, &payload)
        };
        assert_eq!(push("branch_updated"), moved("v1/main"));
        assert_eq!(push("branch_created"), moved("v1/main"));
        assert_eq!(push("branch_deleted"), None);
    }

    #[test]
    fn an_edit_touches_the_pull_request() {
        let touched = Some(Event::Touched { number: 7 });
        for kind in [Kind::GitHub, Kind::Gitea] {
            let payload = json!({"action": "edited", "pull_request": {"number": 7}});
            assert_eq!(event(kind, &payload), touched, "{kind}");
        }
        for trigger in ["pullreq_updated", "pullreq_target_branch_changed"] {
            let payload = json!({"trigger": trigger, "pull_req": {"number": 7}});
            assert_eq!(event(Kind::HarnessCode, &payload), touched, "{trigger}");
        }
    }
}
