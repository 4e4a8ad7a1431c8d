//! Compares reviews with labels: by finding where lines are given, and otherwise by verdict.

use std::collections::BTreeMap;

use aicr_results::{CriterionId, CriterionResult, Finding, Lines, Review, Side, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::example::{Case, Expected, Verdict};

#[derive(Serialize)]
pub struct Score {
    id: CriterionId,
    pub title: String,
    pub examples: usize,
    /// Examples with neither a miss nor a false alarm.
    pub right: usize,
    pub hits: usize,
    pub misses: Vec<String>,
    pub false_alarms: Vec<String>,
    pub no_verdict: Vec<String>,
}

pub fn score(cases: &[Case], reviews: &[Review]) -> Vec<Score> {
    let mut scores = BTreeMap::new();
    for (case, review) in cases.iter().zip(reviews) {
        for (result, expected) in case
            .expected
            .iter()
            .filter_map(|(id, expected)| Some((review.result(*id)?, expected)))
        {
            let findings: Vec<&Finding> = review
                .findings
                .iter()
                .filter(|finding| finding.criterion_id == result.id)
                .collect();
            scores
                .entry(result.id)
                .or_insert_with(|| Score::new(result))
                .add(&case.name, expected, result.status, &findings);
        }
    }
    scores.into_values().collect()
}

impl Score {
    fn new(result: &CriterionResult) -> Self {
        let (id, title) = (result.id, result.title.to_string());
        Self {
            id,
            title,
            examples: 0,
            right: 0,
            hits: 0,
            misses: vec![],
            false_alarms: vec![],
            no_verdict: vec![],
        }
    }

    fn add(&mut self, name: &str, expected: &Expected, status: Status, findings: &[&Finding]) {
        self.examples += 1;
        if status == Status::Error {
            return self.no_verdict.push(name.to_owned());
        }
        let mistakes = self.misses.len() + self.false_alarms.len();
        let alarm =
            |finding: &&Finding| format!("{name}: {}: {}", finding.place(), finding.message);
        match (expected.verdict, findings) {
            (Verdict::Pass, _) => self.false_alarms.extend(findings.first().map(alarm)),
            (Verdict::Fail, []) if expected.places.is_empty() => self.misses.push(name.to_owned()),
            (Verdict::Fail, _) if expected.places.is_empty() => self.hits += 1,
            (Verdict::Fail, _) => {
                for place @ (path, lines) in &expected.places {
                    match findings.iter().any(|finding| is_at(finding, place)) {
                        true => self.hits += 1,
                        false => self.misses.push(format!("{name}: {path}:{lines}")),
                    }
                }
                let stray = findings
                    .iter()
                    .filter(|finding| !expected.places.iter().any(|place| is_at(finding, place)));
                self.false_alarms.extend(stray.map(alarm));
            }
        }
        self.right += usize::from(self.misses.len() + self.false_alarms.len() == mistakes);
    }

    /// In per cent; `None` when nothing was reported.
    pub fn precision(&self) -> Option<f64> {
        percent(self.hits, self.hits + self.false_alarms.len())
    }

    /// In per cent; `None` when there was nothing to find.
    pub fn recall(&self) -> Option<f64> {
        percent(self.hits, self.hits + self.misses.len())
    }

    pub fn to_json(&self) -> Value {
        let mut json = json!(self);
        let rates = [("precision", self.precision()), ("recall", self.recall())];
        json.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.extend(rates.map(|(key, rate)| (key.into(), json!(rate)))));
        json
    }
}

fn is_at(finding: &Finding, (path, lines): &(String, Lines)) -> bool {
    finding.path == *path
        && finding.side != Side::File
        && finding.lines.start() <= lines.end()
        && lines.start() <= finding.lines.end()
}

fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}
