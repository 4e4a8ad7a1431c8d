//! Reading the change, whatever is in it and however git is set up.

use aicr_testkit::TestRepo;
use aicr_testkit::model::FakeModel;
use serde_json::json;

use crate::support::*;

pub fn repo_with(files: &[(&str, &str)]) -> TestRepo {
    TestRepo::with_base(&[files, &[("aicr.toml", SETTINGS)]].concat())
}

/// The report, and everything that the model was asked.
pub fn review(repo: &TestRepo, args: &str) -> (Run, String) {
    let model = FakeModel::flagging("BAD");
    let run = run(aicr(
        repo,
        format!("review --format json --no-cache {args}").trim(),
    )
    .envs(model.variables()));
    (
        run,
        model
            .take()
            .iter()
            .map(|exchange| exchange.request.question())
            .collect(),
    )
}

#[track_caller]
pub fn expect(repo: &TestRepo, args: &str, places: &[&str]) {
    let run = review(repo, args).0;
    assert_eq!([run.places(1), run.places(2)], [places, places]);
}

#[test]
fn the_work_tree_the_index_commits_and_patches_are_each_their_own_change() {
    let repo = repo_with(&[(".gitignore", "ignored\n")]);
    let head = repo.commit(&[("committed", "BAD\n")]);
    repo.write("staged", "BAD\n");
    repo.git("add staged");
    repo.write("untracked", "BAD\n");
    repo.write("ignored", "BAD\n");
    let before = (repo.git("status --porcelain"), repo.git("count-objects"));
    expect(&repo, "", &["committed:1", "staged:1", "untracked:1"]);
    expect(
        &repo,
        "--base HEAD --work-tree",
        &["staged:1", "untracked:1"],
    );
    expect(&repo, "--staged", &["staged:1"]);
    expect(&repo, "--base main", &["committed:1"]);
    assert_eq!(
        (repo.git("status --porcelain"), repo.git("count-objects")),
        before
    );
    assert_eq!(review(&repo, "--head topic").0.json()["commit_sha"], head);

    std::fs::write(
        repo.home().join("p"),
        repo.git("diff --cached").replace('\n', "\r\n"),
    )
    .unwrap();
    expect(&repo, "--patch ../home/p", &["staged:1"]);
    let piped = run(aicr(&repo, "review --patch - --format json")
        .stdin(std::fs::File::open(repo.home().join("p")).unwrap()));
    assert_eq!(piped.places(1), ["staged:1"]);
    run(&mut aicr(&repo, "review --patch -")).refuses("is empty");
    assert_eq!(
        run(aicr(&repo, "review --staged --format json").current_dir(repo.path().join(".git/..")))
            .places(1),
        ["staged:1"]
    );
}

#[test]
fn a_repository_with_no_commit_can_be_reviewed() {
    let repo = TestRepo::default();
    repo.write(
        "aicr.toml",
        SETTINGS
            .replace("\"BAD\"", "\"^BAD\"")
            .replace("No BAD", "No"),
    );
    repo.write("sub/a", "BAD\n");
    assert_eq!(
        run(aicr(&repo, "review --format json").current_dir(repo.path().join("sub"))).places(1),
        ["sub/a:1"]
    );
}

#[test]
fn odd_names_are_reviewed_under_their_true_names() {
    let text = "one\ntwo\nthree\nfour\n";
    let repo = repo_with(&[("plain", text)]);
    repo.git_args(&["mv", "plain", "z b/\t日本".replace('/', " ").as_str()]);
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
    expect(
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
    repo.write(
        "utf16.txt",
        "\u{FEFF}a\r\nBAD\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    repo.commit(&[("crlf", "a\r\nb\rc\r\nBAD")]);
    expect(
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
    let (run, asked) = review(&repo, "--staged");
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
    assert_eq!((run.code, headings), (0, expected.to_vec()));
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
    expect(&repo, "", &["src/b:2"]);
    assert!(run(&mut aicr(&repo, "review")).out.contains("src/b:2:1"));
}

#[test]
fn the_base_decides_what_is_left_out() {
    let repo = repo_with(&[(
        ".gitattributes",
        "gen/** linguist-generated\nopaque -diff\n",
    )]);
    let names = [
        "Cargo.lock",
        "app.min.js",
        "gen/a",
        "hidden",
        "opaque",
        "tests/t",
        "vendor/v",
    ];
    repo.commit(&names.map(|name| (name, "BAD\n")));
    repo.commit(&[(".gitattributes", "hidden -diff linguist-generated\n")]);
    let run = review(&repo, "--base main").0;
    assert_eq!(run.places(1), names.map(|name| format!("{name}:1")));
    assert_eq!(run.places(2), ["hidden:1", "tests/t:1", "vendor/v:1"]);
    let reasons: Vec<_> = run.json()["coverage"]["skipped"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["reason"].clone())
        .collect();
    assert_eq!(
        reasons,
        [
            "lock file",
            "minified",
            "marked `linguist-generated` in the base",
            "marked `-diff` in the base"
        ]
    );
    assert!(
        run.json()["notices"][0]
            .as_str()
            .unwrap()
            .contains("edits `.gitattributes`")
    );

    std::fs::write(
        repo.home().join("s.toml"),
        SETTINGS.replace("enabled", "paths = ['*.lock', '*.tsx'], enabled"),
    )
    .unwrap();
    let run = review(&repo, "--base main --settings ../home/s.toml").0;
    assert_eq!(run.places(2), ["Cargo.lock:1"]);
    assert!(
        run.out
            .contains("No file in the repository matches `*.tsx`")
    );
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
    let (_, expected) = review(&repo, "");
    let settings = "diff.noprefix=true diff.mnemonicPrefix=true diff.external=false diff.conv.textconv=false color.ui=always \
                    diff.suppressBlankEmpty=true core.quotePath=false diff.context=0 diff.renames=false diff.relative=true \
                    diff.algorithm=patience diff.orderFile=missing core.bigFileThreshold=1 diff.ignoreSubmodules=all";
    for setting in settings.split_whitespace() {
        repo.git(&format!("config --global {}", setting.replace('=', " ")));
    }
    let model = FakeModel::flagging("BAD");
    let variables = [
        ("GIT_DIFF_OPTS", "-u0"),
        ("GIT_EXTERNAL_DIFF", "false"),
        ("LANG", "de_DE.UTF-8"),
    ];
    assert_eq!(
        run(aicr(&repo, "review")
            .envs(model.variables())
            .envs(variables))
        .code,
        1
    );
    assert_eq!(
        model
            .take()
            .iter()
            .map(|exchange| exchange.request.question())
            .collect::<String>(),
        expected
    );
}

#[test]
fn only_the_branchs_own_changes_are_reviewed() {
    let repo = repo_with(&[]);
    repo.commit(&[("own", "BAD\n")]);
    for (name, merges) in [("merged", true), ("later", false)] {
        repo.git("checkout -q main");
        repo.commit(&[(name, "BAD\n")]);
        repo.git("checkout -q topic");
        merges.then(|| repo.git("merge -q --no-edit main"));
    }
    expect(&repo, "--base main", &["own:1"]);

    let url = format!("file://{}", repo.path().display());
    repo.git(&format!(
        "clone -q --depth 1 --no-single-branch {url} ../shallow"
    ));
    run(aicr(&repo, "review --base origin/main").current_dir(repo.path().join("../shallow")))
        .refuses("git fetch --unshallow");
    run(&mut aicr(&repo, "review --base nope")).refuses("`nope` is not a commit");
    run(&mut aicr(&repo, "review --base=--output=x")).refuses("is not a commit");
    run(aicr(&repo, "review").current_dir(repo.home())).refuses("Run this in a git repository");
}

#[test]
fn a_change_beyond_a_forges_diff_limit_is_read_to_its_end() {
    let repo = repo_with(&[]);
    (0..310).for_each(|n| repo.write(&format!("f{n:03}"), "line\n".repeat(70)));
    repo.commit(&[("z", "BAD\n")]);
    let run = review(&repo, "--base main").0;
    assert_eq!(
        (
            run.places(2),
            run.json()["coverage"]["reviewed"].as_array().unwrap().len()
        ),
        (vec!["z:1".into()], 311)
    );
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
        run(&mut aicr(&repo, "review --format json")).places(1),
        ["across:1", "after:1", "mark:1"]
    );
}

/// Why the report lists `path` as not read.
#[track_caller]
pub fn reason_for_skipping(run: &Run, path: &str) -> String {
    let report = run.json();
    let skipped = report["coverage"]["skipped"].as_array().unwrap();
    let file = skipped.iter().find(|file| file["path"] == path);
    let file = file.unwrap_or_else(|| panic!("{path} is not skipped: {}", report["coverage"]));
    file["reason"].as_str().unwrap().to_owned()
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
    let (run, _) = review(&repo, "--base main");
    assert_eq!(run.code, 0);
    assert_eq!(run.json()["coverage"]["reviewed"], json!([]));
    assert_eq!(reason_for_skipping(&run, "new.png"), "binary");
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
    let patch = repo.git("diff --unified=0 main") + "\n";
    std::fs::write(repo.home().join("p"), patch).unwrap();

    for change in ["--base main", "--patch ../home/p"] {
        let (run, _) = review(&repo, change);
        assert_eq!(run.statuses(), ["error", "error"]);
        for path in ["edited.sql", "moved.csv", "new.py"] {
            assert!(reason_for_skipping(&run, path).contains("Git LFS pointer"));
        }
    }
}

#[test]
fn a_moved_lfs_pointer_is_known_without_an_attribute() {
    let repo = repo_with(&[("old.csv", &lfs_pointer("1"))]);
    repo.git("mv old.csv new.csv");
    let (run, _) = review(&repo, "");
    assert!(reason_for_skipping(&run, "new.csv").contains("Git LFS pointer"));
}

#[test]
fn a_deleted_lfs_pointer_is_told_of_and_passes() {
    let repo = repo_with(&[("old.csv", &lfs_pointer("1"))]);
    repo.git("rm -q old.csv");
    let (run, asked) = review(&repo, "");
    assert_eq!(run.statuses(), ["success", "success"]);
    assert!(asked.contains(r#""old.csv" (deleted)"#), "{asked}");
    assert!(reason_for_skipping(&run, "old.csv").starts_with("deleted"));
}

#[test]
fn code_cannot_hide_behind_an_lfs_pointer() {
    let repo = repo_with(&[]);
    repo.commit(&[("after.png", &(lfs_pointer("1") + "BAD\n"))]);
    expect(&repo, "--base main", &["after.png:4"]);

    let padding = "\n".repeat(1_024);
    repo.commit(&[("after.png", &(lfs_pointer("1") + &padding + "BAD\n"))]);
    assert_eq!(
        review(&repo, "--base main").0.statuses(),
        ["error", "error"]
    );
}
