use aicr_settings::{
    Changes, CriterionId, Draft, ProblemKind, Refusal, Saved, Setting, Stamp, create, replace,
    restore,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::kinds;

const SETTING_ID: i64 = 5;
const FIRST: Stamp = Stamp { by: 1, at: 10 };
const LATER: Stamp = Stamp { by: 2, at: 20 };

fn id(id: u64) -> CriterionId {
    CriterionId::new(id).unwrap()
}

fn ids(setting: &Setting) -> Vec<u64> {
    let criteria = setting.criteria.iter();
    criteria.map(|criterion| criterion.id.get()).collect()
}

fn with_criteria(criteria: Value) -> Draft {
    Draft::from_json(&json!({"space_path": "acme", "criteria": criteria})).unwrap()
}

/// Its criteria are numbered from 1.
fn first_version(draft: Draft) -> Saved {
    create(draft, SETTING_ID, CriterionId::FIRST, FIRST)
        .unwrap()
        .saved
}

prop_compose! {
    fn criterion()(
        title in "[a-c日\"]{1,2}",
        enabled in any::<bool>(),
        bypassable in any::<bool>(),
        paths in vec("[a-z*]", 0..2),
        pattern in "[a-z]?",
    ) -> Value {
        json!({
            "title": title,
            "description": " d\n",
            "enabled": enabled,
            "bypassable": bypassable,
            "paths": paths,
            "pattern": pattern,
        })
    }
}

prop_compose! {
    fn server()(tools in vec("[a-z]", 0..3)) -> Value {
        json!({"connector_path": "c", "tools": tools})
    }
}

prop_compose! {
    fn draft()(
        connector_path in "[ a]{0,2}",
        system_prompt in any::<String>(),
        mcp_servers in btree_map("[a-c]", server(), 0..3),
        criteria in vec(criterion(), 0..5),
    ) -> Draft {
        let body = json!({
            "space_path": "acme",
            "connector_path": connector_path,
            "system_prompt": system_prompt,
            "mcp_servers": mcp_servers,
            "criteria": criteria,
        });
        Draft::from_json(&body).unwrap()
    }
}

fn saved() -> impl Strategy<Value = Saved> {
    draft().prop_map(first_version)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn json_round_trips(draft in draft(), saved in saved()) {
        prop_assert_eq!(&serde_json::from_value::<Draft>(json!(draft))?, &draft);
        prop_assert_eq!(&serde_json::from_value::<Saved>(json!(saved))?, &saved);
    }

    #[test]
    fn writing_back_what_was_read_changes_only_the_revision(saved in saved()) {
        let read = json!(restore(&saved, &saved, FIRST)?);
        let update = replace(&saved, Draft::from_json(&read)?, id(100), LATER)?;
        prop_assert_eq!(&update.saved.setting, &saved.setting);
        prop_assert_eq!(update.changes, Changes::default());
        prop_assert_eq!(update.next_id, id(100));
        let revision = json!({
            "id": SETTING_ID,
            "version": 2,
            "created": FIRST.at,
            "created_by": FIRST.by,
            "updated": LATER.at,
            "updated_by": LATER.by,
        });
        prop_assert_eq!(json!(update.saved.revision), revision);
    }

    #[test]
    fn nothing_of_the_old_version_survives_unless_named(saved in saved(), draft in draft()) {
        let update = replace(&saved, draft.clone(), id(100), LATER)?;
        let from_scratch = create(draft, SETTING_ID, id(100), LATER)?;
        prop_assert_eq!(&update.saved.setting, &from_scratch.setting);
        let deleted: Vec<u64> = update.changes.deleted.iter().map(|check| check.id.get()).collect();
        prop_assert_eq!(deleted, ids(&saved.setting));
    }

    #[test]
    fn passing_on_the_next_id_neither_reuses_nor_skips_one(first in draft(), second in draft()) {
        let created = create(first, SETTING_ID, CriterionId::FIRST, FIRST)?;
        let update = replace(&created, second, created.next_id, LATER)?;
        let handed_out = [ids(&created.setting), ids(&update.saved.setting)].concat();
        prop_assert_eq!(handed_out, Vec::from_iter(1..update.next_id.get()));
    }

    #[test]
    fn the_next_id_is_no_part_of_the_json(draft in draft()) {
        let created = create(draft.clone(), SETTING_ID, CriterionId::FIRST, FIRST)?;
        prop_assert_eq!(json!(created), json!(created.saved));
        let update = replace(&created, draft, created.next_id, LATER)?;
        prop_assert_eq!(serde_json::from_value::<Saved>(json!(update))?, update.saved);
    }

    #[test]
    fn restoring_undoes_any_update(saved in saved(), draft in draft()) {
        let replaced = replace(&saved, draft, id(100), LATER)?.saved;
        let restored = restore(&replaced, &saved, LATER)?.saved;
        prop_assert_eq!(restored.setting, saved.setting);
        prop_assert_eq!(restored.revision.version, 3);
    }
}

#[test]
fn an_update_reports_deleted_disabled_and_renamed_checks() {
    let saved = first_version(with_criteria(json!([
        {"title": "Gone", "description": "d", "enabled": true},
        {"title": "Off", "description": "d", "enabled": true},
        {"title": "Old name", "description": "d", "enabled": true},
        {"title": "Same name", "description": "d", "enabled": true},
    ])));
    let draft = with_criteria(json!([
        {"id": 2, "title": "Off", "description": "d", "enabled": false},
        {"id": null, "title": "New", "description": "d", "enabled": true},
        {"id": 3, "title": "New name", "description": "d", "enabled": true},
        {"id": 4, "title": "Same name!", "description": "d", "enabled": true},
    ]));
    let update = replace(&saved, draft, id(9), LATER).unwrap();

    assert_eq!(ids(&update.saved.setting), [2, 9, 3, 4]);
    assert_eq!(update.next_id, id(10));
    let changes = json!({
        "deleted": [{"id": 1, "title": "Gone", "check_identifier": "aicr_Gone_1"}],
        "disabled": [{"id": 2, "title": "Off", "check_identifier": "aicr_Off_2"}],
        "renamed": [{"id": 3, "from": "aicr_Old_name_3", "to": "aicr_New_name_3"}],
    });
    assert_eq!(json!(update.changes), changes);
    let phrases = [
        "deletes `aicr_Gone_1`",
        "switches off `aicr_Off_2`",
        "renames `aicr_Old_name_3` to `aicr_New_name_3`",
    ];
    assert_eq!(Vec::from_iter(update.changes.describe()), phrases);
}

/// Why `draft` cannot replace a setting of the space `acme` whose one criterion has the id 1.
fn refusal(draft: Draft) -> Refusal {
    let saved = first_version(with_criteria(json!([{"title": "t", "description": "d"}])));
    replace(&saved, draft, id(9), LATER).unwrap_err()
}

#[test]
fn an_id_of_another_scope_is_refused() {
    let refusal = refusal(with_criteria(
        json!([{"id": 7, "title": "t", "description": "d"}]),
    ));
    assert_eq!(
        refusal.to_string(),
        "criteria[0].id: `7` is not a criterion of space `acme`; omit it to create one"
    );
    assert_eq!(kinds(&refusal), [ProblemKind::UnknownId]);
}

#[test]
fn an_id_given_twice_is_refused() {
    let saved = first_version(with_criteria(json!([{"title": "t", "description": "d"}])));
    let mut twice = Draft::from(saved.setting);
    twice.criteria.extend(twice.criteria.clone());
    let refusal = refusal(twice);
    assert_eq!(refusal.to_string(), "criteria[1].id: `1` is given twice");
    assert_eq!(kinds(&refusal), [ProblemKind::RepeatedId]);
}

#[test]
fn a_draft_of_another_scope_is_refused() {
    let refusal = refusal(Draft::from_json(&json!({"repo_path": "acme/api"})).unwrap());
    assert_eq!(
        refusal.to_string(),
        "repo_path: names repository `acme/api`, but this setting is of space `acme`"
    );
    assert_eq!(kinds(&refusal), [ProblemKind::WrongScope]);
}

#[test]
fn a_save_that_would_leave_no_next_id_is_refused() {
    let draft = with_criteria(json!([{"title": "t", "description": "d"}]));
    let last_id = id((1 << 53) - 1);
    let refusal = create(draft, SETTING_ID, last_id, FIRST).unwrap_err();
    assert_eq!(kinds(&refusal), [ProblemKind::BadId]);
}
