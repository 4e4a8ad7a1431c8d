//! A file's diff with more or fewer lines in view.

#![cfg(test)]

use std::collections::BTreeSet;

use aicr_diff::{FileChange, LineKind};

const NEW: [&str; 7] = ["a", "B", "C", "d", "e", "f", "h"];

/// From `a b d e f g h` to [`NEW`].
fn file() -> FileChange {
    let patch = "--- a/x\n+++ b/x\n@@ -2 +2,2 @@\n-b\n+B\n+C\n@@ -6 +6,0 @@ f\n-g\n";
    aicr_diff::parse(patch.as_bytes()).unwrap().remove(0)
}

/// Each hunk's lines as `OLD NEW TEXT`.
fn hunks(file: &FileChange) -> Vec<Vec<String>> {
    let mut hunks: Vec<Vec<String>> = vec![];
    for (index, line) in file.lines.iter().enumerate() {
        if file.hunks.iter().any(|hunk| hunk.start == index) {
            hunks.push(vec![]);
        }
        let text = format!("{} {} {}", line.old, line.new, line.text);
        hunks.last_mut().unwrap().push(text);
    }
    hunks
}

#[test]
fn further_context_is_numbered_in_both_versions() {
    let widened = file().widened(&NEW, &BTreeSet::from([1, 4, 7, 99]));
    let first = vec!["1 1 a", "2 2 b", "3 2 B", "3 3 C", "3 4 d"];
    assert_eq!(hunks(&widened), [first, vec!["6 7 g", "7 7 h"]]);
}

#[test]
fn hunks_that_come_to_touch_are_joined() {
    let widened = file().widened(&NEW, &(1..=7).collect());
    assert_eq!(widened.hunks.len(), 1);
    assert_eq!(widened.lines.len(), 9);
}

#[test]
fn a_hunk_goes_with_its_last_line() {
    let only_added = file().abridged(|_, line| (line.kind == LineKind::Added).then(|| "x".into()));
    assert_eq!(hunks(&only_added), [["3 2 x", "3 3 x"]]);
}

#[test]
fn lines_on_either_side_of_a_gap_are_in_different_hunks() {
    let abridged = file().abridged(|index, line| (index != 1).then(|| line.text.clone()));
    assert_eq!(hunks(&abridged), [["2 2 b"], ["3 3 C"], ["6 7 g"]]);
}
