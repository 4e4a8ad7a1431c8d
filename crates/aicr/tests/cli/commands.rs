//! What the commands print, and how they exit.

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, Prompt, scripted};
use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

fn sample(repo: &TestRepo, format: &str) -> std::process::Command {
    let mut command = aicr(repo, &format!("review --format {format}"));
    let sample = root().join("fixtures/sample");
    command
        .arg("--patch")
        .arg(sample.join("change.patch"))
        .arg("--settings")
        .arg(sample.join("settings"));
    command
}

#[test]
fn the_sample_without_a_model() {
    let run = run(&mut sample(&TestRepo::default(), "text"));
    run.exits_with(FAILED);
    assert_snapshot!(run.out);
}

#[test]
fn the_sample_with_a_model_in_every_format() {
    const PERSONAL_DATA: u64 = 1;

    let model = FakeModel::start(|request| {
        let prompt = Prompt::read(request);
        if prompt.is_verifying {
            return scripted(request, None);
        }
        let Some(line) = prompt.added.iter().find(|line| line.text.contains("email")) else {
            return scripted(request, None);
        };
        let mut finding = line.finding(PERSONAL_DATA);
        finding["replacement"] = json!(line.text.replace("email", "id"));
        finding["message"] = json!("Logs [an](address).\u{1b}[2J\n::error::forged");
        Answer::json(prompt.answer(vec![finding]))
    });
    let repo = TestRepo::default();
    let review = |format| run(sample(&repo, format).envs(model.variables()));

    assert_eq!(
        review("json").places(PERSONAL_DATA),
        ["refunds/service.py:35"]
    );
    for format in ["text", "markdown", "sarif", "json", "gitlab"] {
        let out = review(format)
            .out
            .replace(env!("CARGO_PKG_VERSION"), "VERSION");
        assert_snapshot!(format!("sample_as_{format}"), out);
    }
}

#[test]
fn exit_codes_tell_the_outcome() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    let model = FakeModel::flagging("WRONG");
    for (text, with_model, without_model) in [
        ("fine", PASSED, NO_VERDICT),
        ("WRONG", FAILED, NO_VERDICT),
        ("BAD", FAILED, FAILED),
    ] {
        repo.write("a", text);
        run(aicr(&repo, "review").envs(model.variables())).exits_with(with_model);
        run(&mut aicr(&repo, "review")).exits_with(without_model);
        run(&mut aicr(&repo, "review --exit-zero")).exits_with(PASSED);
    }
    run(&mut aicr(&repo, "review --staged --head HEAD")).refuses("cannot be used with");
}

#[test]
fn init_writes_what_the_starter_does_and_only_ever_adds() {
    let repo = TestRepo::with_base(&[]);
    let show = || run(&mut aicr(&repo, "settings show --format json")).json();
    let starter = show();
    assert_contains(&run(&mut aicr(&repo, "init")).out, "timeouts");
    assert_eq!(show(), starter);
    run(&mut aicr(&repo, "init")).refuses("exists already");
    run(&mut aicr(&repo, "init --add nope")).refuses("the catalogue has no `nope`");
    run(&mut aicr(&repo, "init --add timeouts,bugs")).exits_with(PASSED);
    let criteria = &show()["criteria"];
    assert_eq!(criteria.as_array().unwrap().len(), 5, "{criteria}");
    assert_eq!(criteria[4]["id"], 5);

    repo.write("aicr.toml", SETTINGS);
    run(&mut aicr(&repo, "init --add timeouts")).refuses("written with [[criteria]] tables");
    assert_eq!(
        std::fs::read_to_string(repo.path().join("aicr.toml")).unwrap(),
        SETTINGS
    );
}

#[test]
fn doctor_tells_a_useful_model_from_a_useless_one() {
    let repo = TestRepo::default();
    let cases = [
        ("email", PASSED, "tells a known violation"),
        ("nothing", FAILED, "missed an e-mail"),
        ("log.info", FAILED, "took a clean change"),
    ];
    for (flag, code, verdict) in cases {
        let model = FakeModel::flagging(flag);
        let run = run(aicr(&repo, "doctor").envs(model.variables()));
        run.exits_with(code);
        assert_contains(&run.out, verdict);
    }
    let without_model = run(&mut aicr(&repo, "doctor"));
    assert_contains(&without_model.out, "no model is configured");
}

#[test]
fn the_cause_of_a_missing_verdict_is_told_apart_from_its_file() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    let utf_16: Vec<u8> = "KEY=1\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    repo.write("notes: draft", utf_16);
    let model = FakeModel::flagging("WRONG");

    let run = run(aicr(&repo, "review").envs(model.variables()));

    run.exits_with(NO_VERDICT);
    let last_line = run.out.lines().last().unwrap();
    assert_starts_with(last_line, "no verdict: ");
    assert_lacks(last_line, "draft");
}
