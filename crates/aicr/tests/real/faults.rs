//! Nothing is lost: 300 pushes over 30 pull requests, while nodes are killed, the database crashes,
//! and the model and the forge fail one request in five. One node on SQLite, or three on PostgreSQL.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use aicr_testkit::forge::{FakeScene, Fault, Scene};
use aicr_testkit::model::{Answer, FakeModel, KEY, scripted};
use aicr_testkit::service::Node;
use serde_json::{Value, json};

use crate::stage::*;

const OPTIONS: &str =
    "--lease-seconds 3 --sweep-seconds 2 --base-url http://127.0.0.1:1 --author-budget 100000000";

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % sides
    }
}

#[test]
fn every_head_ends_with_its_checks_one_summary_and_no_duplicate() {
    let Stage {
        node,
        api,
        scene,
        mut database,
        ..
    } = Stage::on(FakeScene::github(), OPTIONS);
    let mut nodes = vec![node];
    nodes.extend(
        database
            .iter()
            .flat_map(|database| [(); 2].map(|()| Node::start(BINARY, Some(database), OPTIONS))),
    );
    let (mut dice, model_dice, mut forge_dice) = (Dice(1), Mutex::new(Dice(2)), Dice(3));
    let model = FakeModel::start(move |request| match model_dice.lock().unwrap().roll(10) {
        0 => Answer::error(529, "overloaded"),
        1 => Answer::Dropped,
        _ => scripted(request, Some("WRONG")),
    });
    let spec = json!({"type": "model", "model": "anthropic/test", "base_url": model.server.url()});
    api.send(
        "PUT",
        "connectors/default?space_path=acme",
        json!({"spec": spec, "secrets": {"ANTHROPIC_API_KEY": KEY}}),
    )
    .ok();
    api.post("settings", json!({"space_path": "notes"})).ok();
    scene.forge.set_faults(move |_| match forge_dice.roll(10) {
        0 => Some(Fault::Refuse(503, vec![])),
        1 => Some(Fault::LoseReply(502)),
        _ => None,
    });

    let (mut finals, mut heads, mut acknowledged) = (BTreeMap::new(), vec![], vec![]);
    for push in 0..300 {
        let number = if push < 30 {
            push + 1
        } else {
            dice.roll(30) + 1
        };
        let text: String = ["BAD", "WRONG", "WRONG too"]
            .iter()
            .filter(|_| dice.roll(2) == 0)
            .map(|line| format!("{line}\n"))
            .collect();
        scene.local().git(&format!(
            "checkout -q -B pr-{number} {}",
            if push < 30 || dice.roll(5) == 0 {
                "main".into()
            } else {
                format!("pr-{number}")
            }
        ));
        let head = scene
            .local()
            .commit(&[("a.py", &format!("{text}push {push}\n"))]);
        let node = &nodes[dice.roll(nodes.len() as u64) as usize];
        scene
            .forge
            .sync(scene.name, number, &format!("pr-{number}"));
        // One delivery in ten never comes.
        scene.forge.route_hooks_to(&node.url);
        (dice.roll(10) > 0).then(|| scene.forge.announce(scene.name, number, "synchronize"));
        let saved = node.admin().send(
            "PUT",
            "settings?space_path=notes",
            json!({"system_prompt": head}),
        );
        acknowledged.extend(
            (saved.status == 200).then(|| (saved.json["version"].as_u64().unwrap(), head.clone())),
        );
        heads.push(head.clone());
        finals.insert(number, (head, text));

        std::thread::sleep(std::time::Duration::from_millis(dice.roll(150)));
        if push % 25 == 24 {
            let victim = dice.roll(nodes.len() as u64) as usize;
            nodes[victim].restart();
        }
        database
            .iter_mut()
            .filter(|_| push % 100 == 60)
            .for_each(|database| database.crash_and_restart());
    }

    let state = |is_bad| if is_bad { "failure" } else { "success" };
    for (number, (head, text)) in &finals {
        aicr_testkit::eventually(
            || scene.forge.view(scene.name, *number, head),
            |view| view.states() == [state(text.contains("WRONG")), state(text.contains("BAD"))],
        );
    }
    nodes[0].wait_until_idle();
    for (number, (head, text)) in &finals {
        let view = scene.forge.view(scene.name, *number, head);
        assert_eq!(
            view.states(),
            [state(text.contains("WRONG")), state(text.contains("BAD"))]
        );
        assert_eq!(
            ["summary", "status", "finding"].map(|kind| view.marked(kind).len()),
            [1, 1, text.lines().count()],
            "{view:#?}"
        );
        assert!(
            view.marked("summary")[0]
                .body
                .contains(head.get(..7).unwrap())
                && view.marked("status")[0].body.contains("complete"),
            "{view:#?}"
        );
        let subjects: BTreeSet<_> = view
            .comments
            .iter()
            .map(|comment| {
                comment
                    .body
                    .lines()
                    .last()
                    .unwrap()
                    .replace("fixed", "finding")
            })
            .collect();
        assert_eq!(subjects.len(), view.comments.len(), "{view:#?}");
    }
    assert!(
        heads
            .iter()
            .all(|head| !scene.view(head).states().contains(&"pending"))
    );

    let pages = (1..=3).flat_map(|page| {
        nodes[0]
            .admin()
            .get(&format!(
                "settings/versions?space_path=notes&limit=100&page={page}"
            ))
            .ok()
            .as_array()
            .cloned()
            .unwrap()
    });
    let versions: BTreeMap<u64, Value> = pages
        .map(|entry| {
            (
                entry["setting"]["version"].as_u64().unwrap(),
                entry["setting"]["system_prompt"].clone(),
            )
        })
        .collect();
    assert!(
        acknowledged.len() > 250
            && acknowledged
                .iter()
                .all(|(version, text)| versions[version] == *text)
    );
}
