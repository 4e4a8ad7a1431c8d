//! Settings kept in files, where no store hands out ids.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{CriterionId, Draft, GlobCheck, ProblemKind, Refusal, Scope, Settings, body, fields};

/// Reads a settings file: one setting, or `settings`, a list of them.
pub fn drafts_in_file(file: &Value, check_glob: GlobCheck<'_>) -> Result<Vec<Draft>, Refusal> {
    fields::read(file, |file| {
        let settings = file.get("settings");
        if settings.value.is_null() {
            return body::draft(file, check_glob).map(|draft| vec![draft]);
        }
        for (key, field) in file.entries() {
            if key != "settings" {
                let message = "stands beside `settings`; move it into one of them";
                field.refuse(ProblemKind::UnknownKey, message);
            }
        }
        Some(settings.list(|item| body::draft(item, check_glob)))
    })
}

/// Takes ids as given, and derives a missing one from scope and title, so that a check keeps its
/// name when other criteria come and go.
pub fn assign_ids(mut drafts: Vec<Draft>) -> Result<Settings, Refusal> {
    drafts.sort_by(|a, b| a.scope.cmp(&b.scope));
    let mut taken: BTreeSet<_> = drafts
        .iter()
        .flat_map(|draft| &draft.criteria)
        .filter_map(|criterion| criterion.id)
        .collect();
    let mut settings = vec![];
    for mut draft in drafts {
        let mut criteria = vec![];
        for criterion in draft.criteria.drain(..) {
            let id = match criterion.id {
                Some(id) => id,
                None => derive_id(&draft.scope, &criterion.title, &mut taken),
            };
            criteria.push(criterion.with_id(id));
        }
        settings.push(draft.with_criteria(criteria));
    }
    Settings::new(settings)
}

/// Nine digits from a hash, or the next free number after them.
///
/// Branch rules hold these ids, so the way they are derived must never change.
fn derive_id(scope: &Scope, title: &str, taken: &mut BTreeSet<CriterionId>) -> CriterionId {
    let path = scope.path().to_ascii_lowercase();
    let hash = stable_hash(&format!("{}\n{path}\n{}", scope.key(), title.trim()));
    let mut id = CriterionId(100_000_000 + hash % 900_000_000);
    while !taken.insert(id) {
        id.0 += 1;
    }
    id
}

/// FNV-1a: the same on every platform and in every release, unlike the standard library's hasher.
pub fn stable_hash(text: &str) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;

    let mut hash = OFFSET_BASIS;
    for byte in text.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    }
    hash
}
