//! The forms that bypass a check, dismiss a finding and take that back.

use aicr_results::{CommitSha, CriterionResult, Finding};
use aicr_service::{BypassInput, DismissInput, Error, PullRef, UndismissInput};
use maud::{Markup, html};

use crate::controls::Button;
use crate::done::Done;
use crate::form::Form;
use crate::visit::Visit;

/// The forms for the results of one run.
pub(super) struct Decisions<'a> {
    pub visit: &'a Visit,
    /// What was sent, if that was refused.
    pub form: &'a Form,
    pub commit: &'a CommitSha,
    pub run_id: i64,
}

/// `None` if the form is of another kind.
pub(super) async fn carry_out(
    visit: &Visit,
    pull: &PullRef,
    form: &Form,
) -> Result<Option<Done>, Error> {
    let Visit { service, actor, .. } = visit;
    let commit_sha = form.get("commit").parse().ok();
    let run_id = form.get("run").parse().ok();
    let finding = form.get("finding").to_owned();
    let done = match form.get("action") {
        "bypass" => {
            let input = BypassInput {
                criterion_id: None,
                check: Some(form.get("criterion").to_owned()),
                reason: form.parse("reason")?,
                commit_sha,
                run_id,
            };
            service.reviews.bypass(actor, pull, input).await?;
            Done::Bypassed
        }
        "dismiss" => {
            let input = DismissInput {
                finding,
                reason: form.parse("reason")?,
                commit_sha,
                run_id,
            };
            service.reviews.dismiss(actor, pull, input).await?;
            Done::Dismissed
        }
        "undismiss" => {
            let input = UndismissInput { finding };
            service.reviews.undismiss(actor, pull, input).await?;
            Done::Undismissed
        }
        _ => return Ok(None),
    };
    Ok(Some(done))
}

impl Decisions<'_> {
    pub fn for_check(&self, result: &CriterionResult) -> Markup {
        let id = result.id.to_string();
        html! {
            @if result.can_be_bypassed() {
                form.filters method="post" {
                    (self.fields("bypass", "criterion", &id, "Reason to let it pass"))
                    button { "Bypass" }
                }
            }
        }
    }

    /// With one such check, its own form will do.
    pub fn for_all_checks(&self, results: &[CriterionResult]) -> Markup {
        let count = results.iter().filter(|it| it.can_be_bypassed()).count();
        html! {
            @if count > 1 {
                form.filters method="post" {
                    (self.fields("bypass", "criterion", "all", "Reason to let them all pass"))
                    button { "Bypass all " (count) }
                }
            }
        }
    }

    pub fn for_finding(&self, finding: &Finding, result: &CriterionResult) -> Markup {
        let Some(id) = finding.id().filter(|_| result.bypassable) else {
            return Markup::default();
        };
        html! {
            @if finding.dismissal.is_some() {
                (Button::new("Take the dismissal back")
                    .field("action", "undismiss")
                    .field("finding", id)
                    .draw(self.visit))
            } @else if finding.stands() {
                form.filters method="post" {
                    (self.fields("dismiss", "finding", &id.to_string(), "Reason to set it aside"))
                    button { "Dismiss" }
                }
            }
        }
    }

    /// `name` and `value` say what the action is on.
    fn fields(&self, action: &str, name: &str, value: &str, label: &str) -> Markup {
        let was_refused = self.form.get(name) == value;
        let typed_reason = was_refused.then(|| self.form.get("reason"));
        html! {
            (self.visit.csrf())
            (Form::hidden("action", action))
            (Form::hidden(name, value))
            (Form::hidden("commit", self.commit.as_str()))
            (Form::hidden("run", self.run_id))
            label.grow {
                (label)
                input #{ (action) "-" (value) } name="reason" required value=[typed_reason];
            }
        }
    }
}
