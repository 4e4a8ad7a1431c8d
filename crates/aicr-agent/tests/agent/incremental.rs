//! Stored judgements.

use aicr_results::Status::{Error, Failure, Success};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

/// Keeps the prompts' rules. `BAD` is a fault; so is `use X` where a search finds no `def X`; and
/// `route X` needs a changed file `tests/X`.
fn diligent() -> FakeModel {
    judging(|prompt, request| {
        let with = |word: &'static str| {
            prompt
                .added
                .iter()
                .filter(move |line| line.text.starts_with(word))
        };
        let searches = with("use ").map(|line| {
            (
                "search".to_owned(),
                json!({"regex": line.text.replace("use", "^def")}),
            )
        });
        if request.tool_results().is_empty() && with("use ").next().is_some() {
            return Answer::Tools(searches.collect());
        }
        let undefined = with("use ")
            .zip(request.tool_results())
            .filter(|(_, found)| found.ends_with("none"));
        let mut findings: Vec<_> = with("BAD")
            .chain(undefined.map(|(line, _)| line))
            .map(|line| line.finding(1))
            .collect();
        let routes = with("route ").chain(prompt.claims.iter().map(|claim| &claim.line));
        for route in routes.filter(|_| prompt.is_concluding) {
            if !request
                .question()
                .contains(&format!("- \"{}\"", route.text.replace("route ", "tests/")))
            {
                let mut finding = route.finding(1);
                finding["cross_file"] = json!(true);
                findings.push(finding);
            }
        }
        let mut answer = prompt.answer(findings);
        answer["cross_checks"] = with("route ").map(|line| line.finding(1)).collect();
        Answer::json(answer)
    })
}

struct Bench {
    repo: TestRepo,
    server: FakeModel,
    cache: Cache,
}

impl Bench {
    fn new(base: &[(&str, &str)]) -> Self {
        let repo = TestRepo::with_base(base);
        Self {
            cache: Cache::new(repo.home()),
            repo,
            server: diligent(),
        }
    }

    /// The findings, and the files that were judged for them.
    async fn run(&self, effective: &Effective) -> (Vec<String>, Vec<String>) {
        let review = aicr_agent::review(
            &change_of(&self.repo).await,
            effective,
            &options(&small(&self.server), Some(&self.cache)),
        )
        .await;
        assert!(
            review.criteria.iter().all(|result| result.complete),
            "{:?}",
            review.criteria
        );
        let prompts = self
            .server
            .take()
            .into_iter()
            .map(|exchange| Prompt::read(&exchange.request));
        let conclusion = |prompt: &Prompt| prompt.is_concluding.then(|| "(whole)".to_owned());
        let mut judged: Vec<_> = prompts
            .filter(|p| !p.is_verifying)
            .flat_map(|p| conclusion(&p).into_iter().chain(p.files))
            .collect();
        judged.sort();
        judged.dedup();
        (places(&review), judged)
    }

    async fn expect(&self, findings: &[&str], judged: &[&str]) {
        let actual = self.run(&criteria(1)).await;
        assert_eq!(actual.0, findings);
        assert_eq!(actual.1, judged);
    }
}

#[tokio::test]
async fn a_rerun_and_a_rebase_cost_nothing() {
    let bench = Bench::new(&[("a.py", &filler(40))]);
    bench
        .repo
        .commit(&[("a.py", &(filler(40) + "BAD\nroute x\n"))]);
    bench
        .expect(&["a.py:41", "a.py:42"], &["(whole)", "a.py"])
        .await;
    bench.expect(&["a.py:41", "a.py:42"], &[]).await;
    bench.repo.git("checkout -q main");
    bench
        .repo
        .commit(&[("a.py", &format!("one\ntwo\n{}", filler(40)))]);
    bench.repo.git("rebase -q main topic");
    bench.expect(&["a.py:43", "a.py:44"], &[]).await;
}

#[tokio::test]
async fn a_push_pays_for_what_it_changed_and_forgets_nothing() {
    let bench = Bench::new(&[]);
    bench.repo.commit(&[("a.py", "BAD\n"), ("b.py", "fine\n")]);
    bench
        .expect(&["a.py:1"], &["(whole)", "a.py", "b.py"])
        .await;
    bench.repo.commit(&[("b.py", "fine\nBAD\n")]);
    bench
        .expect(&["a.py:1", "b.py:2"], &["(whole)", "b.py"])
        .await;
}

#[tokio::test]
async fn a_cross_file_criterion_follows_the_other_file() {
    for padding in [0, 110] {
        let bench = Bench::new(&[]);
        let test = filler(padding) + "check\n";
        bench.repo.commit(&[
            ("api.py", &format!("route x\n{}", filler(padding))),
            ("tests/x", &test),
        ]);
        bench.expect(&[], &["(whole)", "api.py", "tests/x"]).await;
        bench.repo.git("rm -q tests/x");
        bench.repo.commit(&[]);
        bench.expect(&["api.py:1"], &["(whole)"]).await;
        bench.repo.commit(&[("tests/x", "another check\n")]);
        bench.expect(&[], &["(whole)", "tests/x"]).await;
    }
}

#[tokio::test]
async fn a_look_up_that_now_gives_something_else_is_judged_again() {
    let bench = Bench::new(&[]);
    bench.repo.commit(&[("a.py", "use f\n")]);
    bench.expect(&["a.py:1"], &["(whole)", "a.py"]).await;
    bench.repo.git("checkout -q main");
    bench.repo.commit(&[("lib.py", "def f\n")]);
    bench.repo.git("rebase -q main topic");
    bench.expect(&[], &["(whole)", "a.py"]).await;
}

#[tokio::test]
async fn a_changed_criterion_prompt_or_model_is_judged_again() {
    let mut bench = Bench::new(&[]);
    bench.repo.commit(&[("a.py", "fine\n")]);
    let variants = [
        json!({"criteria": [{}]}),
        json!({"criteria": [{"description": "Other."}]}),
        json!({"criteria": [{}], "system_prompt": "Hi."}),
    ];
    for body in variants {
        assert_eq!(bench.run(&settings(body)).await.1, ["(whole)", "a.py"]);
    }
    bench.expect(&[], &[]).await;
    bench.cache = Cache::new(bench.repo.home()).afresh();
    bench.expect(&[], &["(whole)", "a.py"]).await;
    let _still_bound = std::mem::replace(&mut bench.server, diligent());
    bench.cache = Cache::new(bench.repo.home());
    bench.expect(&[], &["(whole)", "a.py"]).await;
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
    let (folder, model, change) = (
        tempfile::tempdir().unwrap(),
        server.model(),
        adding(&[("a.py", "x")]).await,
    );
    for expected in [[Success, Error], [Success, Success]] {
        assert_eq!(
            statuses(
                &aicr_agent::review(
                    &change,
                    &criteria(2),
                    &options(&model, Some(&Cache::new(folder.path())))
                )
                .await
            ),
            expected
        );
    }
}

#[tokio::test]
async fn the_cache_is_bounded_and_survives_races_and_damage() {
    let (server, folder) = (FakeModel::flagging("BAD"), tempfile::tempdir().unwrap());
    let names: Vec<String> = (0..600).map(|n| format!("{n}.py")).collect();
    let change = adding(
        &names
            .iter()
            .map(|name| (name.as_str(), if name == "7.py" { "BAD" } else { "x" }))
            .collect::<Vec<_>>(),
    )
    .await;
    let (model, effective) = (server.model(), criteria(1));
    let run = async || {
        let cache = Cache::bounded(folder.path(), 1 << 20);
        let review = aicr_agent::review(&change, &effective, &options(&model, Some(&cache))).await;
        assert_eq!(
            (statuses(&review), places(&review)),
            (vec![Failure], vec!["7.py:1".to_owned()])
        );
    };
    tokio::join!(run(), run());
    let list = |folder: std::path::PathBuf| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let entries: Vec<_> = list(folder.path().join("judgements"))
        .flat_map(list)
        .collect();
    assert!((100..=256).contains(&entries.len()));
    entries
        .iter()
        .for_each(|entry| std::fs::write(entry, "[{\"criteria\":").unwrap());
    run().await;
}

fn push() -> impl Strategy<Value = (bool, &'static str, Option<String>)> {
    let block = prop::sample::select(vec![
        "BAD\n".to_owned(),
        "route x\n".into(),
        "use f\n".into(),
        "def f\n".into(),
        filler(3),
        filler(90),
    ]);
    let text = prop::collection::vec(block, 1..4).prop_map(|blocks| blocks.concat());
    (
        prop::bool::weighted(0.2),
        prop::sample::select(vec!["a.py", "b.py", "c.py", "tests/x"]),
        prop::option::weighted(0.8, text),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 30, ..ProptestConfig::default() })]

    #[test]
    fn after_any_pushes_the_result_is_that_from_scratch(pushes in prop::collection::vec(push(), 3..8)) {
        let bench = Bench::new(&[("a.py", &filler(20))]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for (to_base, path, text) in pushes {
            if to_base {
                bench.repo.git("checkout -q main");
                bench.repo.commit(&[("lib.py", &text.unwrap_or_default())]);
                bench.repo.git("rebase -q main topic");
            } else {
                bench.repo.git(&format!("rm -q --ignore-unmatch {path}"));
                bench.repo.commit(text.as_deref().map(|text| (path, text)).as_slice());
            }
            runtime.block_on(async {
                let scratch = review(&change_of(&bench.repo).await, &criteria(1), &small(&bench.server)).await;
                assert_eq!(bench.run(&criteria(1)).await.0, places(&scratch));
                assert_eq!(bench.run(&criteria(1)).await, (places(&scratch), vec![]));
            });
        }
    }
}
