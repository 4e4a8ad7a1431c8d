//! A comment, and the hidden marker by which it is found again.

use std::fmt;

use aicr_results::Fingerprint;

use crate::posted_command::CommandKey;

/// Room that [`Comment::body`] needs beyond the text.
pub(crate) const MARKER_ROOM: usize = 80;

/// Something to post.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    /// The Markdown that people see.
    pub text: String,
    /// Which of our comments it is.
    pub marker: Marker,
}

impl Comment {
    /// What to send to the forge: the text, then the marker.
    pub fn body(&self) -> String {
        format!("{}\n\n{}", self.text, self.marker)
    }

    /// Reads a body back, without any text that someone has added after the marker. Anyone can copy
    /// a marker, so check the author too.
    pub fn parse(body: &str) -> Option<Self> {
        let (text, rest) = body.rsplit_once("\n<!-- aicr:")?;
        let (marker, _added) = rest.split_once(" -->")?;
        let marker = match marker.split_once(':').unwrap_or((marker, "")) {
            ("summary", "") => Marker::Summary,
            ("status", "") => Marker::Status,
            ("finding", id) => Marker::Finding(id.parse().ok()?),
            ("fixed", id) => Marker::Fixed(id.parse().ok()?),
            ("withdrawn", id) => Marker::Withdrawn(id.parse().ok()?),
            ("dismissed", id) => Marker::Dismissed(id.parse().ok()?),
            ("answer", key) => Marker::Answer(key.parse().ok()?),
            _ => return None,
        };
        Some(Self {
            text: text.trim_end().replace("\r\n", "\n"),
            marker,
        })
    }
}

/// The last line of a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Marker {
    /// The one summary comment.
    Summary,
    /// The one status comment.
    Status,
    /// The line comment of a finding.
    Finding(Fingerprint),
    /// The line comment of a finding that was mended.
    Fixed(Fingerprint),
    /// The line comment of a finding that is gone for another reason.
    Withdrawn(Fingerprint),
    /// The line comment of a finding that someone has dismissed.
    Dismissed(Fingerprint),
    /// The answer to a command or a question.
    Answer(CommandKey),
}

impl Marker {
    /// The finding that a line comment is about, whether or not that still stands.
    pub fn finding(self) -> Option<Fingerprint> {
        match self {
            Self::Finding(id) | Self::Fixed(id) | Self::Withdrawn(id) | Self::Dismissed(id) => {
                Some(id)
            }
            Self::Summary | Self::Status | Self::Answer(_) => None,
        }
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Summary => write!(f, "<!-- aicr:summary -->"),
            Self::Status => write!(f, "<!-- aicr:status -->"),
            Self::Finding(id) => write!(f, "<!-- aicr:finding:{id} -->"),
            Self::Fixed(id) => write!(f, "<!-- aicr:fixed:{id} -->"),
            Self::Withdrawn(id) => write!(f, "<!-- aicr:withdrawn:{id} -->"),
            Self::Dismissed(id) => write!(f, "<!-- aicr:dismissed:{id} -->"),
            Self::Answer(key) => write!(f, "<!-- aicr:answer:{key} -->"),
        }
    }
}
