//! From dismissals to examples, and from those to a better wording.

use aicr_testkit::eventually;
use aicr_testkit::forge::Scene;
use aicr_testkit::model::EXEMPTION;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::json;

use crate::pages::submit;
use crate::stage::Stage;
use crate::support::*;

const SECRET: &str = "ghp_R4nd0mT0k3nV4lu3abcdefghijklmnop1234";
const FROM_SERVICE: &str = "--from-service --repo-path acme/pay/api";

/// Under `Judged`, two findings in samples were dismissed, and one in `caught` was fixed.
pub fn give_evidence(stage: &Stage, caught: &str) {
    stage.edit_criterion(2, "bypassable", json!(true));
    let first = format!("token = \"{SECRET}\"\nWRONG(1)\n");
    stage.review(
        11,
        &[("samples/a.py", &first), ("samples/b.py", "WRONG(2)\n")],
    );
    stage.dismiss_all(11, &format!("It is a sample, like {SECRET}."));
    stage.review(12, &[(caught, "start()\nWRONG(3)\n")]);
    stage.review(12, &[(caught, "start()\nright(3)\n")]);
}

/// Writes them to `examples.toml`, and gives that file's text.
fn export(stage: &Stage) -> String {
    let exported = run(&mut stage.command("examples Judged --space-path acme"));
    exported.exits_with(PASSED);
    stage.scene.local().write("examples.toml", &exported.out);
    exported.out
}

fn tune(stage: &Stage) -> Run {
    run(&mut stage.command(&format!("tune examples.toml {FROM_SERVICE}")))
}

#[test]
fn findings_become_examples_with_credentials_masked() {
    let stage = Stage::github();
    run(&mut stage.command("examples 2 --space-path acme")).refuses("no finding of that criterion");
    give_evidence(&stage, "app.py");
    let examples = export(&stage);
    assert_lacks(&examples, SECRET);
    assert_contains(&examples, r#"lines = ["app.py:2"]"#);

    let scored = run(&mut stage.command(&format!("eval examples.toml {FROM_SERVICE}")));
    scored.exits_with(FAILED);
    assert_contains(&scored.out, "1 of 3 right");
}

#[test]
fn an_example_holds_no_other_finding_than_its_own() {
    let stage = Stage::github();
    stage.edit_criterion(2, "bypassable", json!(true));
    stage.review(1, &[("a.py", "one\nWRONG(1)\ntwo\nWRONG(2)\nthree\n")]);
    stage.dismiss_all(1, "Fine.");
    let file = stage
        .api
        .get("insights/examples?space_path=acme&criterion_id=2")
        .ok();
    let mut texts: Vec<_> = (0..2)
        .map(|n| file["examples"][n]["after"]["a.py"].as_str())
        .collect();
    texts.sort();
    assert_eq!(
        texts,
        [Some("one\nWRONG(1)\ntwo\n"), Some("two\nWRONG(2)\nthree\n")]
    );
}

#[test]
fn a_wording_is_tried_on_examples_that_the_model_did_not_see_and_is_not_saved() {
    let stage = Stage::github();
    give_evidence(&stage, "app.py");
    export(&stage);
    let before = stage.api.get("settings?space_path=acme").ok();
    stage.model.take();

    let tuned = tune(&stage);
    tuned.exits_with(PASSED);
    assert_contains(&tuned.out, &format!("Be good. {EXEMPTION}"));
    assert_contains(
        &tuned.out,
        "Of 1 false alarm that it had not seen, it removes 1.",
    );
    assert_contains(&tuned.out, "It loses no past catch and keeps 1");
    let rewording = stage.model.take().remove(0).request;
    assert_eq!(rewording.question().matches("WRONG(").count(), 1);
    assert_eq!(stage.api.get("settings?space_path=acme").ok(), before);
}

#[test]
fn a_wording_that_loses_a_catch_is_not_called_better() {
    let stage = Stage::github();
    give_evidence(&stage, "samples/real.py");
    let examples = export(&stage);
    let label = r#"["samples/real.py:2"]"#;
    assert_contains(&examples, label);
    let partly_caught = r#"["./samples/real.py:2", "samples/real.py:9"]"#;
    for lines in [label, partly_caught, r#"["samples/real.py:1"]"#] {
        let local = stage.scene.local();
        local.write("examples.toml", examples.replace(label, lines));
        let tuned = tune(&stage);
        tuned.exits_with(FAILED);
        assert_contains(&tuned.out, "Of the past catches, it loses 1 and keeps 0.");
    }
}

#[test]
fn the_settings_page_tunes_and_previews_the_wording() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let start = |id| {
        submit(
            &pages,
            "/tunings?space_path=acme",
            &format!("criterion_id={id}"),
        )
    };
    assert_contains(&start(1).text, "decided by its pattern");
    assert_contains(&start(2).text, "two different false alarms");

    give_evidence(&stage, "app.py");
    let address = start(2).header("location").to_owned();
    let page = eventually(
        || pages.get(&address).text,
        |page| page.contains("Proposed"),
    );
    assert_contains(&page, "On this evidence the new wording is better.");

    let proposal = "/settings?space_path=acme&tuning=1";
    let preview = pages.get(proposal).text;
    assert_contains(&preview, "Not saved yet");
    assert_contains(&preview, &format!("Be good.<ins> {EXEMPTION}</ins>"));
    stage.edit_criterion(2, "description", json!("Be better."));
    assert_contains(&pages.get(proposal).text, "has been reworded since");
}
