//! Settings kept in files, where no store hands out ids.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{CriterionId, Draft, GlobCheck, Refusal, Scope, Settings, body, fields};

/// Reads a settings file: one setting, or `settings`, a list of them.
pub fn drafts_in_file(file: &Value, check_glob: GlobCheck<'_>) -> Result<Vec<Draft>, Refusal> {
    fields::read(file, |file| {
        let list = file.get("settings");
        if list.value.is_null() {
            return body::draft(file, check_glob).map(|draft| vec![draft]);
        }
        for (key, field) in file.entries() {
            if key != "settings" {
                field.refuse::<()>("stands beside `settings`; move it into one of them");
            }
        }
        Some(
            list.items()
                .iter()
                .filter_map(|item| body::draft(item, check_glob))
                .collect(),
        )
    })
}

/// Takes ids as given, and derives a missing one from scope and title, so that a check keeps its
/// name when other criteria come and go.
pub fn assign_ids(mut drafts: Vec<Draft>) -> Result<Settings, Refusal> {
    drafts.sort_by(|a, b| a.scope.cmp(&b.scope));
    let mut taken: BTreeSet<_> = drafts
        .iter()
        .flat_map(|draft| &draft.criteria)
        .filter_map(|c| c.id)
        .collect();
    Settings::new(drafts.into_iter().map(|mut draft| {
        let criteria = draft.criteria.drain(..).map(|criterion| {
            let id = criterion
                .id
                .unwrap_or_else(|| derive_id(&draft.scope, &criterion.title, &mut taken));
            criterion.with_id(id)
        });
        let criteria = criteria.collect();
        draft.with_criteria(criteria)
    }))
}

/// Nine digits from FNV-1a, or the next free number. Branch rules hold these, so they must never change.
fn derive_id(scope: &Scope, title: &str, taken: &mut BTreeSet<CriterionId>) -> CriterionId {
    let key = format!(
        "{}\n{}\n{}",
        scope.key(),
        scope.path().to_ascii_lowercase(),
        title.trim()
    );
    let mut id = CriterionId(100_000_000 + stable_hash(&key) % 900_000_000);
    while !taken.insert(id) {
        id.0 += 1;
    }
    id
}

/// FNV-1a: the same on every platform and in every release, unlike the standard library's hasher.
pub fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
