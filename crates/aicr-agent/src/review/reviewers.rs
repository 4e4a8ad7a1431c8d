//! Suggests the people who wrote the lines that a change touches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::{ops::RangeInclusive, time::Duration};

use aicr_diff::{FileChange, LineKind};
use aicr_git::{Authorship, Person, Snapshot};
use aicr_results::{Reviewer, count};
use futures_util::{StreamExt, stream};
use tokio::{sync::oneshot, time::sleep};

use crate::change::Change;
use crate::digest::digest;
use crate::stored::cache::Cache;

const MAX_REVIEWERS: usize = 3;
const MAX_FILES: usize = 40;
const MAX_RANGES: usize = 1_000;
/// Blame gets as long as the model takes, and this long at least.
const LEAST_TIME: Duration = Duration::from_secs(2);
const YEAR: f64 = 365.0 * 24.0 * 3_600.0;

/// `judged` ends when the model is done.
pub(crate) async fn suggest(
    change: &Change,
    cache: Option<&Cache>,
    judged: oneshot::Receiver<()>,
) -> Vec<Reviewer> {
    let Some(snapshot) = &change.snapshot else {
        return vec![];
    };
    // How far blame gets depends on timing, and the same commit should suggest the same people.
    let key = digest(&format!(
        "reviewers {} {}",
        snapshot.base_id(),
        snapshot.head_id()
    ));
    if let Some(cache) = cache
        && let Some(reviewers) = cache.get(&key).await
    {
        return reviewers;
    }
    let Ok(authors) = snapshot.prepare_blame().await else {
        return vec![];
    };

    let blames: Vec<_> = files_to_blame(change)
        .into_iter()
        .map(|file| blame(snapshot, file))
        .collect();
    let out_of_time = async { tokio::join!(sleep(LEAST_TIME), judged) };
    let lines: Vec<Blamed<'_>> = stream::iter(blames)
        .buffer_unordered(2)
        .take_until(out_of_time)
        .concat()
        .await;

    let reviewers = rank(lines, &authors);
    if let Some(cache) = cache {
        // A suggestion that is not stored is only worked out again.
        let _ = cache.put(key, serde_json::json!(reviewers)).await;
    }
    reviewers
}

/// Those with a past, the ones that lose the most lines first.
fn files_to_blame(change: &Change) -> Vec<&FileChange> {
    let mut files = vec![];
    for file in &change.files {
        let has_old_lines = file.old_path().is_some() && !file.lines.is_empty();
        if has_old_lines && change.left_out(&file.path).is_none() {
            files.push(file);
        }
    }
    files.sort_by_cached_key(|file| Reverse(file.removed().count()));
    files.truncate(MAX_FILES);
    files
}

/// A line of the base that the diff shows.
struct Blamed<'a> {
    authorship: Authorship,
    path: &'a str,
    is_changed: bool,
}

async fn blame<'a>(snapshot: &Snapshot, file: &'a FileChange) -> Vec<Blamed<'a>> {
    let changed: BTreeSet<u32> = file.removed().map(|line| line.old).collect();
    let old_path = file.old_path().unwrap_or(&file.path);
    let authorships = snapshot.blame(old_path, &old_ranges(file)).await;
    let mut lines = vec![];
    for authorship in authorships.unwrap_or_default() {
        lines.push(Blamed {
            is_changed: changed.contains(&authorship.line),
            authorship,
            path: &file.path,
        });
    }
    lines
}

/// The numbers of the base's lines that the diff shows.
fn old_ranges(file: &FileChange) -> Vec<RangeInclusive<u32>> {
    let old_lines = file
        .lines
        .iter()
        .filter(|line| line.kind != LineKind::Added);
    let numbers: Vec<u32> = old_lines.map(|line| line.old).collect();
    numbers
        .chunk_by(|number, next| number + 1 == *next)
        .filter_map(|run| Some(*run.first()?..=*run.last()?))
        .take(MAX_RANGES)
        .collect()
}

/// What one person wrote.
#[derive(Default)]
struct Tally<'a> {
    /// The person as of their latest commit, and that commit.
    person: Person,
    commit: String,
    score: f64,
    changed_lines: usize,
    nearby_lines: usize,
    lines_by_path: BTreeMap<&'a str, usize>,
}

/// The best people to ask, apart from bots and the change's own `authors`.
fn rank(mut lines: Vec<Blamed<'_>>, authors: &HashSet<String>) -> Vec<Reviewer> {
    lines.retain(|line| {
        let person = &line.authorship.author;
        !authors.contains(&person.email) && !is_bot(person)
    });
    lines.sort_by_key(|line| (line.authorship.time, line.path, line.authorship.line));
    let newest = lines.last().map_or(0, |line| line.authorship.time);
    let mut by_email: BTreeMap<String, Tally<'_>> = BTreeMap::new();
    for line in lines {
        let email = line.authorship.author.email.clone();
        by_email.entry(email).or_default().add(line, newest);
    }
    let mut tallies: Vec<Tally<'_>> = by_email.into_values().collect();
    tallies.sort_by(|a, b| b.score.total_cmp(&a.score));
    tallies.truncate(MAX_REVIEWERS);
    tallies.into_iter().map(Tally::into_reviewer).collect()
}

impl<'a> Tally<'a> {
    /// A changed line counts three times a neighbouring one, and half as much for each year by
    /// which it is older than the `newest`.
    fn add(&mut self, line: Blamed<'a>, newest: i64) {
        let years = newest.saturating_sub(line.authorship.time) as f64 / YEAR;
        let weight = 0.5_f64.powf(years);
        if line.is_changed {
            self.changed_lines += 1;
            self.score += 3.0 * weight;
        } else {
            self.nearby_lines += 1;
            self.score += weight;
        }
        *self.lines_by_path.entry(line.path).or_default() += 1;
        self.person = line.authorship.author;
        self.commit = line.authorship.commit;
    }

    fn into_reviewer(self) -> Reviewer {
        Reviewer {
            reason: self.reason(),
            name: self.person.name,
            email: self.person.email,
            commit: self.commit.parse().ok(),
            login: None,
        }
    }

    fn reason(&self) -> String {
        let lines = match (self.changed_lines, self.nearby_lines) {
            (0, nearby) => format!("{} near the change", count(nearby, "line")),
            (changed, 0) => format!("{changed} of the changed lines"),
            (changed, nearby) => format!("{changed} of the changed lines and {nearby} near them"),
        };
        let busiest = self.lines_by_path.iter().max_by_key(|(_, lines)| **lines);
        let path = busiest.map_or("", |(path, _)| path);
        if self.lines_by_path.len() > 1 {
            format!("wrote {lines}, most in `{path}`")
        } else {
            format!("wrote {lines}, in `{path}`")
        }
    }
}

fn is_bot(person: &Person) -> bool {
    let mailbox = person.email.split('@').next().unwrap_or_default();
    is_bot_name(&person.name.to_lowercase()) || is_bot_name(mailbox)
}

fn is_bot_name(name: &str) -> bool {
    const NAMES: [&str; 6] = [
        "bot",
        "dependabot",
        "renovate",
        "renovatebot",
        "jenkins-ci",
        "github-actions",
    ];
    const ENDINGS: [&str; 4] = ["[bot]", "-bot", "_bot", " bot"];
    NAMES.contains(&name) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
