//! Posting a review, the one write that must look at the diff.

use serde_json::{Value, json};

use super::comment_body;
use crate::forge::Shown;
use crate::forge::git::Hunk;
use crate::forge::request::{Answer, Refusal, Success, require, text};
use crate::forge::state::State;
use crate::forge::view::Line;

/// One bad comment sinks the whole review.
pub(super) fn post(state: &State, name: &str, number: &str, review: &Value, login: &str) -> Answer {
    require(
        review["event"] == "COMMENT" && !text(&review["body"]).is_empty(),
        422,
        "this fake takes only comments",
    )?;
    let git = state.git(name)?;
    let merge_base = state.with_repository(name, |repository| {
        Ok(repository.pull(number)?.merge_base.clone())
    })?;

    let mut comments = vec![];
    for comment in review["comments"].as_array().unwrap() {
        let line = Line {
            commit: text(&review["commit_id"]),
            path: text(&comment["path"]),
            number: comment["line"].as_u64().unwrap_or(0),
            is_removed: comment["side"] == "LEFT",
        };
        let hunks = git.hunks(&merge_base, line.commit, line.path);
        check_range(comment, &line, &hunks)?;
        comments.push(Shown::on_line(login, comment_body(comment)?, &line));
    }

    state.with_repository(name, |repository| {
        for comment in comments {
            repository.add_comment(number, comment)?;
        }
        Ok(Success::Ok(json!({})))
    })
}

/// A range must run forwards, on one side of one hunk.
fn check_range(comment: &Value, last: &Line<'_>, hunks: &[Hunk]) -> Result<(), Refusal> {
    let has_side = matches!(text(&comment["side"]), "LEFT" | "RIGHT");
    require(has_side, 422, "bad side")?;
    let mut first = last.number;
    if let Some(start) = comment["start_line"].as_u64() {
        require(start < last.number, 422, "bad range")?;
        require(comment["start_side"] == comment["side"], 422, "bad range")?;
        first = start;
    }
    let is_shown = hunks.iter().any(|hunk| {
        let shown = if last.is_removed {
            &hunk.old
        } else {
            &hunk.new
        };
        shown.contains(&first) && shown.contains(&last.number)
    });
    require(is_shown, 422, "Line could not be resolved")
}
