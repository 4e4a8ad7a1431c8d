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
    let finds_the_fault = |run: &Run| run.places(PATTERN).contains(&"x:1".to_owned());
    for args in [
        "",
        " --base main",
        " --settings ./rules/../aicr.toml",
        " --settings rules",
        " --settings rules/a.toml",
    ] {
        let run = run(&mut aicr(&repo, &format!("review --format json{args}")));
        assert!(finds_the_fault(&run), "{args}: {run}");
        assert_contains(&run.out, "reviewed by the base's");
    }
    let edited = run(&mut aicr(&repo, "review --format json --edited-settings"));
    assert!(!finds_the_fault(&edited), "{edited}");
}

#[test]
fn a_first_settings_file_applies_to_the_work_tree_and_not_to_its_own_commit() {
    let repo = TestRepo::with_base(&[]);
    repo.commit(&[("aicr.toml", SETTINGS)]);
    let checks = |args| run(&mut aicr(&repo, args)).statuses().len();
    assert_eq!(checks("review --format json"), 2, "those of the file");
    assert_eq!(
        checks("review --format json --base main"),
        4,
        "the starter criteria"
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
        let args = format!("review --base main --settings {name}");
        run(&mut aicr(&repo, &args)).refuses(cause);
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
            "{repo_path = 'acme/api'}, {repo_path = 'acme/shop/web'}, \
             {repo_path = 'acme/shop/app'}",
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
        let inferred = shown.get("repo_path").unwrap_or(&shown["space_path"]);
        assert_eq!(inferred, scope, "among {settings}");
    }
}

#[test]
fn settings_show_reads_plainly_or_recursively() {
    let repo = TestRepo::default();
    let show = |args| {
        let args = format!("settings show --settings fixtures/sample/settings {args}");
        run(aicr(&repo, &args).current_dir(root()))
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
    let named = FakeModel::flagging("BAD");
    let default = FakeModel::flagging("BAD");
    let settings = format!("connector_path = 'house'\n{SETTINGS}");
    let repo = TestRepo::with_base(&[("aicr.toml", &settings)]);
    repo.commit(&[("a", "fine\n")]);
    let mut command = aicr(&repo, "review --format json");
    command
        .envs(default.variables())
        .env("HOUSE_KEY", "house-key");

    let undefined = run(&mut command);
    assert_eq!(undefined.verdicts(), "Pattern: success, Judged: error");
    assert_contains(&undefined.out, "there is no connector `house`");

    let config = format!(
        "[models.house]\nmodel = 'openai/x'\nbase_url = '{}/v1'\napi_key_env = 'HOUSE_KEY'",
        named.server.url()
    );
    repo.write("../home/.config/aicr/config.toml", config);
    run(&mut command).exits_with(PASSED);
    assert_eq!(
        named.take()[0].request.headers["authorization"],
        "Bearer house-key"
    );
    assert_eq!(default.take().len(), 0, "calls to the default model");
}

#[test]
fn the_starter_criteria_do_not_stand_in_for_a_misnamed_file() {
    for name in [".aicr.toml", "aicr.toml.txt"] {
        let repo = TestRepo::with_base(&[(name, SETTINGS)]);
        repo.commit(&[("x", "BAD\n")]);
        run(&mut aicr(&repo, "review")).refuses(&format!("not `{name}`"));
        let args = format!("review --format json --settings {name}");
        assert_eq!(run(&mut aicr(&repo, &args)).places(PATTERN), ["x:1"]);
    }
}

#[test]
fn only_one_criterion_runs_when_it_is_named() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    repo.write("a.py", "BAD\n");
    let review = |name: &str| {
        run(&mut aicr(
            &repo,
            &format!("review --format json --only {name}"),
        ))
    };
    for name in ["1", "pattern", "aicr_Pattern_1"] {
        assert_eq!(review(name).verdicts(), "Pattern: failure", "{name}");
    }
    review("3").refuses("has no criterion `3`; it has:\n  1 Pattern\n  2 Judged");
}

#[test]
fn a_nested_settings_file_is_pointed_out_where_it_would_seem_to_apply() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS), ("web/aicr.toml", SETTINGS)]);
    let notice = "Not read: `web/aicr.toml`";
    let review = || aicr(&repo, "review --only 1");
    repo.write("a.py", "fine\n");
    assert_lacks(&run(&mut review()).out, notice);
    assert_contains(
        &run(review().current_dir(repo.path().join("web"))).out,
        notice,
    );
    repo.write("web/src/b.py", "fine\n");
    assert_contains(&run(&mut review()).out, notice);
    assert_lacks(
        &run(review().args(["--settings", "web/aicr.toml"])).out,
        notice,
    );
}
