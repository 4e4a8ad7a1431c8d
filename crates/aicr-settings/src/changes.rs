//! What an update does to checks that branch rules may depend on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CheckIdentifier, Criterion, CriterionId, Setting, Text};

/// The checks that stop being posted under their old names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Changes {
    /// Criteria that are gone.
    pub deleted: Vec<NamedCheck>,
    /// Criteria that were switched off.
    pub disabled: Vec<NamedCheck>,
    /// Criteria whose new title gives a new check name.
    pub renamed: Vec<RenamedCheck>,
}

/// A criterion as it was before the update.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct NamedCheck {
    /// Its id.
    pub id: CriterionId,
    /// Its title.
    pub title: Text,
    /// The name of its check.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub check_identifier: CheckIdentifier,
}

/// A check with a new name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct RenamedCheck {
    /// The criterion.
    pub id: CriterionId,
    /// The old name.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub from: CheckIdentifier,
    /// The new name.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub to: CheckIdentifier,
}

impl Changes {
    /// Compares two versions of a setting.
    pub fn between(before: &Setting, after: &Setting) -> Self {
        let after: BTreeMap<_, _> = after
            .criteria
            .iter()
            .map(|criterion| (criterion.id, criterion))
            .collect();
        let mut changes = Self::default();
        for old in &before.criteria {
            let Some(new) = after.get(&old.id) else {
                changes.deleted.push(named(old));
                continue;
            };
            if old.enabled && !new.enabled {
                changes.disabled.push(named(old));
            }
            let from = old.check_identifier();
            let to = new.check_identifier();
            if from != to {
                changes.renamed.push(RenamedCheck {
                    id: old.id,
                    from,
                    to,
                });
            }
        }
        changes
    }

    /// One phrase for each change, such as ``deletes `aicr_No_PII_7` ``.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let deleted = self
            .deleted
            .iter()
            .map(|check| format!("deletes `{}`", check.check_identifier));
        let disabled = self
            .disabled
            .iter()
            .map(|check| format!("switches off `{}`", check.check_identifier));
        let renamed = self
            .renamed
            .iter()
            .map(|check| format!("renames `{}` to `{}`", check.from, check.to));
        deleted.chain(disabled).chain(renamed)
    }
}

fn named(criterion: &Criterion) -> NamedCheck {
    NamedCheck {
        id: criterion.id,
        title: criterion.title.clone(),
        check_identifier: criterion.check_identifier(),
    }
}
