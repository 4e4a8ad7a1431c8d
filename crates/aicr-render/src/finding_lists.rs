//! The summary's folded lists: of findings that stand, of notes, and of dismissed findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, CriterionResult, Finding, Fingerprint, Review, count};

use crate::line::dismissed_by;
use crate::text::{code, details, first_few, prose};

/// A list that has less room than this is left out.
const LEAST_ROOM: usize = 200;

type Results<'a> = BTreeMap<CriterionId, &'a CriterionResult>;

struct Place<'a> {
    finding: &'a Finding,
    is_commented: bool,
}

/// The findings that stand come first, and the other lists get the room that is left.
pub(crate) fn finding_lists(
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    room: usize,
) -> String {
    let mut standing = vec![];
    let mut notes = vec![];
    let mut dismissed = vec![];
    for (finding, id) in review.fingerprinted() {
        let list = match finding.dismissal {
            Some(_) => &mut dismissed,
            None if finding.note => &mut notes,
            None => &mut standing,
        };
        list.push(Place {
            finding,
            is_commented: commented.contains(&id),
        });
    }

    let results: Results<'_> = review.criteria.iter().map(|it| (it.id, it)).collect();
    let mut text = String::new();
    for (noun, places) in [
        ("finding", standing),
        ("note", notes),
        ("dismissed finding", dismissed),
    ] {
        let room = room.saturating_sub(text.len());
        if room >= LEAST_ROOM {
            let label = count(places.len(), noun);
            text += &details(&label, items(places, &results), room);
        }
    }
    text
}

/// One item for each distinct message, with all its places.
fn items(places: Vec<Place<'_>>, results: &Results<'_>) -> Vec<String> {
    let mut by_message: BTreeMap<_, Vec<Place<'_>>> = BTreeMap::new();
    for place in places {
        let finding = place.finding;
        let dismissal = finding.dismissal.as_ref().map(dismissed_by);
        let message = (
            finding.severity,
            finding.criterion_id,
            &finding.message,
            dismissal,
        );
        by_message.entry(message).or_default().push(place);
    }
    let mut groups: Vec<Vec<Place<'_>>> = by_message.into_values().collect();
    for places in &mut groups {
        places.sort_by_key(|place| place.is_commented);
    }
    groups.sort_by_key(|places| {
        let first = places.first()?;
        let finding = first.finding;
        let severity = Reverse(finding.severity);
        Some((first.is_commented, severity, &finding.path, finding.lines))
    });
    let items = groups.iter().filter_map(|places| item(places, results));
    items.collect()
}

fn item(places: &[Place<'_>], results: &Results<'_>) -> Option<String> {
    let first = places.first()?.finding;
    let result = results.get(&first.criterion_id);
    let title = prose(result.map_or("Finding", |it| &it.title), 200);
    let places = places.iter().map(|it| place_with_id(it.finding));
    let mut text = format!(
        "- **{title}** · {} · {}<br>{}",
        first.severity,
        first_few(places, 20),
        prose(&first.message, 600)
    );
    if let Some(dismissal) = &first.dismissal {
        text += &format!("<br>{}", dismissed_by(dismissal));
    }
    Some(text)
}

fn place_with_id(finding: &Finding) -> String {
    let place = code(&finding.place(), 300);
    match finding.id() {
        Some(id) => format!("{place} (id `{}`)", id.short()),
        None => place,
    }
}
