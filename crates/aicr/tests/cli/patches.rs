//! Patches from many tools. None may pass while it tells of a change that it does not hold.

use aicr_testkit::TestRepo;
use serde_json::json;

use crate::reviewing::{repo_with, review, save_patch};
use crate::support::*;

const CLEAN: &str = "diff -ru a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n@@ -1 +1 @@\n-one\n+two\n";
const DATED: &str = "--- a/m.py\t2020-01-01\n+++ b/m.py\t2020-01-02\n@@ -1 +1 @@\n-one\n+two\n";
const SVN_RULE: &str = "===================================================================";
const MAIL: &str = "From 1234567 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Tidy\n\nWhy.\n";

fn review_patch(repo: &TestRepo, patch: &str) -> Run {
    review(repo, save_patch(repo, patch))
}

/// What git prints, untrimmed.
fn output_of(repo: &TestRepo, args: &str) -> String {
    let output = repo.command("git").args(args.split(' ')).output();
    String::from_utf8_lossy(&output.unwrap().stdout).into_owned()
}

#[test]
fn a_notice_of_a_change_that_is_left_out_is_refused_wherever_it_stands() {
    let repo = repo_with(&[]);
    let notices = [
        "Only in b: new.py",
        "Nur in b: new.py.",
        "b のみに存在: new.py",
        "Common subdirectories: a/src and b/src",
        "File a/x is a regular file while file b/x is a directory",
        "Symbolic links a/link and b/link differ",
        "Binärdateien a/x und b/x sind verschieden.",
        "Files a/x and b/x differ",
        "diff: b/secret.py: Permission denied",
        "diff -r ac37759b2924 new.py",
        "Submodule lib f99f390..6183c15:\n  > Add a back door",
        "* Unmerged path x",
    ];
    for notice in notices {
        let patches = [
            format!("{notice}\n{CLEAN}"),
            format!("{CLEAN}{notice}\n"),
            format!("{DATED}{notice}\n"),
            format!("{MAIL}\n{notice}\n{CLEAN}"),
            format!("```diff\n{CLEAN}{notice}\n```\n"),
        ];
        for patch in patches {
            review_patch(&repo, &patch).refuses("a file's content is missing from the patch");
        }
    }
}

#[test]
fn an_english_notice_is_refused_beside_gits_files_too() {
    let repo = repo_with(&[]);
    let git_diff = CLEAN.replace("diff -ru", "diff --git");
    let patches = [
        format!("Only in b: new.py\n\n{git_diff}"),
        format!("{git_diff}\nOnly in b: new.py\n"),
        format!("{MAIL}\nOnly in b: new.py\n{git_diff}"),
    ];
    for patch in patches {
        review_patch(&repo, &patch).refuses("content is missing");
    }
}

#[test]
fn a_translated_notice_is_refused_above_a_file_without_its_command() {
    let patch = format!("Nur in b: new.py.\n{DATED}");
    review_patch(&repo_with(&[]), &patch).refuses("content is missing");
}

#[test]
fn a_part_that_is_not_unified_is_refused() {
    let repo = repo_with(&[]);
    let git_diff = CLEAN.replace("diff -ru", "diff --git");
    for part in ["1c1\n< x\n---\n> BAD\n", "0a1,2\n> BAD\n> BAD\n"] {
        for patch in [format!("{part}{git_diff}"), format!("{git_diff}{part}")] {
            review_patch(&repo, &patch).refuses("not a unified diff");
        }
    }
}

#[test]
fn an_introduction_and_a_translated_binary_notice_are_no_damage() {
    let repo = repo_with(&[]);
    let image = format!(
        "Index: x.png\n{SVN_RULE}\nKann nicht anzeigen: binär.\nsvn:mime-type = image/png\n"
    );
    for start in ["Here is my patch:\n", &image] {
        review_patch(&repo, &format!("{start}{DATED}")).exits_with(PASSED);
    }
}

#[test]
fn a_merge_that_is_shown_without_its_changes_is_refused() {
    let repo = repo_with(&[]);
    repo.commit(&[("a.py", "fine\n")]);
    repo.git("checkout -q main");
    repo.git("merge -q --no-ff --no-edit topic");
    review_patch(&repo, &output_of(&repo, "log -p HEAD~..")).refuses("this merge is shown without");
    let with_changes = output_of(&repo, "log -p --first-parent HEAD~..");
    review_patch(&repo, &with_changes).exits_with(PASSED);
}

#[test]
fn a_submodule_that_is_shown_as_a_diff_is_read() {
    let library = TestRepo::with_base(&[("a.py", "BAD\n")]);
    let repo = repo_with(&[]);
    repo.git(&format!(
        "submodule -q add {} lib",
        library.path().display()
    ));
    repo.commit(&[]);
    let patch = output_of(&repo, "show --submodule=diff");
    assert_eq!(review_patch(&repo, &patch).places(PATTERN), ["lib/a.py:1"]);
}

#[test]
fn the_advice_for_an_unknown_binary_works() {
    let author = repo_with(&[]);
    author.write("tool", b"\x7fELF\x02\x01\x01\0\0\0\0\0\n\xffa\0b\0c\0\n");
    author.commit(&[]);
    let reviewer = repo_with(&[("tool", "The patch does not apply to this.\n")]);
    let review_of = |command| review_patch(&reviewer, &output_of(&author, command));

    let without_bytes = review_of("diff main");
    assert_contains(&without_bytes.reason_for_skipping("tool"), "--binary");
    for command in ["diff --binary main", "diff --text main"] {
        assert_eq!(review_of(command).reason_for_skipping("tool"), "binary");
    }
    let deletion = review_of("diff --no-renames HEAD main");
    deletion.exits_with(PASSED);
    assert_starts_with(&deletion.reason_for_skipping("tool"), "deleted");
}

#[test]
fn a_commit_whose_submodule_is_shown_as_a_log_is_refused() {
    let repo = repo_with(&[]);
    repo.commit(&[("a.py", "fine\n")]);
    let submodule = format!("160000,{},lib", "1".repeat(40));
    repo.git(&format!("update-index --add --cacheinfo {submodule}"));
    repo.git("commit -q -m Submodule");
    for command in [
        "diff --submodule=log main HEAD",
        "log -p --submodule=log main..",
    ] {
        review_patch(&repo, &output_of(&repo, command)).refuses("content is missing");
    }
}

#[test]
fn a_patch_that_holds_fewer_files_than_its_diffstat_is_refused() {
    let stat = " m.py | 2 +-\n z.py | 1 +\n 2 files changed, 2 insertions(+), 1 deletion(-)\n";
    let patch = format!("{MAIL}---\n{stat}\n{CLEAN}");
    review_patch(&repo_with(&[]), &patch).refuses("lists 2 files, but it holds 1");
}

#[test]
fn an_encoded_attachment_is_refused() {
    let patch = format!("{MAIL}\n{CLEAN}{MAIL}Content-Transfer-Encoding: base64\n\nK0JBRAo=\n");
    review_patch(&repo_with(&[]), &patch).refuses("this part of the mail is encoded");
}

#[test]
fn a_file_that_is_named_without_its_content_leaves_no_verdict() {
    let repo = repo_with(&[]);
    let sections = [
        "diff -r ac37759b2924 x\nBinary file x has changed\n".to_owned(),
        "Binary files a/x and b/x differ\n".to_owned(),
        format!("Index: x\n{SVN_RULE}\n"),
        format!("Index: x\n{SVN_RULE}\nCannot display: file marked as a binary type.\n"),
    ];
    for section in sections {
        for patch in [format!("{section}{CLEAN}"), format!("{CLEAN}{section}")] {
            let run = review_patch(&repo, &patch);
            assert_eq!(run.verdicts(), "Pattern: error, Judged: error", "{patch}");
            assert_starts_with(&run.reason_for_skipping("x"), "the patch");
        }
    }
}

#[test]
fn a_well_known_binary_is_left_out() {
    let patch = format!("diff -r ac37759b2924 a.png\nBinary file a.png has changed\n{CLEAN}");
    let run = review_patch(&repo_with(&[]), &patch);
    run.exits_with(PASSED);
    assert_eq!(run.reason_for_skipping("a.png"), "binary");
}

#[test]
fn a_patch_cannot_make_its_own_files_binary() {
    let author = repo_with(&[]);
    author.commit(&[(".gitattributes", "*.conf -diff\n"), ("app.conf", "BAD\n")]);
    let withheld = output_of(&author, "diff main");
    let with_bytes = output_of(&author, "diff --binary main");

    let reviewer = repo_with(&[]);
    assert_eq!(
        review_patch(&reviewer, &withheld).verdicts(),
        "Pattern: error, Judged: error"
    );
    assert_eq!(
        review_patch(&reviewer, &with_bytes).places(PATTERN),
        ["app.conf:1"]
    );
    assert_eq!(
        review_patch(&author, &withheld).places(PATTERN),
        ["app.conf:1"]
    );
}

#[test]
fn the_bytes_in_a_patch_count_for_more_than_a_name() {
    let author = repo_with(&[]);
    author.write("table", b"\0\x01\x02\x03\xff\0\0\x04");
    author.commit(&[
        (".gitattributes", "*.png binary\n"),
        ("script.png", "BAD\n"),
    ]);
    let patch = output_of(&author, "diff --binary main");

    // It does not apply here, so only the patch can tell.
    let run = review_patch(&repo_with(&[(".gitattributes", "# Other\n")]), &patch);
    assert_eq!(run.reason_for_skipping("table"), "binary");
    assert_contains(&run.reason_for_skipping("script.png"), "`--text`");
}

#[test]
fn subversions_properties_are_read() {
    let patch = format!(
        "Index: m.py\n{SVN_RULE}\n--- m.py\t(revision 1)\n+++ m.py\t(working copy)\n\
         @@ -1 +1 @@\n-one\n+two\n\n\
         Property changes on: m.py\n___________________\nAdded: svn:eol-style\n\
         ## -0,0 +1 ##\n+native\n\\ No newline at end of property\n\
         Index: .\n{SVN_RULE}\n--- .\t(revision 1)\n+++ .\t(working copy)\n\n\
         Property changes on: .\n___________________\nModified: svn:externals\n\
         ## -1 +1,2 ##\n ^/lib lib\n+^/other other\n"
    );
    let repo = repo_with(&[]);
    let run = review_patch(&repo, &patch);
    run.exits_with(PASSED);
    assert_eq!(run.json()["coverage"]["reviewed"], json!(["m.py", "."]));

    let run = review_patch(&repo, &patch.replace("^/other", "^/BAD"));
    assert_eq!(run.places(PATTERN), [".:2"]);
}

/// Its change has one fault, in `a.py`, and a commit message that looks like parts of a patch.
fn repo_with_a_misleading_message() -> TestRepo {
    let repo = repo_with(&[]);
    repo.write("logo.png", b"\x89PNG\0\0\0\0\x01\x02\xff\xfe");
    repo.commit(&[("a.py", "BAD\n")]);
    let message = "Tidy\n\n- A list\nOnly in tests: this.\n```\ndiff -u x y\n```\n a | 1 b\n";
    repo.git_args(&["commit", "-q", "--amend", "-m", message]);
    repo.git("tag -a v1 -m Release");
    repo
}

#[test]
fn gits_messages_diffstats_and_signatures_are_passed_over() {
    let repo = repo_with_a_misleading_message();
    let commands = [
        "diff-tree -p HEAD",
        "show v1",
        "show --format=%an:%s",
        "log -p --format=%H main..",
        "request-pull -p main . topic",
        "format-patch -1 --stdout --base=main",
        "format-patch -1 --stdout --attach",
        "format-patch -1 --stdout --inline --no-stat",
        "format-patch -1 --stdout --cover-letter --signature=Goodbye",
        "show --stat --summary --patch --format=fuller",
        "show --oneline",
        "diff --raw --numstat --stat --patch main",
    ];
    for command in commands {
        let patch = output_of(&repo, command);
        assert_eq!(
            review_patch(&repo, &patch).places(PATTERN),
            ["a.py:1"],
            "{patch}"
        );
    }
}

#[test]
fn what_other_tools_and_people_put_around_a_patch_is_passed_over() {
    let repo = repo_with_a_misleading_message();
    let diff = output_of(&repo, "diff main");
    let plain_diff = "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+BAD\n";
    let patches = [
        format!("# HG changeset patch\n# User a\nTidy\n\n{diff}"),
        format!("Description: Tidy\n up\nLast-Update: 2026-01-01\n{diff}"),
        format!("Here it is:\n```diff\n{diff}```\nThanks.\n"),
        format!("Fix the build.\n\nUpstream-Status: Pending\n\n{diff}"),
        format!("$OpenBSD$\n\nFix the build.\n{diff}"),
        format!("### Eclipse Workspace Patch 1.0\n#P shop\n{diff}"),
        format!("Index: a.py\nIDEA additional info:\n<+>UTF-8\n==========\n{diff}"),
        format!("{diff}_______________\ndev mailing list\n"),
        format!("Fix it\nIndex: a.py\n{SVN_RULE}\n{plain_diff}"),
        format!("Fix it.\n\ndiff -ruN a/a.py b/a.py\n{plain_diff}\nThanks.\n"),
        diff.replace('\n', "  \n"),
    ];
    for patch in patches {
        assert_eq!(
            review_patch(&repo, &patch).places(PATTERN),
            ["a.py:1"],
            "{patch}"
        );
    }
}
