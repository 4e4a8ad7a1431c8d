//! The rules for bypassing a check and for dismissing a finding.

use aicr_inherit::Effective;
use aicr_settings::{CriterionId, Text};

use super::naming::Checks;
use super::refused::Refused;
use crate::bypass::BypassRefused;
use crate::dismissal::{Dismissal, Dismissed};
use crate::fingerprint::Fingerprint;
use crate::record::{Fact, Stage, View};
use crate::result::Bypass;
use crate::review::Review;

/// Someone who decides about a pull request's results. The caller checks that they have the right.
///
/// Each method takes the view that they were looking at, and gives facts that cover just that.
#[derive(Debug, Clone, Copy)]
pub struct Decider<'a> {
    /// The name under which their decisions are shown.
    pub login: &'a Text,
    /// Their login on the forge. A name from elsewhere cannot tell them from the author.
    pub forge_login: &'a str,
    /// The author's login on the forge.
    pub author: &'a str,
    /// Where the pull request is in its life.
    pub stage: Stage,
    /// Today's settings, which say what is bypassable.
    pub effective: &'a Effective,
    /// Unix milliseconds.
    pub at: i64,
}

impl Decider<'_> {
    /// The facts that let `checks` pass.
    pub fn bypass(&self, seen: &View, checks: Checks, reason: Text) -> Result<Vec<Fact>, Refused> {
        let mut results = self.results_today(seen)?;
        if self.is_author() {
            return Err(BypassRefused::ByAuthor.into());
        }
        let ids = match checks {
            Checks::One(id) => vec![id],
            Checks::All => bypassable(&results),
        };
        if ids.is_empty() {
            return Err(match results.criteria.iter().all(|it| it.passes()) {
                true => BypassRefused::AlreadyPasses.into(),
                false => Refused::NothingToBypass,
            });
        }
        let bypass = Bypass {
            by: self.login.clone(),
            reason,
            at: self.at,
        };
        for id in &ids {
            results.bypassable_result(*id)?.bypass = Some(bypass.clone());
        }
        let mut given = results.bypasses();
        given.retain(|bypassed| ids.contains(&bypassed.criterion_id()));
        let given = given.into_iter().map(|it| it.given_on(&seen.subject));
        Ok(given.map(Fact::Bypassed).collect())
    }

    /// The fact that sets one finding aside.
    pub fn dismiss(&self, seen: &View, id: Fingerprint, reason: Text) -> Result<Fact, Refused> {
        let results = self.results_today(seen)?;
        if self.is_author() {
            return Err(Refused::ByAuthor);
        }
        let finding = results.finding(id).ok_or(Refused::UnknownFinding)?;
        let flagged = seen.trail.flagged().find(|flagged| flagged.id == id);
        if !finding.stands() {
            return Err(Refused::FailsNothing);
        }
        if !results.is_dismissible(finding) {
            return Err(Refused::NotDismissible);
        }
        Ok(Fact::Dismissed(Box::new(Dismissed {
            flagged: flagged.ok_or(Refused::UnknownFinding)?,
            dismissal: Dismissal {
                by: self.login.clone(),
                reason,
                at: self.at,
                pull_request: None,
            },
            forge_login: self.forge_login.to_owned(),
        })))
    }

    /// The fact that takes a dismissal back. That lets nothing through, so the author may do it too.
    /// A closed pull request's dismissal may still hold for later ones.
    pub fn undismiss(&self, seen: &View, id: Fingerprint) -> Result<Fact, Refused> {
        if seen.dismissals_of(id).is_empty() {
            return Err(Refused::NotDismissed);
        }
        Ok(Fact::Undismissed { id })
    }

    pub(super) fn is_author(&self) -> bool {
        self.forge_login.eq_ignore_ascii_case(self.author)
    }

    pub(super) fn require_open(&self) -> Result<(), Refused> {
        match self.stage {
            Stage::Open | Stage::Draft => Ok(()),
            Stage::Merged | Stage::Closed => Err(Refused::Closed),
        }
    }

    /// The results that were seen, as bypassable and as advisory as their criteria are today.
    pub(super) fn results_today(&self, seen: &View) -> Result<Review, Refused> {
        self.require_open()?;
        let mut results = seen.results.clone().ok_or(Refused::NoResults)?;
        results.0.criteria.retain_mut(|result| {
            let Some(criterion) = self.effective.enabled_criterion(result.id) else {
                return false;
            };
            result.bypassable = criterion.bypassable;
            result.advisory = criterion.advisory;
            true
        });
        Ok(results)
    }
}

fn bypassable(results: &Review) -> Vec<CriterionId> {
    let open = results.criteria.iter().filter(|it| it.can_be_bypassed());
    open.map(|result| result.id).collect()
}
