//! What a forge shows now.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;

use aicr_results::{Fingerprint, Status};

use crate::comment::{Comment, Marker};
use crate::memo::Memo;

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
    /// Whether it may hold up the merge, and we have the right to resolve it.
    pub awaits_resolution: bool,
}

/// Whatever a forge's client needs to find a comment again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommentId(pub String);

impl fmt::Display for CommentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Our own comments on a pull request, by what they are about.
#[derive(Debug, Clone, Default)]
pub struct OurComments {
    by_topic: BTreeMap<Marker, OurComment>,
    /// Second comments on one topic, which racing runs or a lost reply can leave.
    pub(super) copies: Vec<CommentId>,
}

#[derive(Debug, Clone)]
pub(super) struct OurComment {
    pub id: CommentId,
    pub comment: Comment,
    pub awaits_resolution: bool,
}

impl OurComments {
    /// Those of `comments`, given from the oldest on, that `own_login` posted with a marker.
    pub fn among(comments: Vec<PostedComment>, own_login: &str) -> Self {
        let mut ours = Self::default();
        for posted in comments {
            if posted.author.eq_ignore_ascii_case(own_login)
                && let Some(comment) = Comment::parse(&posted.body)
            {
                ours.add(posted, comment);
            }
        }
        ours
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
                    awaits_resolution: posted.awaits_resolution,
                });
            }
        }
    }
}
