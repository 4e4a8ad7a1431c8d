//! Daily budgets, with reviews side by side and nodes that are killed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use aicr_testkit::eventually;
use aicr_testkit::forge::{FakeScene, Scene, View};
use aicr_testkit::model::{Answer, FakeModel, KEY, scripted};
use aicr_testkit::service::Node;
use serde_json::json;

use crate::database::Database;
use crate::stage::{BINARY, Stage};
use crate::steps::{assert_contains, save_connector};

const JUDGED: &str = "aicr_Judged_2";
const CHARGED: &str =
    "SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT) FROM spending WHERE spender = ''";
const RESERVATIONS: &str = "SELECT COUNT(*) FROM reservations";

/// A pull request with a branch and a file of its own.
struct Pull<'a> {
    stage: &'a Stage,
    number: u64,
    head: String,
}

impl<'a> Pull<'a> {
    /// The service does not hear of it yet.
    fn prepare(stage: &'a Stage, number: u64, text: &str) -> Self {
        let branch = format!("change-{number}");
        let local = stage.scene.local();
        local.git(&format!("checkout -q -b {branch} main"));
        let head = local.commit(&[(&format!("{number}.py"), text)]);
        stage.scene.forge.sync(stage.scene.name, number, &branch);
        Self {
            stage,
            number,
            head,
        }
    }

    fn open(stage: &'a Stage, number: u64, text: &str) -> Self {
        let pull = Self::prepare(stage, number, text);
        pull.announce("opened");
        pull
    }

    fn announce(&self, action: &str) {
        let scene = &self.stage.scene;
        scene.forge.announce(scene.name, self.number, action);
    }

    fn close(&self) {
        self.stage
            .scene
            .edit(self.number, |pull| pull.is_open = false);
        self.announce("closed");
    }

    fn view(&self) -> View {
        let scene = &self.stage.scene;
        scene.forge.view(scene.name, self.number, &self.head)
    }

    #[track_caller]
    fn expect_states(&self, states: &[&str]) {
        eventually(|| self.view(), |view| view.states() == states);
    }
}

fn database(stage: &Stage) -> Database {
    Database::of(&stage.node, stage.database.as_ref())
}

#[test]
fn eight_reviews_at_once_spend_no_more_than_the_day_has() {
    for option in ["--account-budget 12000", "--author-budget 12000"] {
        let stage = Stage::on(FakeScene::github(), option);
        let postgres = stage.database.as_ref();
        let _second_node = postgres.map(|postgres| Node::start(BINARY, Some(postgres), option));
        let pulls: Vec<Pull> = (1..=8)
            .map(|number| Pull::prepare(&stage, number, "WRONG\n"))
            .collect();
        for pull in &pulls {
            pull.announce("opened");
        }
        stage.node.wait_until_idle();

        let charged = database(&stage).number(CHARGED);
        assert!((6_000..=12_000).contains(&charged), "{option}: {charged}");
        assert_eq!(database(&stage).number(RESERVATIONS), 0);
        let mut judged = 0;
        for pull in &pulls {
            let view = pull.view();
            if view.states()[0] == "failure" {
                judged += 1;
            } else {
                assert_contains(&view.checks[JUDGED].summary, "budget");
            }
        }
        assert!((2..8).contains(&judged), "{option}: {judged} were judged");
    }
}

#[test]
fn a_review_waits_in_line_for_tokens_that_another_has_reserved() {
    let stage = Stage::on(
        FakeScene::github(),
        "--account-budget 100000 --lease-seconds 3",
    );
    let reservations = || database(&stage).number(RESERVATIONS);
    let first = stage.mid_review(|| Pull::open(&stage, 1, "slow\n"));
    let second = Pull::open(&stage, 2, "fine\n");
    eventually(reservations, |count| *count == 2);
    let third = Pull::open(&stage, 3, "fine\n");
    eventually(reservations, |count| *count == 3);

    // Longer than a reservation lasts unless it is renewed.
    sleep(Duration::from_secs(4));
    assert_eq!(second.view().states(), ["pending", "pending"]);

    // The next call hangs, so only the review that goes second stays pending.
    stage.mid_review(|| first.close());
    assert_eq!(third.view().states(), ["pending", "pending"]);
    second.close();
    third.expect_states(&["success", "success"]);
    second.expect_states(&["error", "error"]);
    eventually(reservations, |count| *count == 0);
}

#[test]
fn a_review_that_needs_no_model_does_not_wait() {
    let stage = Stage::on(FakeScene::github(), "--account-budget 100000");
    let mut setting = stage.api.get("settings?space_path=acme").ok();
    setting["criteria"][1]["paths"] = json!(["1.py"]);
    stage
        .api
        .send("PUT", "settings?space_path=acme", setting)
        .ok();
    stage.mid_review(|| Pull::open(&stage, 1, "slow\n"));

    Pull::open(&stage, 2, "BAD\n").expect_states(&["success", "failure"]);
}

#[test]
fn a_killed_review_is_charged_what_it_spent_and_no_more() {
    let mut stage = Stage::on(
        FakeScene::github(),
        "--account-budget 100000 --lease-seconds 2",
    );
    let calls = AtomicUsize::new(0);
    let model = FakeModel::start(move |request| match calls.fetch_add(1, SeqCst) {
        1 => Answer::Hang,
        _ => scripted(request, Some("WRONG")),
    });
    let spec = json!({"type": "model", "model": "anthropic/test", "base_url": model.server.url()});
    save_connector(
        &stage.api,
        "acme/default",
        spec,
        json!({"ANTHROPIC_API_KEY": KEY}),
    );
    let database = database(&stage);

    let head = stage.open("WRONG\n");
    let spent = || stage.node.metric("aicr_tokens_total");
    let before_the_kill = eventually(spent, |tokens| *tokens > 0);
    stage.node.restart();
    stage.expect_checks(&head, ["failure", "success"]);

    let after_the_kill = stage.node.metric("aicr_tokens_total");
    assert_eq!(
        database.number(CHARGED) as u64,
        before_the_kill + after_the_kill
    );
}
