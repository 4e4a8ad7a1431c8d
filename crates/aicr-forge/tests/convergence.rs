//! Publishing converges, wherever it is cut short.
#![cfg(test)]

use aicr_forge::{Credentials, Host, Kind, Publisher, Results};
use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_render::Style;
use aicr_results::Review;
use aicr_testkit::forge::{FakeScene, Fault, Scene, TOKEN, View};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn effective() -> Effective {
    let criteria =
        [1, 2].map(|id| json!({"id": id, "title": "Rule", "description": "d", "enabled": true}));
    let setting =
        serde_json::from_value(json!({"space_path": "acme", "criteria": criteria})).unwrap();
    resolve(
        &Settings::new([setting]).unwrap(),
        &Scope::Space("acme".parse().unwrap()),
    )
}

struct Stage {
    scene: FakeScene,
    kind: Kind,
    head: String,
}

impl Stage {
    fn new(kind: Kind) -> Self {
        let scene = if kind == Kind::GitHub {
            FakeScene::github()
        } else {
            FakeScene::harness(false)
        };
        scene.local().commit(&[]);
        scene.local().git("checkout -q -b topic");
        let head = scene.local().commit(&[("a", "1\n2\n3\n4\n")]);
        Self { scene, kind, head }
    }

    /// What a fresh pull request shows after an `earlier` review, and then one with findings on `lines`
    /// that is tried until it succeeds; and whether `fault` struck at that run's write number `at`.
    async fn outcome(
        &self,
        earlier: &[u32],
        lines: &[u32],
        at: usize,
        fault: fn(bool) -> Option<Fault>,
    ) -> (View, bool) {
        self.scene
            .forge
            .add_repository(self.scene.name, &self.scene.local().path());
        self.scene.open();
        assert!(earlier.is_empty() || self.publish(earlier).await);
        self.scene.forge.take_requests();
        let mut writes = 0;
        self.scene.forge.set_faults(move |request| {
            let is_after = writes >= at;
            writes += usize::from(request.is_write());
            if writes >= at { fault(is_after) } else { None }
        });
        let succeeded = self.publish(lines).await;
        let struck = self
            .scene
            .forge
            .take_requests()
            .iter()
            .filter(|request| request.is_write())
            .count()
            >= at;
        self.scene.forge.set_faults(|_| None);
        assert!((succeeded && fault(true).is_none()) || self.publish(lines).await);
        (self.scene.view(&self.head), struck)
    }

    async fn publish(&self, lines: &[u32]) -> bool {
        let finding = |line: &u32| json!({"criterion_id": 1, "path": "a", "start_line": line, "end_line": line, "severity": "low", "message": "No.", "code": line.to_string()});
        let judgement = json!({
            "commit_sha": self.head, "verdicts": {"1": {"findings": lines.iter().map(finding).collect::<Value>()}, "2": {"files_read": 1}},
            "labels": ["bug"], "existing_labels": ["bug"], "reviewers": [{"name": "O", "email": "", "login": "owner", "reason": "r"}],
        });
        let review = Review::conclude(&effective(), serde_json::from_value(judgement).unwrap());
        let host = Host::new(
            self.kind,
            &self.scene.identity().url.parse().unwrap(),
            Credentials::Token(TOKEN.into()),
        )
        .unwrap();
        let forge = host.repository(self.scene.name).unwrap();
        let run = async {
            let pull = forge.pull(1).await?;
            let (labels, link) = (
                forge.labels(&pull).await?,
                "https://review.example.com".parse().ok(),
            );
            let publisher = Publisher {
                forge: &*forge,
                pull: &pull,
                style: Style {
                    link,
                    ..Style::new(self.kind.limits())
                },
            };
            publisher.begin(&effective()).await?;
            publisher
                .finish(Results {
                    review: &review,
                    commentable: &vec![true; lines.len()],
                    apply: Some(&labels),
                    memo: None,
                })
                .await
        };
        run.await.is_ok()
    }
}

/// From one write on, nothing more gets through.
fn killed(is_after: bool) -> Option<Fault> {
    Some(if is_after {
        Fault::Refuse(401, vec![])
    } else {
        Fault::LoseReply(401)
    })
}

fn lines() -> impl Strategy<Value = Vec<u32>> {
    prop::sample::subsequence(vec![1, 2, 3, 4], 0..=3)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 10, ..ProptestConfig::default() })]

    #[test]
    fn killed_after_any_write_and_run_again_it_ends_as_one_clean_run(earlier in lines(), lines in lines()) {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            for stage in [Kind::GitHub, Kind::HarnessCode].map(Stage::new) {
                let (clean, _) = stage.outcome(&earlier, &lines, usize::MAX, killed).await;
                for at in 1.. {
                    let (view, struck) = stage.outcome(&earlier, &lines, at, killed).await;
                    assert_eq!(view, clean, "killed after write {at}");
                    if !struck {
                        assert!(at > 6);
break;
                    }
                }
            }
        });
    }
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_not_made_twice() {
    let outcomes = [Kind::GitHub, Kind::HarnessCode].map(async |kind| {
        let (stage, lost) = (Stage::new(kind), |is_after: bool| {
            (!is_after).then_some(Fault::LoseReply(502))
        });
        let (clean, _) = stage.outcome(&[], &[1, 2], usize::MAX, lost).await;
        for at in 1..=13 {
            assert_eq!(
                stage.outcome(&[], &[1, 2], at, lost).await.0,
                clean,
                "write {at}"
            );
        }
    });
    let [github, harness] = outcomes;
    tokio::join!(github, harness);
}

#[tokio::test]
async fn on_harness_code_a_refused_comment_or_reviewer_holds_up_nothing_else() {
    let stage = Stage::new(Kind::HarnessCode);
    stage.scene.open();
    let mut refusals = 0..2;
    stage
        .scene
        .forge
        .set_faults(move |request| match request.body["line_end"].as_u64() {
            Some(1) => refusals.next().map(|_| Fault::Refuse(500, vec![])),
            Some(2) => Some(Fault::Refuse(400, vec![])),
            _ => request
                .path
                .ends_with("/reviewers")
                .then_some(Fault::Refuse(400, vec![])),
        });
    assert!(stage.publish(&[1, 2, 3]).await);
    let view = stage.scene.view(&stage.head);
    let order: Vec<_> = view
        .comments
        .iter()
        .map(|comment| comment.place.as_deref().unwrap_or(""))
        .collect();
    assert_eq!(
        (order, view.marked("summary").len(), &view.labels),
        (vec!["", "a:3", "", "a:1"], 1, &vec!["bug".into()])
    );
}

#[tokio::test]
async fn harness_codes_refusal_of_a_service_account_is_explained() {
    let scene = FakeScene::harness(false);
    scene.forge.set_faults(|request| {
        request
            .path
            .ends_with("/user")
            .then_some(Fault::Refuse(403, vec![]))
    });
    let host = Host::new(
        Kind::HarnessCode,
        &scene.identity().url.parse().unwrap(),
        Credentials::Token(TOKEN.into()),
    );
    let error = host
        .unwrap()
        .repository(scene.name)
        .unwrap()
        .own_login()
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("not a service account's"),
        "{error}"
    );
}
