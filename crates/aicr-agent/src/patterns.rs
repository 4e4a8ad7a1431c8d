//! Matches pattern criteria against added lines. No model is asked.

use std::collections::BTreeMap;
use std::{sync::Arc, time::Duration};

use aicr_diff::{FileChange, Line};
use aicr_results::{Criterion, CriterionId, Finding, Lines, Severity, Side};

use crate::{document::clip, ledger::Ledger, secrets};

const MAX_FINDINGS: usize = 100_000;
const PATIENCE: Duration = Duration::from_secs(60);

/// The files that each pattern criterion has to match.
#[derive(Default)]
pub(crate) struct Scans<'a>(BTreeMap<CriterionId, (&'a Criterion, Vec<Arc<Added>>)>);

struct Added {
    path: String,
    lines: Vec<Line>,
}

impl<'a> Scans<'a> {
    pub fn add(&mut self, file: &FileChange, criteria: &[&'a Criterion]) {
        let added = std::cell::LazyCell::new(|| {
            Arc::new(Added {
                path: file.path.clone(),
                lines: file.added().cloned().collect(),
            })
        });
        for criterion in criteria
            .iter()
            .filter(|criterion| criterion.pattern.is_some())
        {
            self.0
                .entry(criterion.id)
                .or_insert((criterion, vec![]))
                .1
                .push(Arc::clone(&added));
        }
    }

    pub async fn run(self, ledger: &mut Ledger) {
        self.run_within(PATIENCE, ledger).await
    }

    async fn run_within(self, patience: Duration, ledger: &mut Ledger) {
        for (criterion, files) in self.0.into_values() {
            // However many others have found, one finding is kept, so that the check fails.
            let room = MAX_FINDINGS.saturating_sub(ledger.findings.len()).max(1);
            let cause = match scan(criterion.clone(), files.clone(), room + 1, patience).await {
                None => Some("the pattern took over a minute; simplify it, or narrow its `paths`"),
                Some(findings) => {
                    let cause =
                        (findings.len() > room).then_some("past the limit of 100,000 findings");
                    ledger.findings.extend(findings.into_iter().take(room));
                    cause
                }
            };
            if let Some(cause) = cause {
                files
                    .iter()
                    .for_each(|file| ledger.gap(criterion.id, cause, Some(&file.path)));
            }
        }
    }
}

/// A match cannot be interrupted, so it gets a thread, which stops at the next line once nobody waits.
async fn scan(
    criterion: Criterion,
    files: Vec<Arc<Added>>,
    most: usize,
    patience: Duration,
) -> Option<Vec<Finding>> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    tokio::task::spawn_blocking(move || {
        let lines = files
            .iter()
            .flat_map(|file| file.lines.iter().map(|line| (file.path.as_str(), line)));
        let findings = lines
            .take_while(|_| !sender.is_closed())
            .filter_map(|(path, line)| finding(&criterion, path, line));
        let findings = findings.take(most).collect();
        sender.send(findings)
    });
    tokio::time::timeout(patience, receiver).await.ok()?.ok()
}

/// The message never repeats the match, which may be a secret of a form that only this pattern knows.
fn finding(criterion: &Criterion, path: &str, line: &Line) -> Option<Finding> {
    let pattern = criterion.pattern.as_ref()?;
    // Neither a byte order mark nor lines that end in a lone CR may defeat `^` and `$`.
    let parts = line
        .text
        .split(['\u{feff}', '\r'])
        .filter(|part| part.len() < line.text.len());
    let text = [&*line.text]
        .into_iter()
        .chain(parts)
        .find(|text| pattern.matches(text).next().is_some())?;
    let masked = secrets::mask(text);
    Some(Finding {
        criterion_id: criterion.id,
        path: path.to_owned(),
        side: Side::New,
        lines: Lines::new(line.new, line.new).ok()?,
        severity: if masked == text {
            Severity::Medium
        } else {
            Severity::High
        },
        message: criterion.description.clone(),
        code: clip(
            &secrets::hide(&masked, pattern.matches(&masked).take(100)),
            1_000,
        )
        .to_owned(),
        replacement: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn criterion(id: u64, pattern: &str) -> Criterion {
        Criterion {
            id: CriterionId::new(id).unwrap(),
            title: "Title".parse().unwrap(),
            description: "Description".parse().unwrap(),
            enabled: true,
            bypassable: false,
            paths: vec![],
            pattern: pattern.parse().ok(),
        }
    }

    async fn run(
        criteria: &[&Criterion],
        text: &str,
        patience: Duration,
    ) -> (Vec<Finding>, String) {
        let (mut scans, mut ledger) = (Scans::default(), Ledger::default());
        scans.add(&FileChange::default().as_added(text), criteria);
        scans.run_within(patience, &mut ledger).await;
        (std::mem::take(&mut ledger.findings), format!("{ledger:?}"))
    }

    #[tokio::test]
    async fn a_pattern_that_runs_out_of_time_leaves_a_gap() {
        let text = format!("{}\n", "a".repeat(500)).repeat(20_000);
        let (findings, rest) =
            run(&[&criterion(1, r"(a{0,50}\B){50}b")], &text, Duration::ZERO).await;
        assert!(
            findings.is_empty() && rest.contains("simplify it"),
            "{rest}"
        );
    }

    #[tokio::test]
    async fn past_the_limit_every_criterion_still_gets_a_finding() {
        let text = "x\n".repeat(MAX_FINDINGS + 1) + "y\n";
        let (findings, rest) = run(
            &[&criterion(1, "x"), &criterion(2, "y")],
            &text,
            Duration::MAX,
        )
        .await;
        assert_eq!(
            (findings.len(), findings.last().unwrap().criterion_id.get()),
            (MAX_FINDINGS + 1, 2)
        );
        assert_eq!(rest.matches("past the limit").count(), 1);
    }

    #[tokio::test]
    async fn a_match_behind_a_byte_order_mark_is_found_and_hidden() {
        let (findings, _) = run(
            &[&criterion(1, "^pin[0-9]+$")],
            "\u{feff}pin1234\nok\rpin5678\r\n",
            Duration::MAX,
        )
        .await;
        assert_eq!(findings.len(), 2);
        assert!(
            findings.iter().all(|finding| !finding.code.contains("pin")),
            "{findings:?}"
        );
    }
}
