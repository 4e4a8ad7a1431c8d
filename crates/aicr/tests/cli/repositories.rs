//! Clones of every shape are reviewed, and are left exactly as they were.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, scripted};
use serde_json::json;

use crate::reviewing::{assert_finds, repo_with, review, review_by, save_patch};
use crate::support::*;

/// Every file under `folder`, with its bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(contents(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

#[track_caller]
fn assert_untouched_by<T>(repo: &TestRepo, action: impl FnOnce() -> T) -> T {
    let git_dir = repo.path().join(".git");
    let before = contents(&git_dir);
    let outcome = action();
    let after = contents(&git_dir);
    let paths = before.keys().chain(after.keys());
    let changed: Vec<_> = paths
        .filter(|path| before.get(*path) != after.get(*path))
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
    outcome
}

fn age_by_three_weeks(path: &Path) {
    let then = SystemTime::now() - Duration::from_secs(21 * 24 * 3_600);
    fs::File::open(path).unwrap().set_modified(then).unwrap();
}

/// A clone that has checked out `app` alone, of an origin with 80 more files under `lib`.
struct SparseClone {
    repo: TestRepo,
    origin: TestRepo,
}

impl SparseClone {
    fn new(filter: &str) -> Self {
        let origin = TestRepo::default();
        origin.git("config uploadpack.allowFilter true");
        origin.git("config uploadpack.allowAnySHA1InWant true");
        for number in 0..80 {
            origin.write(&format!("lib/{number}.py"), format!("needle = {number}\n"));
        }
        origin.write("lib/.gitattributes", "*.py text\n");
        origin.write("lib/.gitignore", "*.log\n");
        let text = "one\ntwo\nthree\nfour\nfive\nsix\n";
        origin.commit_as("Elder <elder@example.com>", &[("app/old.py", text)]);
        origin.git("mv app/old.py app/main.py");
        for version in 0..5 {
            let text = format!("{text}{version}\n");
            origin.commit(&[("aicr.toml", SETTINGS), ("app/main.py", &text)]);
        }

        let repo = TestRepo::default();
        fs::remove_dir_all(repo.path().join(".git")).unwrap();
        let url = format!("file://{}", origin.path().display());
        repo.git(&format!("clone -q --sparse --filter={filter} {url} ."));
        repo.git("sparse-checkout init --cone --sparse-index");
        repo.git("sparse-checkout set app");

        // From here on, each request to the origin adds a line to a log.
        let log = origin.home().join("requests");
        fs::write(&log, "").unwrap();
        let counting = format!("echo >>{}; git upload-pack", log.display());
        repo.git_args(&["config", "remote.origin.uploadpack", &counting]);
        Self { repo, origin }
    }

    fn requests(&self) -> usize {
        let log = fs::read_to_string(self.origin.home().join("requests"));
        log.unwrap().lines().count()
    }
}

/// The report, and the results of a search and of a file's history.
fn review_with_look_ups(repo: &TestRepo, args: &str) -> (Run, String) {
    let model = FakeModel::start(|request| {
        if !request.tool_results().is_empty() {
            return scripted(request, None);
        }
        Answer::Tools(vec![
            ("search".to_owned(), json!({"regex": "needle = 79"})),
            ("history".to_owned(), json!({"path": "lib/7.py"})),
        ])
    });
    let run = review_by(&model, repo, args);
    let last = model
        .take()
        .pop()
        .unwrap_or_else(|| panic!("the model was not asked; {run}"));
    (run, last.request.tool_results().concat())
}

#[test]
fn a_search_in_a_partial_clone_keeps_old_staged_work() {
    let clone = SparseClone::new("blob:none");
    let repo = &clone.repo;
    repo.commit(&[("app/committed.py", "fine\n")]);
    repo.write("app/staged.py", "precious\n");
    repo.git("add app/staged.py");
    repo.git("tag only-here");
    for path in contents(&repo.path().join(".git/objects")).keys() {
        age_by_three_weeks(path);
    }
    let eager_housekeeping = [
        "gc.auto 1",
        "gc.autoPackLimit 1",
        "gc.autoDetach false",
        "fetch.writeCommitGraph true",
        "remote.origin.prune true",
        "remote.origin.pruneTags true",
    ];
    for setting in eager_housekeeping {
        repo.git(&format!("config {setting}"));
    }

    for change in ["--base origin/main", "--staged", "--work-tree"] {
        let (run, found) = assert_untouched_by(repo, || review_with_look_ups(repo, change));
        run.exits_with(PASSED);
        assert_contains(&found, "1 needle = 79");
    }
    repo.git("commit -q -m Staged");
}

#[test]
fn a_partial_clone_fetches_in_batches() {
    for filter in ["blob:none", "tree:0"] {
        let clone = SparseClone::new(filter);
        for number in 0..40 {
            clone
                .origin
                .write(&format!("lib/{number}.py"), format!("edited = {number}\n"));
        }
        clone.origin.commit(&[]);
        clone.repo.git("fetch -q");

        let before = clone.requests();
        let (run, found) = assert_untouched_by(&clone.repo, || {
            review_with_look_ups(&clone.repo, "--base HEAD --head origin/main --no-reviewers")
        });
        assert_eq!(run.list("/coverage/reviewed").len(), 40);
        assert_contains(&found, "1 needle = 79");
        assert_contains(&found, " Change");
        // Trees, the diff, attributes, the search and the history.
        let requests = clone.requests() - before;
        assert!(requests <= 5, "{filter}: {requests} requests");
    }
}

#[test]
fn blame_in_a_partial_clone_follows_a_rename_with_one_fetch() {
    let clone = SparseClone::new("blob:none");
    clone
        .repo
        .write("app/main.py", "one\nedited\nthree\nfour\nfive\nsix\n4\n");
    clone.repo.git("add app/main.py");

    let before = clone.requests();
    let run = assert_untouched_by(&clone.repo, || review(&clone.repo, "--staged"));
    assert_eq!(run.json()["suggested_reviewers"][0]["name"], "Elder");
    assert_eq!(clone.requests() - before, 1);
}

#[test]
fn a_change_inside_the_cone_needs_no_remote() {
    let clone = SparseClone::new("blob:none");
    let repo = &clone.repo;
    repo.write("app/new.py", "BAD\n");
    repo.git("add app/new.py");
    let patch = save_patch(repo, repo.git("diff --cached") + "\n");
    repo.git("remote set-url origin ../gone");
    for change in ["", "--staged", patch] {
        assert_finds(repo, change, &["app/new.py:1"]);
    }
}

#[test]
fn files_outside_the_sparse_cone_are_reviewed() {
    let clone = SparseClone::new("blob:none");
    clone.repo.write("lib/new.py", "BAD\n");
    clone.repo.write("elsewhere/new.py", "BAD\n");
    assert_untouched_by(&clone.repo, || {
        assert_finds(&clone.repo, "", &["elsewhere/new.py:1", "lib/new.py:1"]);
    });
    let run = review(&clone.repo, "");
    assert_eq!(run.list("/coverage/reviewed").len(), 2);
}

#[test]
fn an_untracked_repository_is_pointed_out_and_the_rest_is_reviewed() {
    let repo = repo_with(&[]);
    repo.git("init -q tools/scratch");
    repo.write("tools/scratch/inner.py", "BAD\n");
    repo.write("tools/outer.py", "BAD\n");
    assert_finds(&repo, "", &["tools/outer.py:1"]);
    assert_eq!(
        review(&repo, "").json()["notices"],
        json!(["`tools/scratch` is a git repository of its own, so its files were not reviewed."])
    );
}

#[test]
fn no_monitor_runs_and_lfs_stores_nothing() {
    let repo = repo_with(&[(".gitattributes", "*.big filter=lfs\n")]);
    let store = "tee \"$(git rev-parse --git-dir)/stored\"";
    repo.git_args(&["config", "filter.lfs.clean", store]);
    repo.git_args(&["config", "core.fsmonitor", "touch .git/monitored; false"]);
    repo.write("a.big", "BAD\n");
    assert_untouched_by(&repo, || assert_finds(&repo, "", &["a.big:1"]));
}

#[test]
fn a_submodules_index_is_not_refreshed() {
    let library = TestRepo::with_base(&[("a.py", "fine\n")]);
    let repo = repo_with(&[]);
    repo.git(&format!(
        "submodule -q add {} lib",
        library.path().display()
    ));
    repo.commit(&[("b.py", "BAD\n")]);
    age_by_three_weeks(&repo.path().join("lib/a.py"));
    assert_untouched_by(&repo, || assert_finds(&repo, "", &["b.py:1"]));
}
