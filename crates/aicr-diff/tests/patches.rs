//! Patches as tools, editors and mailers leave them.
#![cfg(test)]

use std::ops::RangeInclusive;

use aicr_diff::{Content, FileChange, Kind, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PATCH: &str = "\
diff --git a/src/my app.py b/src/my app.py
index 1111111..2222222 100644
--- a/src/my app.py\t
+++ b/src/my app.py\t
@@ -4,3 +4,3 @@ def main():
 a
 
--- old
\\ No newline at end of file
+++ new é
\\ No newline at end of file
diff --git a/new.txt b/new.txt
new file mode 100644
index 0000000..3333333
--- /dev/null
+++ b/new.txt
@@ -0,0 +1 @@
+one
";

fn added(patch: &[u8]) -> Vec<String> {
    let mut lines = vec![];
    for file in parse(patch).unwrap() {
        for line in file.added() {
            lines.push(format!("{}:{}:{}", file.path, line.new, line.text));
        }
    }
    lines
}

#[test]
fn a_patch_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{FEFF}"
        .encode_utf16()
        .chain(PATCH.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let plain: String = PATCH
        .split_inclusive('\n')
        .filter(|l| !l.starts_with(['d', 'i', 'n']))
        .collect();
    let texts = [
        PATCH.to_owned(),
        PATCH.replace('\n', "\r\n"),
        format!("\u{FEFF}{PATCH}"),
        PATCH
            .replace("\n \n", "\n\n")
            .replace("\t\n", "\n")
            .trim_end()
            .to_owned(),
        PATCH.replace("a/", "").replace("b/", ""),
        PATCH.replace("a/", "i/").replace("b/", "w/"),
        format!(
            "From 1 Mon\nSubject: x\n\n- a list\n+ in a message\n\
             ---\n x | 2 +-\n\n{PATCH}-- \n2.34.1\n"
        ),
        format!("```diff\n{PATCH}```\n"),
        plain.replace("\t\n", "\t2027-01-01 00:00:00\n"),
    ];
    for patch in texts.iter().map(String::as_bytes).chain([utf16.as_slice()]) {
        assert_eq!(
            added(patch),
            ["src/my app.py:6:++ new é", "new.txt:1:one"],
            "{}",
            String::from_utf8_lossy(patch)
        );
    }
}

#[track_caller]
fn assert_refused(patch: &str, start: &str) {
    let error = parse(patch.as_bytes()).unwrap_err().to_string();
    assert!(error.starts_with(start), "{error}");
}

#[test]
fn a_damaged_hunk_is_named_and_never_skipped() {
    let extra_line = format!("{PATCH}+two\n");
    assert_refused(&extra_line, "line 19: this line belongs to no hunk");
    let stray_hunk = format!("{PATCH}junk\n@@ -5 +5 @@\n-a\n+b\n");
    assert_refused(&stray_hunk, "line 20: this line belongs to no hunk");
    let cut_off = PATCH.replace("+one\n", "");
    assert_refused(&cut_off, "line 17: the patch ends inside a hunk");
    let wrapped = PATCH.replace("\n a\n", "\n a\nwrapped\n");
    assert_refused(&wrapped, "line 7: this line does not fit");
    let no_hunk = PATCH.replace("@@ -0,0 +1 @@\n+one\n", "");
    assert_refused(&no_hunk, "line 16: the lines of `new.txt` are missing");
    let bad_header = PATCH.replace("+1 @@", "+x @@");
    assert_refused(&bad_header, "line 17: not a hunk header");
    for names in ["--- a/x\n+++ /dev/null", "--- /dev/null\n+++ b/x"] {
        let on_both_sides = format!("{names}\n@@ -1 +1 @@\n-a\n+b\n");
        assert_refused(&on_both_sides, "line 5: `x` is added or deleted, but");
    }
}

#[test]
fn what_is_not_one_whole_unified_diff_is_refused() {
    assert_refused(&PATCH.repeat(2), "`src/my app.py` is changed twice");
    let with_notice = format!("Only in b: x\n{PATCH}");
    assert_refused(&with_notice, "line 1: a file's content is missing");
    let lone_returns = PATCH.replace('\n', "\r");
    assert_refused(&lone_returns, "its lines end in a lone carriage return");
    assert_refused("diff --cc x\n", "line 1: this is the combined diff");
    let coloured = "\u{1b}[1mdiff --git a/x b/x\n";
    assert_refused(coloured, "this is not a unified diff");
    assert_refused(&"\n".repeat(4_000_001), "the diff is over the limit");
}

#[test]
fn white_space_changes_nothing() {
    assert_eq!(parse(b" \n"), Ok(vec![]));
}

#[test]
fn quoted_names_are_read() {
    let name = r#"\346\227\245\t\"\\\377"#;
    let patch = format!("diff --git a/x \"b/{name}\"\nrename from x\nrename to \"{name}\"\n");
    let file = parse(patch.as_bytes()).unwrap().remove(0);
    assert_eq!(file.path, "日\t\"\\\\xff");
    assert_eq!(file.kind, Kind::Renamed { from: "x".into() });
}

#[test]
fn source_shown_as_binary_is_unreadable() {
    let content = |name| {
        parse(format!("Binary files a/{name} and b/{name} differ\n").as_bytes())
            .unwrap()
            .remove(0)
            .content
    };
    assert_eq!(content("logo.png"), Content::Binary);
    assert!(matches!(content("run.sh"), Content::Unreadable(_)));
}

fn shows_new(file: &FileChange, lines: RangeInclusive<u32>) -> bool {
    file.shows(lines, false)
}

fn shows_removed(file: &FileChange, lines: RangeInclusive<u32>) -> bool {
    file.shows(lines, true)
}

#[test]
fn a_forge_shows_three_lines_around_a_change() {
    let context = " c\n".repeat(7);
    let patch =
        format!("--- x\n+++ x\n@@ -1,15 +1,15 @@\n+a\n{context}-b\n{context}@@ -40,0 +41 @@\n+d\n");
    let file = parse(patch.as_bytes()).unwrap().remove(0);
    let shown: Vec<_> = (1..50)
        .filter(|line| shows_new(&file, *line..=*line))
        .collect();
    assert_eq!(shown, [1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 41]);
    assert!(shows_new(&file, 6..=11));
    assert!(!shows_new(&file, 4..=6), "line 5 is not shown");
    assert!(!shows_new(&file, 11..=41), "they are in two hunks");
    assert!(shows_removed(&file, 8..=8));
    assert!(!shows_removed(&file, 1..=1), "line 1 is not removed");
}

const PARTS: [&str; 22] = [
    "diff --git ",
    "a/é b/é\n",
    "--- a/x\n+++ b/x\n",
    "--- ",
    "+++ ",
    "/dev/null\n",
    "@@ -0,0 +1 @@\n",
    "@@ -4294967295,1 +1,0 @@\n",
    "@@ -",
    "+",
    "-",
    " ",
    "\n",
    "\r",
    "\0",
    "\"",
    "\\",
    "\\377",
    "é",
    "rename to ",
    "index 1..2\n",
    "Binary files a and b differ\n",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_jumble_is_refused_or_has_only_named_files(
        parts in prop::collection::vec(prop::sample::select(&PARTS[..]), 0..24),
    ) {
        for file in parse(parts.concat().as_bytes()).unwrap_or_default() {
            prop_assert_ne!(file.path, "");
        }
    }

    #[test]
    fn a_damaged_patch_loses_no_added_line_unnoticed(
        at in 0..PATCH.len(),
        cut in 0..12_usize,
        junk in "[-+@ \\\\\n\"0-9a]{0,4}",
    ) {
        let mut patch = PATCH.as_bytes().to_vec();
        patch.splice(at..(at + cut).min(patch.len()), junk.bytes());
        if let Ok(files) = parse(&patch) && patch.ends_with(b"\n+one\n") {
            let mut added = files.iter().flat_map(FileChange::added);
            prop_assert!(added.any(|line| &*line.text == "one"), "{files:?}");
        }
    }
}

#[test]
fn a_part_that_is_in_disguise_is_refused() {
    let part = "--- a/b.py\n+++ b/b.py\n@@ -0,0 +1 @@\n+x\n";
    let indented = part.lines().map(|line| format!("  {line}\n")).collect();
    let disguises: [String; 2] = [indented, part.chars().flat_map(|c| ['\0', c]).collect()];
    for disguised in disguises {
        let error = parse(format!("{PATCH}{disguised}").as_bytes()).unwrap_err();
        assert!(
            error
                .to_string()
                .contains("indented, coloured or in another encoding"),
            "{error}"
        );
    }
}

#[test]
fn padding_is_no_part_of_a_name_and_utf_16_lines_are_not_read() {
    let files = parse(
        b"diff --git a/a.py b/a.py \n--- a/a.py \n+++ b/a.py \n@@ -0,0 +1 @@ \n+a\0=\0b\0;\0\n",
    )
    .unwrap();
    assert_eq!(files[0].path, "a.py");
    assert!(matches!(files[0].content, Content::Unreadable(_)));
}

#[test]
fn a_file_that_becomes_a_link_shows_both_its_versions() {
    let patch = "--- a/x\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n\
                 --- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+target\n";
    let [file] = <[_; 1]>::try_from(parse(patch.as_bytes()).unwrap()).unwrap();
    assert!(shows_removed(&file, 1..=2));
    assert!(shows_new(&file, 1..=1));
    assert!(!shows_removed(&file, 3..=3));
}
