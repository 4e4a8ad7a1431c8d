//! Creating, replacing and restoring a setting.
//!
//! The caller supplies ids and time, and keeps the versions.

use std::{collections::BTreeSet, ops::Deref};

use serde::{Deserialize, Serialize};

use crate::refusal::id_place;
use crate::{Changes, CriterionId, Draft, InvalidId, Problem, ProblemKind, Refusal, Setting};

/// Who saves, and when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    /// The caller's id for the user.
    pub by: i64,
    /// Unix milliseconds.
    pub at: i64,
}

/// One version of a setting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Saved {
    /// Which version it is. Read first, so that `setting` sees only its own keys.
    #[serde(flatten)]
    pub revision: Revision,
    /// What it defines.
    #[serde(flatten)]
    pub setting: Setting,
}

/// The read-only facts of a saved setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Revision {
    /// The setting's id, the same in every version.
    pub id: i64,
    /// Starts at 1 and grows by one. Store an update only over the version before it.
    pub version: i64,
    /// Unix milliseconds.
    pub created: i64,
    /// Who saved the first version.
    pub created_by: i64,
    /// Unix milliseconds.
    pub updated: i64,
    /// Who saved this version.
    pub updated_by: i64,
}

/// The first version of a setting. It can be used wherever a `&Saved` is wanted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Created {
    /// The version.
    #[serde(flatten)]
    pub saved: Saved,
    /// The next free criterion id. Keep it for the next save in any scope.
    #[serde(skip)]
    pub next_id: CriterionId,
}

impl Deref for Created {
    type Target = Saved;

    fn deref(&self) -> &Saved {
        &self.saved
    }
}

/// The next version of a setting, and what it did to the checks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// The new version.
    #[serde(flatten)]
    pub saved: Saved,
    /// What its author should know.
    pub changes: Changes,
    /// The next free criterion id. Keep it for the next save in any scope.
    #[serde(skip)]
    pub next_id: CriterionId,
}

/// An earlier version that is the newest again, and what that did to the checks. It takes no ids.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// The new version.
    #[serde(flatten)]
    pub saved: Saved,
    /// What its author should know.
    pub changes: Changes,
}

/// Makes the first version of a setting. Its criteria are numbered from `next_id` up.
pub fn create(
    draft: Draft,
    id: i64,
    mut next_id: CriterionId,
    stamp: Stamp,
) -> Result<Created, Refusal> {
    let setting = number_criteria(draft, &BTreeSet::new(), &mut next_id)?;
    let revision = Revision {
        id,
        version: 1,
        created: stamp.at,
        created_by: stamp.by,
        updated: stamp.at,
        updated_by: stamp.by,
    };
    let saved = Saved { revision, setting };
    Ok(Created { saved, next_id })
}

/// Replaces everything in `current` by `draft`. New criteria are numbered from `next_id` up, which
/// must be above every id ever handed out.
pub fn replace(
    current: &Saved,
    draft: Draft,
    mut next_id: CriterionId,
    stamp: Stamp,
) -> Result<Update, Refusal> {
    let criteria = &current.setting.criteria;
    let own_ids = criteria.iter().map(|criterion| criterion.id).collect();
    let setting = number_criteria(draft, &own_ids, &mut next_id)?;
    let saved = next_version(current, setting, stamp)?;
    let changes = Changes::between(&current.setting, &saved.setting);
    Ok(Update {
        saved,
        changes,
        next_id,
    })
}

/// Makes an earlier version the newest, with the criterion ids it had.
pub fn restore(current: &Saved, earlier: &Saved, stamp: Stamp) -> Result<Restored, Refusal> {
    let saved = next_version(current, earlier.setting.clone(), stamp)?;
    let changes = Changes::between(&current.setting, &saved.setting);
    Ok(Restored { saved, changes })
}

fn next_version(current: &Saved, mut setting: Setting, stamp: Stamp) -> Result<Saved, Refusal> {
    let scope = &current.setting.scope;
    if setting.scope != *scope {
        let message = format!("names {}, but this setting is of {scope}", setting.scope);
        let problem = Problem::of_kind(ProblemKind::WrongScope, setting.scope.key(), message);
        return Err(problem.into());
    }
    // An equal path may be spelt differently; the first spelling stays.
    setting.scope = scope.clone();
    let revision = Revision {
        version: current.revision.version + 1,
        updated: stamp.at,
        updated_by: stamp.by,
        ..current.revision
    };
    Ok(Saved { revision, setting })
}

/// Gives each new criterion an id. Any other must have one of `own_ids`, and be alone with it.
fn number_criteria(
    mut draft: Draft,
    own_ids: &BTreeSet<CriterionId>,
    next_id: &mut CriterionId,
) -> Result<Setting, Refusal> {
    let mut criteria = vec![];
    let mut problems = vec![];
    let mut seen_ids = BTreeSet::new();
    for (index, criterion) in draft.criteria.drain(..).enumerate() {
        let id = match criterion.id {
            Some(id) if own_ids.contains(&id) => Ok(id),
            Some(id) => {
                let scope = &draft.scope;
                let message =
                    format!("`{id}` is not a criterion of {scope}; omit it to create one");
                Err(Problem::of_kind(
                    ProblemKind::UnknownId,
                    id_place(index),
                    message,
                ))
            }
            None => take_id(next_id)
                .map_err(|error| Problem::of_kind(ProblemKind::BadId, id_place(index), error)),
        };
        match id {
            Ok(id) if seen_ids.insert(id) => criteria.push(criterion.with_id(id)),
            Ok(id) => problems.push(Problem::repeated_id(id_place(index), id)),
            Err(problem) => problems.push(problem),
        }
    }
    Refusal::unless_empty(problems)?;
    Ok(draft.with_criteria(criteria))
}

fn take_id(next_id: &mut CriterionId) -> Result<CriterionId, InvalidId> {
    let id = *next_id;
    *next_id = id.next()?;
    Ok(id)
}
