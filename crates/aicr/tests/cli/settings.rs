//! Which settings apply.

use aicr_testkit::TestRepo;
use aicr_testkit::model::FakeModel;

use crate::support::*;

#[test]
fn a_change_cannot_loosen_its_own_review() {
    let loosened = SETTINGS.replace("\"BAD\"", "\"NEVER\"");
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS), ("rules/a.toml", SETTINGS)]);
    repo.git("rm -q rules/a.toml");
    repo.commit(&[
        ("aicr.toml", &loosened),
        ("rules/b.toml", &loosened),
        ("x", "BAD\n"),
    ]);
    for args in [
        "",
        " --base main",
        " --settings ./rules/../aicr.toml",
        " --settings rules",
        " --settings rules/a.toml",
    ] {
        let run = run(&mut aicr(&repo, &format!("review --format json{args}")));
        assert!(
            run.places(1).contains(&"x:1".to_owned()) && run.out.contains("reviewed by the base's"),
            "{args}: {}",
            run.out
        );
    }
    assert!(
        !run(&mut aicr(&repo, "review --format json --edited-settings"))
            .places(1)
            .contains(&"x:1".to_owned())
    );
}

#[test]
fn a_first_settings_file_applies_to_the_work_tree_and_not_to_its_own_commit() {
    let repo = TestRepo::with_base(&[]);
    repo.commit(&[("aicr.toml", SETTINGS)]);
    let checks = |args| run(&mut aicr(&repo, args)).statuses().len();
    assert_eq!(
        (
            checks("review --format json"),
            checks("review --format json --base main")
        ),
        (2, 4)
    );
}

#[test]
fn bad_settings_are_refused_with_file_and_place() {
    let repo = TestRepo::with_base(&[]);
    let cases: [(&str, &[u8], &str); 7] = [
        (
            "a.toml",
            b"space_path = 'a'\ncritera = []",
            "a.toml: critera: unknown key; did you mean `criteria`?",
        ),
        (
            "a.toml",
            b"space_path = 'a'\ncriteria = [{title = 't', description = 'd'}]",
            "unless it says `enabled = true`",
        ),
        (
            "a.toml",
            b"space_path = 'a'\ncriteria = [{title = 't', description = 'd', paths = ['[a']}]",
            "criteria[0].paths[0]: ",
        ),
        ("a.toml", b"space_path = ", "line 1"),
        ("a.toml", b"space_path = '\xe9'", "save it as UTF-8"),
        (
            "a.json",
            br#"{"space_path": "a", "criteria": [], "criteria": []}"#,
            "the key `criteria` is given twice",
        ),
        (
            "a.json",
            br#"{"settings": [{"space_path": "a"}, {"space_path": "b"}]}"#,
            "could be space `a` or space `b`",
        ),
    ];
    for (name, text, cause) in cases {
        repo.write(name, text);
        run(&mut aicr(
            &repo,
            &format!("review --base main --settings {name}"),
        ))
        .refuses(cause);
    }
    run(&mut aicr(&repo, "review --settings missing.toml")).refuses("could not read missing.toml");
}

#[test]
fn the_scope_is_inferred() {
    let repo = TestRepo::with_base(&[]);
    repo.git("remote add origin git@example.com:acme/web.git");
    let cases = [
        (
            "{space_path = 'acme'}, {repo_path = 'acme/api'}",
            "acme/api",
        ),
        (
            "{repo_path = 'acme/api'}, {repo_path = 'acme/shop/web'}, {repo_path = 'acme/shop/app'}",
            "acme/shop/web",
        ),
        (
            "{space_path = 'acme'}, {repo_path = 'acme/a'}, {repo_path = 'acme/b'}",
            "acme/web",
        ),
        (
            "{space_path = 'acme'}, {space_path = 'acme/shop'}",
            "acme/shop",
        ),
    ];
    for (settings, scope) in cases {
        repo.write("aicr.toml", format!("\u{FEFF}settings = [{settings}]\r\n"));
        let shown = run(&mut aicr(&repo, "settings show --recursive --format json")).json();
        assert_eq!(
            shown.get("repo_path").unwrap_or(&shown["space_path"]),
            scope
        );
    }
}

#[test]
fn settings_show_reads_plainly_or_recursively() {
    let repo = TestRepo::default();
    let show = |args| {
        run(aicr(
            &repo,
            &format!("settings show --settings fixtures/sample/settings {args}"),
        )
        .current_dir(root()))
    };
    insta::assert_snapshot!(show("--recursive").out);
    assert_eq!(
        show("--space-path ACME --format json").json()["criteria"][1]["scope"],
        "acme"
    );
    show("--space-path acme/shop").refuses("has no setting of its own");
}

#[test]
fn a_named_connector_comes_from_the_users_configuration_or_not_at_all() {
    let (named, default) = (FakeModel::flagging("BAD"), FakeModel::flagging("BAD"));
    let repo = TestRepo::with_base(&[(
        "aicr.toml",
        &format!("connector_path = 'house'\n{SETTINGS}"),
    )]);
    repo.commit(&[("a", "fine\n")]);
    let review = || {
        run(aicr(&repo, "review --format json")
            .envs(default.variables())
            .env("HOUSE_KEY", "house-key"))
    };
    assert!(
        review().statuses() == ["success", "error"]
            && review().out.contains("there is no connector `house`")
    );
    let config = format!(
        "[models.house]\nmodel = 'openai/x'\nbase_url = '{}/v1'\napi_key_env = 'HOUSE_KEY'",
        named.server.url()
    );
    repo.write("../home/.config/aicr/config.toml", config);
    assert_eq!(review().code, 0);
    assert_eq!(
        named.take()[0].request.headers["authorization"],
        "Bearer house-key"
    );
    assert!(default.take().is_empty());
}

#[test]
fn the_starter_criteria_do_not_stand_in_for_a_misnamed_file() {
    for name in [".aicr.toml", "aicr.toml.txt"] {
        let repo = TestRepo::with_base(&[(name, SETTINGS)]);
        repo.commit(&[("x", "BAD\n")]);
        run(&mut aicr(&repo, "review")).refuses(&format!("not `{name}`"));
        assert_eq!(
            run(&mut aicr(
                &repo,
                &format!("review --format json --settings {name}")
            ))
            .places(1),
            ["x:1"]
        );
    }
}
