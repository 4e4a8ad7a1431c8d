//! The pages, without a browser.

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::Answer;
use aicr_testkit::service::{ADMIN_KEY, FORM, Node};
use aicr_testkit::{Http, Reply};
use serde_json::json;

use crate::stage::*;

const PAGES: [&str; 13] = [
    "/",
    "/keys",
    "/results/1?repo_path=acme/pay/api",
    "/pulls?space_path=acme",
    "/repos?space_path=acme",
    "/settings?space_path=acme",
    "/settings?repo_path=acme/pay/api",
    "/settings/history?space_path=acme",
    "/insights?space_path=acme",
    "/start?space_path=acme",
    "/connectors?space_path=acme",
    "/audit?space_path=acme",
    "/people",
];

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start)
        .and_then(|(_, rest)| rest.split_once(end))
        .unwrap_or_else(|| panic!("no {start} in {text}"))
        .0
}

pub fn submit(pages: &Http, path: &str, fields: &str) -> Reply {
    let csrf = between(&pages.get("/keys").text, "name=\"csrf\" value=\"", "\"").to_owned();
    pages.raw("POST", path, FORM, &format!("csrf={csrf}&{fields}"))
}

#[test]
fn no_page_is_public_and_each_checks_its_permission() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
    let [viewer, stranger] = [("viewer", "acme"), ("stranger", "other")].map(|(login, space)| {
        stage
            .node
            .pages(&user(&stage.api, login, space, &["code_repo_view"]))
    });
    let (admin, anonymous) = (stage.node.pages(ADMIN_KEY), Http::new(&stage.node.url));
    for (index, page) in PAGES.iter().enumerate() {
        let refused_from = |first: usize| if index < first { 200 } else { 403 };
        assert_eq!(
            [&admin, &viewer, &stranger, &anonymous].map(|who| who.get(page).status),
            [200, refused_from(9), refused_from(2), 303],
            "{page}"
        );
        assert!(
            admin
                .get(page)
                .header("content-security-policy")
                .starts_with("default-src 'none'")
        );
    }
    assert!(
        admin.get(PAGES[2]).text.contains("Bypass")
            && !viewer.get(PAGES[2]).text.contains("Bypass")
    );
    assert_eq!(
        submit(&viewer, PAGES[2], "action=bypass&criterion=1&reason=r").status,
        403
    );
    assert_eq!(
        admin
            .raw(
                "POST",
                PAGES[2],
                FORM,
                "csrf=wrong&action=bypass&criterion=1&reason=r"
            )
            .status,
        403
    );
    assert_eq!(
        submit(&admin, PAGES[2], "action=bypass&criterion=1&reason=r").status,
        303
    );
    assert_eq!(
        (
            submit(&admin, "/sign-out", "").status,
            admin.get("/").status
        ),
        (303, 303)
    );
}

#[test]
fn signing_in_returns_to_our_own_pages_only() {
    let node = Node::start(BINARY, None, "--base-url https://review.example.com");
    let site = Http::new(&node.url);
    assert_eq!(
        site.get(PAGES[2]).header("location"),
        "/sign-in?next=/results/1%3Frepo_path%3Dacme/pay/api"
    );
    let sign_in = |site: &Http, next: &str| {
        site.raw(
            "POST",
            "/sign-in",
            FORM,
            &format!("key={ADMIN_KEY}&next={next}"),
        )
    };
    assert_eq!(
        [
            "/keys%3Fa",
            "//example.com",
            "/%5Cexample.com",
            "https://example.com"
        ]
        .map(|next| sign_in(&site, next).header("location").to_owned()),
        ["/keys?a", "/", "/", "/"]
    );
    let cookie = sign_in(&site, "/").header("set-cookie").to_owned();
    assert!(cookie.starts_with("__Host-") && cookie.ends_with("HttpOnly; SameSite=Lax; Secure"));
    assert_eq!(
        node.api(between(&cookie, "=", ";")).get("users").status,
        401
    );
    assert_eq!(
        [
            sign_in(&site.with("origin", "https://example.com"), "/").status,
            site.raw("POST", "/sign-in", FORM, "key=x").status
        ],
        [403, 401]
    );
}

#[test]
fn other_peoples_text_stays_text() {
    const HOSTILE: &str = "\"'></textarea><script>x</script><img src=x>";
    let stage = Stage::github();
    let criterion =
        json!({"title": HOSTILE, "description": HOSTILE, "enabled": true, "paths": ["*"]});
    stage
        .api
        .send(
            "PUT",
            "settings?space_path=acme",
            json!({"system_prompt": HOSTILE, "criteria": [criterion]}),
        )
        .ok();
    let finding = json!({"criterion": 3, "path": "a.py", "quote": HOSTILE, "message": HOSTILE, "replacement": HOSTILE});
    let answer = json!({"verdicts": {"3": "fail"}, "findings": [finding], "overview": HOSTILE, "risk": "low"});
    *stage.override_answer.lock().unwrap() = Some(Answer::Text(format!("{answer}")));
    stage
        .scene
        .local()
        .commit(&[("a.py", HOSTILE), (HOSTILE.replace('/', "").as_str(), "x")]);
    stage.scene.forge.sync(stage.scene.name, 1, "topic");
    stage.scene.edit(1, |pull| {
        (pull.title, pull.source) = (HOSTILE.into(), HOSTILE.into())
    });
    stage.scene.forge.announce(stage.scene.name, 1, "opened");
    stage.node.wait_until_idle();
    let pages = stage.node.pages(ADMIN_KEY);
    assert!(pages.get(PAGES[2]).text.matches("&lt;script").count() >= 5);
    assert!(
        PAGES
            .iter()
            .map(|page| pages.get(page).text)
            .all(|text| !text.contains("<script>") && !text.contains("<img src=x"))
    );
}

#[test]
fn a_setting_is_previewed_and_never_overwrites_unseen() {
    let stage = Stage::github();
    let (pages, at) = (stage.node.pages(ADMIN_KEY), "/settings?space_path=acme");
    let rows = "criteria.0.id=1&criteria.0.title=Gone&criteria.0.delete=true&criteria.1.id=2&criteria.1.title=Typed&criteria.1.enabled=true&criteria.1.description";
    let refused = submit(&pages, at, &format!("version=1&{rows}=&action=preview"));
    assert!(
        refused.status == 400
            && refused
                .text
                .contains("Criterion 2, description: must not be blank")
            && refused.text.contains("value=\"Typed\"")
    );

    let preview = submit(&pages, at, &format!("version=1&{rows}=d&action=preview")).text;
    assert!(
        [
            "1 repository",
            "deletes <code>aicr_Pattern_1",
            "to <code>aicr_Typed_2"
        ]
        .iter()
        .all(|part| preview.contains(part))
    );
    let save = format!("action=save+{}", between(&preview, "value=\"save ", "\""));
    assert!(
        submit(&pages, at, &format!("version=1&{rows}=changed&{save}"))
            .text
            .contains("Not saved yet")
    );

    let mut theirs = stage.api.get("settings?space_path=acme").ok();
    theirs["system_prompt"] = json!("From a colleague");
    stage
        .api
        .send("PUT", "settings?space_path=acme", theirs)
        .ok();
    let conflict = submit(&pages, at, &format!("version=1&{rows}=d&{save}"));
    assert!(
        conflict.status == 412
            && [
                "From a colleague",
                "value=\"Typed\"",
                "name=\"version\" value=\"2\""
            ]
            .iter()
            .all(|part| conflict.text.contains(part))
    );
    assert_eq!(
        submit(&pages, at, &format!("version=2&{rows}=d&{save}")).status,
        303
    );
    assert_eq!(
        stage.api.get("settings?space_path=acme").ok()["criteria"][0]["title"],
        "Typed"
    );

    let restore = |over: u32| {
        submit(
            &pages,
            "/settings/history?space_path=acme",
            &format!("version=1&over={over}"),
        )
        .status
    };
    assert_eq!([restore(2), restore(3)], [412, 303]);
}

#[test]
fn a_github_app_is_set_up_from_its_manifest() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    let (pages, github) = (stage.node.pages(ADMIN_KEY), stage.scene.identity().url);
    let page = submit(
        &pages,
        "/connectors?space_path=acme",
        &format!("action=app&name=app&organization=acme&url={github}&repositories=acme/*"),
    );
    assert!(page.header("content-security-policy").ends_with(&github));
    let manifest: serde_json::Value = serde_json::from_str(
        &between(&page.text, "name=\"manifest\" value=\"", "\"")
            .replace("&quot;", "\"")
            .replace("&amp;", "&"),
    )
    .unwrap();
    let back = format!(
        "/connectors/github-app?code=good-code&state={}",
        between(
            &page.text,
            "/organizations/acme/settings/apps/new?state=",
            "\""
        )
    );
    assert_eq!(stage.node.pages(ADMIN_KEY).get(&back).status, 403);
    assert!(
        pages
            .get(&back)
            .header("location")
            .ends_with("/installations/new")
    );

    stage
        .scene
        .forge
        .install_app_hook(manifest["hook_attributes"]["url"].as_str().unwrap());
    assert_eq!(
        submit(
            &pages,
            "/repos?space_path=acme",
            "connector=app&repository=acme/*&below=pay"
        )
        .status,
        303
    );
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
}

#[test]
fn a_model_connector_takes_an_effort() {
    let node = Node::start(BINARY, None, "");
    let pages = node.pages(ADMIN_KEY);
    let path = "/connectors?space_path=acme";
    let fields = "action=model&name=careful&model=openai/gpt-5.4&key=k&effort=xhigh";
    submit(&pages, path, fields);

    let listed = node.admin().get("connectors?space_path=acme").ok();
    assert_eq!(listed[0]["spec"]["effort"], "xhigh");
    assert!(pages.get(path).text.contains("effort xhigh"));
}
