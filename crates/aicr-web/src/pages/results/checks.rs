//! Each criterion's result, which unfolds to its findings.

use std::collections::HashMap;

use aicr_results::{CommitSha, CriterionId, CriterionResult, Finding, count};
use aicr_service::ShownRun;
use maud::{Markup, html};

use crate::code;
use crate::form::Form;
use crate::visit::Visit;
use crate::widgets::{amount, bypass_mark, prose, status_mark, when};

pub(super) struct Checks<'a> {
    pub visit: &'a Visit,
    pub form: &'a Form,
    pub shown: &'a ShownRun,
    /// The commit whose checks the visitor may bypass, if there is one.
    pub bypassable_commit: Option<&'a CommitSha>,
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
        let is_unfolded = !result.passes() && (result.bypassable || !findings.is_empty());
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
                }
                @if result.bypassable && !result.passes() {
                    (self.bypass_form(result.id))
                }
                p.muted.small {
                    code { (result.check_identifier) }
                    " · " (amount(result.usage.total())) " tokens"
                }
            }
        }
    }

    fn bypass_form(&self, criterion: CriterionId) -> Markup {
        let Some(commit) = self.bypassable_commit else {
            return Markup::default();
        };
        let was_refused = self.form.get("criterion") == criterion.to_string();
        let typed_reason = was_refused.then(|| self.form.get("reason"));
        html! {
            form.filters method="post" {
                (self.visit.csrf())
                (Form::hidden("action", "bypass"))
                (Form::hidden("criterion", criterion.get()))
                (Form::hidden("commit", commit.as_str()))
                (Form::hidden("run", self.shown.run_id))
                label.grow {
                    "Reason to let it pass"
                    input name="reason" required value=[typed_reason];
                }
                button { "Bypass" }
            }
        }
    }
}

fn summary(result: &CriterionResult, findings: &[&Finding]) -> Markup {
    html! {
        summary {
            @if result.bypass.is_some() {
                (bypass_mark())
            } @else {
                (status_mark(result.status))
            }
            span.grow {
                strong { (result.title) }
                span.muted.line {
                    @if findings.is_empty() || !result.complete {
                        (prose(&result.summary))
                    } @else {
                        (count(findings.len(), "finding"))
                    }
                }
            }
            span.pill title="The scope that supplied it" { (result.scope) }
        }
    }
}
