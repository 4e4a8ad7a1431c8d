//! Tells one finding's code from other code that reads the same.

use std::collections::HashMap;

use aicr_agent::digest;
use aicr_diff::{FileChange, Line, LineKind};
use aicr_results::{Finding, Side, Site};
use serde_json::{Value, json};

/// Lines on either side of a finding that are part of its site.
const SURROUNDINGS: usize = 3;

/// Gives the site of a finding in `files`, for [`Reviewed::with_sites`](aicr_results::Reviewed).
///
/// It is made of the text before masking, so that one password cannot be swapped for another.
pub fn sites_in(files: &[FileChange]) -> impl Fn(&Finding) -> Option<Site> {
    let by_path: HashMap<&str, &FileChange> = files.iter().map(|it| (&*it.path, it)).collect();
    move |finding| {
        let code = code_around(finding, by_path.get(finding.path.as_str())?)?;
        let site = json!([finding.criterion_id, finding.path, finding.side, code]);
        Some(Site(digest(&site.to_string())))
    }
}

fn code_around(finding: &Finding, file: &FileChange) -> Option<Value> {
    if finding.side == Side::File {
        let has_blob = file.old_blob.is_some() || file.new_blob.is_some();
        return has_blob.then(|| json!([file.old_blob, file.new_blob]));
    }
    let is_removed = finding.side == Side::Old;
    let own = file.indexes_of(finding.lines.start()..=finding.lines.end(), is_removed)?;
    // What takes the place of removed lines is part of what was dismissed.
    let counts = |line: &&Line| is_removed || line.kind != LineKind::Removed;
    let text = |line: &Line| line.text.trim().to_owned();
    let before = file.lines.get(..own.start)?.iter().rev().filter(counts);
    let after = file.lines.get(own.end..)?.iter().filter(counts);
    Some(json!([
        Vec::from_iter(before.take(SURROUNDINGS).map(text)),
        Vec::from_iter(file.lines.get(own)?.iter().filter(counts).map(text)),
        Vec::from_iter(after.take(SURROUNDINGS).map(text)),
    ]))
}
