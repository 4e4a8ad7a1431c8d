//! An edit that another page proposes in its link: advice from the insights, or a tuned wording.

use aicr_inherit::{Criterion, CriterionId, Effective, Text};
use aicr_insights::Remedy;
use aicr_service::Error;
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

    /// Edits one of the scope's own criteria in `effective`. False if nothing is proposed.
    pub async fn apply(&self, visit: &Visit, effective: &mut Effective) -> Result<bool, Error> {
        if let Some((id, remedy)) = self.criterion_id.zip(self.remedy) {
            remedy.apply(own_criterion(effective, id)?);
            return Ok(true);
        }
        let Some(id) = self.tuning else {
            return Ok(false);
        };
        let tunings = &visit.service.tunings;
        let run = tunings.read(&visit.actor, &effective.scope, id).await?;
        let no_wording = || Error::NotFound(format!("tuning {id} has proposed no wording"));
        let tuning = run.result.ok_or_else(no_wording)?;
        let criterion = own_criterion(effective, tuning.criterion_id)?;
        if ![&tuning.current, &tuning.proposed].contains(&&criterion.description.to_string()) {
            let message = "the criterion has been reworded since that wording was proposed";
            return Err(Error::Conflict(message.into()));
        }
        criterion.description = Text::new(tuning.proposed).ok_or_else(no_wording)?;
        Ok(true)
    }
}

fn own_criterion(effective: &mut Effective, id: CriterionId) -> Result<&mut Criterion, Error> {
    let scope = &effective.scope;
    let mut criteria = effective.criteria.iter_mut();
    match criteria.find(|it| it.id == id && it.scope == *scope) {
        Some(criterion) => Ok(&mut criterion.value),
        None => Err(Error::NotFound(format!("{scope} has no criterion {id}"))),
    }
}
