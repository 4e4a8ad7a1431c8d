//! The comments of one merge request, which GitLab calls notes. Its threads are discussions.

use aicr_render::text::has_command;
use serde::Deserialize;
use serde_json::{Value, json};

use super::host::Host;
use super::positions::{FileDiff, position};
use super::wire::{DiffRefs, User};
use crate::api::{Client, unix_millis, url_encoded};
use crate::{CommentId, ForgeError, LineComment, PostedComment, PullRequest, Result, Thread};

/// GitLab writes to a note more than once as it makes it.
const SAME_MOMENT_MILLIS: i64 = 1_000;
/// Older versions fail on a longer page.
const DIFFS_PER_PAGE: usize = 30;

pub(super) struct Notes<'a> {
    pub host: &'a Host,
    /// Under the project's route.
    pub client: Client<'a>,
    pub pull: &'a PullRequest,
}

#[derive(Deserialize)]
struct Discussion {
    id: String,
    /// A comment that has no thread.
    individual_note: bool,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    #[serde(rename = "type")]
    kind: Option<String>,
    body: String,
    author: Option<User>,
    system: bool,
    internal: Option<bool>,
    created_at: String,
    updated_at: String,
    resolved: Option<bool>,
}

/// A note is edited by its own id, and resolved by its discussion's.
pub(super) fn comment_id(discussion: &str, note: u64) -> CommentId {
    CommentId(format!("{discussion}-{note}"))
}

impl Notes<'_> {
    /// Our answer to an internal note would be public, so those are left out.
    pub async fn list(&self) -> Result<Vec<PostedComment>> {
        let discussions: Vec<Discussion> = self.client.list(&self.path("discussions")).await?;
        let mut comments = vec![];
        for discussion in &discussions {
            for note in &discussion.notes {
                if !note.system && note.internal != Some(true) {
                    comments.push((note.id, note.as_comment_in(discussion)));
                }
            }
        }
        comments.sort_by_key(|(id, _)| *id);
        Ok(comments.into_iter().map(|(_, comment)| comment).collect())
    }

    pub async fn post(&self, body: &str) -> Result<()> {
        self.create("notes", json!({"body": harmless(body)?})).await
    }

    pub async fn reply(&self, thread: &Thread, body: &str) -> Result<()> {
        let route = format!("discussions/{}/notes", url_encoded(&thread.0));
        self.create(&route, json!({"body": harmless(body)?})).await
    }

    /// One that GitLab refuses or fails on must not hold up the others.
    pub async fn post_on_lines(&self, comments: &[LineComment], refs: &DiffRefs) -> Result<()> {
        let client = self.client.clone().with_page_size(DIFFS_PER_PAGE);
        let files: Vec<FileDiff> = client.list(&self.path("diffs")).await?;
        let mut outcome = Ok(());
        for comment in comments {
            let post = async {
                let body = harmless(&comment.body)?;
                let note = json!({"body": body, "position": position(comment, refs, &files)});
                self.create("discussions", note).await
            };
            match post.await {
                Ok(()) | Err(ForgeError::Rejected(_)) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    pub async fn edit(&self, id: &CommentId, body: &str) -> Result<()> {
        let note = json!({"body": harmless(body)?});
        self.client.put(&self.note_path(id), &note).await
    }

    pub async fn set_resolved(&self, id: &CommentId, is_resolved: bool) -> Result<()> {
        let (discussion, _) = id.0.rsplit_once('-').unwrap_or_default();
        let path = self.path(&format!("discussions/{}", url_encoded(discussion)));
        self.client
            .put(&path, &json!({"resolved": is_resolved}))
            .await
    }

    pub async fn delete(&self, id: &CommentId) -> Result<()> {
        self.client.delete(&self.note_path(id)).await
    }

    async fn create(&self, route: &str, note: Value) -> Result<()> {
        self.host.wait_to_post_a_note().await;
        self.client.post(&self.path(route), &note).await
    }

    fn path(&self, rest: &str) -> String {
        format!("merge_requests/{}/{rest}", self.pull.number)
    }

    fn note_path(&self, id: &CommentId) -> String {
        let (_, note) = id.0.rsplit_once('-').unwrap_or_default();
        self.path(&format!("notes/{}", url_encoded(note)))
    }
}

/// GitLab obeys a line such as `/merge` in a new or an edited note, once it has dropped all carriage
/// returns. Rendering lets no such line through, and this holds even if it did.
fn harmless(body: &str) -> Result<&str> {
    if has_command(&body.replace('\r', "")) {
        let why = "a line of the comment could be taken for a quick action";
        return Err(ForgeError::Rejected(why.to_owned()));
    }
    Ok(body)
}

impl Note {
    fn as_comment_in(&self, discussion: &Discussion) -> PostedComment {
        let is_first = discussion.notes.first().is_some_and(|it| it.id == self.id);
        // A thread that people have started under our summary is theirs to resolve.
        let is_on_line = self.kind.as_deref() == Some("DiffNote");
        PostedComment {
            id: comment_id(&discussion.id, self.id),
            author: self.author.clone().unwrap_or_default().username,
            body: self.body.clone(),
            is_resolved: self.resolved.filter(|_| is_first && is_on_line),
            is_edited: self.is_edited(),
            thread: (!discussion.individual_note).then(|| Thread(discussion.id.clone())),
            created: unix_millis(&self.created_at),
        }
    }

    /// The API tells only when it was last written to, which a reaction or a first reply also does.
    fn is_edited(&self) -> bool {
        let times = unix_millis(&self.created_at).zip(unix_millis(&self.updated_at));
        times.is_none_or(|(created, updated)| updated - created >= SAME_MOMENT_MILLIS)
    }
}

#[cfg(test)]
mod tests {
    use super::harmless;

    #[test]
    fn a_body_that_could_act_is_refused() {
        for body in [
            "/merge",
            "a\n/approve\nb",
            "a\r\n\r/\rMerge",
            "```\n /close",
        ] {
            assert!(harmless(body).is_err(), "{body:?}");
        }
        assert!(harmless("Use `/aicr rerun`.\n```\n// A comment\n```").is_ok());
    }
}
