//! Compares reviews with labels: by finding where lines are given, and otherwise by verdict.

use std::collections::BTreeMap;
use std::fmt;

use aicr_insights::{Location, Verdict};
use aicr_results::{CriterionId, CriterionResult, Finding, Review, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::example::{Case, Expected};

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
        for (id, expected) in &case.expected {
            let Some(result) = review.result(*id) else {
                continue;
            };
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
        Self {
            id: result.id,
            title: result.title.to_string(),
            examples: 0,
            right: 0,
            hits: 0,
            misses: vec![],
            false_alarms: vec![],
            no_verdict: vec![],
        }
    }

    fn add(&mut self, case: &str, expected: &Expected, status: Status, findings: &[&Finding]) {
        self.examples += 1;
        if status == Status::Error {
            self.no_verdict.push(case.to_owned());
            return;
        }
        let mistakes_before = self.mistakes();
        match (expected.verdict, findings.first()) {
            (Verdict::Pass, None) => {}
            (Verdict::Pass, Some(finding)) => self.add_false_alarm(case, finding),
            (Verdict::Fail, _) if !expected.locations.is_empty() => {
                self.add_by_location(case, &expected.locations, findings);
            }
            (Verdict::Fail, None) => self.misses.push(case.to_owned()),
            (Verdict::Fail, Some(_)) => self.hits += 1,
        }
        if self.mistakes() == mistakes_before {
            self.right += 1;
        }
    }

    fn add_by_location(&mut self, case: &str, locations: &[Location], findings: &[&Finding]) {
        for location in locations {
            if findings.iter().any(|finding| location.overlaps(finding)) {
                self.hits += 1;
            } else {
                self.misses.push(format!("{case}: {location}"));
            }
        }
        for finding in findings {
            if !locations.iter().any(|location| location.overlaps(finding)) {
                self.add_false_alarm(case, finding);
            }
        }
    }

    fn add_false_alarm(&mut self, case: &str, finding: &Finding) {
        let text = format!("{case}: {}: {}", finding.place(), finding.message);
        self.false_alarms.push(text);
    }

    fn mistakes(&self) -> usize {
        self.misses.len() + self.false_alarms.len()
    }

    /// How much of what was reported was expected.
    pub fn precision(&self) -> Rate {
        Rate {
            hits: self.hits,
            out_of: self.hits + self.false_alarms.len(),
        }
    }

    /// How much of what was expected was reported.
    pub fn recall(&self) -> Rate {
        Rate {
            hits: self.hits,
            out_of: self.hits + self.misses.len(),
        }
    }

    pub fn is_under(&self, threshold: u8) -> bool {
        self.precision().is_under(threshold) || self.recall().is_under(threshold)
    }

    pub fn to_json(&self) -> Value {
        #[derive(Serialize)]
        struct WithRates<'a> {
            #[serde(flatten)]
            score: &'a Score,
            precision: Option<f64>,
            recall: Option<f64>,
        }
        json!(WithRates {
            score: self,
            precision: self.precision().percent(),
            recall: self.recall().percent(),
        })
    }
}

pub struct Rate {
    hits: usize,
    out_of: usize,
}

impl Rate {
    /// `None` when there was nothing to count.
    fn percent(&self) -> Option<f64> {
        if self.out_of == 0 {
            return None;
        }
        Some(100.0 * self.hits as f64 / self.out_of as f64)
    }

    fn is_under(&self, threshold: u8) -> bool {
        self.percent()
            .is_some_and(|percent| percent < f64::from(threshold))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.percent() {
            Some(percent) => write!(f, "{:.0}% ({}/{})", percent.floor(), self.hits, self.out_of),
            None => f.write_str("-"),
        }
    }
}
