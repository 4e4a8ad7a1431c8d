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
    assert_eq!(run.code, 1);
    assert_snapshot!(run.out);
}

#[test]
fn the_sample_with_a_model_in_every_format() {
    let model = FakeModel::start(|request| {
        let prompt = Prompt::read(request);
        let Some(line) = prompt
            .added
            .iter()
            .find(|line| line.text.contains("email"))
            .filter(|_| !prompt.is_verifying)
        else {
            return scripted(request, None);
        };
        let mut finding = line.finding(1);
        finding["replacement"] = json!(line.text.replace("email", "id"));
        finding["message"] = json!("Logs [an](address).\u{1b}[2J\n::error::forged");
        Answer::json(prompt.answer(vec![finding]))
    });
    let repo = TestRepo::default();
    assert_eq!(
        run(sample(&repo, "json").envs(model.variables())).places(1),
        ["refunds/service.py:35"]
    );
    for format in ["text", "markdown", "sarif", "json"] {
        let out = run(sample(&repo, format).envs(model.variables())).out;
        assert_snapshot!(
            format!("sample_as_{format}"),
            out.replace(env!("CARGO_PKG_VERSION"), "VERSION")
        );
    }
}

#[test]
fn exit_codes_tell_the_outcome() {
    let (repo, model) = (
        TestRepo::with_base(&[("aicr.toml", SETTINGS)]),
        FakeModel::flagging("WRONG"),
    );
    for (text, with_model, without) in [("fine", 0, 3), ("WRONG", 1, 3), ("BAD", 1, 1)] {
        repo.write("a", text);
        assert_eq!(
            run(aicr(&repo, "review").envs(model.variables())).code,
            with_model
        );
        assert_eq!(run(&mut aicr(&repo, "review")).code, without);
        assert_eq!(run(&mut aicr(&repo, "review --exit-zero")).code, 0);
    }
    run(&mut aicr(&repo, "review --staged --head HEAD")).refuses("cannot be used with");
}

#[test]
fn init_writes_what_the_starter_does_and_only_ever_adds() {
    let repo = TestRepo::with_base(&[]);
    let show = || run(&mut aicr(&repo, "settings show --format json")).json();
    let starter = show();
    assert!(run(&mut aicr(&repo, "init")).out.contains("timeouts"));
    assert_eq!(show(), starter);
    run(&mut aicr(&repo, "init")).refuses("exists already");
    run(&mut aicr(&repo, "init --add nope")).refuses("the catalogue has no `nope`");
    assert_eq!(run(&mut aicr(&repo, "init --add timeouts,bugs")).code, 0);
    assert_eq!(
        (
            &show()["criteria"][4]["id"],
            show()["criteria"].as_array().unwrap().len()
        ),
        (&json!(5), 5)
    );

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
        ("email", 0, "tells a known violation"),
        ("nothing", 1, "missed an e-mail"),
        ("log.info", 1, "took a clean change"),
    ];
    for (flag, code, verdict) in cases {
        let model = FakeModel::flagging(flag);
        let run = run(aicr(&repo, "doctor").envs(model.variables()));
        assert!(run.code == code && run.out.contains(verdict), "{}", run.out);
    }
    assert!(
        run(&mut aicr(&repo, "doctor"))
            .out
            .contains("no model is configured")
    );
}
