//! The service with a real Gitea, as its forge and as its OpenID Connect provider.

use aicr_testkit::forge::{GITEA_PASSWORD, GiteaScene};
use aicr_testkit::service::{ADMIN_KEY, Node};
use serde_json::json;

use crate::{given, stage::*, webdriver::Browser};

#[test]
fn from_onboarding_to_an_aborted_review_and_a_bypass() {
    the_whole_story(&Stage::on(GiteaScene::new(&given("GITEA_URL")), ""));
}

#[test]
fn signing_in_through_gitea_returns_to_the_page_that_was_asked_for() {
    let (url, gitea) = (
        given("GITEA_URL"),
        GiteaScene::new(&given("GITEA_URL")).api("owner"),
    );
    let application = |callback: &str| json!({"name": "aicr", "redirect_uris": [callback], "confidential_client": true});
    let id = gitea
        .post(
            "/user/applications/oauth2",
            application("http://127.0.0.1/"),
        )
        .ok()["id"]
        .clone();
    let node = Node::start_with(BINARY, &format!("--oidc-issuer {url}"), |command| {
        let callback = format!(
            "http://{}/sign-in/callback",
            command.get_args().nth(2).unwrap().display()
        );
        let client = gitea
            .send(
                "PATCH",
                &format!("/user/applications/oauth2/{id}"),
                application(&callback),
            )
            .ok();
        command
            .env("AICR_OIDC_CLIENT_ID", client["client_id"].as_str().unwrap())
            .env(
                "AICR_OIDC_CLIENT_SECRET",
                client["client_secret"].as_str().unwrap(),
            );
        command.env("AICR_ADMIN_TOKEN", ADMIN_KEY);
    });
    user(&node.admin(), "invited", "acme", &["code_repo_view"]);
    node.admin()
        .send(
            "PUT",
            "users",
            json!({"login": "invited", "email": "owner@example.com"}),
        )
        .ok();

    for (login, expected) in [
        ("owner", "No pull request here"),
        ("visitor", "This takes code_repo_view on acme"),
    ] {
        let browser = Browser::start();
        browser.open(&format!("{}/pulls?space_path=acme", node.url));
        browser.press("Sign in with 127.0.0.1");
        browser.fill("user_name", login);
        browser.fill("password", &format!("{GITEA_PASSWORD}\n"));
        browser.press("Authorize Application");
        browser.expect(expected);
        assert!(browser.url().ends_with("/pulls?space_path=acme"));
    }
    let users = node.admin().get("users").ok();
    let newcomer = users
        .as_array()
        .unwrap()
        .iter()
        .find(|user| user["forge_login"] == "visitor")
        .unwrap();
    assert!(
        newcomer["login"].as_str().unwrap().starts_with("visitor-"),
        "a chosen name took a login: {newcomer}"
    );
    let forged = aicr_testkit::Http::new(&node.url).get("/sign-in/callback?code=x&state=y");
    assert!(forged.status == 403 && forged.header("set-cookie").is_empty());
}
