//! An MCP connector's keys stay in the service, and the credentials check survives editing.

use aicr_testkit::echoing_mcp::{self, Echo, EchoingMcp, KEY};
use aicr_testkit::eventually;
use aicr_testkit::forge::Scene;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::json;

use crate::pages::{between, submit};
use crate::stage::*;

#[test]
fn a_failing_mcp_server_leaves_no_key_on_pages_in_comments_or_in_the_log() {
    for echo in [Echo::HangUp, Echo::NotFoundPage, Echo::Challenge] {
        let stage = Stage::github();
        let mcp = EchoingMcp::start(echo);
        let connector = json!({
            "spec": {"type": "mcp", "url": mcp.url(), "token_env": "token"},
            "secrets": {"token": echoing_mcp::TOKEN},
        });
        stage
            .api
            .send("PUT", "connectors/ops?space_path=acme", connector)
            .ok();
        let setting = json!({
            "space_path": "acme/pay",
            "mcp_servers": {"ops": {"connector_path": "ops"}},
        });
        stage.api.post("settings", setting).ok();

        // The service never goes idle here, since it plans another try.
        let head = stage.open("fine\n");
        eventually(
            || stage.scene.view(&head),
            |view| view.states() == ["error", "success"],
        );

        let pages = stage.node.pages(ADMIN_KEY);
        let reports = [
            format!("{:?}", stage.scene.view(&head)),
            pages.get(&format!("/results/1?{REPO}")).text,
            submit(
                &pages,
                "/connectors?space_path=acme",
                "action=test&name=ops",
            )
            .text,
            stage.api.get(&format!("pullreqs/1/runs?{REPO}")).text,
        ];
        for text in reports {
            assert!(text.contains("is down"), "{echo:?}: {text}");
            assert!(!text.contains(KEY), "{echo:?}: {text}");
        }
        let log = stage.node.log();
        assert!(!log.contains(KEY), "{echo:?}: {log}");
    }
}

#[test]
fn a_command_on_one_line_is_shown_without_its_arguments() {
    let (node, admin, _database) = empty_service();
    let spec = json!({"type": "mcp", "command": [format!("ops-server --key {KEY}-1")]});
    admin
        .send(
            "PUT",
            "connectors/ops?space_path=acme",
            json!({"spec": spec}),
        )
        .ok();

    for path in ["/connectors?space_path=acme", "/audit?space_path=acme"] {
        let page = node.pages(ADMIN_KEY).get(path).text;
        assert!(page.contains("ops-server"), "{page}");
        assert!(!page.contains("--key"), "{page}");
    }
}

#[test]
fn the_credentials_pattern_comes_back_unchanged_from_the_page_and_the_api() {
    let (node, admin, _database) = empty_service();
    let pages = node.pages(ADMIN_KEY);
    let path = "/settings?space_path=acme";

    let form = submit(&pages, path, "version=0&action=add+entry&entry=credentials").text;
    let area = between(&form, "name=\"criteria.0.pattern\"", "</textarea>");
    // A browser drops the first line break, and sends the others as CRLF.
    let typed = area.split_once(">\n").unwrap().1.replace('\n', "\r\n");
    let fields = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("version", "0")
        .append_pair("criteria.0.title", "Credentials")
        .append_pair("criteria.0.description", "Revoke it.")
        .append_pair("criteria.0.pattern", &typed)
        .finish();
    let preview = submit(&pages, path, &format!("{fields}&action=preview")).text;
    let seal = between(&preview, "value=\"save ", "\"");
    submit(&pages, path, &format!("{fields}&action=save+{seal}"));

    let stored = admin.get("settings?space_path=acme").ok();
    let saved_again = admin.send("PUT", "settings?space_path=acme", stored).ok();
    let entries = aicr_catalogue::entries();
    let entry = entries
        .iter()
        .find(|entry| entry.name == "credentials")
        .unwrap();
    assert_eq!(saved_again["criteria"][0]["pattern"], json!(entry.pattern));
}
