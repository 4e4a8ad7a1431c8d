//! Tells one finding's code from other code that reads the same.

use std::collections::{BTreeMap, HashMap};

use aicr_agent::{Change, digest};
use aicr_diff::{FileChange, Line, LineKind};
use aicr_git::{FileText, Version};
use aicr_results::{Finding, Reviewed, Side, Site};
use serde_json::{Value, json};

use crate::outline::Outline;

/// Lines on either side of a finding that are part of its site.
const SURROUNDINGS: usize = 3;
/// Each is read from git. Findings in further files get no site.
const MAX_FILES: usize = 200;

/// The outline of each file on one side of the change, if it could be read.
type Outlines = BTreeMap<(String, Side), Option<Outline>>;

/// Gives a site to each finding that could be dismissed.
///
/// It is made of the text before masking, so that one password cannot be swapped for another.
pub async fn with_sites(reviewed: Reviewed, change: &Change) -> Reviewed {
    let files: HashMap<&str, &FileChange> = change.files.iter().map(|it| (&*it.path, it)).collect();
    let review = reviewed.review();
    let mut outlines = Outlines::new();
    for finding in review.findings.iter().filter(|it| it.side != Side::File) {
        let key = (finding.path.clone(), finding.side);
        if review.is_dismissible(finding)
            && outlines.len() < MAX_FILES
            && !outlines.contains_key(&key)
            && let Some(file) = files.get(finding.path.as_str())
        {
            outlines.insert(key, outline_of(change, file, finding.side).await);
        }
    }
    reviewed.with_sites(|finding| site_of(finding, files.get(finding.path.as_str())?, &outlines))
}

async fn outline_of(change: &Change, file: &FileChange, side: Side) -> Option<Outline> {
    let (version, path) = match side {
        Side::Old => (Version::Base, file.old_path().unwrap_or(&file.path)),
        _ => (Version::Head, file.path.as_str()),
    };
    match change.snapshot.as_ref()?.read_text(version, path).await {
        Ok(FileText::Text(text)) => Some(Outline::of(&text)),
        _ => None,
    }
}

fn site_of(finding: &Finding, file: &FileChange, outlines: &Outlines) -> Option<Site> {
    let mut headings = vec![];
    let code = if finding.side == Side::File {
        let has_blob = file.old_blob.is_some() || file.new_blob.is_some();
        has_blob.then(|| json!([file.old_blob, file.new_blob]))?
    } else {
        let outline = outlines.get(&(finding.path.clone(), finding.side))?;
        headings = outline.as_ref()?.headings_of(finding.lines.start());
        code_around(finding, file)?
    };
    let whole = json!([
        finding.criterion_id,
        finding.path,
        finding.side,
        headings,
        code
    ]);
    Some(Site {
        enclosure: digest(&headings.join("\n")),
        whole: digest(&whole.to_string()),
    })
}

fn code_around(finding: &Finding, file: &FileChange) -> Option<Value> {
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
