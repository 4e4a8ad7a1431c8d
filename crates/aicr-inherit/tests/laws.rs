//! The merge rules as laws, over a small universe of scopes that collide often.
#![cfg(test)]

use aicr_inherit::{
    Criterion, CriterionId, Effective, NoSetting, Scope, Setting, Settings, Sourced, Text,
    read_plain, resolve,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const SPACES: [&str; 6] = ["a", "a/b", "a/b/c", "a/bc", "a/b/x", "z"];
const REPOS: [&str; 4] = ["a/b", "a/b/c", "a/b/c/d", "a/bc/d"];

fn space(path: &str) -> Scope {
    Scope::Space(path.parse().unwrap())
}

fn repo(path: &str) -> Scope {
    Scope::Repo(path.parse().unwrap())
}

fn universe() -> Vec<Scope> {
    SPACES
        .map(space)
        .into_iter()
        .chain(REPOS.map(repo))
        .collect()
}

prop_compose! {
    fn server()(tools in vec("[xy]", 0..3)) -> Value {
        json!({"connector_path": "c", "tools": tools})
    }
}

prop_compose! {
    fn criterion()(
        title in "[st]",
        enabled in any::<bool>(),
        paths in vec("[a*]", 0..2),
        pattern in "x?",
        fail_at in "(low|high)?",
        advisory in any::<bool>(),
    ) -> Value {
        json!({
            "title": title,
            "description": "d",
            "enabled": enabled,
            "paths": paths,
            "pattern": pattern,
            "fail_at": fail_at,
            "advisory": advisory,
        })
    }
}

prop_compose! {
    fn setting(scope: Scope, first_id: usize)(
        connector_path in "[ pq]?",
        system_prompt in "[ pq]?",
        overall_check in any::<Option<bool>>(),
        skip_drafts in any::<Option<bool>>(),
        mcp_servers in btree_map("[mn]", server(), 0..3),
        mut criteria in vec(criterion(), 0..3),
    ) -> Setting {
        for (id, criterion) in (first_id..).zip(&mut criteria) {
            criterion["id"] = json!(id);
        }
        let body = json!({
            scope.key(): scope.path(),
            "connector_path": connector_path,
            "system_prompt": system_prompt,
            "overall_check": overall_check,
            "skip_drafts": skip_drafts,
            "mcp_servers": mcp_servers,
            "criteria": criteria,
        });
        serde_json::from_value(body).unwrap()
    }
}

/// Settings for some of the scopes of the universe.
fn world() -> impl Strategy<Value = Vec<Setting>> {
    let mut settings = vec![];
    for (index, scope) in universe().into_iter().enumerate() {
        settings.push(prop::option::of(setting(scope, index * 10 + 1)));
    }
    settings.prop_map(|settings| settings.into_iter().flatten().collect())
}

fn world_in_two_orders() -> impl Strategy<Value = (Vec<Setting>, Vec<Setting>)> {
    world().prop_flat_map(|world| (Just(world.clone()), Just(world).prop_shuffle()))
}

fn target() -> impl Strategy<Value = Scope> {
    prop::sample::select(universe())
}

fn read(world: &[Setting], scope: &Scope) -> Effective {
    resolve(&Settings::new(world.to_vec()).unwrap(), scope)
}

/// Stated on strings, so that it does not lean on the ancestry under test.
fn reaches(setting: &Setting, target: &Scope) -> bool {
    let above = target
        .path()
        .starts_with(&format!("{}/", setting.scope.path()));
    setting.scope == *target || (matches!(setting.scope, Scope::Space(_)) && above)
}

fn only(world: &[Setting], keep: impl Fn(&Setting) -> bool) -> Vec<Setting> {
    world
        .iter()
        .filter(|setting| keep(setting))
        .cloned()
        .collect()
}

/// The value of `field` in the deepest of the scopes that reach the target and define one.
fn nearest<T: Clone>(
    world: &[Setting],
    target: &Scope,
    field: impl Fn(&Setting) -> Option<&T>,
) -> Option<Sourced<T>> {
    let deepest = world
        .iter()
        .filter(|setting| reaches(setting, target) && field(setting).is_some())
        .max_by_key(|setting| setting.scope.path().len())?;
    Some(Sourced {
        value: field(deepest)?.clone(),
        scope: deepest.scope.clone(),
    })
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_nearest_switch_that_is_set_wins_and_unset_is_off(world in world(), target in target()) {
        let effective = read(&world, &target);
        let overall_check = nearest(&world, &target, |setting| setting.overall_check.as_ref());
        let skip_drafts = nearest(&world, &target, |setting| setting.skip_drafts.as_ref());
        prop_assert_eq!(&effective.overall_check, &overall_check);
        prop_assert_eq!(&effective.skip_drafts, &skip_drafts);
        prop_assert_eq!(effective.has_overall_check(), overall_check.is_some_and(|it| it.value));
        prop_assert_eq!(effective.skips_drafts(), skip_drafts.is_some_and(|it| it.value));
    }

    #[test]
    fn exactly_the_enabled_criteria_get_a_check(world in world(), target in target()) {
        let effective = read(&world, &target);
        let enabled = effective.criteria.iter().filter(|criterion| criterion.enabled);
        prop_assert_eq!(Vec::from_iter(effective.enabled_criteria()), Vec::from_iter(enabled));
    }

    #[test]
    fn the_nearest_value_wins_field_by_field(world in world(), target in target()) {
        let effective = read(&world, &target);
        let connector_path = nearest(&world, &target, |setting| setting.connector_path.as_ref());
        prop_assert_eq!(effective.connector_path, connector_path);
        let system_prompt = nearest(&world, &target, |setting| setting.system_prompt.as_ref());
        prop_assert_eq!(effective.system_prompt, system_prompt);
        for name in ["m", "n"] {
            let name = Text::new(name).unwrap();
            let server = nearest(&world, &target, |setting| setting.mcp_servers.get(&name));
            prop_assert_eq!(effective.mcp_servers.get(&name), server.as_ref());
        }
    }

    #[test]
    fn criteria_are_neither_lost_nor_merged(world in world(), target in target()) {
        let mut unexplained = read(&world, &target).criteria;
        for setting in only(&world, |setting| reaches(setting, &target)) {
            let supplied: Vec<Criterion> = unexplained
                .extract_if(.., |criterion| criterion.scope == setting.scope)
                .map(|criterion| criterion.value)
                .collect();
            prop_assert_eq!(supplied, setting.criteria, "from {}", setting.scope);
        }
        prop_assert_eq!(unexplained, vec![]);
    }

    #[test]
    fn own_criteria_come_first_and_then_the_shallowest(world in world(), target in target()) {
        let criteria = read(&world, &target).criteria;
        let scopes: Vec<&Scope> = criteria.iter().map(|criterion| &criterion.scope).collect();
        let mut expected = scopes.clone();
        expected.sort_by_key(|scope| (**scope != target, scope.path().len()));
        prop_assert_eq!(scopes, expected);
    }

    #[test]
    fn input_order_changes_nothing((world, shuffled) in world_in_two_orders(), target in target()) {
        prop_assert_eq!(read(&world, &target), read(&shuffled, &target));
    }

    #[test]
    fn unrelated_scopes_change_nothing(world in world(), other in world(), target in target()) {
        let mut mixed = only(&world, |setting| reaches(setting, &target));
        mixed.extend(only(&other, |setting| !reaches(setting, &target)));
        prop_assert_eq!(read(&world, &target), read(&mixed, &target));
    }

    #[test]
    fn a_plain_read_is_a_recursive_read_with_nothing_above(world in world(), target in target()) {
        let own = only(&world, |setting| setting.scope == target);
        let expected = if own.is_empty() {
            Err(NoSetting(target.clone()))
        } else {
            Ok(read(&own, &target))
        };
        prop_assert_eq!(read_plain(&Settings::new(world)?, &target), expected);
    }

    #[test]
    fn a_plain_read_can_be_written_back(world in world()) {
        let settings = Settings::new(world.clone())?;
        for setting in world {
            let read = json!(read_plain(&settings, &setting.scope)?);
            prop_assert_eq!(serde_json::from_value::<Setting>(read)?, setting);
        }
    }

    #[test]
    fn a_read_round_trips_through_json(world in world(), target in target()) {
        let effective = read(&world, &target);
        let text = serde_json::to_string(&effective)?;
        let read_back: Effective = serde_json::from_str(&text)?;
        prop_assert_eq!(&read_back, &effective);
        prop_assert_eq!(serde_json::to_string(&read_back)?, text);
    }
}

#[test]
fn nothing_defined_reads_as_empty() {
    let expected = json!({
        "repo_path": "a/b",
        "connector_path": "",
        "connector_path_scope": "",
        "system_prompt": "",
        "system_prompt_scope": "",
        "mcp_servers": {},
        "criteria": [],
    });
    assert_eq!(json!(read(&[], &repo("a/b"))), expected);
}

#[test]
fn json_that_inherits_from_an_unrelated_scope_is_refused() {
    let mut json = json!(Effective::empty(repo("a/b")));
    json["system_prompt"] = json!("p");
    json["system_prompt_scope"] = json!("z");
    let error = serde_json::from_value::<Effective>(json).unwrap_err();
    assert_eq!(
        error.to_string(),
        "repository `a/b` inherits nothing from `z`"
    );
}

#[test]
fn criteria_on_trial_take_the_place_of_all_others() {
    let settings: Vec<Setting> = serde_json::from_value(json!([{
        "space_path": "a",
        "system_prompt": "p",
        "criteria": [{"id": 7, "title": "Saved", "description": "d"}],
    }]))
    .unwrap();
    let title = Text::new("On trial").unwrap();
    let on_trial = Criterion::new(CriterionId::FIRST, title, Text::new("d").unwrap());

    let saved = read(&settings, &repo("a/b"));
    let trial = saved.clone().with_own_criteria([on_trial.clone()]);
    let expected = Sourced {
        value: on_trial,
        scope: repo("a/b"),
    };
    assert_eq!(trial.criteria, [expected]);
    assert_eq!(trial.system_prompt, saved.system_prompt);
}
