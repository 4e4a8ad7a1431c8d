//! The service's rules at a developer's desk.

use aicr_testkit::forge::Scene;
use serde_json::json;

use crate::stage::{Stage, user};
use crate::support::*;

#[test]
fn a_review_takes_the_rules_of_the_repository_that_origin_names() {
    let stage = Stage::github();
    let local = stage.scene.local();
    local.write("a.py", "BAD\n");
    local.write("aicr.toml", "not even = valid = toml");
    let review = || stage.command("review --from-service --format json");
    run(&mut review()).refuses("no `origin` on a forge");

    local.git("remote add origin git@github.example.com:Acme/API.git");
    let reviewed = run(&mut review());
    assert_eq!(reviewed.verdicts(), "Pattern: failure, Judged: success");
    assert_contains(
        &reviewed.out,
        "Not read: `aicr.toml`, since the settings came from",
    );

    let stranger = user(&stage.api, "stranger", "other", &["code_repo_view"]);
    run(review().env("AICR_KEY", stranger)).refuses("reviews no `Acme/API` that this key may see");
    run(review().args(["--repo-path", "acme/pay/other"])).refuses("onboard");
}

#[test]
fn a_dry_run_shows_every_field_that_would_change() {
    let stage = Stage::github();
    let mut setting = stage.api.get("settings?space_path=acme").ok();
    setting["system_prompt"] = json!("Hello.");
    setting["criteria"][0]["pattern"] = json!("BAD  ");
    setting["criteria"][1]["paths"] = json!(["src/"]);
    stage.scene.local().write("all.json", setting.to_string());

    let dry_run = run(&mut stage.command("settings apply --settings all.json --dry-run"));
    insta::assert_snapshot!(dry_run.out, @r#"
    space `acme`: changes, reaching 1 of the onboarded repositories
      sets `system_prompt` to "Hello."
      changes `pattern` of "Pattern" from "BAD" to "BAD  "
      sets `paths` of "Judged" to ["src/"]
    This was a dry run; nothing was changed.
    "#);
}

#[test]
fn apply_reads_the_file_at_the_root_from_any_folder() {
    let stage = Stage::github();
    let local = stage.scene.local();
    local.write("aicr.toml", "space_path = 'root'");
    local.write("sub/aicr.toml", "space_path = 'sub'");
    let mut command = stage.command("settings apply --dry-run");
    let dry_run = run(command.current_dir(local.path().join("sub")));
    assert_contains(&dry_run.out, "space `root`: is new");
}
