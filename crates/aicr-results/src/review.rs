//! The results of one commit.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use aicr_inherit::Effective;
use aicr_settings::{CriterionId, Text};
use serde::{Deserialize, Deserializer, Serialize};

use crate::commit::CommitSha;
use crate::finding::Finding;
use crate::fingerprint::{Fingerprint, Namer};
use crate::judgement::{Coverage, Judgement, Reviewer, Verdict};
use crate::result::{CriterionResult, Status};
use crate::risk::Risk;
use crate::usage::Usage;

const WITHHELD: &str = "The details draw on internal systems, so they are not shown here.";

/// A finished review. Its JSON is the report of `aicr review --format json`.
///
/// Its [fields](ReviewFields) can be read, as in `review.risk`. Only its methods can change them,
/// so a result always agrees with the findings and the risk.
///
/// ```compile_fail
/// fn lower(review: &mut aicr_results::Review) {
///     review.risk = aicr_results::Risk::Low;
/// }
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Review(pub(crate) ReviewFields);

/// What can be read from a [`Review`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(
    feature = "schemars",
    schemars(description = "The results of one review.")
)]
#[non_exhaustive]
pub struct ReviewFields {
    /// `None` for a change that is not committed.
    pub commit_sha: Option<CommitSha>,
    /// Never below the worst finding, and never low when the review is incomplete or read nothing.
    /// Advisory criteria set no such floor.
    pub risk: Risk,
    /// What the change does.
    pub overview: String,
    /// One for each enabled criterion, in the order of the settings.
    pub criteria: Vec<CriterionResult>,
    /// Criteria that apply and are switched off.
    pub disabled: Vec<DisabledCriterion>,
    /// By path and line.
    pub findings: Vec<Finding>,
    /// Who knows the changed code.
    pub suggested_reviewers: Vec<Reviewer>,
    /// Only labels that the repository has.
    pub suggested_labels: Vec<String>,
    /// Which files were read.
    pub coverage: Coverage,
    /// The sum over the criteria.
    pub usage: Usage,
    /// Whether a verdict is missing because of an outage, so that trying again later may give it.
    pub outage: bool,
    /// What readers should know beside the results.
    pub notices: Vec<String>,
}

/// A criterion that gets no check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct DisabledCriterion {
    /// Its id.
    pub id: CriterionId,
    /// Its title.
    pub title: Text,
    /// The path of the scope that supplied it.
    pub scope: String,
}

impl Review {
    /// Gives each enabled criterion exactly one result: `failure` with a finding at or above its
    /// `fail_at`, else `error` with a gap or no verdict, else `success`. Verdicts on other criteria
    /// are dropped.
    pub fn conclude(effective: &Effective, mut judgement: Judgement) -> Self {
        let mut criteria = vec![];
        let mut findings = vec![];
        for criterion in effective.enabled_criteria() {
            let mut verdict = match judgement.verdicts.remove(&criterion.id) {
                Some(verdict) if verdict.is_silent() => Verdict::unjudged("nothing was read"),
                Some(verdict) => verdict,
                None => Verdict::unjudged("not judged"),
            };
            for finding in &mut verdict.findings {
                finding.criterion_id = criterion.id;
                finding.id = None;
                finding.note = !criterion.is_failed_by(finding.severity);
                finding.dismissal = None;
            }
            verdict.findings.sort_by(by_place);
            criteria.push(CriterionResult::from_verdict(criterion, &verdict));
            findings.append(&mut verdict.findings);
        }
        findings.sort_by(by_place);

        let mut suggested_labels = judgement.existing_labels;
        suggested_labels.retain(|label| {
            let mut wanted = judgement.labels.iter();
            wanted.any(|name| name.eq_ignore_ascii_case(label))
        });
        let mut risk = judgement.risk.unwrap_or(Risk::Medium);
        if judgement.coverage.has_read_nothing() {
            risk = risk.max(Risk::Medium);
        }
        Self::consistent(ReviewFields {
            commit_sha: judgement.commit_sha,
            risk,
            overview: judgement.overview,
            usage: criteria.iter().map(|result| result.usage).sum(),
            criteria,
            disabled: disabled_criteria(effective),
            findings,
            suggested_reviewers: judgement.reviewers,
            suggested_labels,
            coverage: judgement.coverage,
            outage: judgement.outage,
            notices: judgement.notices,
        })
    }

    /// The review of a run that ended early: every check is `error`, with `cause`.
    pub fn unfinished(effective: &Effective, commit_sha: Option<CommitSha>, cause: &str) -> Self {
        let verdicts = effective
            .enabled_criteria()
            .map(|criterion| (criterion.id, Verdict::unjudged(cause)));
        let judgement = Judgement {
            commit_sha,
            verdicts: verdicts.collect(),
            ..Judgement::default()
        };
        Self::conclude(effective, judgement)
    }

    /// Every review is built through here, so this is where the risk gets its floor.
    pub(crate) fn consistent(fields: ReviewFields) -> Self {
        let mut review = Self(fields);
        review.0.risk = review.risk.max(review.least_risk());
        review.0.outage &= !review.is_complete();
        review
    }

    fn least_risk(&self) -> Risk {
        let advisory = self.criteria.iter().filter(|result| result.advisory);
        let advisory: BTreeSet<_> = advisory.map(|result| result.id).collect();
        let mut risk = Risk::Low;
        for finding in &self.findings {
            if !advisory.contains(&finding.criterion_id) {
                risk = risk.max(finding.severity.into());
            }
        }
        if self.criteria.iter().any(|it| !it.complete && !it.advisory) {
            risk = risk.max(Risk::Medium);
        }
        risk
    }

    /// Draws the results of these criteria anew from their findings.
    pub(crate) fn restate(&mut self, ids: &BTreeSet<CriterionId>) {
        let mut by_criterion: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
        for finding in &self.0.findings {
            let findings = by_criterion.entry(finding.criterion_id).or_default();
            findings.push(finding);
        }
        for result in &mut self.0.criteria {
            if ids.contains(&result.id) {
                result.restate(&by_criterion.remove(&result.id).unwrap_or_default());
            }
        }
    }

    /// Says that the verdicts which are missing may be had by trying again later.
    pub fn due_to_outage(self) -> Self {
        Self::consistent(ReviewFields {
            outage: true,
            ..self.0
        })
    }

    /// With another's description of the change. The risk keeps its floor.
    pub fn with_overview(self, overview: String, risk: Risk) -> Self {
        Self::consistent(ReviewFields {
            overview,
            risk,
            ..self.0
        })
    }

    /// With one more thing for its readers to know.
    pub fn with_notice(mut self, notice: impl Into<String>) -> Self {
        self.0.notices.push(notice.into());
        self
    }

    /// With these as the suggested reviewers.
    pub fn with_reviewers(mut self, reviewers: Vec<Reviewer>) -> Self {
        self.0.suggested_reviewers = reviewers;
        self
    }

    /// The same verdicts without any text that may draw on confidential systems, for a public
    /// repository.
    pub fn without_confidential_text(mut self) -> Self {
        let fields = &mut self.0;
        for result in fields.criteria.iter_mut().filter(|it| it.confidential) {
            fields.overview.clear();
            fields.coverage.lookups.clear();
            result.cause = None;
            if result.status != Status::Success {
                WITHHELD.clone_into(&mut result.summary);
            }
            for finding in &mut fields.findings {
                if finding.criterion_id == result.id {
                    finding.message = Text::new(WITHHELD).unwrap_or_else(|| result.title.clone());
                    finding.replacement = None;
                }
            }
        }
        self
    }

    /// The review as a repository's readers may see it.
    pub fn for_readers(&self, is_public: bool) -> Cow<'_, Self> {
        if is_public && self.criteria.iter().any(|result| result.confidential) {
            Cow::Owned(self.clone().without_confidential_text())
        } else {
            Cow::Borrowed(self)
        }
    }

    /// These results, unless the head has moved: they belong to one commit.
    pub fn for_head(&self, head: &CommitSha) -> Option<&Self> {
        (self.commit_sha.as_ref() == Some(head)).then_some(self)
    }

    /// The worst status among the checks as a forge shows them; `None` when there are no checks.
    pub fn outcome(&self) -> Option<Status> {
        let shown = self.criteria.iter().map(CriterionResult::shown_status);
        shown.max()
    }

    /// Whether everything was judged that any criterion covers.
    pub fn is_complete(&self) -> bool {
        self.criteria.iter().all(|result| result.complete)
    }

    /// The results, with those that block a merge first.
    pub fn results_worst_first(&self) -> Vec<&CriterionResult> {
        let mut results: Vec<_> = self.criteria.iter().collect();
        results.sort_by_key(|result| (result.passes(), Reverse(result.status)));
        results
    }

    /// The result of one criterion.
    pub fn result(&self, id: CriterionId) -> Option<&CriterionResult> {
        self.criteria.iter().find(|result| result.id == id)
    }

    /// Whether one of its findings keeps a check from passing.
    pub fn is_blocked_by(&self, finding: &Finding) -> bool {
        let result = self.result(finding.criterion_id);
        finding.stands() && result.is_some_and(|result| !result.passes())
    }

    /// The finding that has this fingerprint.
    pub fn finding(&self, id: Fingerprint) -> Option<&Finding> {
        let found = self.fingerprinted().find(|(_, own)| *own == id);
        found.map(|(finding, _)| finding)
    }

    /// Each finding with its fingerprint, which no other finding here has.
    pub fn fingerprinted(&self) -> impl Iterator<Item = (&Finding, Fingerprint)> {
        let mut namer = Namer::default();
        let findings = self.findings.iter();
        findings.map(move |finding| (finding, finding.fingerprint(&mut namer)))
    }
}

impl Deref for Review {
    type Target = ReviewFields;

    fn deref(&self) -> &ReviewFields {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Review {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ReviewFields::deserialize(deserializer).map(Self::consistent)
    }
}

fn disabled_criteria(effective: &Effective) -> Vec<DisabledCriterion> {
    let disabled = effective.criteria.iter().filter(|it| !it.enabled);
    disabled
        .map(|criterion| DisabledCriterion {
            id: criterion.id,
            title: criterion.title.clone(),
            scope: criterion.scope.path().to_owned(),
        })
        .collect()
}

fn by_place(a: &Finding, b: &Finding) -> Ordering {
    (&a.path, a.lines, a.side, a.criterion_id).cmp(&(&b.path, b.lines, b.side, b.criterion_id))
}
