//! A comment, and the hidden marker by which it is found again.

use std::fmt;

use aicr_results::{CriterionId, Fingerprint};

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
        let marker = match marker.split(':').collect::<Vec<_>>().as_slice() {
            ["summary"] => Marker::Summary,
            ["status"] => Marker::Status,
            ["finding", id, hash] => Marker::Finding(fingerprint(id, hash)?),
            ["fixed", id, hash] => Marker::Fixed(fingerprint(id, hash)?),
            _ => return None,
        };
        Some(Self {
            text: text.trim_end().replace("\r\n", "\n"),
            marker,
        })
    }
}

fn fingerprint(id: &str, hash: &str) -> Option<Fingerprint> {
    Some(Fingerprint {
        criterion_id: CriterionId::new(id.parse().ok()?).ok()?,
        hash: u64::from_str_radix(hash, 16).ok()?,
    })
}

/// The last line of a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Marker {
    /// The one summary comment.
    Summary,
    /// The one status comment.
    Status,
    /// The line comment of a finding.
    Finding(Fingerprint),
    /// The line comment of a finding that is gone.
    Fixed(Fingerprint),
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Summary => write!(f, "<!-- aicr:summary -->"),
            Self::Status => write!(f, "<!-- aicr:status -->"),
            Self::Finding(print) => {
                write!(
                    f,
                    "<!-- aicr:finding:{}:{:016x} -->",
                    print.criterion_id, print.hash
                )
            }
            Self::Fixed(print) => write!(
                f,
                "<!-- aicr:fixed:{}:{:016x} -->",
                print.criterion_id, print.hash
            ),
        }
    }
}
