//! Nothing that someone has typed or saved on a page is lost.

use aicr_testkit::forge::FakeScene;
use aicr_testkit::service::{ADMIN_KEY, FORM};
use aicr_testkit::{Http, Reply};
use serde_json::{Value, json};

use crate::pages::{CONNECTORS, HISTORY, SETTINGS, assert_shows, between, follow, submit};
use crate::stage::{Stage, empty_service, user};
use crate::steps::{assert_lacks, each, save_connector};

const STORED: &str = "settings?space_path=acme";
/// The settings form of `acme` as it is opened. A field that is given again counts as edited.
const OPENED: &str = "version=1\
    &criteria.0.id=1&criteria.0.title=Pattern&criteria.0.description=No+BAD.\
    &criteria.0.enabled=true&criteria.0.bypassable=true&criteria.0.pattern=BAD\
    &criteria.1.id=2&criteria.1.title=Judged&criteria.1.description=Be+good.\
    &criteria.1.enabled=true";

fn preview(pages: &Http, edits: &str) -> Reply {
    submit(pages, SETTINGS, &format!("{OPENED}&{edits}&action=preview"))
}

/// Presses the Save button of `preview`.
fn save(pages: &Http, edits: &str, preview: &Reply) -> Reply {
    let digest = between(&preview.text, "value=\"save ", "\"");
    submit(
        pages,
        SETTINGS,
        &format!("{OPENED}&{edits}&action=save+{digest}"),
    )
}

/// Opens the form that edits a connector, and sends it with `fields`.
fn edit_connector(pages: &Http, name: &str, fields: &str) -> Reply {
    let page = format!("{CONNECTORS}&edit={name}");
    let opened = pages.get(&page).text;
    let over = between(&opened, "name=\"over\" value=\"", "\"");
    submit(pages, &page, &format!("name={name}&over={over}&{fields}"))
}

#[test]
fn a_refused_setting_names_the_row_and_keeps_what_was_typed() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let edits = "criteria.0.delete=true&criteria.1.title=Typed&criteria.1.description=";
    let refused = preview(&pages, edits);
    assert_eq!(refused.status, 400);
    assert_shows(&refused.text, "Criterion 2, description: must not be blank");
    assert_shows(&refused.text, "value=\"Typed\"");
    assert_shows(&refused.text, "data-guard=\"unsaved\"");

    let servers = "mcp.0.name=ops&mcp.0.connector_path=a&mcp.1.name=ops&mcp.1.connector_path=b";
    assert_shows(&preview(&pages, servers).text, "Two MCP servers are named");
}

#[test]
fn a_setting_is_saved_only_as_it_was_previewed() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let edits = "criteria.0.delete=true&criteria.1.title=Typed&criteria.1.description=Be+kind.";
    let shown = preview(&pages, edits);
    assert_shows(&shown.text, "1 repository");
    assert_shows(&shown.text, "deletes <code>aicr_Pattern_1");
    assert_shows(&shown.text, "to <code>aicr_Typed_2");
    assert_shows(&shown.text, "Be <del>good.</del><ins>kind.</ins>");

    let changed = format!("{edits}&criteria.1.advisory=true");
    assert_shows(&save(&pages, &changed, &shown).text, "Not saved yet");
    assert_eq!(stage.api.get(STORED).ok()["version"], 1);
}

#[test]
fn a_double_click_saves_once() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let edits = "criteria.2.title=New&criteria.2.description=d";
    let shown = preview(&pages, edits);
    std::thread::scope(|clicks| {
        let first = clicks.spawn(|| save(&pages, edits, &shown).status);
        assert_eq!(
            [save(&pages, edits, &shown).status, first.join().unwrap()],
            [303, 303]
        );
    });
    assert_eq!(save(&pages, edits, &shown).status, 303);
    let stored = stage.api.get(STORED).ok();
    assert_eq!(
        each(&stored["criteria"], "title"),
        ["Pattern", "Judged", "New"]
    );
    assert_eq!(stored["version"], 2);

    let reworded = preview(&pages, &format!("{edits}&criteria.2.description=other")).text;
    assert_shows(&reworded, "a second criterion named “New”");
}

#[test]
fn a_colleagues_edits_are_shown_and_kept() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let mine = "criteria.1.title=Mine";
    let first = preview(&pages, mine);
    stage.edit_criterion(2, "description", json!("Theirs."));

    let merged = save(&pages, mine, &first);
    assert_eq!(stage.api.get(STORED).ok()["version"], 2);
    assert_shows(
        between(&merged.text, "since you opened", "</section>"),
        "<ins>Theirs.</ins>",
    );
    assert_shows(&merged.text, "together with yours");
    assert_shows(&merged.text, "\nTheirs.</textarea>");

    let as_redrawn = format!("{mine}&version=2&criteria.1.description=Theirs.");
    assert_eq!(save(&pages, &as_redrawn, &merged).status, 303);
    let criterion = &stage.api.get(STORED).ok()["criteria"][1];
    assert_eq!(
        [&criterion["title"], &criterion["description"]],
        ["Mine", "Theirs."]
    );
}

#[test]
fn an_edit_that_would_undo_a_colleagues_says_so() {
    let stage = Stage::github();
    stage.edit_criterion(2, "title", json!("Theirs"));
    let shown = preview(&stage.node.pages(ADMIN_KEY), "criteria.1.title=Mine").text;
    assert_shows(&shown, "You have both changed the same thing");
    assert_shows(&shown, "<del>Theirs</del><ins>Mine</ins>");

    stage.api.send("PUT", STORED, json!({})).ok();
    let shown = preview(&stage.node.pages(ADMIN_KEY), "criteria.1.title=Mine").text;
    assert_shows(&shown, "You have both changed the same thing");
}

#[test]
fn what_a_browser_does_to_line_ends_is_no_edit() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    stage.edit_criterion(2, "description", json!("Be\r\ngood."));
    stage.edit_criterion(2, "title", json!("Jud\nged"));
    let unedited = "version=3&criteria.1.description=Be%0D%0Agood.";
    assert_shows(
        &preview(&pages, unedited).text,
        "There is no change to save",
    );

    let edits = format!("{unedited}&system_prompt=Hello");
    assert_eq!(save(&pages, &edits, &preview(&pages, &edits)).status, 303);
    let criterion = &stage.api.get(STORED).ok()["criteria"][1];
    assert_eq!(
        [&criterion["title"], &criterion["description"]],
        ["Jud\nged", "Be\r\ngood."]
    );
}

#[test]
fn one_criterion_is_restored_alone_with_its_id() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let mut setting = stage.api.get(STORED).ok();
    setting["criteria"].as_array_mut().unwrap().remove(0);
    setting["criteria"][0]["description"] = json!("Be kind.");
    stage.api.send("PUT", STORED, setting).ok();
    let history = pages.get(HISTORY).text;
    assert_shows(&history, "Deletes “Pattern”");
    assert_shows(&history, "version=1&amp;criterion_id=1");

    let restore = format!("{HISTORY}&version=1&criterion_id=1");
    let asked = pages.get(&restore).text;
    assert_shows(&asked, "Adds “Pattern”");
    assert_lacks(&asked, "kind.");
    let outdated = submit(&pages, &restore, "over=1");
    assert_eq!(outdated.status, 412);
    assert_shows(&outdated.text, "name=\"over\" value=\"2\"");

    assert_shows(
        &follow(&pages, &submit(&pages, &restore, "over=2")),
        "Restored",
    );
    let criteria = &stage.api.get(STORED).ok()["criteria"];
    assert_eq!(each(criteria, "id"), [2, 1]);
    assert_eq!(criteria[0]["description"], "Be kind.");
}

#[test]
fn a_form_outlives_its_session_unless_another_site_sent_it() {
    let stage = Stage::github();
    let signed_out = Http::new(&stage.node.url);
    let fields = "csrf=old&system_prompt=Long+work&key=hunter2";
    let kept = signed_out.raw("POST", SETTINGS, FORM, fields);
    assert_eq!(kept.status, 401);
    assert_shows(&kept.text, "name=\"system_prompt\" value=\"Long work\"");
    assert_lacks(&kept.text, "hunter2");
    assert_shows(&kept.text, "name=\"lost_secrets\" value=\"true\"");

    let signed_in = stage.node.pages(ADMIN_KEY);
    let offered = signed_in.raw("POST", SETTINGS, FORM, fields).text;
    let csrf = between(&offered, "name=\"csrf\" value=\"", "\"");
    let again = format!("{OPENED}&csrf={csrf}&system_prompt=Long+work");
    assert_shows(
        &signed_in.raw("POST", SETTINGS, FORM, &again).text,
        "<ins>Long work</ins>",
    );

    for client in [signed_out, signed_in] {
        let foreign = client.with("origin", "https://example.com");
        assert_lacks(
            &foreign.raw("POST", SETTINGS, FORM, fields).text,
            "Long work",
        );
    }
}

#[test]
fn a_connector_is_never_replaced_unasked() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let list = || stage.api.get("connectors?space_path=acme").ok();
    let before = list();
    for fields in [
        "action=model&model=ollama/x",
        "action=app&repositories=acme/*",
    ] {
        let refused = submit(&pages, CONNECTORS, &format!("name=forge&{fields}"));
        assert_shows(&refused.text, "has a connector <code>forge</code> already");
    }
    let model = json!({"spec": {"type": "model", "model": "ollama/x"}});
    assert_eq!(
        stage
            .api
            .send("PUT", "connectors/forge?space_path=acme", model)
            .status,
        409
    );
    assert_eq!(list(), before);
}

#[test]
fn an_edit_keeps_a_connectors_secret_and_hidden_fields_but_sends_the_secret_nowhere_else() {
    let stage = Stage::github();
    let pages = stage.node.pages(ADMIN_KEY);
    let page = format!("{CONNECTORS}&edit=default");
    let url = stage.model.server.url();
    assert_shows(&pages.get(&page).text, &format!("value=\"{url}\""));
    assert_shows(&pages.get(&page).text, "value=\"input=2");

    let fields = "action=model&name=default&model=anthropic/other";
    let elsewhere = edit_connector(
        &pages,
        "default",
        &format!("{fields}&url=http://127.0.0.1:1"),
    );
    assert_shows(&elsewhere.text, "Key or token: must be given again");
    let resent = edit_connector(
        &pages,
        "default",
        &format!("{fields}&url={url}&lost_secrets=true"),
    );
    assert_shows(&resent.text, "type it again");
    let outdated = edit_connector(
        &pages,
        "default",
        &format!("{fields}&url={url}&over=older&key=new"),
    );
    assert_shows(&outdated.text, "has changed since you opened the form");
    assert_shows(&outdated.text, "name=\"lost_secrets\"");
    assert_eq!(
        edit_connector(&pages, "default", &format!("{fields}&url={url}")).status,
        303
    );
    let spec = &stage.api.get("connectors?space_path=acme").ok()[0]["spec"];
    assert_eq!(
        [&spec["model"], &spec["retry_seconds"]],
        [&json!("anthropic/other"), &json!(1)]
    );
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
}

#[test]
fn an_edit_neither_opens_an_mcp_servers_tools_nor_erases_an_apps_key() {
    let stage = Stage::not_onboarded(FakeScene::github_app(), "");
    let pages = stage.node.pages(ADMIN_KEY);
    let spec = json!({"type": "mcp", "command": ["true"], "tools": []});
    save_connector(&stage.api, "acme/ops", spec, json!({}));
    let edited = edit_connector(&pages, "ops", "action=mcp&name=ops&command=true");
    assert_eq!(edited.status, 303);
    assert_eq!(
        stage.api.get("connectors?space_path=acme").ok()[2]["spec"]["tools"],
        json!([])
    );

    let fields = "action=forge&name=forge&type=github&repositories=*&key=token";
    let refused = edit_connector(&pages, "forge", fields);
    assert_shows(&refused.text, "signs in as a GitHub App");
}

#[test]
fn an_editor_cannot_widen_what_someone_elses_token_may_onboard() {
    let (node, admin, _database) = empty_service();
    let allowed = json!([{"pattern": "acme/api", "space_path": "acme"}]);
    let spec = json!({"type": "github", "repositories": allowed});
    save_connector(&admin, "acme/forge", spec, json!({"token": "t"}));
    let pages = node.pages(&user(&admin, "editor", "acme", &["code_repo_edit"]));
    let edit = |repositories: &str| {
        let fields =
            format!("action=forge&name=forge&type=github&apply=true&repositories={repositories}");
        edit_connector(&pages, "forge", &fields).status
    };
    assert_eq!([edit("acme/*"), edit("acme/api")], [400, 303]);
}

#[test]
fn a_reload_makes_no_second_key() {
    let (node, admin, _database) = empty_service();
    let pages = node.pages(ADMIN_KEY);
    let opened = pages.get("/keys").text;
    let form = between(&opened, "<form class=\"card", "</form>");
    let once = between(form, "name=\"once\" value=\"", "\"");
    let create = || {
        let page = submit(&pages, "/keys", &format!("name=Laptop&once={once}")).text;
        between(&page, "id=\"token\">", "<").to_owned()
    };
    let token = create();
    assert_eq!(create(), token);
    assert_eq!(node.api(&token).get("users").status, 200);
    assert_eq!(
        each(&admin.get("keys").ok(), "name"),
        ["Laptop", "first key"]
    );
}

#[test]
fn the_last_key_of_an_administrator_cannot_be_revoked() {
    let (_node, admin, _database) = empty_service();
    let revoke_first = || admin.send("DELETE", "keys/1", Value::Null).status;
    assert_eq!(revoke_first(), 409);
    admin.post("keys", json!({"name": "second"})).ok();
    assert_eq!(revoke_first(), 204);
}

#[test]
fn a_rotated_key_works_with_its_new_token_alone_and_can_still_be_revoked() {
    let (mut node, admin, _database) = empty_service();
    let old = node.api(&user(&admin, "lead", "acme", &["code_repo_view"]));
    let id = old.get("keys").ok()[0]["id"].clone();
    let child = old.post("keys", json!({"name": "child"})).ok();
    let child = node.api(child["token"].as_str().unwrap());
    let rotate = |api: &Http, id: &Value| api.post(&format!("keys/{id}/rotate"), Value::Null);
    assert_eq!(rotate(&child, &id).status, 403);

    let new = node.api(rotate(&old, &id).ok()["token"].as_str().unwrap());
    let statuses = || [&old, &new, &child].map(|api| api.get("keys").status);
    assert_eq!(statuses(), [401, 200, 200]);
    admin
        .send("DELETE", &format!("keys/{id}"), Value::Null)
        .ok();
    assert_eq!(statuses(), [401, 401, 401]);

    // The first key is still in the node's environment.
    rotate(&admin, &json!(1)).ok();
    node.restart();
    assert_eq!(admin.get("keys").status, 401);
}
