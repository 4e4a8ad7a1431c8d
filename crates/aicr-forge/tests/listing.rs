//! Reading pull requests and hearing of pushes, on each fake forge.
#![cfg(test)]

use std::sync::mpsc;

use aicr_forge::webhook::{self, Event};
use aicr_forge::{Credentials, Forge, ForgeError, Host, Kind};
use aicr_testkit::Server;
use aicr_testkit::forge::{FakeScene, Scene, TOKEN};
use axum::{Json, Router};
use serde_json::Value;

struct Stage {
    scene: FakeScene,
    forge: Box<dyn Forge>,
    kind: Kind,
}

/// Each has the open pull requests 1 and 2.
fn stages() -> [Stage; 3] {
    let scenes = [
        FakeScene::github(),
        FakeScene::gitlab(),
        FakeScene::harness(false),
    ];
    scenes.map(|scene| {
        scene.local().commit(&[]);
        scene.local().git("checkout -q -b topic");
        scene.local().commit(&[("a.py", "new\n")]);
        scene.forge.sync(scene.name, 1, "topic");
        scene.forge.sync(scene.name, 2, "topic");

        let identity = scene.identity();
        let kind = identity.kind.parse().unwrap();
        let url = identity.url.parse().unwrap();
        let host = Host::new(kind, &url, Credentials::Token(TOKEN.into())).unwrap();
        let forge = host.repository(scene.name).unwrap();
        Stage { scene, forge, kind }
    })
}

#[tokio::test]
async fn the_list_gives_descriptions() {
    for Stage { scene, forge, kind } in stages() {
        scene.edit(2, |pull| pull.description = "Why.".into());

        let pulls = forge.open_pulls().await.unwrap();

        let descriptions: Vec<_> = pulls.iter().map(|pull| &pull.description).collect();
        assert_eq!(descriptions, ["", "Why."], "{kind}");
    }
}

#[tokio::test]
async fn a_pull_request_with_no_head_is_left_out_of_the_list() {
    for Stage { scene, forge, kind } in stages() {
        scene.edit(1, |pull| pull.head.clear());

        let pulls = forge.open_pulls().await.unwrap();

        let numbers: Vec<_> = pulls.iter().map(|pull| pull.number).collect();
        assert_eq!(numbers, [2], "{kind}");
    }
}

#[tokio::test]
async fn a_head_that_cannot_be_read_is_an_error() {
    for Stage { scene, forge, kind } in stages() {
        scene.edit(1, |pull| pull.head = "nonsense".into());

        let expected = ForgeError::Malformed("pull request 1 has no commit as its head".into());
        assert_eq!(forge.open_pulls().await, Err(expected), "{kind}");
    }
}

#[tokio::test]
async fn our_webhook_hears_of_a_push() {
    for Stage { scene, forge, kind } in stages() {
        let (sender, payloads) = mpsc::channel();
        let receive = move |Json(payload): Json<Value>| {
            sender.send(payload).unwrap();
            std::future::ready(())
        };
        let server = Server::start(Router::new().fallback(receive));
        forge
            .set_webhook(&server.url(), Some("secret"))
            .await
            .unwrap();

        assert_eq!(
            scene.forge.announce_push(scene.name, "main"),
            [200],
            "{kind}"
        );

        let event = webhook::event(kind, &payloads.recv().unwrap());
        let branch = "main".to_owned();
        assert_eq!(event, Some(Event::BranchMoved { branch }), "{kind}");
    }
}
