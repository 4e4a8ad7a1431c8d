//! Matches pattern criteria against added lines. No model is asked.

use std::collections::BTreeMap;
use std::{sync::Arc, time::Duration};

use aicr_diff::{FileChange, LEGACY_CURE, LegacyText, Line};
use aicr_results::{Criterion, CriterionId, Finding, Lines, Severity};
use aicr_secrets::{hide, mask_in};

use crate::plan::gaps::Gaps;
use crate::text::clip;

const MAX_FINDINGS: usize = 100_000;
const PATIENCE: Duration = Duration::from_secs(60);
const TOO_SLOW: &str = "the pattern took over a minute; simplify it, or narrow its `paths`";

/// The files that each pattern criterion has to match.
#[derive(Default)]
pub(crate) struct Scans<'a>(BTreeMap<CriterionId, Scan<'a>>);

struct Scan<'a> {
    criterion: &'a Criterion,
    files: Vec<Arc<Added>>,
}

/// The added lines of one file.
struct Added {
    path: String,
    lines: Vec<Line>,
    legacy: LegacyText,
}

/// What one pattern came to.
#[derive(Default)]
struct Scanned {
    findings: Vec<Finding>,
    /// For each file, the first line that would match if it were in some older encoding.
    doubts: BTreeMap<String, u32>,
}

impl<'a> Scans<'a> {
    pub fn add(&mut self, file: &FileChange, criteria: &[&'a Criterion]) {
        let added = std::cell::LazyCell::new(|| {
            Arc::new(Added {
                path: file.path.clone(),
                lines: file.added().cloned().collect(),
                legacy: file.legacy.clone(),
            })
        });
        for criterion in criteria {
            if criterion.pattern.is_some() {
                let scan = self.0.entry(criterion.id).or_insert(Scan {
                    criterion,
                    files: vec![],
                });
                scan.files.push(Arc::clone(&added));
            }
        }
    }

    pub async fn run(self, gaps: &mut Gaps) -> Vec<Finding> {
        self.run_within(PATIENCE, gaps).await
    }

    async fn run_within(self, patience: Duration, gaps: &mut Gaps) -> Vec<Finding> {
        let mut findings = vec![];
        for Scan { criterion, files } in self.0.into_values() {
            let give_up = |gaps: &mut Gaps, cause: &str| {
                for file in &files {
                    gaps.add(criterion.id, cause, Some(&file.path));
                }
            };
            // However many others have found, one finding is kept, so that the check fails.
            let room = MAX_FINDINGS.saturating_sub(findings.len()).max(1);
            let scanned = scan(criterion.clone(), files.clone(), room + 1, patience).await;
            let Some(scanned) = scanned else {
                give_up(gaps, TOO_SLOW);
                continue;
            };
            if scanned.findings.len() > room {
                give_up(gaps, "past the limit of 100,000 findings");
            }
            findings.extend(scanned.findings.into_iter().take(room));
            for (path, line) in scanned.doubts {
                let cause = format!("line {line} is not UTF-8, and may match; {LEGACY_CURE}");
                gaps.add(criterion.id, &cause, Some(&path));
            }
        }
        findings
    }
}

/// A match cannot be interrupted, so it gets a thread, which stops at the next line once nobody
/// waits.
async fn scan(
    criterion: Criterion,
    files: Vec<Arc<Added>>,
    most: usize,
    patience: Duration,
) -> Option<Scanned> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    tokio::task::spawn_blocking(move || {
        let mut scanned = Scanned::default();
        for file in &files {
            for line in &file.lines {
                if sender.is_closed() || scanned.findings.len() == most {
                    return sender.send(scanned).is_ok();
                }
                if let Some(finding) = finding(&criterion, &file.path, line) {
                    scanned.findings.push(finding);
                } else if !scanned.doubts.contains_key(&file.path)
                    && may_match(&criterion, &file.legacy, line.new)
                {
                    scanned.doubts.insert(file.path.clone(), line.new);
                }
            }
        }
        sender.send(scanned).is_ok()
    });
    tokio::time::timeout(patience, receiver).await.ok()?.ok()
}

/// Whether a line that is not UTF-8 matches in any encoding that it might be in. If it matches in
/// none, the pattern can pass with no guess.
fn may_match(criterion: &Criterion, legacy: &LegacyText, line: u32) -> bool {
    let Some(pattern) = &criterion.pattern else {
        return false;
    };
    let Some(bytes) = legacy.lines.get(&line) else {
        return false;
    };
    // Any accent is some Chinese or Cyrillic letter in another encoding, so a class of such letters
    // would match it. A word that is spelled out does not match by chance.
    let has_class = ["[", r"\p", r"\P"]
        .iter()
        .any(|start| pattern.as_str().contains(start));
    let readings = if has_class && !legacy.lost.contains(&line) {
        aicr_diff::western_readings(bytes)
    } else {
        aicr_diff::legacy_readings(bytes)
    };
    readings
        .iter()
        .any(|text| matching_part(criterion, text).is_some())
}

/// The line or the part of it that matches. Neither a byte order mark nor lines that end in a lone
/// CR may defeat `^` and `$`.
fn matching_part<'t>(criterion: &Criterion, line: &'t str) -> Option<&'t str> {
    let pattern = criterion.pattern.as_ref()?;
    let parts = line
        .split(['\u{feff}', '\r'])
        .filter(|part| part.len() < line.len());
    std::iter::once(line)
        .chain(parts)
        .find(|text| pattern.matches(text).next().is_some())
}

/// The message never repeats the match, which may be a secret of a form that only this pattern
/// knows.
fn finding(criterion: &Criterion, path: &str, line: &Line) -> Option<Finding> {
    let pattern = criterion.pattern.as_ref()?;
    let text = matching_part(criterion, &line.text)?;
    let masked = mask_in(path, text);
    let lines = Lines::new(line.new, line.new).ok()?;
    let severity = if masked == text {
        Severity::Medium
    } else {
        Severity::High
    };
    let message = criterion.description.clone();
    let mut finding = Finding::new(criterion.id, path, lines, severity, message);
    let code = hide(&masked, pattern.matches(&masked).take(100));
    finding.code = clip(&code, 1_000).to_owned();
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn criterion(id: u64, pattern: &str) -> Criterion {
        let id = CriterionId::new(id).unwrap();
        let mut criterion =
            Criterion::new(id, "Title".parse().unwrap(), "Description".parse().unwrap());
        criterion.pattern = pattern.parse().ok();
        criterion
    }

    /// Matches `criteria` against a new file that holds `text`.
    async fn run(
        criteria: &[Criterion],
        text: &str,
        patience: Duration,
        gaps: &mut Gaps,
    ) -> Vec<Finding> {
        let mut scans = Scans::default();
        let file = FileChange::default().as_added(text);
        scans.add(&file, &Vec::from_iter(criteria));
        scans.run_within(patience, gaps).await
    }

    fn causes(gaps: &Gaps) -> Vec<&String> {
        gaps.iter().flat_map(|(_, causes)| causes.keys()).collect()
    }

    #[tokio::test]
    async fn a_pattern_that_runs_out_of_time_leaves_a_gap() {
        let text = format!("{}\n", "a".repeat(500)).repeat(20_000);
        let criteria = [criterion(1, r"(a{0,50}\B){50}b")];
        let mut gaps = Gaps::default();
        let findings = run(&criteria, &text, Duration::ZERO, &mut gaps).await;
        assert_eq!(findings, []);
        assert_eq!(
            causes(&gaps),
            ["the pattern took over a minute; simplify it, or narrow its `paths`"]
        );
    }

    #[tokio::test]
    async fn past_the_limit_every_criterion_still_gets_a_finding() {
        let text = "x\n".repeat(MAX_FINDINGS + 1) + "y\n";
        let criteria = [criterion(1, "x"), criterion(2, "y")];
        let mut gaps = Gaps::default();
        let findings = run(&criteria, &text, Duration::MAX, &mut gaps).await;
        assert_eq!(findings.len(), MAX_FINDINGS + 1);
        assert_eq!(findings.last().unwrap().criterion_id.get(), 2);
        assert_eq!(causes(&gaps), ["past the limit of 100,000 findings"]);
    }

    #[tokio::test]
    async fn a_match_behind_a_byte_order_mark_is_found_and_hidden() {
        let text = "\u{feff}pin1234\nok\rpin5678\r\n";
        let criteria = [criterion(1, "^pin[0-9]+$")];
        let findings = run(&criteria, text, Duration::MAX, &mut Gaps::default()).await;
        assert_eq!(findings.len(), 2);
        for finding in findings {
            assert!(!finding.code.contains("pin"), "{finding:?}");
        }
    }
}
