use aicr_settings::{Changes, CriterionId, Draft, Saved, Stamp, create, replace, restore};
use proptest::prelude::*;
use serde_json::{Value, json};

const FIRST: Stamp = Stamp { by: 1, at: 10 };
const LATER: Stamp = Stamp { by: 2, at: 20 };

fn id(id: u64) -> CriterionId {
    CriterionId::new(id).unwrap()
}

fn with_criteria(criteria: Value) -> Draft {
    Draft::from_json(&json!({"space_path": "acme", "criteria": criteria})).unwrap()
}

fn draft() -> impl Strategy<Value = Draft> {
    let criterion =
        ("[a-c日\"]{1,2}", any::<(bool, bool)>(), prop::collection::vec("[a-z*]", 0..2), "[a-z]?").prop_map(
            |(title, (enabled, bypassable), paths, pattern)| {
                json!({"title": title, "description": " d\n", "enabled": enabled, "bypassable": bypassable,
                   "paths": paths, "pattern": pattern})
            },
        );
    let server = prop::collection::vec("[a-z]", 0..3)
        .prop_map(|tools| json!({"connector_path": "c", "tools": tools}));
    let servers = prop::collection::btree_map("[a-c]", server, 0..3);
    (
        "[ a]{0,2}",
        any::<String>(),
        servers,
        prop::collection::vec(criterion, 0..5),
    )
        .prop_map(|(connector, prompt, servers, criteria)| {
            Draft::from_json(
                &json!({"space_path": "acme", "connector_path": connector, "system_prompt": prompt,
                                     "mcp_servers": servers, "criteria": criteria}),
            )
            .unwrap()
        })
}

fn saved() -> impl Strategy<Value = Saved> {
    draft().prop_map(|draft| create(draft, 5, id(1), FIRST).unwrap())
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
        prop_assert_eq!(
            json!(update.saved.revision),
            json!({"id": 5, "version": 2, "created": 10, "created_by": 1, "updated": 20, "updated_by": 2})
        );
    }

    #[test]
    fn nothing_of_the_old_version_survives_unless_named(saved in saved(), draft in draft()) {
        let update = replace(&saved, draft.clone(), id(100), LATER)?;
        prop_assert_eq!(update.saved.setting, create(draft, 5, id(100), LATER)?.setting);
        let deleted = update.changes.deleted.iter().map(|check| check.id);
        prop_assert!(deleted.eq(saved.setting.criteria.iter().map(|criterion| criterion.id)));
    }

    #[test]
    fn restoring_undoes_any_update(saved in saved(), draft in draft()) {
        let replaced = replace(&saved, draft, id(100), LATER)?.saved;
        let restored = restore(&replaced, &saved, LATER)?.saved;
        prop_assert_eq!((restored.setting, restored.revision.version), (saved.setting, 3));
    }
}

#[test]
fn an_update_reports_deleted_disabled_and_renamed_checks() {
    let criterion = |id: Value, title, enabled| json!({"id": id, "title": title, "description": "d", "enabled": enabled});
    let before =
        ["Gone", "Off", "Old name", "Same name"].map(|title| criterion(Value::Null, title, true));
    let saved = create(with_criteria(json!(before)), 1, id(1), FIRST).unwrap();
    let after = json!([
        criterion(json!(2), "Off", false),
        criterion(Value::Null, "New", true),
        criterion(json!(3), "New name", true),
        criterion(json!(4), "Same name!", true),
    ]);
    let update = replace(&saved, with_criteria(after), id(9), LATER).unwrap();
    assert_eq!(
        update
            .saved
            .setting
            .criteria
            .iter()
            .map(|c| c.id.get())
            .collect::<Vec<_>>(),
        [2, 9, 3, 4]
    );
    let expected = json!({
        "deleted": [{"id": 1, "title": "Gone", "check_identifier": "aicr_Gone_1"}],
        "disabled": [{"id": 2, "title": "Off", "check_identifier": "aicr_Off_2"}],
        "renamed": [{"id": 3, "from": "aicr_Old_name_3", "to": "aicr_New_name_3"}],
    });
    assert_eq!(json!(update.changes), expected);
    let phrases = [
        "deletes `aicr_Gone_1`",
        "switches off `aicr_Off_2`",
        "renames `aicr_Old_name_3` to `aicr_New_name_3`",
    ];
    assert!(update.changes.describe().eq(phrases));
}

#[test]
fn foreign_ids_repeated_ids_and_other_scopes_are_refused() {
    let saved = create(
        with_criteria(json!([{"title": "t", "description": "d"}])),
        1,
        id(1),
        FIRST,
    )
    .unwrap();
    let refusal = |draft| {
        replace(&saved, draft, id(9), LATER)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal(with_criteria(
            json!([{"id": 7, "title": "t", "description": "d"}])
        )),
        "criteria[0].id: `7` is not a criterion of space `acme`; omit it to create one"
    );
    let mut twice = Draft::from(saved.setting.clone());
    twice.criteria.extend(twice.criteria.clone());
    assert_eq!(refusal(twice), "criteria[1].id: `1` is given twice");
    assert_eq!(
        refusal(Draft::from_json(&json!({"repo_path": "acme/api"})).unwrap()),
        "repo_path: names repository `acme/api`, but this setting is of space `acme`"
    );
}
