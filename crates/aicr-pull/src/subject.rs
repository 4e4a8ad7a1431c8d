//! What a review of a pull request is of.

use aicr_agent::digest;
use aicr_forge::{Forge, ForgeError, PullRequest, State};
use aicr_results::{Digest, Effective, Stage, Subject};

use crate::commands::can_write;

/// As far as the forge's own description of `pull` tells: with no merge base, and taken on trust.
pub fn subject(pull: &PullRequest, effective: &Effective) -> Subject {
    Subject::new(
        pull.head.clone(),
        description_digest(pull),
        settings_digest(effective),
    )
}

pub fn stage(pull: &PullRequest, effective: &Effective) -> Stage {
    match pull.state {
        State::Open if pull.is_draft && effective.skips_drafts() => Stage::Draft,
        State::Open | State::Queued => Stage::Open,
        State::Merged => Stage::Merged,
        State::Closed => Stage::Closed,
    }
}

pub fn description_digest(pull: &PullRequest) -> Digest {
    Digest::of_description(&pull.title, &pull.description, digest)
}

pub fn settings_digest(effective: &Effective) -> Digest {
    Digest::of_settings(effective, digest)
}

/// Whether the author may have a review with MCP tools although nobody vouches for them. An
/// outsider could steer look-ups in internal systems.
pub async fn is_trusted(
    forge: &dyn Forge,
    pull: &PullRequest,
    effective: &Effective,
) -> Result<bool, ForgeError> {
    if effective.mcp_servers.is_empty() || !pull.is_from_fork {
        return Ok(true);
    }
    can_write(forge, &pull.author).await
}
