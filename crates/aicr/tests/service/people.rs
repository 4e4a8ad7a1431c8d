//! Grants that give what they say, and finding people and what they did.

use aicr_testkit::service::ADMIN_KEY;
use serde_json::json;

use crate::pages::{SETTINGS, assert_shows};
use crate::stage::{Stage, empty_service, user};
use crate::steps::{assert_contains, assert_lacks, each};

#[test]
fn a_grant_of_edit_opens_the_pages_and_one_on_a_repository_is_refused() {
    let stage = Stage::github();
    let pages = stage
        .node
        .pages(&user(&stage.api, "lead", "acme", &["code_repo_edit"]));
    assert_shows(&pages.get(SETTINGS).text, "Review changes");

    let grant =
        json!({"login": "lead", "space_path": "acme/pay/API", "permissions": ["code_repo_view"]});
    let refused = stage.api.send("PUT", "grants", grant);
    assert_eq!(refused.status, 400);
    assert_contains(&refused.text, "give the grant on its space, `acme/pay`");
}

#[test]
fn the_audit_log_has_a_grants_space_and_each_change_of_address_and_both_lists_are_searched() {
    let (node, admin, _database) = empty_service();
    user(&admin, "lead", "acme/pay", &["code_repo_view"]);
    for email in ["old@example.com", "new@example.com"] {
        let input = json!({"login": "lead", "email": email, "forge_login": "É100%"});
        admin.send("PUT", "users", input).ok();
    }
    let found = |query: &str| each(&admin.get(&format!("audit?query={query}")).ok(), "detail");
    assert_eq!(found("lead+GRANTS"), ["code_repo_view on `acme/pay`"]);
    assert_contains(
        &found("new@")[0].to_string(),
        "e-mail address: `new@example.com` (was `old@example.com`)",
    );
    assert_eq!(found("%C3%89100%25").len(), 1);
    assert_eq!(found("l%25d").len(), 0);

    assert_eq!(each(&admin.get("users?query=NEW@").ok(), "login"), ["lead"]);
    let people = node.pages(ADMIN_KEY).get("/people?query=admin").text;
    assert_shows(&people, "<strong>admin</strong>");
    assert_lacks(&people, "new@example.com");
}
