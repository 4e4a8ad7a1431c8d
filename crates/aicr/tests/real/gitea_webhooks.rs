//! What a real Gitea sends to the webhook that we set.

use std::sync::{Arc, Mutex};

use aicr_forge::webhook::{self, Event, HeaderMap};
use aicr_forge::{Forge, Host, Kind};
use aicr_testkit::forge::{GiteaScene, Scene};
use aicr_testkit::{Server, eventually};
use axum::body::Bytes;
use serde_json::json;

use crate::given;

const SECRET: &str = "the-webhooks-secret";

#[tokio::test]
async fn each_edit_and_each_push_to_the_target_is_heard() {
    let scene = GiteaScene::new(&given("GITEA_URL"));
    let local = scene.local();
    local.commit(&[("old.txt", "old\n")]);
    local.git("checkout -q -b topic");
    local.commit(&[("a.py", "new\n")]);
    scene.open();
    let author = scene.repository("author");
    let branch = json!({"new_branch_name": "release", "old_ref_name": "main"});
    author.post("/branches", branch).ok();

    let forge = connect(&scene);
    let listener = Listener::start();
    let url = listener.server.url();
    forge.set_webhook(&url, Some(SECRET)).await.unwrap();

    let moved = Event::BranchMoved {
        branch: "main".into(),
    };
    local.git("checkout -q main");
    local.commit(&[("b.py", "pushed\n")]);
    scene.push();
    listener.expect(&moved, "a push");
    local.git("reset -q --hard HEAD~");
    scene.push();
    listener.expect(&moved, "a forced push");

    for edit in [
        json!({"title": "Another title"}),
        json!({"body": "A description."}),
        json!({"base": "release"}),
    ] {
        author.send("PATCH", "/pulls/1", edit.clone()).ok();
        listener.expect(&Event::Touched { number: 1 }, &edit.to_string());
    }
    let listed = forge.open_pulls().await.unwrap();
    assert_eq!(listed[0].description, "A description.");
}

fn connect(scene: &GiteaScene) -> Box<dyn Forge> {
    let identity = scene.identity();
    let variable = |name: &str| {
        let mut variables = scene.variables().into_iter();
        variables
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value)
    };
    let credentials = Kind::Gitea.credentials(variable).unwrap();
    let host = Host::new(Kind::Gitea, &identity.url.parse().unwrap(), credentials).unwrap();
    host.repository(&identity.repository).unwrap()
}

/// Keeps the events of the deliveries that are signed.
struct Listener {
    server: Server,
    events: Arc<Mutex<Vec<Event>>>,
}

impl Listener {
    fn start() -> Self {
        let events = Arc::new(Mutex::new(vec![]));
        let heard = events.clone();
        let receive = move |headers: HeaderMap, body: Bytes| {
            if webhook::is_signed(Kind::Gitea, &headers, &body, SECRET) {
                let payload = serde_json::from_slice(&body).unwrap();
                heard
                    .lock()
                    .unwrap()
                    .extend(webhook::event(Kind::Gitea, &payload));
            }
            std::future::ready(())
        };
        Self {
            server: Server::start(axum::Router::new().fallback(receive)),
            events,
        }
    }

    /// Waits for `event`, and then forgets all that was heard.
    #[track_caller]
    fn expect(&self, event: &Event, cause: &str) {
        println!("Waiting for {event:?} after {cause}.");
        eventually(
            || self.events.lock().unwrap().clone(),
            |events| events.contains(event),
        );
        self.events.lock().unwrap().clear();
    }
}
