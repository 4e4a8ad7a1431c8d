//! Stored judgements.

use std::collections::BTreeSet;

use aicr_agent::Standing;
use aicr_results::Status::{Error, Failure, Success};
use aicr_testkit::model::undeclared;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

const NONE: [&str; 0] = [];

/// A branch that is reviewed after each push, with a cache and the findings that stand.
struct Branch {
    repo: TestRepo,
    description: String,
    server: FakeModel,
    cache: Cache,
    standing: Standing,
}

#[derive(Debug, PartialEq)]
struct Run {
    findings: Vec<String>,
    /// The files that the model was asked to judge, and `(whole)` for the change as a whole.
    judged: Vec<String>,
    prompt_bytes: usize,
}

impl Branch {
    fn new(base: &[(&str, &str)]) -> Self {
        let repo = TestRepo::with_base(base);
        Self {
            cache: Cache::new(repo.home()),
            repo,
            description: String::new(),
            server: FakeModel::start(undeclared),
            standing: Standing::default(),
        }
    }

    async fn change(&self) -> Change {
        let mut change = change_of(&self.repo).await;
        change.description.clone_from(&self.description);
        change
    }

    async fn run(&mut self, effective: &Effective) -> Run {
        let change = self.change().await;
        let model = small(&self.server);
        let options = options(&model, Some(&self.cache));
        let (review, standing) =
            aicr_agent::review_again(&change, effective, &options, &self.standing).await;
        self.standing = standing;
        for result in &review.criteria {
            assert!(result.complete, "{}", result.summary);
        }

        let mut judged = BTreeSet::new();
        let mut prompt_bytes = 0;
        for exchange in self.server.take() {
            prompt_bytes += exchange.request.bytes;
            let prompt = Prompt::read(&exchange.request);
            if !prompt.is_verifying {
                if prompt.is_concluding {
                    judged.insert("(whole)".to_owned());
                }
                judged.extend(prompt.files);
            }
        }
        Run {
            findings: places(&review),
            judged: judged.into_iter().collect(),
            prompt_bytes,
        }
    }

    /// Reviews it under one criterion.
    async fn review(&mut self) -> Run {
        self.run(&criteria(1)).await
    }

    fn rebase_onto(&self, files: &[(&str, &str)]) {
        self.repo.git("checkout -q main");
        self.repo.commit(files);
        self.repo.git("rebase -q main topic");
    }
}

/// So long that no other file of this size shares its batch.
fn batch_with(line: &str) -> String {
    format!("{line}\n{}", filler(90))
}

#[tokio::test]
async fn a_rerun_and_a_rebase_cost_nothing() {
    let mut branch = Branch::new(&[("a.py", &filler(40))]);
    branch
        .repo
        .commit(&[("a.py", &(filler(40) + "BAD\nneeds x\n"))]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:41", "a.py:42"]);
    assert_eq!(run.judged, ["(whole)", "a.py"]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:41", "a.py:42"]);
    assert_eq!(run.judged, NONE);

    branch.rebase_onto(&[("a.py", &format!("one\ntwo\n{}", filler(40)))]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:43", "a.py:44"]);
    assert_eq!(run.judged, NONE);
}

#[tokio::test]
async fn a_push_pays_for_the_batches_that_it_changed() {
    let mut branch = Branch::new(&[]);
    branch
        .repo
        .commit(&[("a.py", &batch_with("BAD")), ("b.py", &batch_with("fine"))]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:1"]);
    assert_eq!(run.judged, ["(whole)", "a.py", "b.py"]);

    branch.repo.commit(&[("b.py", &batch_with("BAD"))]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:1", "b.py:1"]);
    assert_eq!(run.judged, ["(whole)", "b.py"]);
}

#[tokio::test]
async fn a_new_or_longer_file_disturbs_only_the_batches_beside_it() {
    let mut branch = Branch::new(&[]);
    for number in 0..60 {
        branch
            .repo
            .write(&format!("{number:02}.py"), filler(20 + number % 7 * 9));
    }
    branch.repo.commit(&[]);
    let first = branch.review().await;

    for path in ["0.py", "00.py", "17.py", "42a.py"] {
        branch.repo.commit(&[(path, &filler(60))]);
        let push = branch.review().await;
        assert!(
            push.prompt_bytes < first.prompt_bytes / 5,
            "{path}: {push:?}"
        );
    }
}

#[tokio::test]
async fn a_pass_that_rested_on_another_file_ends_with_it() {
    let mut branch = Branch::new(&[]);
    branch
        .repo
        .commit(&[("a.py", "needs f\n"), ("b.py", "provides f\n")]);
    let run = branch.review().await;
    assert_eq!(run.findings, NONE);
    assert_eq!(run.judged, ["(whole)", "a.py", "b.py"]);

    branch.repo.git("rm -q b.py");
    branch.repo.commit(&[]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:1"]);
    assert_eq!(run.judged, ["(whole)", "a.py"]);
}

#[tokio::test]
async fn a_look_up_that_now_gives_something_else_is_judged_again() {
    let mut branch = Branch::new(&[]);
    branch.repo.commit(&[("a.py", "needs f\n")]);
    let run = branch.review().await;
    assert_eq!(run.findings, ["a.py:1"]);
    assert_eq!(run.judged, ["(whole)", "a.py"]);

    branch.rebase_onto(&[("lib.py", "provides f\n")]);
    let run = branch.review().await;
    assert_eq!(run.findings, NONE);
    assert_eq!(run.judged, ["(whole)", "a.py"]);
}

#[tokio::test]
async fn a_changed_criterion_prompt_or_model_is_judged_again() {
    let mut branch = Branch::new(&[]);
    branch.repo.commit(&[("a.py", "fine\n")]);
    let variants = [
        json!({"criteria": [{}]}),
        json!({"criteria": [{"description": "Other."}]}),
        json!({"criteria": [{}], "system_prompt": "Hi."}),
    ];
    for body in variants {
        let run = branch.run(&settings(body)).await;
        assert_eq!(run.judged, ["(whole)", "a.py"]);
    }
    let run = branch.review().await;
    assert_eq!(run.findings, NONE);
    assert_eq!(run.judged, NONE);

    branch.cache = Cache::new(branch.repo.home()).afresh();
    let run = branch.review().await;
    assert_eq!(run.findings, NONE);
    assert_eq!(run.judged, ["(whole)", "a.py"]);

    let _still_bound = std::mem::replace(&mut branch.server, FakeModel::start(undeclared));
    branch.cache = Cache::new(branch.repo.home());
    let run = branch.review().await;
    assert_eq!(run.findings, NONE);
    assert_eq!(run.judged, ["(whole)", "a.py"]);
}

#[tokio::test]
async fn an_error_is_never_stored() {
    let server = judging(|prompt, _| {
        let mut answer = prompt.answer(vec![]);
        answer["verdicts"]["2"] = json!(if prompt.criteria.len() == 2 {
            "unknown: busy"
        } else {
            "pass"
        });
        Answer::json(answer)
    });
    let folder = tempfile::tempdir().unwrap();
    let model = server.model();
    let change = adding(&[("a.py", "x")]).await;
    for expected in [[Success, Error], [Success, Success]] {
        let cache = Cache::new(folder.path());
        let options = options(&model, Some(&cache));
        let review = aicr_agent::review(&change, &criteria(2), &options).await;
        assert_eq!(statuses(&review), expected);
    }
}

#[tokio::test]
async fn the_cache_is_bounded_and_survives_races_and_damage() {
    let server = FakeModel::flagging("BAD");
    let folder = tempfile::tempdir().unwrap();
    let model = server.model();
    let run = async |number: usize| {
        let change = adding(&[(&format!("{number}.py"), "BAD")]).await;
        // Room for one entry in each of its 256 shards.
        let cache = Cache::bounded(folder.path(), 1 << 20);
        let options = options(&model, Some(&cache));
        let review = aicr_agent::review(&change, &criteria(1), &options).await;
        assert_eq!(statuses(&review), [Failure]);
    };
    for number in 0..100 {
        tokio::join!(run(number), run(number));
    }

    let list = |folder: std::path::PathBuf| {
        let entries = std::fs::read_dir(folder).unwrap();
        entries
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    for shard in list(folder.path().join("judgements")) {
        let [entry] = list(shard).try_into().unwrap();
        std::fs::write(entry, "[{\"criteria\":").unwrap();
    }
    run(99).await;
}

#[derive(Debug, Clone)]
enum Step {
    Push { path: &'static str, text: String },
    Delete { path: &'static str },
    Rebase { text: String },
    Describe { text: &'static str },
}

fn step() -> impl Strategy<Value = Step> {
    let lines = [
        "BAD",
        "risky",
        "calls f",
        "breaks f",
        "needs g",
        "provides g",
    ];
    let mut blocks = lines.map(|line| format!("{line}\n")).to_vec();
    blocks.extend([filler(3), filler(90)]);
    let text = prop::collection::vec(prop::sample::select(blocks), 1..4)
        .prop_map(|blocks| blocks.concat())
        .boxed();
    let path = prop::sample::select(vec!["a.py", "b.py", "c.py", "docs/README"]);
    let description = prop::sample::select(vec!["", "approved", "A change."]);
    prop_oneof![
        6 => (path.clone(), text.clone()).prop_map(|(path, text)| Step::Push { path, text }),
        2 => path.prop_map(|path| Step::Delete { path }),
        1 => text.prop_map(|text| Step::Rebase { text }),
        2 => description.prop_map(|text| Step::Describe { text }),
    ]
}

async fn incremental_equals_from_scratch(steps: Vec<Step>) {
    let mut branch = Branch::new(&[("a.py", &filler(20))]);
    for step in steps {
        match step {
            Step::Push { path, text } => {
                branch.repo.commit(&[(path, &text)]);
            }
            Step::Delete { path } => {
                branch.repo.git(&format!("rm -q --ignore-unmatch {path}"));
                branch.repo.commit(&[]);
            }
            Step::Rebase { text } => branch.rebase_onto(&[("lib.py", &text)]),
            Step::Describe { text } => branch.description = text.to_owned(),
        }
        let scratch = review(&branch.change().await, &criteria(1), &small(&branch.server)).await;
        assert_eq!(branch.review().await.findings, places(&scratch));

        let again = branch.review().await;
        assert_eq!(again.findings, places(&scratch));
        assert_eq!(again.prompt_bytes, 0);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_pushes_the_result_is_that_from_scratch(
        steps in prop::collection::vec(step(), 4..10),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(incremental_equals_from_scratch(steps));
    }
}
