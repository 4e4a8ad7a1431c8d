//! The service with a real Gitea, as its forge and as its OpenID Connect provider.

use aicr_testkit::forge::{GITEA_PASSWORD, GiteaScene, Scene};
use aicr_testkit::service::{ADMIN_KEY, Node};
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

use crate::given;
use crate::stage::{BINARY, Stage, a_merge_while_the_service_is_down, the_whole_story, user};
use crate::steps::{assert_contains, each, save_connector};
use crate::webdriver::Browser;

#[test]
fn from_onboarding_to_an_aborted_review_and_a_bypass() {
    the_whole_story(&Stage::on(GiteaScene::new(&given("GITEA_URL")), ""));
}

#[test]
fn a_merge_while_the_service_is_down_leaves_no_hole_even_if_its_branch_moves_on() {
    a_merge_while_the_service_is_down(GiteaScene::new(&given("GITEA_URL")), |scene| {
        let file = json!({"branch": "topic", "content": "bGF0ZXIK"});
        scene
            .repository("author")
            .post("/contents/later", file)
            .ok();
    });
}

#[test]
fn a_connectors_test_finds_each_right_that_is_taken_away() {
    let stage = Stage::on(GiteaScene::new(&given("GITEA_URL")), "");
    let owner = stage.scene.repository("owner");
    for (permission, expected) in [
        ("admin", "has every right"),
        ("write", "may not manage webhooks"),
        ("read", "may not set checks"),
    ] {
        let right = json!({"permission": permission});
        owner.send("PUT", "/collaborators/bot", right).ok();
        let trial = stage
            .api
            .post("connectors/forge/test?space_path=acme", Value::Null);
        assert_contains(&trial.text, expected);
    }
}

#[test]
fn a_persons_repository_is_onboarded_by_its_owner_and_says_when_it_is_renamed() {
    let stage = Stage::not_onboarded(GiteaScene::new(&given("GITEA_URL")), "--sweep-seconds 1");
    let identity = stage.scene.identity();
    // The other tests' repositories have the same owner.
    let allowed = json!([{"pattern": identity.repository, "space_path": "acme"}]);
    let spec = json!({"type": "gitea", "url": identity.url, "repositories": allowed});
    save_connector(
        &stage.api,
        "acme/one",
        spec,
        json!({"token": stage.scene.variables()[0].1}),
    );
    let body = json!({"connector_ref": "one", "organization": "owner"});
    let outcome = stage.api.post("onboard?space_path=acme", body).ok();
    assert_eq!(each(&outcome["repositories"], "has_trigger"), [true]);

    let name = json!({"name": identity.repository.replace("owner/", "renamed-")});
    stage.scene.repository("owner").send("PATCH", "", name).ok();
    let pages = stage.node.pages(ADMIN_KEY);
    eventually(
        || pages.get("/repos?space_path=acme").text,
        |page| page.contains("it was renamed"),
    );
}

#[test]
fn signing_in_through_gitea_returns_to_the_page_that_was_asked_for() {
    let node = node_that_trusts_gitea();
    let admin = node.admin();
    user(&admin, "invited", "acme", &["code_repo_view"]);
    let invitation = json!({"login": "invited", "email": "owner@example.com"});
    admin.send("PUT", "users", invitation).ok();

    for (login, expected) in [
        ("owner", "No pull request here"),
        ("visitor", "This takes the permission “View” on acme"),
    ] {
        let browser = Browser::start();
        browser.open(&format!("{}/pulls?space_path=acme", node.url));
        browser.press("Sign in with 127.0.0.1");
        browser.fill("user_name", login);
        browser.fill("password", &format!("{GITEA_PASSWORD}\n"));
        browser.press("Authorize Application");
        browser.expect(expected);
        let url = browser.url();
        assert!(url.ends_with("/pulls?space_path=acme"), "{url}");
    }

    let users = admin.get("users").ok();
    let mut users = users.as_array().unwrap().iter();
    let newcomer = users
        .find(|user| user["login"].as_str().unwrap().contains("visitor"))
        .unwrap();
    assert!(
        newcomer["login"].as_str().unwrap().starts_with("visitor-"),
        "a chosen name took a login: {newcomer}"
    );

    let forged = Http::new(&node.url).get("/sign-in/callback?code=x&state=y");
    assert_eq!(forged.status, 403);
    assert_eq!(forged.header("set-cookie"), "");
}

fn node_that_trusts_gitea() -> Node {
    let url = given("GITEA_URL");
    let gitea = GiteaScene::new(&url).api("owner");
    Node::start_with(BINARY, &format!("--oidc-issuer {url}"), |command| {
        // The arguments start with `serve --listen ADDRESS`.
        let address = command.get_args().nth(2).unwrap().display();
        let application = json!({
            "name": "aicr",
            "redirect_uris": [format!("http://{address}/sign-in/callback")],
            "confidential_client": true,
        });
        let client: Value = gitea.post("/user/applications/oauth2", application).ok();
        let field = |name: &str| client[name].as_str().unwrap();
        command
            .env("AICR_OIDC_CLIENT_ID", field("client_id"))
            .env("AICR_OIDC_CLIENT_SECRET", field("client_secret"))
            .env("AICR_ADMIN_TOKEN", ADMIN_KEY);
    })
}
