//! A team with one pull request, whose reviews come from the service or from jobs.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use aicr_testkit::eventually;
use aicr_testkit::forge::{Scene, View};
use aicr_testkit::model::{Answer, FakeModel};
use serde_json::{Value, json};

use crate::stage::{Script, Stage};
use crate::support::{aicr, run};

pub const OVERALL: &str = "aicr";
pub const PATTERN: &str = "aicr_Pattern_1";
pub const JUDGED: &str = "aicr_Judged_2";

pub struct Team<S> {
    pub reviewer: Reviewer<S>,
    setting: RefCell<Value>,
    is_model_down: Cell<bool>,
}

pub enum Reviewer<S> {
    Service(Box<Stage<S>>),
    /// Each run has no cache, and starts when a story waits for its outcome.
    Jobs {
        scene: S,
        model: FakeModel,
        script: Arc<Script>,
    },
}

impl<S: Scene> Team<S> {
    pub fn with_service(scene: S) -> Self {
        Self::new(Reviewer::Service(Box::new(Stage::on(
            scene,
            "--sweep-seconds 1",
        ))))
    }

    pub fn with_jobs(scene: S) -> Self {
        let local = scene.local();
        local.commit(&[("old.txt", "one\ntwo\n")]);
        local.git("checkout -q -b topic");
        let (script, model) = Script::start();
        Self::new(Reviewer::Jobs {
            scene,
            model,
            script,
        })
    }

    /// Both criteria are bypassable, and there is an overall check.
    fn new(reviewer: Reviewer<S>) -> Self {
        let setting = json!({"space_path": "acme", "overall_check": true, "criteria": [
            {"id": 1, "title": "Pattern", "description": "No BAD.", "pattern": "BAD",
             "enabled": true, "bypassable": true},
            {"id": 2, "title": "Judged", "description": "Be good.",
             "enabled": true, "bypassable": true},
        ]});
        let team = Self {
            reviewer,
            setting: RefCell::new(setting),
            is_model_down: Cell::new(false),
        };
        team.change_settings(|_| ());
        team
    }

    pub fn scene(&self) -> &S {
        match &self.reviewer {
            Reviewer::Service(stage) => &stage.scene,
            Reviewer::Jobs { scene, .. } => scene,
        }
    }

    pub fn change_settings(&self, change: impl FnOnce(&mut Value)) {
        let mut setting = self.setting.borrow_mut();
        change(&mut setting);
        match &self.reviewer {
            Reviewer::Service(stage) => {
                let route = "settings?space_path=acme";
                stage.api.send("PUT", route, setting.clone()).ok();
            }
            Reviewer::Jobs { scene, .. } => {
                let local = scene.local();
                local.write("../home/settings.json", setting.to_string());
            }
        }
    }

    pub fn set_model_down(&self, is_down: bool) {
        self.is_model_down.set(is_down);
        let answer = is_down.then(|| Answer::error(529, "overloaded"));
        match &self.reviewer {
            Reviewer::Service(stage) => stage.set_answer(answer),
            Reviewer::Jobs { script, .. } => script.set_answer(answer),
        }
    }

    /// Since this was last asked.
    pub fn model_calls(&self) -> usize {
        match &self.reviewer {
            Reviewer::Service(stage) => stage.model.take().len(),
            Reviewer::Jobs { model, .. } => model.take().len(),
        }
    }

    pub fn open(&self, files: &[(&str, &str)]) {
        self.scene().local().commit(files);
        self.scene().open();
    }

    pub fn push(&self, files: &[(&str, &str)]) {
        self.scene().local().commit(files);
        self.scene().push();
    }

    /// What the pull request shows, with the checks of its head.
    pub fn view(&self) -> View {
        let scene = self.scene();
        scene.view(&scene.local().git("rev-parse topic"))
    }

    /// Lets the reviewer work, and gives what is then shown, of which `holds` must be true.
    #[track_caller]
    pub fn expect(&self, holds: impl Fn(&View) -> bool) -> View {
        match &self.reviewer {
            Reviewer::Service(stage) => {
                eventually(|| self.view(), &holds);
                // In an outage, a retry is always due.
                if !self.is_model_down.get() {
                    stage.node.wait_until_idle();
                }
            }
            Reviewer::Jobs { scene, model, .. } => run_job(scene, model),
        }
        let view = self.view();
        assert!(holds(&view), "{view:#?}");
        view
    }

    /// `states` are those of [`OVERALL`], [`JUDGED`] and [`PATTERN`].
    #[track_caller]
    pub fn expect_checks(&self, states: [&str; 3]) -> View {
        let names = [OVERALL, JUDGED, PATTERN];
        let wanted = BTreeMap::from_iter(names.into_iter().zip(states));
        self.expect(|view| {
            let checks = view.checks.iter();
            let shown = checks.map(|(name, check)| (name.as_str(), check.state.as_str()));
            shown.collect::<BTreeMap<_, _>>() == wanted
        })
    }

    /// Does `speak`, and gives the one answer to it.
    #[track_caller]
    pub fn answer_to(&self, speak: impl FnOnce(&S)) -> String {
        let before = self.view().answers().len();
        speak(self.scene());
        let view = self.expect(|view| view.answers().len() == before + 1);
        view.answers().pop().unwrap().to_owned()
    }

    #[track_caller]
    pub fn say(&self, login: &str, text: &str) -> String {
        self.answer_to(|scene| scene.comment_as(login, text))
    }

    #[track_caller]
    pub fn reply(&self, login: &str, place: &str, text: &str) -> String {
        self.answer_to(|scene| scene.reply_as(login, place, text))
    }

    /// The state of the one check that a branch rule requires.
    pub fn gate(&self) -> String {
        self.view().checks[OVERALL].state.clone()
    }
}

#[track_caller]
fn run_job(scene: &impl Scene, model: &FakeModel) {
    let url = scene.pull_url();
    let args = format!("review --pr {url} --settings settings.json --no-cache");
    let mut command = aicr(scene.local(), &args);
    command
        .current_dir(scene.local().home())
        .envs(scene.variables())
        .envs(model.variables())
        .env("AICR_RETRY_SECONDS", "1");
    run(&mut command).exits_with(0);
}
