//! Finds an earlier finding's code in a later version of the change.

use aicr_diff::Content;

use crate::anchor::quote::find_quote;
use crate::change::document::Document;
use crate::claim::Claim;
use crate::plan::Plan;

/// The finding where its code is now, unless the criterion is known to read that code no more.
pub(crate) fn follow(plan: &Plan<'_>, finding: &Claim) -> Option<Claim> {
    let own = plan.documents.find(&finding.path, finding.criterion);
    if let Some(own) = own {
        if matches!(own.file.content, Content::Unreadable(_)) {
            return Some(finding.clone());
        }
        // Only a finding that another file causes can lie in a file that its criterion does not
        // read.
        if !finding.is_cross_file && !own.criteria.contains(&finding.criterion) {
            return None;
        }
    }
    own.and_then(|own| in_own_file(own, finding))
        .or_else(|| in_another_file(plan, finding))
}

fn in_own_file(document: &Document<'_>, finding: &Claim) -> Option<Claim> {
    match finding.lines.clone() {
        Some(lines) if document.code(lines.clone()) != finding.code => find_code(document, finding),
        _ => Some(finding.clone()),
    }
}

/// The file may have been renamed, or the code moved.
fn in_another_file(plan: &Plan<'_>, finding: &Claim) -> Option<Claim> {
    let mut candidates = plan
        .documents
        .to_judge()
        .filter(|document| document.criteria.contains(&finding.criterion));
    let Some(first_line) = finding.code.lines().next().map(str::trim) else {
        let renamed = candidates.find(|it| it.file.old_path() == Some(&finding.path))?;
        return Some(Claim {
            path: renamed.file.path.clone(),
            ..finding.clone()
        });
    };
    let changes_that_line = |document: &&Document<'_>| {
        let mut lines = document.lines(document.all());
        lines.any(|line| line.is_changed() && line.text.trim() == first_line)
    };
    candidates
        .filter(changes_that_line)
        .find_map(|document| find_code(document, finding))
}

/// The finding at the place in `document` that has its code and is nearest to where it was.
fn find_code(document: &Document<'_>, finding: &Claim) -> Option<Claim> {
    let near = document.file.lines.get(finding.lines.as_ref()?.start);
    let hint = near.map(|line| i64::from(line.number()));
    let lines = find_quote(document, &[document.all()], &finding.code, hint, |_| false)?.lines;
    Some(Claim {
        path: document.file.path.clone(),
        code: document.code(lines.clone()),
        lines: Some(lines),
        ..finding.clone()
    })
}
