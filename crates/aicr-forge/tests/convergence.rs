//! Publishing converges, wherever it is cut short.
#![cfg(test)]

use aicr_forge::{Checks, Comments, Credentials, Forge, ForgeError, Host, Kind, Publisher};
use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_render::plan::{Extras, OurComments, comment_writes};
use aicr_render::{IN_PROGRESS, OpenPull, RunState, Style, commit_checks};
use aicr_results::{Digest, Moves, Review, Reviewed, Subject, Trail, View};
use aicr_testkit::forge::{self as fake, FakeScene, Fault, Scene, TOKEN};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, from_value, json};

fn effective() -> Effective {
    let criterion = |id| json!({"id": id, "title": "Rule", "description": "d", "enabled": true});
    let setting = json!({"space_path": "acme", "criteria": [criterion(1), criterion(2)]});
    let settings = Settings::new([from_value(setting).unwrap()]).unwrap();
    resolve(&settings, &Scope::Space("acme".parse().unwrap()))
}

/// A review in which criterion 1 has a finding on each of `lines`, and criterion 2 passes.
fn review(head: &str, lines: &[u32]) -> Review {
    let finding = |line: &u32| {
        json!({
            "criterion_id": 1, "path": "a", "start_line": line, "end_line": line,
            "severity": "low", "message": "No.", "code": line.to_string(),
        })
    };
    let findings: Value = lines.iter().map(finding).collect();
    let judgement = json!({
        "commit_sha": head,
        "verdicts": {"1": {"files_read": 1, "findings": findings}, "2": {"files_read": 1}},
        "labels": ["bug"],
        "existing_labels": ["bug"],
        "reviewers": [{"name": "O", "email": "", "login": "owner", "reason": "r"}],
    });
    Review::conclude(&effective(), from_value(judgement).unwrap())
}

/// How the forge fails at one write, and after it.
struct Mishap {
    write_number: usize,
    at_it: Fault,
    after_it: Option<Fault>,
}

impl Mishap {
    /// From that write on, nothing more gets through.
    fn killed_at(write_number: usize) -> Self {
        Self {
            write_number,
            at_it: Fault::LoseReply(401),
            after_it: Some(Fault::Refuse(401, vec![])),
        }
    }

    fn reply_lost_at(write_number: usize) -> Self {
        Self {
            write_number,
            at_it: Fault::LoseReply(502),
            after_it: None,
        }
    }

    fn none() -> Self {
        Self::reply_lost_at(usize::MAX)
    }
}

struct Outcome {
    shown: fake::View,
    /// Whether there were enough writes for the mishap to strike.
    was_struck: bool,
}

struct Stage {
    scene: FakeScene,
    kind: Kind,
    head: String,
}

impl Stage {
    fn new(kind: Kind) -> Self {
        let scene = match kind {
            Kind::GitHub => FakeScene::github(),
            Kind::GitLab => FakeScene::gitlab(),
            _ => FakeScene::harness(false),
        };
        scene.local().commit(&[]);
        scene.local().git("checkout -q -b topic");
        let head = scene.local().commit(&[("a", "1\n2\n3\n4\n")]);
        Self { scene, kind, head }
    }

    /// Opens a fresh pull request and publishes findings on the `earlier` lines. Then it publishes
    /// findings on `lines` through the mishap, and once more if that was a kill.
    async fn outcome(&self, earlier: &[u32], lines: &[u32], mishap: Mishap) -> Outcome {
        let forge = &self.scene.forge;
        forge.add_repository(self.scene.name, &self.scene.local().path());
        self.scene.open();
        if !earlier.is_empty() {
            self.publish(earlier).await.unwrap();
        }
        forge.take_requests();

        let Mishap {
            write_number,
            at_it,
            after_it,
        } = mishap;
        let is_kill = after_it.is_some();
        let mut writes = 0;
        forge.set_faults(move |request| {
            if writes >= write_number {
                return after_it.clone();
            }
            writes += usize::from(request.is_write());
            (writes == write_number).then(|| at_it.clone())
        });
        let published = self.publish(lines).await;
        let requests = forge.take_requests();
        forge.set_faults(|_| None);
        if is_kill {
            self.publish(lines).await.unwrap();
        } else {
            published.unwrap();
        }
        Outcome {
            shown: self.scene.view(&self.head),
            was_struck: requests.iter().filter(|it| it.is_write()).count() >= write_number,
        }
    }

    /// Publishes as a run does: first that it has begun, and then its results.
    async fn publish(&self, lines: &[u32]) -> Result<(), ForgeError> {
        let forge = repository(self.kind, &self.scene);
        let pull = forge.pull(1).await?;
        let publisher = Publisher {
            forge: &*forge,
            pull: &pull,
        };
        let style = Style {
            link: "https://review.example.com".parse().ok(),
            ..Style::new(self.kind.limits())
        };
        let subject = Subject::new(pull.head.clone(), Digest::UNKNOWN, Digest::UNKNOWN);
        show_checks(publisher, &View::new(&subject, &[]), &style).await?;
        publisher.show_status(RunState::InProgress, &style).await?;

        let review = review(&self.head, lines);
        let reviewed = Reviewed::new(subject.clone(), review, &Trail::default(), &Moves::Unknown);
        let mut labels = forge.labels(&pull).await?;
        labels.retain(|label| reviewed.review().suggested_labels.contains(&label.name));
        let extras = Extras {
            commentable: reviewed
                .review()
                .fingerprinted()
                .map(|(_, id)| id)
                .collect(),
            labels,
            reviewers: vec!["owner".into()],
            ..Extras::default()
        };
        let view = View::new(&subject, &[reviewed.into()]);
        show_checks(publisher, &view, &style).await?;
        let pull = forge.pull(1).await?;
        let publisher = Publisher {
            forge: &*forge,
            pull: &pull,
        };
        let plan = |ours: &OurComments| comment_writes(&view, &effective(), &extras, ours, &style);
        publisher.show_comments(Comments::OnLinesToo, plan).await
    }
}

fn repository(kind: Kind, scene: &FakeScene) -> Box<dyn Forge> {
    let url = scene.identity().url.parse().unwrap();
    let host = Host::new(kind, &url, Credentials::Token(TOKEN.into())).unwrap();
    host.repository(scene.name).unwrap()
}

async fn show_checks(
    publisher: Publisher<'_>,
    view: &View,
    style: &Style,
) -> Result<(), ForgeError> {
    let pull = OpenPull {
        number: Some(1),
        view,
        effective: &effective(),
        stage: aicr_results::Stage::Open,
        style: style.clone(),
        is_public: false,
        waiting_text: IN_PROGRESS,
    };
    let checks = Checks {
        commit: &view.subject.head,
        wanted: commit_checks(&[pull], &Default::default()),
        cause: None,
    };
    publisher.show_checks(&checks).await.map(drop)
}

fn lines() -> impl Strategy<Value = Vec<u32>> {
    prop::sample::subsequence(vec![1, 2, 3, 4], 0..=3)
}

async fn assert_that_kills_leave_no_trace(kind: Kind, earlier: &[u32], lines: &[u32]) {
    let stage = Stage::new(kind);
    let clean = stage.outcome(earlier, lines, Mishap::none()).await;
    for number in 1.. {
        let outcome = stage
            .outcome(earlier, lines, Mishap::killed_at(number))
            .await;
        assert_eq!(outcome.shown, clean.shown, "killed after write {number}");
        if !outcome.was_struck {
            assert!(number > 6, "only {number} writes were made");
            break;
        }
    }
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 10,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn killed_after_any_write_and_run_again_it_ends_as_one_clean_run(
        earlier in lines(),
        lines in lines(),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for kind in [Kind::GitHub, Kind::GitLab, Kind::HarnessCode] {
            runtime.block_on(assert_that_kills_leave_no_trace(kind, &earlier, &lines));
        }
    }
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_not_made_twice() {
    let on = async |kind| {
        let stage = Stage::new(kind);
        let clean = stage.outcome(&[], &[1, 2], Mishap::none()).await;
        for number in 1..=13 {
            let outcome = stage
                .outcome(&[], &[1, 2], Mishap::reply_lost_at(number))
                .await;
            assert_eq!(outcome.shown, clean.shown, "write {number}");
        }
    };
    tokio::join!(on(Kind::GitHub), on(Kind::GitLab), on(Kind::HarnessCode));
}

#[tokio::test]
async fn on_harness_code_a_refused_comment_or_reviewer_holds_up_nothing_else() {
    let stage = Stage::new(Kind::HarnessCode);
    stage.scene.open();
    let mut outages = 0..2;
    stage.scene.forge.set_faults(move |request| {
        let refusal = Fault::Refuse(400, vec![]);
        match request.body["line_end"].as_u64() {
            Some(1) => outages.next().map(|_| Fault::Refuse(500, vec![])),
            Some(2) => Some(refusal),
            _ => request.path.ends_with("/reviewers").then_some(refusal),
        }
    });
    stage.publish(&[1, 2, 3]).await.unwrap();

    let view = stage.scene.view(&stage.head);
    let places: Vec<_> = view.comments.iter().map(|it| it.place.as_deref()).collect();
    assert_eq!(places, [None, None, Some("a:3"), Some("a:1")]);
    assert_eq!(view.marked("summary").len(), 1);
    assert_eq!(view.labels, ["bug"]);
}

#[tokio::test]
async fn harness_codes_refusal_of_a_service_account_is_explained() {
    let scene = FakeScene::harness(false);
    scene.forge.set_faults(|request| {
        let is_for_user = request.path.ends_with("/user");
        is_for_user.then_some(Fault::Refuse(403, vec![]))
    });
    let forge = repository(Kind::HarnessCode, &scene);
    let message = forge.own_login().await.unwrap_err().to_string();
    assert!(message.contains("not a service account's"), "{message}");
}
