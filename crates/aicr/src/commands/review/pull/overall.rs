//! What else keeps the overall check from passing, beside this job's own checks.

use aicr_forge::PostedCheck;
use aicr_render::Check;
use aicr_results::{CheckIdentifier, CommitSha, Status};
use anyhow::Result;

use super::prepared::Prepared;

/// What the overall check shows in the place of a pass.
struct Obstacle {
    /// `None` for pending.
    status: Option<Status>,
    summary: String,
}

/// `checks` are those that this job wants `commit` to show.
pub async fn hold_back_overall(
    prepared: &Prepared<'_>,
    commit: &CommitSha,
    checks: &mut [Check],
) -> Result<()> {
    let own: Vec<String> = checks.iter().map(|it| it.identifier.to_string()).collect();
    let is_passing_overall = |check: &&mut Check| {
        check.identifier == CheckIdentifier::overall() && check.status == Some(Status::Success)
    };
    let Some(overall) = checks.iter_mut().find(is_passing_overall) else {
        return Ok(());
    };
    if let Some(obstacle) = obstacle(prepared, commit, &own).await? {
        overall.status = obstacle.status;
        overall.details = aicr_render::text::prose(&obstacle.summary, obstacle.summary.len());
        overall.summary = obstacle.summary;
    }
    Ok(())
}

/// `own` are the names of this job's checks.
async fn obstacle(
    prepared: &Prepared<'_>,
    commit: &CommitSha,
    own: &[String],
) -> Result<Option<Obstacle>> {
    if prepared.breaks_settings && *commit == prepared.pull.head {
        return Ok(Some(Obstacle {
            status: Some(Status::Failure),
            summary: "It makes the settings invalid".to_owned(),
        }));
    }
    // Jobs with other settings share the one overall check.
    let all = prepared.earlier.checks.values().flatten();
    let mut of_others: Vec<&str> = all.map(CheckIdentifier::as_str).collect();
    of_others.retain(|name| own.iter().all(|it| it != name));
    if of_others.is_empty() {
        return Ok(None);
    }
    let mut posted = prepared.forge.checks(commit).await?;
    posted.retain(|it| of_others.contains(&it.name.as_str()) && it.status != Some(Status::Success));
    let worst = posted.into_iter().max_by_key(|it| it.status);
    Ok(worst.map(
        |PostedCheck {
             status, summary, ..
         }| Obstacle { status, summary },
    ))
}
