//! The pages, without a browser.

use aicr_testkit::forge::{FakeScene, Scene};
use aicr_testkit::model::Answer;
use aicr_testkit::service::{ADMIN_KEY, FORM, Node};
use aicr_testkit::{Http, Reply};
use serde_json::{Value, json};

use crate::stage::*;
use crate::steps::assert_lacks;

pub const RESULTS: &str = "/results/1?repo_path=acme/pay/api";
pub const SETTINGS: &str = "/settings?space_path=acme";
pub const HISTORY: &str = "/settings/history?space_path=acme";
pub const CONNECTORS: &str = "/connectors?space_path=acme";

const PAGES_FOR_EVERYONE: &[&str] = &["/", "/keys"];
const PAGES_FOR_VIEWERS: &[&str] = &[
    RESULTS,
    "/pulls?space_path=acme",
    "/repos?space_path=acme",
    SETTINGS,
    "/settings?repo_path=acme/pay/api",
    HISTORY,
    "/insights?space_path=acme",
    "/insights/findings?space_path=acme&criterion_id=1",
    "/insights/pulls?space_path=acme&criterion_id=1",
    "/merges?space_path=acme",
];
const PAGES_CLOSED_TO_VIEWERS: &[&str] = &[
    "/start?space_path=acme",
    CONNECTORS,
    "/audit?space_path=acme",
    "/people",
];

fn all_pages() -> Vec<&'static str> {
    let groups = [
        PAGES_FOR_EVERYONE,
        PAGES_FOR_VIEWERS,
        PAGES_CLOSED_TO_VIEWERS,
    ];
    groups.concat()
}

#[track_caller]
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let Some((_, rest)) = text.split_once(start) else {
        panic!("no `{start}` in {text}");
    };
    let Some((inside, _)) = rest.split_once(end) else {
        panic!("no `{end}` after `{start}` in {text}");
    };
    inside
}

/// Sends a form with the session's token.
pub fn submit(pages: &Http, path: &str, fields: &str) -> Reply {
    let any_page = pages.get("/keys").text;
    let csrf = between(&any_page, "name=\"csrf\" value=\"", "\"");
    pages.raw("POST", path, FORM, &format!("csrf={csrf}&{fields}"))
}

#[track_caller]
pub fn assert_shows(page: &str, part: &str) {
    assert!(page.contains(part), "no `{part}` in {page}");
}

/// The page that a form has led to, as a browser would get it.
#[track_caller]
pub fn follow(pages: &Http, sent: &Reply) -> String {
    assert_eq!(sent.status, 303, "{}", sent.text);
    let (done, _) = sent.header("set-cookie").split_once(';').unwrap();
    pages.with_cookie(done).get(sent.header("location")).text
}

/// Pull request 1 fails the bypassable criterion 1.
pub fn stage_with_a_failed_check() -> Stage {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
    stage
}

/// The pages as someone sees them who may only view `space`.
fn viewer_of(stage: &Stage, space: &str) -> Http {
    let login = format!("viewer-of-{space}");
    let key = user(&stage.api, &login, space, &["code_repo_view"]);
    stage.node.pages(&key)
}

#[test]
fn no_page_is_public_and_each_checks_its_permission() {
    let stage = stage_with_a_failed_check();
    let admin = stage.node.pages(ADMIN_KEY);
    let viewer = viewer_of(&stage, "acme");
    let stranger = viewer_of(&stage, "other");
    let anonymous = Http::new(&stage.node.url);

    for page in all_pages() {
        assert_eq!(anonymous.get(page).status, 303, "anonymous at {page}");
        let reply = admin.get(page);
        assert_eq!(reply.status, 200, "administrator at {page}");
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'"), "{page}: {policy}");
    }
    for page in PAGES_FOR_EVERYONE {
        assert_eq!(viewer.get(page).status, 200, "viewer at {page}");
        assert_eq!(stranger.get(page).status, 200, "stranger at {page}");
    }
    for page in PAGES_FOR_VIEWERS {
        assert_eq!(viewer.get(page).status, 200, "viewer at {page}");
        assert_eq!(stranger.get(page).status, 403, "stranger at {page}");
    }
    for page in PAGES_CLOSED_TO_VIEWERS {
        assert_eq!(viewer.get(page).status, 403, "viewer at {page}");
        assert_eq!(stranger.get(page).status, 403, "stranger at {page}");
    }
}

#[test]
fn a_bypass_takes_the_permission_and_the_sessions_token() {
    let stage = stage_with_a_failed_check();
    let bypass = "action=bypass&criterion=1&reason=r";

    let viewer = viewer_of(&stage, "acme");
    assert_lacks(&viewer.get(RESULTS).text, "Bypass");
    assert_eq!(submit(&viewer, RESULTS, bypass).status, 403);

    let admin = stage.node.pages(ADMIN_KEY);
    assert_shows(&admin.get(RESULTS).text, "Bypass");
    let with_wrong_token = admin.raw("POST", RESULTS, FORM, &format!("csrf=wrong&{bypass}"));
    assert_eq!(with_wrong_token.status, 403);
    assert_eq!(submit(&admin, RESULTS, bypass).status, 303);
}

#[test]
fn signing_out_ends_the_session() {
    let (node, _api, _database) = empty_service();
    let pages = node.pages(ADMIN_KEY);
    assert_eq!(submit(&pages, "/sign-out", "").status, 303);
    assert_eq!(pages.get("/").status, 303);
    let again = pages.raw("POST", "/sign-out", FORM, "csrf=old");
    assert_eq!(again.header("location"), "/sign-in");
    assert_eq!(pages.get("/sign-out").header("location"), "/");
}

#[test]
fn a_refusal_has_the_menus_the_words_of_the_pages_and_a_way_back() {
    let stage = Stage::github();
    let came_from = format!("{}/repos?space_path=acme", stage.node.url);
    let viewer = viewer_of(&stage, "acme").with("referer", &came_from);
    let refused = viewer.get(CONNECTORS).text;
    assert_shows(&refused, "This takes the permission “Edit” on <code>acme");
    assert_shows(&refused, "href=\"/repos?space_path=acme\">Go back");
    assert_shows(&refused, "Sign out");
    let mistyped = viewer.get("/results/one?repo_path=acme/pay/api");
    assert_eq!(mistyped.status, 404);
    assert_shows(&mistyped.text, "Go to the start page");

    let admin = stage.node.pages(ADMIN_KEY);
    for (fields, expected) in [
        ("action=model&model=anthropic/x", "Key or token: is needed."),
        (
            "action=model&model=openai-compatible/x",
            "Base URL: is needed",
        ),
        (
            "action=forge&type=gitea&key=k&repositories=a/*",
            "Address: is needed",
        ),
        (
            "action=forge&type=github&repositories=a/*",
            "Key or token: is needed.",
        ),
        ("action=forge&type=github&key=k", "Repositories: needs"),
    ] {
        let refused = submit(&admin, CONNECTORS, &format!("name=new&{fields}"));
        assert_shows(&refused.text, expected);
    }
}

#[test]
fn a_space_lists_the_spaces_in_it_and_no_repository_among_them() {
    let stage = Stage::github();
    stage
        .api
        .post("settings", json!({"space_path": "acme/pay-eu/cards"}))
        .ok();
    let pages = stage.node.pages(ADMIN_KEY);
    let account = pages.get("/pulls?space_path=acme").text;
    let links = between(&account, "In this space:", "</nav>");
    assert_eq!(links.matches("<a ").count(), 2, "{links}");
    assert_shows(links, "/pulls?space_path=acme/pay\"");
    assert_shows(links, "/pulls?space_path=acme/pay-eu\"");
    assert_lacks(
        &pages.get("/pulls?space_path=acme/pay").text,
        "In this space",
    );
}

#[test]
fn the_repositories_of_a_person_are_onboarded_like_an_organisations() {
    for scene in [FakeScene::github(), FakeScene::github_app()] {
        let stage = Stage::not_onboarded(scene, "");
        let git_dir = stage.scene.local().path().join(".git");
        stage.scene.forge.add_repository("owner/blog", &git_dir);
        let pages = stage.node.pages(ADMIN_KEY);
        let sent = submit(
            &pages,
            "/repos?space_path=acme/pay",
            "connector=forge&repository=owner/*",
        );
        let page = follow(&pages, &sent);
        assert_shows(&page, "acme/pay/blog");
        assert_lacks(&page, "acme/pay/api");
    }
}

fn sign_in(site: &Http, next: &str) -> Reply {
    let fields = format!("key={ADMIN_KEY}&next={next}");
    site.raw("POST", "/sign-in", FORM, &fields)
}

#[test]
fn signing_in_returns_to_our_own_pages_only() {
    let node = Node::start(BINARY, None, "");
    let site = Http::new(&node.url);
    assert_eq!(
        site.get(RESULTS).header("location"),
        "/sign-in?next=/results/1%3Frepo_path%3Dacme/pay/api"
    );
    assert_eq!(sign_in(&site, "/keys%3Fa").header("location"), "/keys?a");
    for elsewhere in ["//example.com", "/%5Cexample.com", "https://example.com"] {
        let reply = sign_in(&site, elsewhere);
        assert_eq!(reply.header("location"), "/", "{elsewhere}");
    }
}

#[test]
fn a_session_takes_a_good_key_from_our_own_page_and_is_not_a_key_itself() {
    let node = Node::start(BINARY, None, "--base-url https://review.example.com");
    let site = Http::new(&node.url);
    assert_eq!(site.raw("POST", "/sign-in", FORM, "key=x").status, 401);
    let from_another_site = site.with("origin", "https://example.com");
    assert_eq!(sign_in(&from_another_site, "/").status, 403);

    let reply = sign_in(&site, "/");
    let cookie = reply.header("set-cookie");
    let session = between(cookie, "=", ";");
    assert_eq!(
        cookie,
        format!("__Host-aicr_session={session}; Path=/; HttpOnly; SameSite=Lax; Secure")
    );
    assert_eq!(node.api(session).get("users").status, 401);
}

#[test]
fn other_peoples_text_stays_text() {
    const MARKUP: &str = "\"'></textarea><script>x</script><img src=x>";
    let stage = Stage::github();
    let setting = json!({
        "system_prompt": MARKUP,
        "criteria": [{"title": MARKUP, "description": MARKUP, "enabled": true, "paths": ["*"]}],
    });
    let api = &stage.api;
    api.send("PUT", "settings?space_path=acme", setting).ok();
    let answer = json!({
        "verdicts": {"3": "fail"},
        "findings": [{
            "criterion": 3,
            "path": "a.py",
            "quote": MARKUP,
            "message": MARKUP,
            "replacement": MARKUP,
        }],
        "overview": MARKUP,
        "risk": "low",
    });
    stage.set_answer(Some(Answer::Text(answer.to_string())));

    let scene = &stage.scene;
    let file_name = MARKUP.replace('/', "");
    scene.local().commit(&[("a.py", MARKUP), (&file_name, "x")]);
    scene.forge.sync(scene.name, 1, "topic");
    scene.edit(1, |pull| {
        pull.title = MARKUP.into();
        pull.source = MARKUP.into();
    });
    scene.forge.announce(scene.name, 1, "opened");
    stage.node.wait_until_idle();

    let pages = stage.node.pages(ADMIN_KEY);
    let results = pages.get(RESULTS).text;
    assert!(results.matches("&lt;script").count() >= 5, "{results}");
    for page in all_pages() {
        let text = pages.get(page).text;
        assert_lacks(&text, "<script>");
        assert_lacks(&text, "<img src=x");
    }
}

#[test]
fn a_github_app_is_set_up_from_its_manifest() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    let pages = stage.node.pages(ADMIN_KEY);
    let github = stage.scene.identity().url;
    let fields = format!("action=app&name=app&organization=acme&url={github}&repositories=acme/*");
    let page = submit(&pages, CONNECTORS, &fields);
    let policy = page.header("content-security-policy");
    assert!(policy.ends_with(&github), "{policy}");

    let target = "/organizations/acme/settings/apps/new?state=";
    let state = between(&page.text, target, "\"");
    let back = format!("/connectors/github-app?code=good-code&state={state}");
    let another_session = stage.node.pages(ADMIN_KEY);
    assert_eq!(another_session.get(&back).status, 403);
    let created = pages.get(&back);
    let next = created.header("location");
    assert!(next.ends_with("/installations/new"), "{next}");

    let manifest = between(&page.text, "name=\"manifest\" value=\"", "\"")
        .replace("&quot;", "\"")
        .replace("&amp;", "&");
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    let webhook = manifest["hook_attributes"]["url"].as_str().unwrap();
    stage.scene.forge.install_app_hook(webhook);
    let fields = "connector=app&repository=acme/*&below=pay";
    assert_eq!(submit(&pages, "/repos?space_path=acme", fields).status, 303);
    stage.expect_checks(&stage.open("WRONG\n"), ["failure", "success"]);
}

#[test]
fn a_model_connector_takes_an_effort() {
    let node = Node::start(BINARY, None, "");
    let pages = node.pages(ADMIN_KEY);
    let fields = "action=model&name=careful&model=openai/gpt-5.4&key=k&effort=xhigh";
    submit(&pages, CONNECTORS, fields);

    let listed = node.admin().get("connectors?space_path=acme").ok();
    assert_eq!(listed[0]["spec"]["effort"], "xhigh");
    assert_shows(&pages.get(CONNECTORS).text, "effort xhigh");
}
