//! An edit that another page proposes in its link: advice from the insights, or a tuned wording.

use aicr_insights::Remedy;
use aicr_service::Error;
use aicr_settings::{Criterion, CriterionId, Draft, Text};
use serde::Deserialize;

use crate::visit::Visit;

#[derive(Deserialize)]
pub(super) struct Proposal {
    criterion_id: Option<CriterionId>,
    remedy: Option<Remedy>,
    tuning: Option<i64>,
}

impl Proposal {
    pub const PARAMETERS: [&str; 3] = ["criterion_id", "remedy", "tuning"];

    /// Edits one of the criteria in `draft`. False if nothing is proposed.
    pub async fn apply(&self, visit: &Visit, draft: &mut Draft) -> Result<bool, Error> {
        if let Some((id, remedy)) = self.criterion_id.zip(self.remedy) {
            remedy.apply(criterion_in(draft, id)?);
            return Ok(true);
        }
        let Some(id) = self.tuning else {
            return Ok(false);
        };
        let tunings = &visit.service.tunings;
        let run = tunings.read(&visit.actor, &draft.scope, id).await?;
        let no_wording = || Error::NotFound(format!("tuning {id} has proposed no wording"));
        let tuning = run.result.ok_or_else(no_wording)?;
        let criterion = criterion_in(draft, tuning.criterion_id)?;
        if ![&tuning.current, &tuning.proposed].contains(&&criterion.description.to_string()) {
            let message = "the criterion has been reworded since that wording was proposed";
            return Err(Error::Conflict(message.into()));
        }
        criterion.description = Text::new(tuning.proposed).ok_or_else(no_wording)?;
        Ok(true)
    }
}

fn criterion_in(
    draft: &mut Draft,
    id: CriterionId,
) -> Result<&mut Criterion<Option<CriterionId>>, Error> {
    let missing = Error::NotFound(format!("{} has no criterion {id}", draft.scope));
    draft
        .criteria
        .iter_mut()
        .find(|it| it.id == Some(id))
        .ok_or(missing)
}
