//! Where a forge takes a comment.

use std::collections::{BTreeSet, HashMap};

use aicr_diff::FileChange;
use aicr_results::{Finding, Fingerprint, Review, Side};

/// The findings whose lines lie within one hunk as forges show them.
pub fn commentable(review: &Review, files: &[FileChange]) -> BTreeSet<Fingerprint> {
    let by_path: HashMap<&str, &FileChange> = files.iter().map(|it| (&*it.path, it)).collect();
    let mut commentable = BTreeSet::new();
    for (finding, id) in review.fingerprinted() {
        let file = by_path.get(finding.path.as_str());
        if file.is_some_and(|file| shows(file, finding)) {
            commentable.insert(id);
        }
    }
    commentable
}

fn shows(file: &FileChange, finding: &Finding) -> bool {
    let lines = finding.lines.start()..=finding.lines.end();
    match finding.side {
        Side::New => file.shows(lines, false),
        // Forges disagree on what a renamed file's old side is called.
        Side::Old => file.old_path() == Some(&file.path) && file.shows(lines, true),
        Side::File => false,
    }
}
