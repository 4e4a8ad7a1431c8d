#![cfg(test)]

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
    let lines = |file: &FileChange| {
        file.added()
            .map(|l| format!("{}:{}:{}", file.path, l.new, l.text))
            .collect::<Vec<_>>()
    };
    parse(patch).unwrap().iter().flat_map(lines).collect()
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
            "From 1 Mon\nSubject: x\n\n- a list\n+ in a message\n---\n x | 2 +-\n\n{PATCH}-- \n2.34.1\n"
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

#[test]
fn damage_is_named_and_never_skipped() {
    let cases = [
        (
            format!("{PATCH}+two\n"),
            "line 19: this line belongs to no hunk",
        ),
        (
            format!("{PATCH}junk\n@@ -5 +5 @@\n-a\n+b\n"),
            "line 20: this line belongs to no hunk",
        ),
        (
            PATCH.replace("+one\n", ""),
            "line 17: the patch ends inside a hunk",
        ),
        (
            PATCH.replace("\n a\n", "\n a\nwrapped\n"),
            "line 7: this line does not fit",
        ),
        (
            PATCH.replace("@@ -0,0 +1 @@\n+one\n", ""),
            "line 16: the lines of `new.txt` are missing",
        ),
        (
            PATCH.replace("+1 @@", "+x @@"),
            "line 17: not a hunk header",
        ),
        (PATCH.repeat(2), "`src/my app.py` is changed twice"),
        (
            format!("Only in b: x\n{PATCH}"),
            "line 1: a file's content is missing",
        ),
        (
            PATCH.replace('\n', "\r"),
            "its lines end in a lone carriage return",
        ),
        (
            "--- a/x\n+++ /dev/null\n@@ -1 +1 @@\n-a\n+b\n".to_owned(),
            "line 5: `x` is added or deleted, but",
        ),
        (
            "--- /dev/null\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n".to_owned(),
            "line 5: `x` is added or deleted, but",
        ),
        (
            "diff --cc x\n".to_owned(),
            "line 1: this is the combined diff",
        ),
        (
            "\u{1b}[1mdiff --git a/x b/x\n".to_owned(),
            "this is not a unified diff",
        ),
        ("\n".repeat(4_000_001), "the diff is over the limit"),
    ];
    for (patch, expected) in cases {
        let error = parse(patch.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    assert_eq!(parse(b" \n"), Ok(vec![]));
}

#[test]
fn quoted_names_are_read() {
    let patch = "diff --git a/x \"b/\\346\\227\\245\\t\\\"\\\\\\377\"\nrename from x\nrename to \"\\346\\227\\245\\t\\\"\\\\\\377\"\n";
    let file = parse(patch.as_bytes()).unwrap().remove(0);
    assert_eq!(
        (file.path.as_str(), file.kind),
        ("日\t\"\\\\xff", Kind::Renamed { from: "x".into() })
    );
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

#[test]
fn a_forge_shows_three_lines_around_a_change() {
    let context = " c\n".repeat(7);
    let patch =
        format!("--- x\n+++ x\n@@ -1,15 +1,15 @@\n+a\n{context}-b\n{context}@@ -40,0 +41 @@\n+d\n");
    let file = parse(patch.as_bytes()).unwrap().remove(0);
    assert_eq!(
        (1..50)
            .filter(|n| file.shows(*n..=*n, false))
            .collect::<Vec<_>>(),
        [1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 41]
    );
    assert!(file.shows(6..=11, false) && file.shows(8..=8, true));
    assert!(!file.shows(4..=6, false) && !file.shows(11..=41, false) && !file.shows(1..=1, true));
}

#[rustfmt::skip]
const PARTS: [&str; 22] = [
    "diff --git ", "a/é b/é\n", "--- a/x\n+++ b/x\n", "--- ", "+++ ", "/dev/null\n", "@@ -0,0 +1 @@\n", "@@ -4294967295,1 +1,0 @@\n",
    "@@ -", "+", "-", " ", "\n", "\r", "\0", "\"", "\\", "\\377", "é", "rename to ", "index 1..2\n", "Binary files a and b differ\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_jumble_is_refused_or_has_only_named_files(parts in prop::collection::vec(prop::sample::select(&PARTS[..]), 0..24)) {
        prop_assert!(parse(parts.concat().as_bytes()).iter().flatten().all(|file| !file.path.is_empty()));
    }

    #[test]
    fn a_damaged_patch_loses_no_added_line_unnoticed(at in 0..PATCH.len(), cut in 0..12_usize, junk in "[-+@ \\\\\n\"0-9a]{0,4}") {
        let mut patch = PATCH.as_bytes().to_vec();
        patch.splice(at..(at + cut).min(patch.len()), junk.bytes());
        if let Ok(files) = parse(&patch) && patch.ends_with(b"\n+one\n") {
            prop_assert!(files.iter().flat_map(FileChange::added).any(|line| &*line.text == "one"));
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
    let patch = "--- a/x\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+target\n";
    let [file] = <[_; 1]>::try_from(parse(patch.as_bytes()).unwrap()).unwrap();
    assert!(file.shows(1..=2, true) && file.shows(1..=1, false) && !file.shows(3..=3, true));
}
