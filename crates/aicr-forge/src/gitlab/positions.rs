//! Where a comment goes in a merge request's diff.

use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::DiffRefs;
use crate::LineComment;
use crate::api::without_nulls;

#[derive(Deserialize)]
pub(super) struct FileDiff {
    old_path: String,
    new_path: String,
    /// Its hunks. GitLab leaves out those of a large file.
    #[serde(default)]
    diff: String,
}

/// It is on the last of its lines. GitLab wants both paths, and both numbers of an unchanged line.
pub(super) fn position(comment: &LineComment, refs: &DiffRefs, files: &[FileDiff]) -> Value {
    let file = files.iter().find(|file| file.new_path == comment.path);
    let hunks = file.map_or("", |file| &file.diff);
    let line = Some(comment.lines.end());
    let (old_line, new_line) = if comment.is_on_removed {
        let both = unchanged_lines(hunks).find(|(old, _)| Some(*old) == line);
        (line, both.map(|(_, new)| new))
    } else {
        let both = unchanged_lines(hunks).find(|(_, new)| Some(*new) == line);
        (both.map(|(old, _)| old), line)
    };
    without_nulls(json!({
        "position_type": "text",
        "base_sha": refs.base_sha,
        "start_sha": refs.start_sha,
        "head_sha": refs.head_sha,
        "old_path": file.map_or(&comment.path, |file| &file.old_path),
        "new_path": comment.path,
        "old_line": old_line,
        "new_line": new_line,
    }))
}

/// The old and the new number of each.
fn unchanged_lines(hunks: &str) -> impl Iterator<Item = (u32, u32)> {
    let mut next = (0, 0);
    hunks.lines().filter_map(move |line| {
        let (old, new) = next;
        next = match line.as_bytes().first() {
            Some(b'@') => first_numbers(line)?,
            Some(b'-') => (old.saturating_add(1), new),
            Some(b'+') => (old, new.saturating_add(1)),
            Some(b' ') => (old.saturating_add(1), new.saturating_add(1)),
            _ => return None,
        };
        line.starts_with(' ').then_some((old, new))
    })
}

/// Reads `@@ -4,3 +5,6 @@`.
fn first_numbers(header: &str) -> Option<(u32, u32)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((start(old)?, start(new)?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn unchanged_lines_are_counted_on_both_sides() {
        let hunks = "@@ -1,3 +1,4 @@\n a\n-b\n+c\n+d\n e\n@@ -9 +10 @@ fn +1\n z\n\\ No newline\n";
        let lines: Vec<_> = super::unchanged_lines(hunks).collect();
        assert_eq!(lines, [(1, 1), (3, 4), (9, 10)]);
    }
}
