//! Creating, replacing and restoring a setting. The caller supplies ids and time, and keeps the versions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Changes, CriterionId, Draft, Problem, Refusal, Setting};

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

/// The next version of a setting, and what it did to the checks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Update {
    /// The new version.
    #[serde(flatten)]
    pub saved: Saved,
    /// What its author should know.
    pub changes: Changes,
}

/// Makes the first version of a setting. Its criteria are numbered from `next_id` up.
pub fn create(draft: Draft, id: i64, next_id: CriterionId, stamp: Stamp) -> Result<Saved, Refusal> {
    let Stamp { by, at } = stamp;
    let revision = Revision {
        id,
        version: 1,
        created: at,
        created_by: by,
        updated: at,
        updated_by: by,
    };
    Ok(Saved {
        revision,
        setting: number(draft, &BTreeSet::new(), next_id)?,
    })
}

/// Replaces everything in `current` by `draft`. New criteria are numbered from `next_id` up, which
/// must be above every id ever handed out.
pub fn replace(
    current: &Saved,
    draft: Draft,
    next_id: CriterionId,
    stamp: Stamp,
) -> Result<Update, Refusal> {
    let own = current
        .setting
        .criteria
        .iter()
        .map(|criterion| criterion.id)
        .collect();
    succeed(current, number(draft, &own, next_id)?, stamp)
}

/// Makes an earlier version the newest, with the criterion ids it had.
pub fn restore(current: &Saved, earlier: &Saved, stamp: Stamp) -> Result<Update, Refusal> {
    succeed(current, earlier.setting.clone(), stamp)
}

fn succeed(current: &Saved, mut setting: Setting, stamp: Stamp) -> Result<Update, Refusal> {
    let scope = &current.setting.scope;
    if setting.scope != *scope {
        let message = format!("names {}, but this setting is of {scope}", setting.scope);
        return Err(Problem::new(setting.scope.key(), message).into());
    }
    // An equal path may be spelt differently; the first spelling stays.
    setting.scope = scope.clone();
    let version = current.revision.version + 1;
    let revision = Revision {
        version,
        updated: stamp.at,
        updated_by: stamp.by,
        ..current.revision
    };
    let changes = Changes::between(&current.setting, &setting);
    Ok(Update {
        saved: Saved { revision, setting },
        changes,
    })
}

fn number(
    mut draft: Draft,
    own: &BTreeSet<CriterionId>,
    next_id: CriterionId,
) -> Result<Setting, Refusal> {
    let (mut criteria, mut problems, mut seen, mut next) =
        (vec![], vec![], BTreeSet::new(), next_id.get());
    for (index, criterion) in draft.criteria.drain(..).enumerate() {
        let id = match criterion.id {
            Some(id) if own.contains(&id) => Ok(id),
            Some(id) => Err(format!(
                "`{id}` is not a criterion of {}; omit it to create one",
                draft.scope
            )),
            None => {
                next += 1;
                CriterionId::new(next - 1).map_err(|error| error.to_string())
            }
        };
        match id {
            Ok(id) if seen.insert(id) => criteria.push(criterion.with_id(id)),
            Ok(id) => problems.push(Problem::at_id(index, format!("`{id}` is given twice"))),
            Err(message) => problems.push(Problem::at_id(index, message)),
        }
    }
    Refusal::unless_empty(problems).map(|()| draft.with_criteria(criteria))
}
