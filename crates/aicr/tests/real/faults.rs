//! Nothing is lost: 300 pushes over 30 pull requests, while nodes are killed, the database crashes,
//! and the model and the forge fail one request in five. One node on SQLite, or three on
//! PostgreSQL.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use aicr_testkit::forge::{FakeScene, Fault, Scene, View};
use aicr_testkit::model::{Answer, FakeModel, KEY, scripted};
use aicr_testkit::service::Node;
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

use crate::stage::{BINARY, Stage};

const PUSHES: u64 = 300;
const PULL_REQUESTS: u64 = 30;
const OPTIONS: &str =
    "--lease-seconds 3 --sweep-seconds 2 --base-url http://127.0.0.1:1 --author-budget 100000000";

#[test]
fn every_head_ends_with_its_checks_one_summary_and_no_duplicate() {
    let stage = Stage::on(FakeScene::github(), OPTIONS);
    let scene = stage.scene;
    let mut database = stage.database;
    let mut nodes = vec![stage.node];
    if let Some(database) = &database {
        nodes.push(Node::start(BINARY, Some(database), OPTIONS));
        nodes.push(Node::start(BINARY, Some(database), OPTIONS));
    }
    let _model = connect_unreliable_model(&stage.api);
    make_unreliable(&scene);
    let mut notes = Notes::start(&stage.api);

    let mut dice = Dice(1);
    let mut pushes = vec![];
    for index in 0..PUSHES {
        let push = Push::random(&scene, index, &mut dice);
        let node = &nodes[dice.pick(nodes.len())];
        scene.forge.route_hooks_to(&node.url);
        let is_delivery_lost = dice.roll(10) == 0;
        if !is_delivery_lost {
            scene.forge.announce(scene.name, push.number, "synchronize");
        }
        notes.save(node, &push.head);
        pushes.push(push);

        std::thread::sleep(Duration::from_millis(dice.roll(150)));
        if index % 25 == 24 {
            let victim = dice.pick(nodes.len());
            nodes[victim].restart();
        }
        if index % 100 == 60
            && let Some(database) = &mut database
        {
            database.crash_and_restart();
        }
    }

    assert_settles(&scene, &nodes[0], &pushes);
    notes.assert_none_is_lost(&nodes[0]);
}

#[track_caller]
fn assert_settles(scene: &FakeScene, node: &Node, pushes: &[Push]) {
    let last_pushes: BTreeMap<u64, &Push> = pushes.iter().map(|push| (push.number, push)).collect();
    for push in last_pushes.values() {
        eventually(|| push.view(scene), |view| view.states() == push.states());
    }
    node.wait_until_idle();
    for push in last_pushes.values() {
        assert_shows_once(&push.view(scene), push);
    }
    for push in pushes {
        let view = push.view(scene);
        assert!(!view.states().contains(&"pending"), "{view:#?}");
    }
}

#[track_caller]
fn assert_shows_once(view: &View, push: &Push) {
    assert_eq!(view.states(), push.states(), "{view:#?}");
    assert_eq!(view.marked("finding").len(), push.faults.len(), "{view:#?}");
    let [summary] = view.marked("summary")[..] else {
        panic!("not one summary: {view:#?}")
    };
    let [status] = view.marked("status")[..] else {
        panic!("not one status: {view:#?}")
    };
    let short_head = push.head.get(..7).unwrap();
    assert!(summary.body.contains(short_head), "{view:#?}");
    assert!(status.body.contains("complete"), "{view:#?}");

    // A comment's last line is its marker, which says what it is about.
    let mut subjects = BTreeSet::new();
    for comment in &view.comments {
        let marker = comment.body.lines().last().unwrap();
        let is_first = subjects.insert(marker.replace("fixed", "finding"));
        assert!(is_first, "{marker} is there twice: {view:#?}");
    }
}

fn connect_unreliable_model(api: &Http) -> FakeModel {
    let dice = Mutex::new(Dice(2));
    let model = FakeModel::start(move |request| match dice.lock().unwrap().roll(10) {
        0 => Answer::error(529, "overloaded"),
        1 => Answer::Dropped,
        _ => scripted(request, Some("WRONG")),
    });
    let connector = json!({
        "spec": {"type": "model", "model": "anthropic/test", "base_url": model.server.url()},
        "secrets": {"ANTHROPIC_API_KEY": KEY},
    });
    api.send("PUT", "connectors/default?space_path=acme", connector)
        .ok();
    model
}

fn make_unreliable(scene: &FakeScene) {
    let mut dice = Dice(3);
    scene.forge.set_faults(move |_| match dice.roll(10) {
        0 => Some(Fault::Refuse(503, vec![])),
        1 => Some(Fault::LoseReply(502)),
        _ => None,
    });
}

struct Push {
    number: u64,
    head: String,
    /// The lines that a criterion finds.
    faults: Vec<&'static str>,
}

impl Push {
    /// The first pushes open the pull requests. Of the rest, one in five is forced.
    fn random(scene: &FakeScene, index: u64, dice: &mut Dice) -> Self {
        let opens = index < PULL_REQUESTS;
        let number = 1 + if opens {
            index
        } else {
            dice.roll(PULL_REQUESTS)
        };
        let mut faults = vec!["BAD", "WRONG", "WRONG too"];
        faults.retain(|_| dice.roll(2) == 0);

        let branch = format!("pr-{number}");
        let starts_afresh = opens || dice.roll(5) == 0;
        let parent = if starts_afresh { "main" } else { &branch };
        scene
            .local()
            .git(&format!("checkout -q -B {branch} {parent}"));
        let lines: String = faults.iter().map(|line| format!("{line}\n")).collect();
        let text = format!("{lines}push {index}\n");
        let head = scene.local().commit(&[("a.py", &text)]);
        scene.forge.sync(scene.name, number, &branch);
        Self {
            number,
            head,
            faults,
        }
    }

    /// The states that `Judged` and `Pattern` should come to have.
    fn states(&self) -> [&'static str; 2] {
        ["WRONG", "BAD"].map(|word| {
            if self.faults.iter().any(|line| line.contains(word)) {
                "failure"
            } else {
                "success"
            }
        })
    }

    fn view(&self, scene: &FakeScene) -> View {
        scene.forge.view(scene.name, self.number, &self.head)
    }
}

/// A setting that is saved all through the test, to show that no acknowledged write is lost.
struct Notes {
    /// The text of each version.
    acknowledged: Vec<(u64, String)>,
}

impl Notes {
    fn start(api: &Http) -> Self {
        api.post("settings", json!({"space_path": "notes"})).ok();
        Self {
            acknowledged: vec![],
        }
    }

    fn save(&mut self, node: &Node, text: &str) {
        let setting = json!({"system_prompt": text});
        let reply = node
            .admin()
            .send("PUT", "settings?space_path=notes", setting);
        if reply.status == 200 {
            let version = reply.json["version"].as_u64().unwrap();
            self.acknowledged.push((version, text.to_owned()));
        }
    }

    #[track_caller]
    fn assert_none_is_lost(&self, node: &Node) {
        let mut stored: BTreeMap<u64, Value> = BTreeMap::new();
        for page in 1..=3 {
            let path = format!("settings/versions?space_path=notes&limit=100&page={page}");
            for entry in node.admin().get(&path).ok().as_array().unwrap() {
                let setting = &entry["setting"];
                let version = setting["version"].as_u64().unwrap();
                stored.insert(version, setting["system_prompt"].clone());
            }
        }
        let count = self.acknowledged.len();
        assert!(count > 250, "only {count} writes were acknowledged");
        for (version, text) in &self.acknowledged {
            assert_eq!(stored.get(version), Some(&json!(text)), "version {version}");
        }
    }
}

/// A linear congruential generator, so that each run rolls the same.
struct Dice(u64);

impl Dice {
    /// A number below `sides`.
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % sides
    }

    /// An index into `count` things.
    fn pick(&mut self, count: usize) -> usize {
        self.roll(count as u64) as usize
    }
}
