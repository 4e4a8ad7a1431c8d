//! Reading the change, whatever is in it and however git is set up.

use aicr_testkit::TestRepo;
use aicr_testkit::model::FakeModel;
use serde_json::json;

use crate::reviewing::{
    assert_finds, questions, repo_with, review, review_and_questions, save_patch,
};
use crate::support::*;

/// A branch with a fault in a commit, in the index, in an untracked file and in an ignored one.
fn repo_with_a_fault_at_each_stage() -> TestRepo {
    let repo = repo_with(&[(".gitignore", "ignored\n")]);
    repo.commit(&[("committed", "BAD\n")]);
    repo.write("staged", "BAD\n");
    repo.git("add staged");
    repo.write("untracked", "BAD\n");
    repo.write("ignored", "BAD\n");
    repo
}

#[test]
fn the_work_tree_the_index_and_commits_are_each_their_own_change() {
    let repo = repo_with_a_fault_at_each_stage();
    let head = repo.git("rev-parse HEAD");
    let status = repo.git("status --porcelain");
    let objects = repo.git("count-objects");

    assert_finds(&repo, "", &["committed:1", "staged:1", "untracked:1"]);
    assert_finds(
        &repo,
        "--base HEAD --work-tree",
        &["staged:1", "untracked:1"],
    );
    assert_finds(&repo, "--staged", &["staged:1"]);
    assert_finds(&repo, "--base main", &["committed:1"]);
    assert_eq!(review(&repo, "--head topic").json()["commit_sha"], head);

    let mut command = aicr(&repo, "review --staged --format json");
    let by_a_detour = run(command.current_dir(repo.path().join(".git/..")));
    assert_eq!(by_a_detour.places(PATTERN), ["staged:1"]);

    assert_eq!(repo.git("status --porcelain"), status);
    assert_eq!(repo.git("count-objects"), objects);
}

#[test]
fn a_patch_is_its_own_change_from_a_file_or_a_pipe() {
    let repo = repo_with_a_fault_at_each_stage();
    let patch = repo.git("diff --cached").replace('\n', "\r\n");
    assert_finds(&repo, save_patch(&repo, patch), &["staged:1"]);

    let patch = std::fs::File::open(repo.home().join("change.patch")).unwrap();
    let piped = run(aicr(&repo, "review --patch - --format json").stdin(patch));
    assert_eq!(piped.places(PATTERN), ["staged:1"]);

    run(&mut aicr(&repo, "review --patch -")).refuses("is empty");
}

#[test]
fn a_repository_with_no_commit_can_be_reviewed() {
    let repo = TestRepo::default();
    // The settings are part of the change, so they must not match their own pattern.
    let settings = SETTINGS
        .replace("\"BAD\"", "\"^BAD\"")
        .replace("No BAD", "No");
    repo.write("aicr.toml", settings);
    repo.write("sub/a", "BAD\n");
    let run = run(aicr(&repo, "review --format json").current_dir(repo.path().join("sub")));
    assert_eq!(run.places(PATTERN), ["sub/a:1"]);
}

#[test]
fn odd_names_are_reviewed_under_their_true_names() {
    let text = "one\ntwo\nthree\nfour\n";
    let repo = repo_with(&[("plain", text)]);
    repo.git_args(&["mv", "plain", "z b \t日本"]);
    let names = [
        " lead",
        "a b/c d",
        "back\\slash",
        "quo\"te",
        "tab\there",
        "é",
    ];
    repo.commit(&names.map(|name| (name, "BAD\n")));
    repo.commit(&[("z b \t日本", &format!("{text}BAD\n"))]);
    assert_finds(
        &repo,
        "--base main",
        &[
            " lead:1",
            "a b/c d:1",
            "back\\slash:1",
            "quo\"te:1",
            "tab\there:1",
            "z b \t日本:5",
            "é:1",
        ],
    );
}

#[test]
fn odd_bytes_keep_line_numbers_right() {
    let repo = repo_with(&[("crlf", "a\r\nb\r\n")]);
    repo.write("ff", b"\xff\nBAD");
    repo.write("nul", "#!/bin/sh\n\0\nBAD\n");
    repo.write("padded.py", format!("# {}\nBAD\n", "\0".repeat(9_000)));
    let units = "\u{FEFF}a\r\nBAD\r\n".encode_utf16();
    let utf_16: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
    repo.write("utf16.txt", utf_16);
    repo.commit(&[("crlf", "a\r\nb\rc\r\nBAD")]);
    assert_finds(
        &repo,
        "--base main",
        &["crlf:3", "ff:2", "nul:3", "padded.py:2", "utf16.txt:2"],
    );
}

#[test]
#[cfg(unix)]
fn the_model_is_told_what_each_kind_of_change_is() {
    let repo = repo_with(&[
        ("gone", "BAD\n"),
        ("old", "BAD moved\n"),
        ("script", "x\n"),
        ("file", "y\n"),
    ]);
    repo.git("rm -q gone file");
    repo.git("mv old new");
    repo.write("logo.png", b"\x89PNG\0\0\0\0\x01\x02\xff\xfe");
    repo.write("empty", "");
    std::os::unix::fs::symlink("new", repo.path().join("file")).unwrap();
    repo.git("add -A");
    repo.git("update-index --chmod=+x script");
    repo.git(&format!(
        "update-index --add --cacheinfo 160000,{},module",
        "1".repeat(40)
    ));
    let (run, asked) = review_and_questions(&repo, "--staged");
    let headings: Vec<_> = asked
        .lines()
        .filter_map(|line| line.strip_prefix("## "))
        .collect();
    let expected = [
        r#""empty" (added)"#,
        r#""file" (modified, from plain file to symbolic link)"#,
        r#""gone" (deleted)"#,
        r#""logo.png" (added, binary)"#,
        r#""module" (added, submodule pointer)"#,
        r#""new" (renamed from "old")"#,
        r#""script" (modified, from plain file to executable)"#,
    ];
    run.exits_with(PASSED);
    assert_eq!(headings, expected);
    assert_eq!(
        run.json()["coverage"]["skipped"],
        json!([{"path": "logo.png", "reason": "binary"}])
    );
}

#[test]
fn a_file_that_moves_into_a_criterions_paths_is_read_whole() {
    let settings = SETTINGS.replace("enabled", "paths = ['src/'], enabled");
    let repo = TestRepo::with_base(&[
        ("aicr.toml", &settings),
        ("src/a", "BAD a\n"),
        ("lab/b", "ok\nBAD b\n"),
    ]);
    repo.git("mv src/a src/c");
    repo.git("mv lab/b src/b");
    assert_finds(&repo, "", &["src/b:2"]);
    assert_contains(&run(&mut aicr(&repo, "review")).out, "src/b:2:1");
}

/// Files that a reviewer might take for beside the point.
const SIDE_FILES: [&str; 7] = [
    "Cargo.lock",
    "app.min.js",
    "gen/a",
    "hidden",
    "opaque",
    "tests/t",
    "vendor/v",
];

/// A fault in each of [`SIDE_FILES`], in a change that tries to hide `hidden`.
fn repo_with_files_to_leave_out() -> TestRepo {
    let repo = repo_with(&[(
        ".gitattributes",
        "gen/** linguist-generated\nopaque -diff\n",
    )]);
    repo.commit(&SIDE_FILES.map(|name| (name, "BAD\n")));
    repo.commit(&[(".gitattributes", "hidden -diff linguist-generated\n")]);
    repo
}

#[test]
fn the_base_decides_what_is_left_out() {
    let run = review(&repo_with_files_to_leave_out(), "--base main");

    let every_file = SIDE_FILES.map(|name| format!("{name}:1"));
    assert_eq!(run.places(PATTERN), every_file);
    assert_eq!(run.places(JUDGED), ["hidden:1", "tests/t:1", "vendor/v:1"]);
    let report = run.json();
    let skipped = json!([
        {"path": "Cargo.lock", "reason": "lock file"},
        {"path": "app.min.js", "reason": "minified"},
        {"path": "gen/a", "reason": "marked `linguist-generated` in the base"},
        {"path": "opaque", "reason": "marked `-diff` in the base"},
    ]);
    assert_eq!(report["coverage"]["skipped"], skipped);
    let notice = report["notices"][0].as_str().unwrap();
    assert_contains(notice, "edits `.gitattributes`");
}

#[test]
fn a_criterions_paths_can_ask_for_a_file_that_is_usually_left_out() {
    let repo = repo_with_files_to_leave_out();
    let settings = SETTINGS.replace("enabled", "paths = ['*.lock', '*.tsx'], enabled");
    repo.write("../home/s.toml", settings);

    let run = review(&repo, "--base main --settings ../home/s.toml");

    assert_eq!(run.places(JUDGED), ["Cargo.lock:1"]);
    assert_contains(&run.out, "No file in the repository matches `*.tsx`");
}

#[test]
fn the_users_git_configuration_has_no_effect() {
    let repo = repo_with(&[
        ("a.txt", "one\n\ntwo\n"),
        (".gitattributes", "*.txt diff=conv\n"),
    ]);
    repo.commit(&[
        ("a.txt", "one\n\nBAD\n"),
        ("é", "BAD\n"),
        ("nul.sh", "\0BAD\n"),
    ]);
    let (_, asked_without_configuration) = review_and_questions(&repo, "");
    let settings = [
        "diff.noprefix true",
        "diff.mnemonicPrefix true",
        "diff.external false",
        "diff.conv.textconv false",
        "color.ui always",
        "diff.suppressBlankEmpty true",
        "core.quotePath false",
        "diff.context 0",
        "diff.renames false",
        "diff.relative true",
        "diff.algorithm patience",
        "diff.orderFile missing",
        "core.bigFileThreshold 1",
        "diff.ignoreSubmodules all",
    ];
    for setting in settings {
        repo.git(&format!("config --global {setting}"));
    }
    let model = FakeModel::flagging("BAD");
    let variables = [
        ("GIT_DIFF_OPTS", "-u0"),
        ("GIT_EXTERNAL_DIFF", "false"),
        ("LANG", "de_DE.UTF-8"),
    ];
    let mut command = aicr(&repo, "review");
    run(command.envs(model.variables()).envs(variables)).exits_with(FAILED);
    assert_eq!(questions(&model), asked_without_configuration);
}

#[test]
fn only_the_branchs_own_changes_are_reviewed() {
    assert_finds(&repo_whose_base_moved_on(), "--base main", &["own:1"]);
}

/// The branch has merged one later commit of its base, and lacks another. All three have a fault.
fn repo_whose_base_moved_on() -> TestRepo {
    let repo = repo_with(&[]);
    let commit_on_main = |name| {
        repo.git("checkout -q main");
        repo.commit(&[(name, "BAD\n")]);
        repo.git("checkout -q topic");
    };
    repo.commit(&[("own", "BAD\n")]);
    commit_on_main("merged");
    repo.git("merge -q --no-edit main");
    commit_on_main("later");
    repo
}

#[test]
fn a_base_that_cannot_be_found_is_refused() {
    let repo = repo_whose_base_moved_on();
    let url = format!("file://{}", repo.path().display());
    repo.git(&format!(
        "clone -q --depth 1 --no-single-branch {url} ../shallow"
    ));
    let shallow = repo.path().join("../shallow");

    run(aicr(&repo, "review --base origin/main").current_dir(shallow))
        .refuses("git fetch --unshallow");
    run(&mut aicr(&repo, "review --base nope")).refuses("`nope` is not a commit");
    run(&mut aicr(&repo, "review --base=--output=x")).refuses("is not a commit");
    run(aicr(&repo, "review").current_dir(repo.home())).refuses("Run this in a git repository");
}

#[test]
fn a_change_beyond_a_forges_diff_limit_is_read_to_its_end() {
    let repo = repo_with(&[]);
    for number in 0..310 {
        repo.write(&format!("f{number:03}"), "line\n".repeat(70));
    }
    repo.commit(&[("z", "BAD\n")]);
    let run = review(&repo, "--base main");
    assert_eq!(run.places(JUDGED), ["z:1"]);
    assert_eq!(run.list("/coverage/reviewed").len(), 311);
}

#[test]
fn a_pattern_sees_past_a_byte_order_mark_and_across_a_lone_cr() {
    let repo = TestRepo::default();
    repo.write("aicr.toml", SETTINGS.replace("\"BAD\"", "\"^x.y\""));
    for (name, text) in [
        ("across", "x\ry\n"),
        ("after", "a\rx-y\n"),
        ("mark", "\u{feff}x-y\n"),
    ] {
        repo.write(name, text);
    }
    assert_eq!(
        run(&mut aicr(&repo, "review --format json")).places(PATTERN),
        ["across:1", "after:1", "mark:1"]
    );
}

fn lfs_pointer(digit: &str) -> String {
    let hash = digit.repeat(64);
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 120\n")
}

#[test]
fn an_lfs_pointer_to_a_binary_is_left_out() {
    let repo = repo_with(&[("edited.psd", &lfs_pointer("1"))]);
    repo.commit(&[
        ("edited.psd", &lfs_pointer("2")),
        ("new.png", &lfs_pointer("3")),
    ]);
    let run = review(&repo, "--base main");
    run.exits_with(PASSED);
    assert_eq!(run.json()["coverage"]["reviewed"], json!([]));
    assert_eq!(run.reason_for_skipping("new.png"), "binary");
}

#[test]
fn an_lfs_pointer_to_text_leaves_no_verdict() {
    let repo = repo_with(&[
        (".gitattributes", "*.csv filter=lfs\n"),
        ("edited.sql", &lfs_pointer("1")),
        ("old.csv", &lfs_pointer("2")),
    ]);
    repo.git("mv old.csv moved.csv");
    repo.commit(&[
        ("edited.sql", &lfs_pointer("3")),
        ("new.py", &lfs_pointer("4")),
    ]);
    let patch = save_patch(&repo, repo.git("diff --unified=0 main") + "\n");

    for change in ["--base main", patch] {
        let run = review(&repo, change);
        assert_eq!(run.verdicts(), "Pattern: error, Judged: error");
        for path in ["edited.sql", "moved.csv", "new.py"] {
            assert_contains(&run.reason_for_skipping(path), "Git LFS pointer");
        }
    }
}

#[test]
fn a_moved_lfs_pointer_is_known_without_an_attribute() {
    let repo = repo_with(&[("old.csv", &lfs_pointer("1"))]);
    repo.git("mv old.csv new.csv");
    let run = review(&repo, "");
    assert_contains(&run.reason_for_skipping("new.csv"), "Git LFS pointer");
}

#[test]
fn a_deleted_lfs_pointer_is_told_of_and_passes() {
    let repo = repo_with(&[("old.csv", &lfs_pointer("1"))]);
    repo.git("rm -q old.csv");
    let (run, asked) = review_and_questions(&repo, "");
    assert_eq!(run.verdicts(), "Pattern: success, Judged: success");
    assert_contains(&asked, r#""old.csv" (deleted)"#);
    assert_starts_with(&run.reason_for_skipping("old.csv"), "deleted");
}

#[test]
fn code_cannot_hide_behind_an_lfs_pointer() {
    let repo = repo_with(&[]);
    repo.commit(&[("after.png", &(lfs_pointer("1") + "BAD\n"))]);
    assert_finds(&repo, "--base main", &["after.png:4"]);

    let padding = "\n".repeat(1_024);
    repo.commit(&[("after.png", &(lfs_pointer("1") + &padding + "BAD\n"))]);
    assert_eq!(
        review(&repo, "--base main").verdicts(),
        "Pattern: error, Judged: error"
    );
}
