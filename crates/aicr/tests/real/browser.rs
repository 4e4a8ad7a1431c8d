//! The first visitor of an empty installation.

use aicr_testkit::forge::{FakeScene, Scene, TOKEN};
use aicr_testkit::model::{FakeModel, KEY, scripted};
use aicr_testkit::service::ADMIN_KEY;

use crate::{stage::empty_service, webdriver::Browser};

#[test]
fn from_sign_in_to_the_first_review() {
    let gate = std::sync::Arc::new(std::sync::RwLock::new(()));
    let model_gate = gate.clone();
    let model = FakeModel::start(move |request| {
        model_gate
            .read()
            .map(|_| scripted(request, Some("email")))
            .unwrap()
    });
    let ((node, _, _database), scene, browser) =
        (empty_service(), FakeScene::github(), Browser::start());
    scene.local().commit(&[]);
    scene.local().git("checkout -q -b topic");
    let head = scene
        .local()
        .commit(&[("signup.py", "log.info(user.email)\n")]);
    scene.open();

    browser.open(&node.url);
    browser.fill("key", &format!("{ADMIN_KEY}\n"));
    browser.fill("space_path", "acme\n");
    browser.press("Continue");
    browser.fill("model", "claude");
    browser.fill("url", &format!("{}\n", model.server.url()));
    browser.expect("is not provider/model");
    browser.fill("model", "\u{E011}anthropic/");
    browser.fill("key", &format!("{KEY}\n"));
    browser.press("Continue");
    browser.fill("repositories", "acme/*");
    browser.fill("url", &scene.identity().url);
    browser.fill("key", &format!("{TOKEN}\n"));
    browser.press("Continue");
    browser.fill("repository", "acme/api\n");
    browser.press("Continue");

    browser.press("No personal data in logs");
    browser.press("Add");
    browser.fill("criteria.0.title", ", ever");
    browser.expect("_ever");
    browser.press("Backtest");
    browser.switch_tab(true);
    browser.expect("It would have failed 1 of 1 recent commits");
    browser.switch_tab(false);
    browser.press("Review changes");
    browser.expect("This reaches 1 repository");
    browser.press("Save");
    browser.press("Continue");

    let closed = gate.write().unwrap();
    browser.press("Review all open ones");
    browser.confirm();
    browser.expect("A new run is on its way");
    browser.press("A change");
    browser.expect("Reviewing");
    drop(closed);
    browser.expect("1 of 1 check failed");
    browser.expect("log.info(user.email)");
    node.wait_until_idle();
    assert_eq!(scene.view(&head).states(), ["failure"]);

    browser.set_width(360);
    let tabs = [
        "Pull requests",
        "Repositories",
        "Settings",
        "History",
        "Insights",
        "Connectors",
        "Audit log",
        "People",
        "Keys",
    ];
    for tab in [None].into_iter().chain(tabs.map(Some)) {
        tab.inspect(|tab| browser.press(tab));
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth"),
            360,
            "{tab:?} does not fit a phone"
        );
    }
    assert_eq!(browser.complaints(), Vec::<serde_json::Value>::new());
}
