//! How people name a check or a finding.

use std::collections::BTreeSet;

use aicr_inherit::Effective;
use aicr_settings::{CheckIdentifier, CriterionId};

use super::refused::Refused;
use super::said::first_word;
use crate::fingerprint::Fingerprint;

/// What people put around a name.
const QUOTES: [char; 8] = ['`', '"', '\'', '*', '“', '”', '‘', '’'];
/// What people put between a name and their reason.
const SEPARATORS: [char; 7] = [' ', ':', ',', '.', '-', '–', '—'];

/// The checks that a bypass is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    /// That of this criterion.
    One(CriterionId),
    /// Each that blocks and is bypassable.
    All,
}

/// The check whose name, id or title `words` start with, and the words after that. The longest name
/// wins, since one title may be the start of another.
pub fn check_named<'a>(
    effective: &Effective,
    words: &'a str,
) -> Result<(Checks, &'a str), Refused> {
    let mut matches = vec![];
    let mut may_mean_all = true;
    for criterion in effective.enabled_criteria() {
        let title = criterion.title.as_str();
        may_mean_all &= !may_be_mistyped(title, words);
        let id = criterion.id.to_string();
        for name in [criterion.check_identifier().as_str(), &id, title] {
            matches.extend(after_name(words, name).map(|rest| (Checks::One(criterion.id), rest)));
        }
    }
    if may_mean_all {
        matches.extend(after_name(words, "all").map(|rest| (Checks::All, rest)));
    }
    if effective.has_overall_check() {
        let after = after_name(words, CheckIdentifier::overall().as_str());
        matches.extend(after.map(|rest| (Checks::All, rest)));
    }

    let longest = matches.iter().min_by_key(|(_, rest)| rest.len());
    let (checks, rest) = *longest.ok_or(Refused::UnknownCheck)?;
    if matches.iter().any(|it| it.1 == rest && it.0 != checks) {
        return Err(Refused::AmbiguousCheck);
    }
    Ok((checks, rest.trim_start_matches(SEPARATORS)))
}

/// A mistyped "All endpoints have tests" must not bypass everything.
fn may_be_mistyped(title: &str, words: &str) -> bool {
    let Some((title, rest)) = after_name(title, "all").zip(after_name(words, "all")) else {
        return false;
    };
    !words.starts_with("all") || bare(first_word(title).0) == bare(first_word(rest).0)
}

/// What follows `name` in `words`, if they start with it. Case and quotes play no part.
fn after_name<'a>(mut words: &'a str, name: &str) -> Option<&'a str> {
    for wanted in name.split_whitespace() {
        let (word, rest) = first_word(words);
        if word.is_empty() || bare(word) != bare(wanted) {
            return None;
        }
        words = rest;
    }
    Some(words)
}

fn bare(word: &str) -> String {
    let word = word.trim_end_matches([':', ',', '.']);
    word.replace(QUOTES, "").to_lowercase()
}

/// The one among `ids` whose short or whole id is `word`.
pub fn finding_named(ids: &BTreeSet<Fingerprint>, word: &str) -> Result<Fingerprint, Refused> {
    let word = bare(word);
    the_only(
        ids.iter()
            .copied()
            .filter(|id| id.short() == word || id.to_string() == word),
    )
}

/// The finding that `words` start with, or else the one whose `thread` they are in, and the words
/// after its id.
pub(super) fn finding_meant<'a>(
    ids: &BTreeSet<Fingerprint>,
    thread: &[Fingerprint],
    words: &'a str,
) -> Result<(Fingerprint, &'a str), Refused> {
    let (word, rest) = first_word(words);
    match finding_named(ids, word) {
        // A mistyped id must not fall back on the thread's own finding.
        Err(Refused::UnknownFinding) if !looks_like_an_id(word) => {
            let own = thread.iter().filter(|id| ids.contains(id));
            Ok((the_only(own.copied())?, words))
        }
        named => Ok((named?, rest.trim_start_matches(SEPARATORS))),
    }
}

fn looks_like_an_id(word: &str) -> bool {
    let word = bare(word);
    let is_short = (5..=7).contains(&word.len())
        && word.chars().all(|c| c.is_ascii_hexdigit())
        && word.contains(|c: char| c.is_ascii_digit());
    is_short || word.parse::<Fingerprint>().is_ok()
}

fn the_only(mut ids: impl Iterator<Item = Fingerprint>) -> Result<Fingerprint, Refused> {
    let id = ids.next().ok_or(Refused::UnknownFinding)?;
    match ids.next() {
        None => Ok(id),
        Some(_) => Err(Refused::AmbiguousFinding),
    }
}
