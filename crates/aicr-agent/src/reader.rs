//! Keeps of the model's answer only what can be checked against the diff.

use crate::answer::{Answer, Remark, extract};
use crate::document::{clip, quoted};
use crate::judge::{Outcome, Task};
use crate::ledger::Overview;
use crate::session::{Reading, unusable_answer};
use crate::{anchor::anchor, claim::Claim, plan::Plan, secrets};
use aicr_results::{CriterionId, Risk, Severity, Text};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) fn read(plan: &Plan<'_>, task: &Task, reply: &str) -> Reading<Outcome> {
    let asked = task.criteria();
    let answer: Answer = match extract(reply, if asked.is_empty() { "risk" } else { "verdicts" }) {
        Ok(answer) => answer,
        Err(problem) => return Reading::unusable(problem),
    };
    let mut reader = Reader {
        plan,
        task,
        asked,
        outcome: Outcome::default(),
        problems: vec![],
    };
    answer
        .cross_checks
        .iter()
        .for_each(|remark| reader.cross_check(remark));
    answer
        .findings
        .iter()
        .for_each(|remark| reader.finding(remark));
    reader.verdicts(&answer);
    reader.summary(answer);
    Reading {
        usable: Some(reader.outcome),
        problems: reader.problems,
    }
}

struct Reader<'a> {
    plan: &'a Plan<'a>,
    task: &'a Task,
    asked: BTreeSet<CriterionId>,
    outcome: Outcome,
    problems: Vec<String>,
}

impl Reader<'_> {
    fn finding(&mut self, remark: &Remark) {
        let Some((claim, is_in_pieces)) = self.place(remark) else {
            return;
        };
        let Outcome {
            local,
            wide,
            questions,
            ..
        } = &mut self.outcome;
        if is_in_pieces && !remark.cross_file {
            return if !local.contains(&claim) {
                local.push(claim)
            };
        }
        // It must be asked again whenever the rest of the change moves.
        let is_asked = |question: &Claim| {
            (question.criterion, question.document) == (claim.criterion, claim.document)
                && question.lines == claim.lines
        };
        if is_in_pieces && !questions.iter().any(is_asked) {
            let message = Text::new(format!("Does this hold? {}", claim.message))
                .unwrap_or(claim.message.clone());
            questions.push(Claim {
                message,
                replacement: None,
                ..claim.clone()
            });
        }
        if self.task.briefing.is_some() && !wide.contains(&claim) {
            wide.push(claim);
        }
    }

    fn cross_check(&mut self, remark: &Remark) {
        // A concluding conversation may repeat those that it was given.
        if !self.task.pieces.is_empty()
            && let Some((claim, true)) = self.place(remark)
        {
            self.outcome.questions.push(claim);
        }
    }

    /// The remark as a claim, and whether it lies in the task's own pieces.
    fn place(&mut self, remark: &Remark) -> Option<(Claim, bool)> {
        let Some(criterion) = criterion_id(&remark.criterion).filter(|id| self.asked.contains(id))
        else {
            // It may be a real violation under a mistyped number.
            let problem = format!(
                "{} is not the id of one of these criteria",
                clip(&remark.criterion.to_string(), 40)
            );
            self.asked
                .clone()
                .into_iter()
                .for_each(|id| self.reject(id, problem.clone()));
            return None;
        };
        let documents = || {
            self.plan
                .documents
                .iter()
                .enumerate()
                .filter(|(_, document)| document.file.path == remark.path)
        };
        let Some((index, document)) =
            documents().find(|(_, document)| document.criteria.contains(&criterion))
        else {
            // A remark on a file outside the criterion's `paths` is void.
            if documents().next().is_none() {
                self.reject(
                    criterion,
                    format!(
                        "{} is not a file to judge; put the finding on the changed code that causes it",
                        quoted(&remark.path)
                    ),
                );
            }
            return None;
        };
        let pieces = self
            .task
            .pieces
            .iter()
            .filter(|piece| piece.document == index && piece.criteria.contains(&criterion));
        let own: Vec<Range<usize>> = pieces.map(|piece| piece.lines.clone()).collect();
        let ranges = if self.task.briefing.is_some() {
            vec![document.all()]
        } else {
            joined(&own)
        };
        if ranges.is_empty() {
            // Another conversation has this file under this criterion.
            return None;
        }
        let is_taken = |lines: &Range<usize>| {
            let mut claims = self.outcome.local.iter().chain(&self.outcome.wide);
            claims.any(|claim| {
                (claim.criterion, claim.document, claim.lines.as_ref())
                    == (criterion, index, Some(lines))
            })
        };
        let anchor = anchor(document, &ranges, &remark.quote, remark.line, is_taken);
        if anchor.is_none() && !remark.quote.trim().is_empty() {
            self.reject(
                criterion,
                format!(
                    "the diff of {} has no lines {}",
                    quoted(&remark.path),
                    quoted(clip(&remark.quote, 120))
                ),
            );
            return None;
        }
        let Some(message) = Text::new(tidy(&remark.message, 2_000)) else {
            self.reject(
                criterion,
                format!("a remark on {} has no message", quoted(&remark.path)),
            );
            return None;
        };
        let is_exact = anchor.as_ref().is_some_and(|anchor| anchor.is_whole)
            && !remark.quote.contains(secrets::MASK);
        let is_safe = |code: &&String| {
            !code.contains(secrets::MASK) && crate::mask_lines(code.lines()).eq(code.lines())
        };
        let replacement = remark
            .replacement
            .as_ref()
            .filter(|code| is_exact && !code.is_empty())
            .filter(is_safe);
        let mut lines = anchor.map(|anchor| anchor.lines);
        let piece = own.iter().find(|piece| {
            lines
                .as_ref()
                .is_none_or(|lines| piece.contains(&lines.start))
        });
        // A claim is stored with one piece, so it must not reach into the next.
        let overhangs = lines.as_mut().zip(piece).is_some_and(|(lines, piece)| {
            let end = lines.end;
            lines.end = end.min(piece.end);
            lines.end < end
        });
        let replacement = replacement
            .filter(|_| !overhangs)
            .map(|code| code.trim_end_matches(['\r', '\n']).to_owned());
        let severity = parse(&remark.severity).unwrap_or(Severity::Medium);
        Some((
            Claim {
                criterion,
                document: index,
                lines,
                severity,
                message,
                replacement,
            },
            piece.is_some(),
        ))
    }

    fn verdicts(&mut self, answer: &Answer) {
        let given: BTreeMap<_, _> = answer
            .verdicts
            .iter()
            .filter_map(|(id, word)| Some((criterion_id(&json!(id))?, word)))
            .collect();
        for id in self.asked.clone() {
            let has_finding = answer
                .findings
                .iter()
                .any(|finding| criterion_id(&finding.criterion) == Some(id));
            let (word, why) = given.get(&id).map_or(("", ""), |verdict| {
                verdict.split_once(':').unwrap_or((verdict, ""))
            });
            match word.trim().to_lowercase().as_str() {
                "pass" => {}
                "fail" if has_finding => {}
                "fail" => self.reject(id, format!("criterion {id} fails, but has no finding")),
                "unknown" => {
                    _ = self
                        .outcome
                        .unsettled
                        .insert(id, format!("the model could not tell: {}", tidy(why, 300)))
                }
                _ => self.reject(id, format!("criterion {id} has no verdict")),
            }
        }
    }

    fn summary(&mut self, answer: Answer) {
        for piece in &self.task.pieces {
            let note = self
                .plan
                .documents
                .get(piece.document)
                .and_then(|document| answer.notes.get(&document.file.path));
            let is_noted = self
                .outcome
                .notes
                .keys()
                .any(|(document, _)| *document == piece.document);
            self.outcome.notes.extend(
                note.filter(|_| !is_noted)
                    .map(|note| ((piece.document, piece.lines.start), tidy(note, 300))),
            );
        }
        match parse::<Risk>(&answer.risk) {
            _ if !self.task.wants_overview => {}
            Some(risk) => {
                self.outcome.overview = Some(Overview {
                    text: tidy(&answer.overview, 4_000),
                    risk,
                    labels: answer.labels,
                })
            }
            None => self
                .problems
                .push("`overview` and `risk` (low, medium or high) are needed".to_owned()),
        }
    }

    fn reject(&mut self, criterion: CriterionId, problem: String) {
        self.outcome
            .unsettled
            .entry(criterion)
            .or_insert_with(|| unusable_answer(&problem));
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

/// Ranges that touch become one, so that a quote may span two pieces of a file.
fn joined(ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    ranges
        .chunk_by(|a, b| a.end == b.start)
        .filter_map(|run| Some(run.first()?.start..run.last()?.end))
        .collect()
}

fn criterion_id(value: &Value) -> Option<CriterionId> {
    let number = value
        .as_u64()
        .or_else(|| value.as_str()?.trim_matches(['[', ']', ' ']).parse().ok())?;
    CriterionId::new(number).ok()
}

fn parse<T: serde::de::DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(json!(word.trim().to_lowercase())).ok()
}

fn tidy(text: &str, max_bytes: usize) -> String {
    clip(
        &crate::mask_lines(text.trim().lines())
            .collect::<Vec<_>>()
            .join("\n"),
        max_bytes,
    )
    .to_owned()
}
