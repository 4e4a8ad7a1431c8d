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

    let mut files: Vec<&FileChange> = change
        .files
        .iter()
        .filter(|file| change.left_out(&file.path).is_none())
        .collect();
    files.retain(|file| file.old_path().is_some() && !file.lines.is_empty());
    files.sort_by_cached_key(|file| Reverse(file.removed().count()));
    let blames: Vec<_> = files
        .into_iter()
        .take(MAX_FILES)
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

struct Blamed<'a> {
    authorship: Authorship,
    path: &'a str,
    is_changed: bool,
}

async fn blame<'a>(snapshot: &Snapshot, file: &'a FileChange) -> Vec<Blamed<'a>> {
    let old: Vec<u32> = file
        .lines
        .iter()
        .filter(|line| line.kind != LineKind::Added)
        .map(|line| line.old)
        .collect();
    let runs = old
        .chunk_by(|a, b| a + 1 == *b)
        .filter_map(|run| Some(*run.first()?..=*run.last()?));
    let ranges: Vec<RangeInclusive<u32>> = runs.take(1_000).collect();
    let changed: BTreeSet<u32> = file.removed().map(|line| line.old).collect();
    let lines = snapshot
        .blame(file.old_path().unwrap_or(&file.path), &ranges)
        .await
        .unwrap_or_default();
    let blamed = |authorship: Authorship| Blamed {
        is_changed: changed.contains(&authorship.line),
        authorship,
        path: &file.path,
    };
    lines.into_iter().map(blamed).collect()
}

#[derive(Default)]
struct Tally<'a> {
    name: String,
    commit: String,
    score: f64,
    changed: usize,
    nearby: usize,
    by_path: BTreeMap<&'a str, usize>,
}

/// A changed line counts three times a neighbouring one, and half as much for each year of its age.
fn rank(mut lines: Vec<Blamed<'_>>, authors: &HashSet<String>) -> Vec<Reviewer> {
    lines.retain(|line| {
        !authors.contains(&line.authorship.author.email) && !is_bot(&line.authorship.author)
    });
    lines.sort_by_key(|line| (line.authorship.time, line.path, line.authorship.line));
    let newest = lines.last().map_or(0, |line| line.authorship.time);
    let mut tallies: BTreeMap<String, Tally<'_>> = BTreeMap::new();
    for Blamed {
        authorship:
            Authorship {
                author,
                time,
                commit,
                ..
            },
        path,
        is_changed,
    } in lines
    {
        let tally = tallies.entry(author.email).or_default();
        (tally.name, tally.commit) = (author.name, commit);
        tally.score += if is_changed { 3.0 } else { 1.0 }
            * 0.5_f64.powf(newest.saturating_sub(time) as f64 / YEAR);
        *if is_changed {
            &mut tally.changed
        } else {
            &mut tally.nearby
        } += 1;
        *tally.by_path.entry(path).or_default() += 1;
    }
    let mut ranked: Vec<_> = tallies.into_iter().collect();
    ranked.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
    let reviewer = |(email, tally): (String, Tally<'_>)| Reviewer {
        reason: reason(&tally),
        name: tally.name,
        email,
        commit: tally.commit.parse().ok(),
        login: None,
    };
    ranked
        .into_iter()
        .take(MAX_REVIEWERS)
        .map(reviewer)
        .collect()
}

fn reason(tally: &Tally<'_>) -> String {
    let lines = match (tally.changed, tally.nearby) {
        (0, nearby) => format!("{} near the change", count(nearby, "line")),
        (changed, 0) => format!("{changed} of the changed lines"),
        (changed, nearby) => format!("{changed} of the changed lines and {nearby} near them"),
    };
    let path = tally
        .by_path
        .iter()
        .max_by_key(|(_, lines)| **lines)
        .map_or("", |(path, _)| path);
    format!(
        "wrote {lines}, {}in `{path}`",
        if tally.by_path.len() > 1 { "most " } else { "" }
    )
}

fn is_bot(person: &Person) -> bool {
    const BOT_WORDS: [&str; 6] = [
        "bot",
        "dependabot",
        "renovate",
        "renovatebot",
        "jenkins-ci",
        "github-actions",
    ];
    let (name, mailbox) = (
        person.name.to_lowercase(),
        person.email.split('@').next().unwrap_or_default(),
    );
    let ends_as_bot = |text: &str| {
        ["[bot]", "-bot", "_bot", " bot"]
            .iter()
            .any(|ending| text.ends_with(ending))
    };
    [name.as_str(), mailbox]
        .iter()
        .any(|text| BOT_WORDS.contains(text) || ends_as_bot(text))
}
