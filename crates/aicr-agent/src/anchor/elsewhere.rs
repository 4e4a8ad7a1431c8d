//! The other places of a finding. They are kept as quotes, and get their line numbers when the
//! finding is shown, so that those are right after any push.

use aicr_results::{CriterionId, Side, Text};
use serde_json::Value;

use crate::anchor::quote::find_quote;
use crate::claim::{Claim, Quoted};
use crate::conversation::answer::well_formed;
use crate::plan::Plan;

const MAX_PLACES: usize = 10;

/// Those of the `listed` places that are in the diff.
pub(crate) fn places(plan: &Plan<'_>, criterion: CriterionId, listed: &Value) -> Vec<Quoted> {
    let is_there = |place: &Quoted| name_of(plan, criterion, place).is_some();
    well_formed(listed)
        .take(MAX_PLACES)
        .filter(is_there)
        .collect()
}

pub(crate) fn message_with_places(plan: &Plan<'_>, claim: &Claim) -> Text {
    let document = plan.documents.find(&claim.path, claim.criterion);
    let own = document.map(|document| format!("`{}`", claim.to_finding(document).place()));
    let mut names = vec![];
    for place in &claim.also {
        if let Some(name) = name_of(plan, claim.criterion, place)
            && Some(&name) != own.as_ref()
            && !names.contains(&name)
        {
            names.push(name);
        }
    }
    if names.is_empty() {
        return claim.message.clone();
    }
    let longer = Text::new(format!("{} Also at {}.", claim.message, names.join(", ")));
    longer.unwrap_or_else(|| claim.message.clone())
}

fn name_of(plan: &Plan<'_>, criterion: CriterionId, place: &Quoted) -> Option<String> {
    let document = plan.documents.find(&place.path, criterion)?;
    let anchor = find_quote(
        document,
        &[document.all()],
        &place.quote,
        place.line,
        |_| false,
    )?;
    let (side, lines) = document.numbers(anchor.lines)?;
    let removed = if side == Side::Old { " (removed)" } else { "" };
    Some(format!("`{}:{lines}{removed}`", place.path))
}
