//! What a forge shows now.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use aicr_results::{Fingerprint, Said, Status};

use crate::comment::{Comment, Marker};
use crate::ids::{CommentId, Thread};
use crate::memo::Memo;
use crate::posted_command::PostedCommand;

/// The newest check of some name on a commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PostedCheck {
    /// Its name, which may be anyone's.
    pub name: String,
    /// `None` while it is pending.
    pub status: Option<Status>,
    /// Its one line.
    pub summary: String,
    /// Set where the forge updates a check by its id.
    pub id: Option<u64>,
}

/// Anyone's comment on a pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PostedComment {
    /// How the forge names it.
    pub id: CommentId,
    /// The login of whoever posted it.
    pub author: String,
    /// Its Markdown.
    pub body: String,
    /// `None` unless its thread can hold up the merge, and we have the right to resolve it.
    pub is_resolved: Option<bool>,
    /// Whether it has changed since it was written.
    pub is_edited: bool,
    /// Its thread, if it is in one.
    pub thread: Option<Thread>,
    /// When others could first see it, in Unix milliseconds, if the forge has said.
    pub created: Option<i64>,
}

/// Our own comments on a pull request, by what they are about, and those that are addressed to us.
#[derive(Debug, Clone, Default)]
pub struct OurComments {
    by_topic: BTreeMap<Marker, OurComment>,
    /// Second comments on one topic, which racing runs or a lost reply can leave.
    pub(super) copies: Vec<CommentId>,
    commands: Vec<PostedCommand>,
}

#[derive(Debug, Clone)]
pub(super) struct OurComment {
    pub id: CommentId,
    pub comment: Comment,
    pub is_resolved: Option<bool>,
    thread: Option<Thread>,
}

impl OurComments {
    /// Those of `comments`, given from the oldest on, that `own_login` posted with a marker, and
    /// anyone's that are addressed to us.
    pub fn among(comments: Vec<PostedComment>, own_login: &str) -> Self {
        let mut ours = Self::default();
        for posted in comments {
            if posted.author.eq_ignore_ascii_case(own_login)
                && let Some(comment) = Comment::parse(&posted.body)
            {
                ours.add(posted, comment);
            } else if Said::parse(&posted.body).is_some() {
                ours.commands.push(posted.into());
            }
        }
        ours
    }

    /// The comments that are addressed to us, answered or not.
    pub fn commands(&self) -> &[PostedCommand] {
        &self.commands
    }

    /// The one of those that has this id.
    pub fn command(&self, id: &CommentId) -> Option<&PostedCommand> {
        self.commands.iter().find(|command| command.id == *id)
    }

    /// The findings whose comments are in the thread of `command`.
    pub fn findings_beside(&self, command: &PostedCommand) -> Vec<Fingerprint> {
        let is_beside = |ours: &OurComment| ours.thread.is_some() && ours.thread == command.thread;
        let beside = self.on_lines().filter(|(_, ours)| is_beside(ours));
        beside.map(|(id, _)| id).collect()
    }

    /// What the last run left in its summary comment.
    pub fn memo(&self) -> Option<Memo> {
        Memo::in_text(&self.get(Marker::Summary)?.comment.text)
    }

    /// Whether there is a comment on this topic. That of an ended finding counts as the finding's.
    pub fn has(&self, topic: Marker) -> bool {
        self.by_topic.contains_key(&topic)
    }

    pub(super) fn get(&self, topic: Marker) -> Option<&OurComment> {
        self.by_topic.get(&topic)
    }

    pub(super) fn on_lines(&self) -> impl Iterator<Item = (Fingerprint, &OurComment)> {
        let comments = self.by_topic.iter();
        comments.filter_map(|(topic, ours)| Some((topic.finding()?, ours)))
    }

    fn add(&mut self, posted: PostedComment, comment: Comment) {
        let marker = comment.marker;
        let topic = marker.finding().map_or(marker, Marker::Finding);
        match self.by_topic.entry(topic) {
            Entry::Occupied(_) => self.copies.push(posted.id),
            Entry::Vacant(entry) => {
                entry.insert(OurComment {
                    id: posted.id,
                    comment,
                    is_resolved: posted.is_resolved,
                    thread: posted.thread,
                });
            }
        }
    }
}

impl From<PostedComment> for PostedCommand {
    fn from(comment: PostedComment) -> Self {
        Self {
            id: comment.id,
            author: comment.author,
            body: comment.body,
            is_edited: comment.is_edited,
            thread: comment.thread,
            created: comment.created,
        }
    }
}
