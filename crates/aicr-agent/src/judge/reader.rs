//! Keeps of the model's answers what can be checked against the diff, and says what to mend.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::{CriterionId, Risk};
use serde_json::{Value, json};

use crate::anchor::anchor;
use crate::claim::{Claim, Places};
use crate::conversation::answer::{
    Answer, RawClaim, extract, failing_criteria, parse_word, well_formed,
};
use crate::conversation::grounds::Citation;
use crate::conversation::session::NoAnswer;
use crate::judge::outcome::{Outcome, Overview};
use crate::plan::Plan;
use crate::task::Task;
use crate::text::{clip, masked_and_clipped};

/// Reads the answers of one conversation in turn. A repair can add to what was reported and move
/// it, but not take it back: only the verifier refutes a finding.
pub(crate) struct Reader<'a> {
    plan: &'a Plan<'a>,
    task: &'a Task<'a>,
    /// From the latest answer that had the right shape.
    outcome: Option<Outcome>,
    /// The criteria of which any reply said that they are broken.
    accused: BTreeSet<CriterionId>,
    /// For each criterion that had a finding with no place, how many it must have once that is
    /// mended.
    reported: BTreeMap<CriterionId, usize>,
    /// The code that each finding of the latest answer says it rests on.
    cited: Vec<Vec<Citation>>,
}

/// What a conversation came to.
#[derive(Default)]
pub(crate) struct Reading {
    /// Its findings are not verified yet.
    pub outcome: Outcome,
    /// The criteria with a reported violation that never got a place. They cannot pass.
    pub unplaced: BTreeSet<CriterionId>,
    /// The code that each finding says it rests on.
    pub cited: Vec<Vec<Citation>>,
}

/// What is wrong with one answer.
#[derive(Default)]
struct Problems {
    to_mend: Vec<String>,
    unsettled: BTreeMap<CriterionId, String>,
}

impl<'a> Reader<'a> {
    pub fn new(plan: &'a Plan<'a>, task: &'a Task<'a>) -> Self {
        Self {
            plan,
            task,
            outcome: None,
            accused: BTreeSet::new(),
            reported: BTreeMap::new(),
            cited: vec![],
        }
    }

    /// `None` if no answer could be read.
    pub fn finish(self) -> Option<Reading> {
        let outcome = self.outcome?;
        let mut unplaced = self.accused;
        unplaced.retain(|id| {
            let reported = self.reported.get(id).copied().unwrap_or(1);
            count_of(&outcome.findings, *id) < reported
        });
        Some(Reading {
            outcome,
            unplaced,
            cited: self.cited,
        })
    }

    /// Takes in a reply, and gives what the model should mend.
    pub fn read(&mut self, reply: &str) -> Vec<String> {
        for number in failing_criteria(reply) {
            self.accused.extend(self.asked_criterion(&json!(number)));
        }
        let key = if self.task.criteria.is_empty() {
            "risk"
        } else {
            "verdicts"
        };
        let answer: Answer = match extract(reply, key) {
            Ok(answer) => answer,
            Err(problem) => return vec![problem],
        };
        let earlier = self.outcome.take().unwrap_or_default();
        let mut problems = Problems::default();

        let findings = self.claims(&answer.findings, earlier.findings, &mut problems);
        self.note_reports(&answer, &findings, &problems);
        let citations = |raw: &RawClaim| well_formed(&raw.evidence).collect();
        self.cited = answer.findings.iter().map(citations).collect();
        let questions = match self.task.whole {
            // With the whole change in view, the model settles its own cross-checks.
            Some(_) => vec![],
            None => self.claims(&answer.cross_checks, earlier.questions, &mut problems),
        };
        self.check_verdicts(&answer, &findings, &mut problems);
        let notes = self.notes(&answer.notes);
        let overview = self.overview(answer).or(earlier.overview);
        if self.task.wants_overview() && overview.is_none() {
            let problem = "`overview` and `risk` (low, medium or high) are needed";
            problems.to_mend.push(problem.to_owned());
        }
        self.outcome = Some(Outcome {
            findings,
            questions,
            notes,
            overview,
            unsettled: problems.unsettled,
            ..Outcome::default()
        });
        problems.to_mend
    }

    /// Those of `raw` that have a place, and the `earlier` ones that they do not repeat.
    fn claims(&self, raw: &[RawClaim], earlier: Vec<Claim>, problems: &mut Problems) -> Vec<Claim> {
        let mut claims: Vec<Claim> = vec![];
        for raw in raw {
            let Some(criterion) = self.asked_criterion(&raw.criterion) else {
                // It may be a real violation of any of them, under a mistyped number.
                let id = raw.criterion.to_string();
                let problem = format!(
                    "{} is not the number of one of these criteria",
                    clip(&id, 40)
                );
                for criterion in &self.task.criteria {
                    problems.add(*criterion, problem.clone());
                }
                continue;
            };
            match anchor(self.plan, self.task, criterion, raw, &claims) {
                Ok(claim) if claims.contains(&claim) => {}
                Ok(claim) => claims.push(claim),
                Err(problem) => problems.add(criterion, problem),
            }
        }
        let mut places = Places::default();
        places.add(&claims);
        claims.extend(earlier.into_iter().filter(|claim| !places.overlap(claim)));
        claims
    }

    /// Notes what the answer reports, and the criteria of which it could not place everything.
    fn note_reports(&mut self, answer: &Answer, findings: &[Claim], problems: &Problems) {
        for raw in &answer.findings {
            let Some(id) = self.asked_criterion(&raw.criterion) else {
                continue;
            };
            self.accused.insert(id);
            if problems.unsettled.contains_key(&id) {
                let one_more = || count_of(findings, id) + 1;
                self.reported.entry(id).or_insert_with(one_more);
            }
        }
    }

    fn check_verdicts(&mut self, answer: &Answer, findings: &[Claim], problems: &mut Problems) {
        let mut answered = BTreeSet::new();
        for (key, verdict) in &answer.verdicts {
            let Some(criterion) = self.asked_criterion(&json!(key)) else {
                continue;
            };
            let (word, why) = verdict.split_once(':').unwrap_or((verdict, ""));
            match word.trim().to_lowercase().as_str() {
                "pass" => {}
                "fail" => {
                    self.accused.insert(criterion);
                }
                "unknown" => {
                    let cause =
                        format!("the model could not tell: {}", masked_and_clipped(why, 300));
                    problems.unsettled.insert(criterion, cause);
                }
                _ => continue,
            }
            answered.insert(criterion);
        }

        for id in self.task.criteria.difference(&answered) {
            let number = self.plan.number_of(*id);
            problems.add(*id, format!("criterion {number} has no verdict"));
        }
        for id in &self.accused {
            if count_of(findings, *id) == 0 {
                let problem = format!(
                    "criterion {} was reported as broken, and needs a finding on a changed file",
                    self.plan.number_of(*id)
                );
                problems.add(*id, problem);
            }
        }
    }

    /// The notes on the task's own files, by path.
    fn notes(&self, entries: &Value) -> BTreeMap<String, String> {
        let mut notes = BTreeMap::new();
        for entry in entries.as_array().into_iter().flatten() {
            if let Some(path) = entry.get("path").and_then(Value::as_str)
                && let Some(note) = entry.get("note").and_then(Value::as_str)
                && self.task.pieces.iter().any(|piece| piece.path() == path)
            {
                notes.insert(path.to_owned(), masked_and_clipped(note, 300));
            }
        }
        notes
    }

    fn overview(&self, answer: Answer) -> Option<Overview> {
        let risk: Risk = parse_word(&answer.risk)?;
        if !self.task.wants_overview() {
            return None;
        }
        Some(Overview {
            text: masked_and_clipped(&answer.overview, 4_000),
            risk,
            labels: answer.labels,
        })
    }

    fn asked_criterion(&self, value: &Value) -> Option<CriterionId> {
        let number = match value {
            Value::String(text) => text.trim_matches(['[', ']', ' ']).parse().ok()?,
            other => other.as_u64()?,
        };
        let criterion = self
            .plan
            .criterion_numbered(usize::try_from(number).ok()?)?;
        self.task.criteria.get(&criterion).copied()
    }
}

impl Problems {
    /// Unless it is mended, `criterion` gets no verdict.
    fn add(&mut self, criterion: CriterionId, problem: String) {
        if !self.to_mend.contains(&problem) {
            self.to_mend.push(problem.clone());
        }
        self.unsettled
            .entry(criterion)
            .or_insert_with(|| NoAnswer::Unusable { problem }.to_string());
    }
}

fn count_of(findings: &[Claim], criterion: CriterionId) -> usize {
    let own = findings.iter().filter(|it| it.criterion == criterion);
    own.count()
}
