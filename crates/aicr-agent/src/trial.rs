//! Finding out whether a model is fit to review, by having it do so.

use aicr_model::Model;
use aicr_results::{Effective, Status};

use crate::{Change, Connectors, DraftCriterion, Options, review};

const CRITERION: DraftCriterion<'_> = DraftCriterion {
    title: "No personal data in logs",
    description: "An e-mail address must not be written to a log. An opaque id is fine.",
    paths: &[],
    pattern: None,
    fail_at: None,
};

/// How a model did that gave both verdicts.
pub struct Fitness {
    pub was_right: bool,
    /// For people.
    pub message: String,
}

/// A model that answers in the right form can still be useless, so it is given one change with a
/// fault and one without. An error says why it gave no verdict. Of `effective` only the scope counts.
pub async fn try_model(model: &Model, effective: &Effective) -> Result<Fitness, String> {
    let mut effective = CRITERION
        .alone_in(effective.clone())
        .map_err(|it| it.to_string())?;
    effective.system_prompt = None;
    let name = model.identity();
    let (on_leak, on_clean_code) = tokio::try_join!(
        judge_logging_of("user.email", model, &effective),
        judge_logging_of("user.id", model, &effective),
    )
    .map_err(|cause| format!("{name}: {cause}"))?;

    let was_right = on_leak == Status::Failure && on_clean_code == Status::Success;
    let outcome = match on_leak {
        _ if was_right && model.has_tools() => "tells a known violation from clean code",
        _ if was_right => "tells a known violation from clean code, without tools",
        Status::Success => "missed an e-mail address being logged; use a stronger model",
        _ => "took a clean change for a leak; use a stronger model",
    };
    let message = format!("{name} {outcome}");
    Ok(Fitness { was_right, message })
}

async fn judge_logging_of(
    value: &str,
    model: &Model,
    effective: &Effective,
) -> Result<Status, String> {
    let patch = format!(
        "--- /dev/null\n\
         +++ b/signup.py\n\
         @@ -0,0 +1,2 @@\n\
         +def welcome(user):\n\
         +    log.info(\"signed up: %s\", {value})\n"
    );
    let files = aicr_diff::parse(patch.as_bytes()).map_err(|it| it.to_string())?;
    let change = Change::new(files, None)
        .await
        .map_err(|it| it.to_string())?;
    let connectors = Connectors {
        model,
        mcp_servers: vec![],
    };
    let review = review(&change, effective, &Options::new(Ok(connectors))).await;
    let result = review.criteria.first().ok_or("there is no result")?;
    if result.status == Status::Error {
        return Err(result.summary.clone());
    }
    Ok(result.status)
}
