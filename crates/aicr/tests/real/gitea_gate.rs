//! A team gates its merges on a real Gitea, and never edits its branch protection.

use aicr_testkit::eventually;
use aicr_testkit::forge::{GiteaScene, Scene};
use serde_json::json;

use crate::gate::team::{OVERALL, Team};
use crate::given;

fn scene() -> GiteaScene {
    GiteaScene::new(&given("GITEA_URL"))
}

crate::gate::suite!(with_the_service, super::Team::with_service(super::scene()));
crate::gate::suite!(with_jobs, super::Team::with_jobs(super::scene()));

#[test]
fn branch_protection_follows_the_service() {
    live_with_the_gate(&Team::with_service(scene()));
}

#[test]
fn branch_protection_follows_the_jobs() {
    live_with_the_gate(&Team::with_jobs(scene()));
}

#[test]
fn a_command_may_be_the_text_of_an_approval() {
    for team in [Team::with_service(scene()), Team::with_jobs(scene())] {
        team.open(&[("a.py", "BAD\n")]);
        team.expect_checks(["failure", "success", "failure"]);
        let approval = json!({"event": "APPROVED", "body": "/aicr bypass all It is known."});
        let owner = team.scene().repository("owner");
        team.answer_to(|_| _ = owner.post("/pulls/1/reviews", approval).ok());
        assert_eq!(team.gate(), "success");
    }
}

fn live_with_the_gate(team: &Team<GiteaScene>) {
    team.change_settings(|it| it["criteria"][1]["advisory"] = json!(true));
    team.open(&[("a.py", "WRONG\n")]);
    let rule = json!({
        "rule_name": "main", "enable_push": true,
        "enable_status_check": true, "status_check_contexts": [OVERALL],
    });
    let owner = team.scene().repository("owner");
    owner.post("/branch_protections", rule).ok();
    team.expect_checks(["success", "success", "success"]);

    team.change_settings(|it| it["criteria"][1]["advisory"] = json!(false));
    team.expect_checks(["failure", "failure", "success"]);
    expect_no_merge(team);
    team.reply("owner", "a.py:1", "/aicr dismiss That cannot happen.");
    assert_eq!(team.gate(), "success");

    team.push(&[("b.py", "BAD\n")]);
    team.expect_checks(["failure", "success", "failure"]);
    expect_no_merge(team);
    team.change_settings(|it| _ = it["criteria"].as_array_mut().unwrap().remove(0));
    team.expect_checks(["success", "success", "success"]);

    team.set_model_down(true);
    team.push(&[("c.py", "hotfix\n")]);
    team.expect(|view| view.states() == ["error", "error"]);
    expect_no_merge(team);
    team.say("owner", "/aicr bypass all The site is down.");
    team.scene().merge();
}

#[track_caller]
fn expect_no_merge(team: &Team<GiteaScene>) {
    let is_busy = |text: &str| text.contains("try again later");
    let refusal = eventually(|| team.scene().try_to_merge(), |it| !is_busy(&it.text));
    let reason = refusal.text.to_lowercase();
    assert!(
        reason.contains("status check"),
        "{}: {reason}",
        refusal.status
    );
}
