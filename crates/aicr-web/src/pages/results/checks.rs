//! Each criterion's result, which unfolds to its findings.

use std::collections::HashMap;

use aicr_results::{CriterionId, CriterionResult, Finding, Status, count};
use aicr_service::ShownRun;
use maud::{Markup, html};

use super::decisions::Decisions;
use crate::code;
use crate::widgets::{advice_mark, bypass_mark, prose, spent, status_mark, when};

pub(super) struct Checks<'a> {
    pub shown: &'a ShownRun,
    /// `None` unless the visitor may decide about these results.
    pub decisions: Option<&'a Decisions<'a>>,
}

impl Checks<'_> {
    pub fn draw(&self) -> Markup {
        let review = &self.shown.review;
        let mut findings: HashMap<CriterionId, Vec<&Finding>> = HashMap::new();
        for finding in &review.findings {
            let of_criterion = findings.entry(finding.criterion_id).or_default();
            of_criterion.push(finding);
        }
        html! {
            section.card.checks aria-label="Checks" {
                @for result in review.results_worst_first() {
                    (self.check(result, &findings.remove(&result.id).unwrap_or_default()))
                }
                @for criterion in &review.disabled {
                    p.muted.off { (criterion.title) " is switched off in " (criterion.scope) "." }
                }
            }
        }
    }

    fn check(&self, result: &CriterionResult, findings: &[&Finding]) -> Markup {
        let is_unfolded =
            result.can_be_bypassed() || (!findings.is_empty() && result.bypass.is_none());
        html! {
            details #{ "check-" (result.id) } open[is_unfolded] {
                (summary(result, findings))
                @if let Some(bypass) = &result.bypass {
                    p.note {
                        "Bypassed by " strong { (bypass.by) }
                        " " (when(bypass.at)) ": " (prose(&bypass.reason))
                    }
                }
                @for finding in findings {
                    (code::finding(finding, self.shown.attachment.excerpt(finding)))
                    @if let Some(decisions) = self.decisions {
                        (decisions.for_finding(finding, result))
                    }
                }
                @if let Some(decisions) = self.decisions {
                    (decisions.for_check(result))
                }
                p.muted.small {
                    code { (result.check_identifier) }
                    " · " (spent(result.usage))
                }
            }
        }
    }
}

fn summary(result: &CriterionResult, findings: &[&Finding]) -> Markup {
    let standing = findings.iter().filter(|finding| finding.stands()).count();
    html! {
        summary {
            @if result.bypass.is_some() {
                (bypass_mark())
            } @else if result.advisory && result.status != Status::Success {
                (advice_mark())
            } @else {
                (status_mark(result.status))
            }
            span.grow {
                strong { (result.title) }
                span.muted.line {
                    @if standing == 0 || result.status != Status::Failure || !result.complete {
                        (prose(&result.summary))
                    } @else {
                        (count(standing, "finding"))
                    }
                }
            }
            @if result.advisory {
                span.pill title="Its check passes whatever it finds" { "advisory" }
            }
            span.pill title="The scope that supplied it" { (result.scope) }
        }
    }
}
