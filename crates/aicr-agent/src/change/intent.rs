//! What a change is for, and how its project works, beyond the title and the description.

use aicr_git::{CommitMessage, GitError, Snapshot, Version};

use crate::text::{masked_and_clipped, start_and_end, whole_lines};

const MAX_COMMITS: usize = 100;
const MAX_MESSAGE_BYTES: usize = 2_000;
/// In the repository's root. The first has the first claim on the room.
const GUIDES: [&str; 3] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md"];
const MAX_GUIDE_BYTES: usize = 8_000;

/// Its texts have their credentials masked.
#[derive(Debug, Default)]
pub(crate) struct Intent {
    /// Newest first.
    pub commits: Vec<CommitMessage>,
    /// Whether the change has older ones too.
    pub has_more_commits: bool,
    pub guides: Vec<Guide>,
}

/// The start of a file in which the project explains itself.
#[derive(Debug)]
pub(crate) struct Guide {
    pub name: &'static str,
    pub text: String,
}

impl Intent {
    pub async fn read(snapshot: &Snapshot) -> Result<Self, GitError> {
        let messages = snapshot.commit_messages(MAX_COMMITS + 1);
        let (mut commits, guides) = tokio::try_join!(messages, guides(snapshot))?;
        let has_more_commits =
            commits.len() > MAX_COMMITS || commits.iter().any(|it| it.hides_its_parents);
        commits.truncate(MAX_COMMITS);
        for commit in &mut commits {
            commit.text = start_and_end(
                &masked_and_clipped(&commit.text, usize::MAX),
                MAX_MESSAGE_BYTES,
            );
        }
        Ok(Self {
            commits,
            has_more_commits,
            guides,
        })
    }
}

/// They come from the base, so that a change cannot write its own.
async fn guides(snapshot: &Snapshot) -> Result<Vec<Guide>, GitError> {
    snapshot.fetch(Version::Base, &GUIDES).await?;
    let files = snapshot.read_those_at_hand(Version::Base, &GUIDES).await?;
    let mut guides = vec![];
    let mut seen = vec![];
    let mut room = MAX_GUIDE_BYTES;
    for (name, bytes) in GUIDES.into_iter().zip(files) {
        // One is often a link to another, or a copy.
        let Some(bytes) = bytes.filter(|bytes| !seen.contains(bytes)) else {
            continue;
        };
        if let aicr_diff::Decoded::Text(text) = aicr_diff::decode(name, &bytes) {
            let masked = masked_and_clipped(&String::from_utf8_lossy(&text), usize::MAX);
            let mut text = whole_lines(&masked, room).to_owned();
            room -= text.len();
            if !text.is_empty() {
                text.extend((text.len() < masked.len()).then_some("\n[…]"));
                guides.push(Guide { name, text });
            }
        }
        seen.push(bytes);
    }
    Ok(guides)
}
