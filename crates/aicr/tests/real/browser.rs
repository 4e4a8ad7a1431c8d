//! What only a browser shows: the first visit, and what the pages' script does.

use std::sync::{Arc, RwLock};

use aicr_testkit::eventually;
use aicr_testkit::forge::{FakeScene, Scene, TOKEN};
use aicr_testkit::model::{FakeModel, KEY, scripted};
use aicr_testkit::service::ADMIN_KEY;
use serde_json::Value;

use crate::stage::{Stage, empty_service};
use crate::webdriver::{Browser, HOME_KEY, Tab};

const PHONE_WIDTH: u32 = 360;

#[test]
fn from_sign_in_to_the_first_review() {
    // The model cannot answer while this is locked for writing.
    let gate = Arc::new(RwLock::new(()));
    let model_gate = gate.clone();
    let model = FakeModel::start(move |request| {
        let _open = model_gate.read().unwrap();
        scripted(request, Some("email"))
    });
    let scene = FakeScene::github();
    let local = scene.local();
    local.commit(&[]);
    local.git("checkout -q -b topic");
    let head = local.commit(&[("signup.py", "log.info(user.email)\n")]);
    scene.open();
    let (node, _, _database) = empty_service();
    let browser = Browser::start();

    browser.open(&node.url);
    browser.fill("key", &format!("{ADMIN_KEY}\n"));
    browser.fill("space_path", "acme\n");
    browser.press("Continue");
    connect_model(&browser, &model);
    onboard(&browser, &scene);
    add_a_criterion(&browser);

    let closed_gate = gate.write().unwrap();
    browser.press("Review all open ones");
    browser.confirm();
    browser.expect("is queued");
    browser.press("A change");
    browser.expect("Reviewing");
    drop(closed_gate);
    browser.expect("1 check passed, 1 only as advice");
    browser.expect("log.info(user.email)");
    node.wait_until_idle();
    assert_eq!(scene.view(&head).states(), ["success"]);

    assert_each_page_fits_a_phone(&browser);
    assert_eq!(browser.complaints(), Vec::<Value>::new());
}

fn signed_in_at(stage: &Stage, page: &str) -> Browser {
    let browser = Browser::start();
    browser.open(&format!("{}{page}", stage.node.url));
    browser.fill("key", &format!("{ADMIN_KEY}\n"));
    browser.expect("Sign out");
    browser
}

/// A browser under test asks nobody, so the event is raised by hand.
fn would_ask_before_leaving(browser: &Browser) -> bool {
    browser.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))") == true
}

#[test]
fn a_draft_is_guarded_until_it_is_saved_and_outlives_its_session() {
    let stage = Stage::github();
    let browser = signed_in_at(&stage, "/settings?space_path=acme/pay");
    assert!(!would_ask_before_leaving(&browser));
    browser.press("Add");
    browser.expect("Criterion 1");
    assert!(would_ask_before_leaving(&browser));

    browser.forget_cookies();
    browser.press("Review changes");
    browser.expect("Your session has ended");
    assert!(would_ask_before_leaving(&browser));
    browser.press("Sign in in a new tab");
    browser.switch_to(Tab::Second);
    browser.fill("key", &format!("{ADMIN_KEY}\n"));
    browser.expect("Sign out");
    browser.switch_to(Tab::First);
    browser.press("I have signed in");
    browser.press("Send it");
    browser.expect("Not saved yet");
    assert!(would_ask_before_leaving(&browser));

    browser.press("Save");
    browser.expect("Saved.");
    assert!(!would_ask_before_leaving(&browser));
    browser.fill("system_prompt", "More");
    assert_eq!(
        browser.evaluate("document.getElementById('done')"),
        Value::Null
    );
    assert_eq!(browser.complaints(), Vec::<Value>::new());
}

#[test]
fn going_back_shows_a_draft_again_and_puts_no_old_edit_on_another_criterion() {
    let stage = Stage::github();
    let browser = signed_in_at(&stage, "/settings?space_path=acme");
    let field = |name: &str| browser.evaluate(&format!("document.forms[1]['{name}'].value"));
    browser.fill("criteria.1.description", " Always.");
    browser.press("Review changes");
    browser.expect("Not saved yet");
    browser.press("Save");
    browser.expect("Saved.");
    browser.go_back();
    browser.expect("Not saved yet");

    stage.edit_criterion(2, "description", "Theirs.".into());
    browser.go_back();
    eventually(|| field("criteria.1.description"), |text| text == "Theirs.");
}

#[test]
fn an_open_page_follows_pushes_and_keeps_a_half_typed_reason() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("fine\n"), ["success", "success"]);
    let browser = signed_in_at(&stage, "/results/1?repo_path=acme/pay/api");
    stage.push("BAD\n");
    browser.expect("1 of 2 checks failed");

    let reason = || browser.evaluate("document.getElementById('bypass-1').value");
    browser.fill("reason", "It is");
    stage.scene.edit(1, |pull| pull.source = "renamed".into());
    stage.scene.forge.announce(stage.scene.name, 1, "edited");
    browser.expect("renamed");
    assert_eq!(reason(), "It is");
    browser.fill("reason", " known\n");
    browser.expect("1 of 2 checks bypassed");
    browser.expect("The bypass is recorded");

    stage.push("BAD\nBAD too\n");
    browser.expect("2 findings");
    assert_eq!(
        browser.evaluate("document.getElementById('done')"),
        Value::Null
    );
    browser.fill("reason", "Half");
    stage.push("fine again\n");
    browser.expect("There is news");
    assert_eq!(reason(), "Half");
    assert_eq!(browser.complaints(), Vec::<Value>::new());
}

/// The first try leaves out the provider, and the form keeps what was typed.
fn connect_model(browser: &Browser, model: &FakeModel) {
    browser.fill("model", "claude");
    browser.fill("url", &format!("{}\n", model.server.url()));
    browser.expect("is not provider/model");
    browser.fill("model", &format!("{HOME_KEY}anthropic/"));
    browser.fill("key", &format!("{KEY}\n"));
    browser.press("Continue");
}

fn onboard(browser: &Browser, scene: &FakeScene) {
    browser.fill("repositories", "acme/*");
    browser.fill("url", &scene.identity().url);
    browser.fill("key", &format!("{TOKEN}\n"));
    browser.press("Continue");
    browser.fill("repository", "acme/api\n");
    browser.press("Continue");
}

/// Takes one from the catalogue, renames it, tries it on recent commits and saves it.
fn add_a_criterion(browser: &Browser) {
    browser.press("No personal data in logs");
    browser.press("Add");
    browser.fill("criteria.0.title", ", ever");
    browser.expect("_ever");
    browser.press("Backtest");
    browser.switch_to(Tab::Second);
    browser.expect("It would have failed 1 of 1 recent commits");
    browser.switch_to(Tab::First);
    browser.press("Review changes");
    browser.expect("This reaches 1 repository");
    browser.press("Save");
    browser.press("Continue");
}

fn assert_each_page_fits_a_phone(browser: &Browser) {
    browser.set_width(PHONE_WIDTH);
    let width = || browser.evaluate("document.documentElement.scrollWidth");
    assert_eq!(width(), PHONE_WIDTH, "the results do not fit a phone");
    for page in [
        "Pull requests",
        "Repositories",
        "Settings",
        "History",
        "Insights",
        "Merges",
        "Connectors",
        "Audit log",
        "People",
        "Keys",
    ] {
        browser.press(page);
        assert_eq!(width(), PHONE_WIDTH, "{page} does not fit a phone");
    }
}
