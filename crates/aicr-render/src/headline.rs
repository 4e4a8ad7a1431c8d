//! The outcome of a review in a few words.

use std::fmt;

use aicr_results::{CriterionResult, Review, Status, count};

use crate::text::first_few;

/// How a review's checks came out. It prints as in "2 of 3 checks failed".
#[derive(Debug, Clone)]
pub struct Headline<'a> {
    pub(crate) failed: Vec<&'a CriterionResult>,
    pub(crate) without_verdict: Vec<&'a CriterionResult>,
    pub(crate) bypassed: Vec<&'a CriterionResult>,
    /// The advisory ones that would otherwise block.
    pub(crate) advised: Vec<&'a CriterionResult>,
    total: usize,
}

impl<'a> Headline<'a> {
    /// That of `review`.
    pub fn of(review: &'a Review) -> Self {
        let results = || review.criteria.iter();
        let shown_as = |status| results().filter(|it| it.shown_status() == status).collect();
        Self {
            failed: shown_as(Status::Failure),
            without_verdict: shown_as(Status::Error),
            bypassed: results().filter(|it| it.bypass.is_some()).collect(),
            advised: results()
                .filter(|it| it.advisory && it.status != Status::Success)
                .collect(),
            total: review.criteria.len(),
        }
    }

    pub(crate) fn icon_and_words(&self) -> (&'static str, String) {
        let all = count(self.total, "check");
        if self.total == 0 {
            ("⚠️", "no criterion is enabled".to_owned())
        } else if !self.failed.is_empty() {
            ("❌", format!("{} of {all} failed", self.failed.len()))
        } else if !self.without_verdict.is_empty() {
            let open = self.without_verdict.len();
            ("⚠️", format!("no verdict on {open} of {all}"))
        } else if !self.bypassed.is_empty() {
            let bypassed = self.bypassed.len();
            ("☑️", format!("{bypassed} of {all} bypassed, none failing"))
        } else if !self.advised.is_empty() {
            let advised = self.advised.len();
            ("☑️", format!("{all} passed, {advised} only as advice"))
        } else {
            ("✅", format!("{all} passed"))
        }
    }

    /// As in "1 of 3 checks failed: No bugs".
    pub(crate) fn with_titles(&self) -> String {
        let kinds = [&self.failed, &self.without_verdict, &self.bypassed];
        let Some(named) = kinds.into_iter().find(|results| !results.is_empty()) else {
            return self.to_string();
        };
        let titles = named.iter().map(|result| result.title.to_string());
        format!("{self}: {}", first_few(titles, 3))
    }
}

impl fmt::Display for Headline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, words) = self.icon_and_words();
        f.pad(&words)
    }
}
