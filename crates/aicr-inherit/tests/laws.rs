//! The merge rules as laws, over a small universe of scopes that collide often.
#![cfg(test)]

use aicr_inherit::{
    Effective, NoSetting, Scope, Setting, Settings, Sourced, Text, read_plain, resolve,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const SPACES: [&str; 6] = ["a", "a/b", "a/b/c", "a/bc", "a/b/x", "z"];
const REPOS: [&str; 4] = ["a/b", "a/b/c", "a/b/c/d", "a/bc/d"];

fn universe() -> Vec<Scope> {
    let spaces = SPACES
        .iter()
        .map(|path| Scope::Space(path.parse().unwrap()));
    spaces
        .chain(REPOS.iter().map(|path| Scope::Repo(path.parse().unwrap())))
        .collect()
}

fn setting(index: usize, scope: Scope) -> impl Strategy<Value = Setting> {
    let server = prop::collection::vec("[xy]", 0..3)
        .prop_map(|tools| json!({"connector_path": "c", "tools": tools}));
    let servers = prop::collection::btree_map("[mn]", server, 0..3);
    let criteria = prop::collection::vec(("[st]", any::<bool>()), 0..3);
    ("[ pq]?", "[ pq]?", servers, criteria).prop_map(move |(connector, prompt, servers, criteria)| {
        let criteria: Vec<_> = (index * 10 + 1..)
            .zip(criteria)
            .map(|(id, (title, enabled))| json!({"id": id, "title": title, "description": "d", "enabled": enabled}))
            .collect();
        let body = json!({scope.key(): scope.path(), "connector_path": connector, "system_prompt": prompt,
                          "mcp_servers": servers, "criteria": criteria});
        serde_json::from_value(body).unwrap()
    })
}

fn world() -> impl Strategy<Value = Vec<Setting>> {
    let each = universe()
        .into_iter()
        .enumerate()
        .map(|(index, scope)| prop::option::of(setting(index, scope)));
    each.collect::<Vec<_>>()
        .prop_map(|settings| settings.into_iter().flatten().collect())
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

/// The winner's scope defines its value, and no deeper scope that reaches the target defines any.
fn assert_nearest<T: PartialEq + std::fmt::Debug>(
    winner: Option<&Sourced<T>>,
    world: &[Setting],
    target: &Scope,
    field: impl Fn(&Setting) -> Option<&T>,
) {
    let defining: Vec<&Setting> = world
        .iter()
        .filter(|s| reaches(s, target) && field(s).is_some())
        .collect();
    let Some(winner) = winner else {
        return assert_eq!(defining.len(), 0);
    };
    let source = defining
        .iter()
        .find(|setting| setting.scope == winner.scope)
        .unwrap();
    assert_eq!(field(source), Some(&winner.value));
    assert!(
        defining
            .iter()
            .all(|other| other.scope.path().len() <= winner.scope.path().len())
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn exactly_the_enabled_criteria_get_a_check(world in world(), target in target()) {
        let effective = read(&world, &target);
        prop_assert!(effective.enabled_criteria().eq(effective.criteria.iter().filter(|criterion| criterion.enabled)));
    }

    #[test]
    fn the_nearest_value_wins_field_by_field(world in world(), target in target()) {
        let effective = read(&world, &target);
        assert_nearest(effective.connector_path.as_ref(), &world, &target, |s| s.connector_path.as_ref());
        assert_nearest(effective.system_prompt.as_ref(), &world, &target, |s| s.system_prompt.as_ref());
        for name in ["m", "n"].map(|name| Text::new(name).unwrap()) {
            assert_nearest(effective.mcp_servers.get(&name), &world, &target, |s| s.mcp_servers.get(&name));
        }
    }

    #[test]
    fn criteria_are_neither_lost_nor_merged(world in world(), target in target()) {
        let effective = read(&world, &target);
        for setting in &world {
            let supplied = effective.criteria.iter().filter(|c| c.scope == setting.scope).map(|c| &c.value);
            prop_assert!(supplied.eq(setting.criteria.iter().filter(|_| reaches(setting, &target))));
        }
        prop_assert!(effective.criteria.iter().all(|c| world.iter().any(|setting| setting.scope == c.scope)));
    }

    #[test]
    fn own_criteria_come_first_and_then_the_shallowest(world in world(), target in target()) {
        let criteria = read(&world, &target).criteria;
        prop_assert!(criteria.is_sorted_by_key(|c| (c.scope != target, c.scope.path().len())));
    }

    #[test]
    fn input_order_changes_nothing(
        (world, shuffled) in world().prop_flat_map(|world| (Just(world.clone()), Just(world).prop_shuffle())),
        target in target(),
    ) {
        prop_assert_eq!(read(&world, &target), read(&shuffled, &target));
    }

    #[test]
    fn unrelated_scopes_change_nothing(world in world(), other in world(), target in target()) {
        let related = world.iter().filter(|setting| reaches(setting, &target));
        let mixed: Vec<_> = related.chain(other.iter().filter(|s| !reaches(s, &target))).cloned().collect();
        prop_assert_eq!(read(&world, &target), read(&mixed, &target));
    }

    #[test]
    fn a_plain_read_is_a_recursive_read_with_nothing_above(world in world(), target in target()) {
        let own: Vec<_> = world.iter().filter(|setting| setting.scope == target).cloned().collect();
        let expected = if own.is_empty() { Err(NoSetting(target.clone())) } else { Ok(read(&own, &target)) };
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
}

#[test]
fn nothing_defined_reads_as_empty() {
    let expected = json!({"repo_path": "a/b", "connector_path": "", "connector_path_scope": "", "system_prompt": "",
                          "system_prompt_scope": "", "mcp_servers": {}, "criteria": []});
    assert_eq!(
        json!(read(&[], &Scope::Repo("a/b".parse().unwrap()))),
        expected
    );
}
