//! Signing in through OpenID Connect, at a fake provider.

use aicr_testkit::oidc::{CLIENT_ID, CLIENT_SECRET, FakeProvider, Signature};
use aicr_testkit::service::{ADMIN_KEY, Node};
use aicr_testkit::{Http, Reply};
use serde_json::json;

use crate::pages::{assert_shows, between};
use crate::stage::BINARY;

struct Site {
    provider: FakeProvider,
    node: Node,
}

/// A visitor whom the provider is sending back.
struct Return {
    /// Holds the cookie of their attempt.
    browser: Http,
    callback: String,
}

impl Site {
    fn start() -> Self {
        Self::trusting(FakeProvider::start())
    }

    fn trusting(provider: FakeProvider) -> Self {
        let issuer = provider.server.url();
        let args = format!("--oidc-issuer {issuer} --oidc-client-id {CLIENT_ID}");
        let node = Node::start_with(BINARY, &args, |command| {
            command.env("AICR_ADMIN_TOKEN", ADMIN_KEY);
            if provider.edit().has_secret {
                command.env("AICR_OIDC_CLIENT_SECRET", CLIENT_SECRET);
            }
        });
        Self { provider, node }
    }

    fn visit_provider(&self) -> Return {
        let browser = Http::new(&self.node.url);
        let started = browser.get("/sign-in/oidc?next=/keys");
        assert_eq!(started.status, 303, "{}", started.text);
        let authorized = Http::new(started.header("location")).get("");
        let callback = authorized.header("location").strip_prefix(&self.node.url);
        Return {
            browser: browser.with("cookie", first_cookie(&started)),
            callback: callback.unwrap().to_owned(),
        }
    }

    fn try_to_sign_in(&self) -> Reply {
        let Return { browser, callback } = self.visit_provider();
        browser.get(&callback)
    }

    /// Gives the login that the pages then show.
    #[track_caller]
    fn sign_in(&self) -> String {
        let reply = self.try_to_sign_in();
        assert_eq!(reply.header("location"), "/keys", "{}", reply.text);
        let browser = Http::new(&self.node.url).with("cookie", first_cookie(&reply));
        between(&browser.get("/keys").text, "<h1>Keys of ", "</h1>").to_owned()
    }

    fn invite(&self, login: &str, email: &str) {
        let user = json!({"login": login, "email": email});
        self.node.admin().send("PUT", "users", user).ok();
    }
}

fn first_cookie(reply: &Reply) -> &str {
    reply.header("set-cookie").split(';').next().unwrap()
}

#[track_caller]
fn assert_refused(reply: &Reply, reason: &str) {
    assert_eq!(reply.status, 403, "not refused with `{reason}`");
    assert_eq!(reply.header("set-cookie"), "");
    assert_shows(&reply.text, reason);
}

#[test]
fn someone_is_known_by_issuer_and_subject_whatever_their_name() {
    let site = Site::start();
    site.provider.edit().claims = json!({"preferred_username": "ada", "email": "a@example.com"});
    let login = site.sign_in();
    assert!(login.starts_with("ada-"), "{login}");

    site.provider.edit().claims["preferred_username"] = json!("renamed");
    assert_eq!(site.sign_in(), login);
    let stored = format!("{} 42", site.provider.server.url());
    let database = site.node.stored_text(None);
    assert!(database.contains(&stored), "`{stored}` is not stored");
}

#[test]
fn a_username_gives_no_forge_login_and_however_long_leaves_room_to_state_one() {
    let site = Site::start();
    site.provider.edit().claims = json!({"preferred_username": "a".repeat(70)});
    let login = site.sign_in();
    let admin = site.node.admin();
    let save = |user| admin.send("PUT", "users", user).ok();

    assert_eq!(save(json!({"login": login}))["forge_login"], "");
    let stated = save(json!({"login": login, "forge_login": "ada"}));
    assert_eq!(stated["forge_login"], "ada");
}

#[test]
fn someone_who_came_first_or_has_no_verified_address_is_linked_by_an_administrator() {
    for is_verified in [json!(true), json!(null)] {
        let site = Site::start();
        site.provider.edit().claims =
            json!({"email": "a@example.com", "email_verified": is_verified});
        let first_login = site.sign_in();
        let admin = site.node.admin();
        let grant =
            json!({"login": first_login, "space_path": "acme", "permissions": ["code_repo_view"]});
        admin.send("PUT", "grants", grant).ok();

        let mut user = json!({"login": "lead", "email": "A@example.com"});
        let unlinked = admin.send("PUT", "users", user.clone());
        assert_eq!(
            unlinked.text.contains("has signed in with this address"),
            is_verified == true
        );
        assert_eq!(site.sign_in(), first_login);

        user["link"] = json!(first_login);
        let linked = admin.send("PUT", "users", user).ok();
        assert_eq!(linked["grants"][0]["space_path"], "acme");
        assert_eq!(site.sign_in(), "lead");
    }
}

#[test]
fn an_issuer_is_stored_with_the_final_slash_that_the_provider_gives_it() {
    let site = Site::start();
    site.provider.edit().issuer.push('/');
    site.sign_in();
    let stored = format!("{}/ 42", site.provider.server.url());
    let database = site.node.stored_text(None);
    assert!(database.contains(&stored), "`{stored}` is not stored");
}

#[test]
fn a_token_that_the_provider_did_not_sign_is_refused() {
    let site = Site::start();
    site.provider.edit().signature = Signature::UnpublishedKey;
    assert_refused(&site.try_to_sign_in(), "bad signature");

    site.provider.edit().signature = Signature::Missing;
    assert_refused(&site.try_to_sign_in(), "No signature");
}

#[test]
fn a_token_that_is_not_for_this_sign_in_is_refused() {
    let site = Site::start();
    for (claims, reason) in [
        (json!({"aud": "another"}), "Invalid audiences"),
        (json!({"nonce": "another"}), "nonce mismatch"),
        (json!({"nonce": null}), "missing nonce"),
        (json!({"exp": 1_000_000_000}), "ID token expired"),
        (json!({"iss": "urn:another"}), "Invalid issuer"),
        (json!({"azp": "another"}), "issued to another client"),
        (json!({"sub": ""}), "names nobody"),
    ] {
        site.provider.edit().claims = claims;
        assert_refused(&site.try_to_sign_in(), reason);
    }
}

#[test]
fn a_sign_in_ends_once_and_in_the_browser_that_started_it() {
    let site = Site::start();
    let other_browser = site.visit_provider().browser;
    let Return { browser, callback } = site.visit_provider();
    for stranger in [other_browser, Http::new(&site.node.url)] {
        assert_refused(&stranger.get(&callback), "not started in this browser");
    }
    assert_eq!(browser.get(&callback).status, 303);
    assert_refused(&browser.get(&callback), "invalid_grant");
}

#[test]
fn a_rotated_key_is_taken_up_at_once() {
    let site = Site::start();
    let login = site.sign_in();
    site.provider.edit().rotate_key();
    assert_eq!(site.sign_in(), login);
}

#[test]
fn a_token_may_be_signed_with_the_clients_secret() {
    let site = Site::start();
    site.provider.edit().signature = Signature::ClientSecret;
    site.sign_in();
}

#[test]
fn a_client_needs_no_secret() {
    let provider = FakeProvider::start();
    provider.edit().has_secret = false;
    let site = Site::trusting(provider);
    site.sign_in();

    site.provider.edit().signature = Signature::ClientSecret;
    assert_refused(&site.try_to_sign_in(), "symmetric signatures");
}

#[test]
fn the_provider_may_be_down_when_the_service_starts() {
    let provider = FakeProvider::start();
    provider.edit().is_down = true;
    let site = Site::trusting(provider);
    let reply = Http::new(&site.node.url).get("/sign-in/oidc");
    assert_refused(&reply, "did not answer as it should: status 503");

    site.provider.edit().is_down = false;
    site.sign_in();
}

#[test]
fn a_provider_that_goes_by_another_name_is_refused() {
    let site = Site::start();
    site.provider.edit().issuer.push_str("/another");
    let reply = Http::new(&site.node.url).get("/sign-in/oidc");
    assert_refused(&reply, "The provider calls itself");
}

#[test]
fn the_clients_secret_follows_no_redirect() {
    let site = Site::start();
    site.provider.edit().has_moved = true;
    assert_refused(&site.try_to_sign_in(), "did not answer as it should");
}

#[test]
fn only_a_verified_address_takes_an_invitation() {
    let site = Site::start();
    site.invite("invited", "a@example.com");
    site.provider.edit().claims = json!({"sub": "1", "email": "a@example.com"});
    assert_ne!(site.sign_in(), "invited");

    site.provider.edit().claims =
        json!({"sub": "2", "email": "a@example.com", "email_verified": true});
    assert_eq!(site.sign_in(), "invited");
}

#[test]
fn an_address_that_the_token_lacks_comes_from_the_user_info() {
    let site = Site::start();
    site.invite("invited", "a@example.com");
    site.provider.edit().user_info =
        json!({"sub": "another", "email": "a@example.com", "email_verified": true});
    assert_refused(&site.try_to_sign_in(), "Invalid subject");

    site.provider.edit().user_info["sub"] = json!("42");
    assert_eq!(site.sign_in(), "invited");
}

#[test]
fn someone_without_a_username_goes_by_their_verified_address_or_their_subject() {
    let site = Site::start();
    site.provider.edit().claims =
        json!({"sub": "1", "email": "ada@example.com", "email_verified": true});
    let login = site.sign_in();
    assert!(login.starts_with("ada@example.com-"), "{login}");

    site.provider.edit().claims =
        json!({"sub": "2", "email": "b@example.com", "email_verified": false});
    let login = site.sign_in();
    assert!(login.starts_with("2-"), "{login}");
}

#[test]
fn claims_that_well_known_providers_bend_are_accepted() {
    let site = Site::start();
    for claims in [
        json!({"aud": [CLIENT_ID, "a-project"], "azp": CLIENT_ID}),
        json!({"updated_at": "2024-01-01T00:00:00.000Z"}),
        json!({"email": "a@example.com", "email_verified": "false"}),
    ] {
        site.provider.edit().claims = claims;
        site.sign_in();
    }
}
