//! The code that a conversation is shown about some findings.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aicr_results::Ground;

use crate::change::document::{Document, Numbers};
use crate::claim::Claim;
use crate::plan::Plan;
use crate::text::{push_line, quoted};

/// Lines of the diff that are shown on either side of a finding.
const SURROUNDINGS: usize = 20;

/// Some lines of a document.
#[derive(Clone)]
struct Place<'p> {
    document: &'p Document<'p>,
    lines: Range<usize>,
}

/// The diff around each of `findings`, and then what that lacks of the `grounds`.
pub(crate) fn about<'c>(
    plan: &Plan<'_>,
    findings: impl Iterator<Item = &'c Claim>,
    grounds: &[Ground],
) -> String {
    let mut text = String::from("\n# Code\n");
    let mut shown = BTreeSet::new();
    for Place { document, lines } in surroundings(plan, findings) {
        document.render(lines.clone(), Numbers::Shown, &mut text);
        let after_the_change = document.lines(lines).filter(|line| !line.is_removed());
        shown.extend(after_the_change.map(|line| (document.file.path.as_str(), line.number)));
    }

    if !grounds.is_empty() {
        push_grounds(grounds, &shown, &mut text);
    }
    text
}

/// Names each of `grounds`, and adds their lines that are not `shown` yet.
fn push_grounds(grounds: &[Ground], shown: &BTreeSet<(&str, u32)>, text: &mut String) {
    text.push_str("\n# Code that may bear on this\n");
    let mut unshown: BTreeMap<&str, BTreeMap<u32, &str>> = BTreeMap::new();
    for ground in grounds {
        push_line(
            text,
            "- ",
            &format!("{} line {}", quoted(&ground.path), ground.lines),
        );
        for (number, line) in (ground.lines.start()..).zip(ground.code.lines()) {
            if !shown.contains(&(ground.path.as_str(), number)) {
                unshown
                    .entry(&ground.path)
                    .or_default()
                    .insert(number, line);
            }
        }
    }
    for (path, lines) in unshown {
        push_line(text, "", &format!("{} after the change:", quoted(path)));
        for (number, line) in lines {
            push_line(text, &format!("{number} "), line);
        }
    }
}

fn surroundings<'p, 'c>(
    plan: &'p Plan<'_>,
    findings: impl Iterator<Item = &'c Claim>,
) -> Vec<Place<'p>> {
    let mut places = vec![];
    for finding in findings {
        if let Some(document) = plan.documents.find(&finding.path, finding.criterion) {
            let lines = finding.lines.clone().unwrap_or_default();
            places.push(Place { document, lines });
        }
    }
    places.sort_by_key(|place| (&place.document.file.path, place.lines.start));
    let are_close = |place: &Place<'_>, next: &Place<'_>| {
        std::ptr::eq(place.document, next.document)
            && next.lines.start <= place.lines.end + 2 * SURROUNDINGS
    };
    places.chunk_by(are_close).flat_map(around).collect()
}

/// What to show for places of one document that lie close together.
fn around<'p>(places: &[Place<'p>]) -> Vec<Place<'p>> {
    const CROWDED_BYTES_PER_LINE: usize = 400;
    let Some(Place { document, lines }) = places.first() else {
        return vec![];
    };
    let end = places
        .iter()
        .map(|place| place.lines.end)
        .max()
        .unwrap_or(0);
    let end = (end + SURROUNDINGS).min(document.all().end);
    let lines = lines.start.saturating_sub(SURROUNDINGS)..end;
    // An enormous neighbouring line must not crowd out the findings.
    if document.bytes(lines.clone()) > CROWDED_BYTES_PER_LINE * lines.len() {
        return places.to_vec();
    }
    vec![Place { document, lines }]
}
