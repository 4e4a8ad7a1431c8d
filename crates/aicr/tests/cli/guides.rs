//! `aicr init --from`.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel};
use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "ghp_R4nd0mT0k3nV4lu3abcdefghijklmnop1234";
const OWN_FILE: &str = "# Ours.\nrepo_path = \"acme/api\"\n";

fn project() -> TestRepo {
    let guide = format!(
        "# Rules\r\n\r\nRun the tests.\r\nNever call **`print`**\r\nin the library.\r\nToken: {SECRET}\r\n"
    );
    TestRepo::with_base(&[
        ("AGENTS.md", &guide),
        ("src/a.py", "\n"),
        ("aicr.toml", OWN_FILE),
    ])
}

fn no_print() -> Value {
    json!({
        "title": "No print", "description": "Use the logger.",
        "guide": "AGENTS.md", "quote": "Never call print in the library",
        "paths": ["src/"], "pattern": r"\bprint\(", "breaks": ["print(1)"], "keeps": ["pprint(1)"],
    })
}

fn init_with(repo: &TestRepo, criterion: Value) -> (Run, FakeModel) {
    let model = FakeModel::start(move |_| {
        let rule = json!({"guide": "AGENTS.md", "line": 3, "rule": "Run the tests", "reason": "no diff shows it"});
        Answer::json(json!({"criteria": [criterion], "left_out": [rule]}))
    });
    let run = run(aicr(repo, "init --from AGENTS.md").envs(model.variables()));
    (run, model)
}

fn settings_of(repo: &TestRepo) -> String {
    fs::read_to_string(repo.path().join("aicr.toml")).unwrap()
}

#[test]
fn a_rule_becomes_an_advisory_criterion_that_cites_its_source() {
    let repo = project();
    let (drafted, model) = init_with(&repo, no_print());
    drafted.exits_with(PASSED);
    assert_contains(
        &drafted.out,
        "Run the tests (AGENTS.md:3): no diff shows it",
    );
    assert_lacks(model.take()[0].request.question(), SECRET);
    let written = settings_of(&repo);
    insta::assert_snapshot!(written, @r#"
    # Ours.
    repo_path = "acme/api"

    # AGENTS.md:4: "Never call print in the library"
    [[criteria]]
    id = 1
    title = "No print"
    description = """
    Use the logger.
    (From AGENTS.md.)"""
    paths = ["src/"]
    pattern = '\bprint\('
    enabled = true
    bypassable = true
    advisory = true
    "#);

    let (again, _) = init_with(&repo, no_print());
    assert_contains(&again.out, "a criterion has this title already");
    assert_eq!(settings_of(&repo), written);
}

#[test]
fn a_draft_that_does_not_bear_checking_goes_back_and_is_then_left_out() {
    for (field, value, reason) in [
        (
            "quote",
            json!("Always write tests first"),
            "is not in that guide",
        ),
        ("paths", json!(["lib/"]), "cover no file"),
        ("pattern", json!("print"), "matches"),
        ("pattern", json!("(?<!p)print"), "is not valid"),
    ] {
        let repo = project();
        let mut criterion = no_print();
        criterion[field] = value;
        let (drafted, model) = init_with(&repo, criterion);
        let words = drafted.out.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_contains(&words, reason);
        assert_eq!(model.take().len(), 3, "calls for {field}");
        assert_eq!(settings_of(&repo), OWN_FILE);
    }
}

#[test]
fn a_good_draft_stays_if_the_mended_answer_leaves_it_out() {
    let repo = project();
    repo.write("aicr.toml", OWN_FILE.replace('\n', "\r\n"));
    let is_first = AtomicBool::new(true);
    let model = FakeModel::start(move |_| {
        let tests = |quote| json!({"title": "Tested", "description": "D", "guide": "AGENTS.md", "quote": quote});
        let criteria = if is_first.swap(false, SeqCst) {
            json!([no_print(), tests("Invented words")])
        } else {
            json!([tests("Run the tests")])
        };
        Answer::json(json!({"criteria": criteria}))
    });
    let drafted = run(aicr(&repo, "init --from AGENTS.md").envs(model.variables()));
    assert_lacks(&drafted.out, "Left out");
    assert_contains(&settings_of(&repo), "title = \"No print\"\r\n");
    assert_contains(&settings_of(&repo), "title = \"Tested\"\r\n");
}

#[test]
fn init_does_not_hide_a_misnamed_settings_file() {
    let repo = TestRepo::with_base(&[(".aicr.toml", OWN_FILE)]);
    run(&mut aicr(&repo, "init")).refuses("not `.aicr.toml`");
}

#[test]
fn without_a_model_nothing_is_written_and_plain_init_mentions_the_guide() {
    let repo = TestRepo::with_base(&[("AGENTS.md", "Be good.\n")]);
    run(&mut aicr(&repo, "init --from AGENTS.md")).refuses("no model is configured");
    run(&mut aicr(&repo, "init --from RULES.md")).refuses("could not read RULES.md");
    assert_contains(
        &run(&mut aicr(&repo, "init")).out,
        "aicr init --from AGENTS.md\n",
    );
}
