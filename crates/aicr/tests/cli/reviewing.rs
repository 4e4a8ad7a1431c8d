//! Reviews under [`SETTINGS`], by a model that flags what the pattern does: lines with `BAD`.

use aicr_testkit::TestRepo;
use aicr_testkit::model::FakeModel;

use crate::support::*;

/// A repository whose base has these files and the settings.
pub fn repo_with(files: &[(&str, &str)]) -> TestRepo {
    TestRepo::with_base(&[files, &[("aicr.toml", SETTINGS)]].concat())
}

pub fn review(repo: &TestRepo, args: &str) -> Run {
    review_by(&FakeModel::flagging("BAD"), repo, args)
}

/// The report, and everything that the model was asked.
pub fn review_and_questions(repo: &TestRepo, args: &str) -> (Run, String) {
    let model = FakeModel::flagging("BAD");
    let run = review_by(&model, repo, args);
    (run, questions(&model))
}

pub fn review_by(model: &FakeModel, repo: &TestRepo, args: &str) -> Run {
    let args = format!("review --format json --no-cache {args}");
    run(aicr(repo, args.trim()).envs(model.variables()))
}

/// Everything that `model` was asked since this was last called.
pub fn questions(model: &FakeModel) -> String {
    let exchanges = model.take();
    exchanges
        .iter()
        .map(|exchange| exchange.request.question())
        .collect()
}

/// Both the pattern and the model find exactly these `places`.
#[track_caller]
pub fn assert_finds(repo: &TestRepo, args: &str, places: &[&str]) {
    let run = review(repo, args);
    assert_eq!(run.places(PATTERN), places, "by the pattern, with `{args}`");
    assert_eq!(run.places(JUDGED), places, "by the model, with `{args}`");
}

/// Saves a patch outside the work tree, and gives the arguments that review it.
pub fn save_patch(repo: &TestRepo, patch: impl AsRef<[u8]>) -> &'static str {
    std::fs::write(repo.home().join("change.patch"), patch).unwrap();
    "--patch ../home/change.patch"
}
