//! A pull request's results: the page behind "View results".

use aicr_service::invalid;
use std::cmp::Reverse;
use std::collections::HashMap;

use aicr_results::{CommitSha, CriterionResult, Finding, Review, Status, count};
use aicr_service::{
    BypassInput, Error, Pull, PullDetails, PullRef, PullState, RepoQuery, Run, RunState, ShownRun,
};
use aicr_settings::Scope;
use axum::extract::Path;
use maud::{Markup, html};

use crate::layout::{self, link};
use crate::visit::{Outcome, Submission, Visit};
use crate::{code, form::Form, widgets::*};

pub(crate) async fn show(Path(number): Path<u32>, visit: Visit) -> Outcome {
    draw(&visit, number, &Form::default(), None).await
}

pub(crate) async fn act(Path(number): Path<u32>, Submission(visit, form): Submission) -> Outcome {
    let (service, at) = (
        &visit.service,
        PullRef {
            repo_path: visit.parameters::<RepoQuery>()?.repo_path,
            number,
        },
    );
    let outcome = async {
        if form.get("action") != "bypass" {
            return service
                .reviews
                .rerun(&visit.actor, &at, form.get("action") == "afresh")
                .await
                .map(|()| "rerun");
        }
        let input = BypassInput {
            criterion_id: serde_json::from_str(form.get("criterion"))
                .map_err(|error| invalid("criterion", error))?,
            reason: form
                .get("reason")
                .parse()
                .map_err(|error| invalid("reason", error))?,
            commit_sha: form.get("commit").parse().ok(),
        };
        service
            .reviews
            .bypass(&visit.actor, &at, input)
            .await
            .map(|_| "bypassed")
    };
    match outcome.await {
        Ok(done) => visit.redirect(done),
        Err(error) => draw(&visit, number, &form, Some(&error)).await,
    }
}

async fn draw(visit: &Visit, number: u32, form: &Form, error: Option<&Error>) -> Outcome {
    let at = PullRef {
        repo_path: visit.parameters::<RepoQuery>()?.repo_path,
        number,
    };
    let (details, scope) = (
        visit
            .service
            .reviews
            .details(&visit.actor, &at, visit.query.get("run").parse().ok())
            .await?,
        Scope::Repo(at.repo_path),
    );
    let PullDetails {
        pull,
        runs,
        shown,
        is_busy,
    } = &details;
    let running = runs.iter().find(|run| run.state == RunState::Running);
    let may_act = visit.may_edit(&scope) && pull.state == PullState::Open;
    let content = html! {
        div data-live[*is_busy || running.is_some()] {
            (heading(visit, pull, may_act))
            @if let Some(run) = running {
                p.note.busy role="status" { "Reviewing " code { (short(&run.commit_sha)) } "… " (run.note) }
            } @else if *is_busy {
                p.note.busy role="status" { "Catching up with the forge…" }
            }
            @if let Some(shown) = shown {
                @let is_current = shown.is_current;
                @let commit = runs.iter().find(|run| run.id == shown.run_id).map(|run| &run.commit_sha);
                @if !is_current {
                    p.note.warn {
                        @if let Some(commit) = commit.filter(|it| **it != pull.source_sha) { "These results are for an older commit, " code { (short(commit)) } ". The head is now " code { (short(&pull.source_sha)) } "." }
                        @else { "These are the results of an earlier run." }
                    }
                }
                div.columns {
                    div {
                        (verdict(&shown.review, running.is_none() || !is_current))
                        (checks(visit, shown, form, (may_act && is_current).then_some(&pull.source_sha)))
                    }
                    aside { (facts(&shown.review)) (run_list(visit, runs, shown.run_id)) }
                }
            } @else if running.is_none() && !is_busy {
                p.empty { "No results yet. A pull request is reviewed at its next push, by " a href=(link("/settings", &scope)) { "the enabled criteria" } "." }
            }
        }
    };
    layout::page(visit, Some(&scope), &pull.title, error, content)
}

fn heading(visit: &Visit, pull: &Pull, may_act: bool) -> Markup {
    html! {
        div.heading {
            div.grow {
                h1 { (prose(&pull.title)) " " span.muted { "#" (pull.number) } }
                p.muted {
                    (pull.author) " · " code { (pull.source_branch) } " into " code { (pull.target_branch) } " · " (pull.state.as_str())
                    @if pull.url.starts_with("https://") || pull.url.starts_with("http://") { " · " a href=(pull.url) { "Open on the forge" } }
                }
            }
            @if may_act {
                (action(visit, "Re-run", &[("action", "rerun")], None))
                (action(visit, "Judge afresh", &[("action", "afresh")], Some("Forget the stored judgements and pay for a whole new review?")))
            }
        }
    }
}

fn verdict(review: &Review, shows_risk: bool) -> Markup {
    let with = |status| {
        review
            .criteria
            .iter()
            .filter(|result| result.status == status && !result.passes())
            .count()
    };
    let (all, bypassed) = (
        count(review.criteria.len(), "check"),
        review
            .criteria
            .iter()
            .filter(|result| result.bypass.is_some())
            .count(),
    );
    html! {
        section.card.verdict {
            div.heading {
                h2 { @match (with(Status::Failure), with(Status::Error)) {
                    (0, 0) => { @if bypassed == 0 { (all) " passed" } @else { (bypassed) " of " (all) " bypassed, none failing" } },
                    (0, open) => { "No verdict on " (open) " of " (all) },
                    (failed, _) => { (failed) " of " (all) " failed" },
                } }
                @if shows_risk { (risk(Some(review.risk))) }
            }
            @if !review.overview.is_empty() { p.text { (prose(&review.overview)) } }
            @for notice in &review.notices { p.note.warn { (prose(notice)) } }
        }
    }
}

/// With `bypassable_at`, the visitor may bypass checks of that commit.
fn checks(
    visit: &Visit,
    shown: &ShownRun,
    form: &Form,
    bypassable_at: Option<&CommitSha>,
) -> Markup {
    let mut findings: HashMap<_, Vec<&Finding>> = HashMap::new();
    shown.review.findings.iter().for_each(|finding| {
        findings
            .entry(finding.criterion_id)
            .or_default()
            .push(finding)
    });
    let mut results: Vec<&CriterionResult> = shown.review.criteria.iter().collect();
    results.sort_by_key(|result| (result.passes(), Reverse(result.status)));
    html! {
        section.card.checks aria-label="Checks" {
            @for result in results {
                @let found = findings.remove(&result.id).unwrap_or_default();
                details #{ "check-" (result.id) } open[!result.passes() && (result.bypassable || !found.is_empty())] {
                    summary {
                        (mark(result.status, result.bypass.is_some()))
                        span.grow {
                            strong { (result.title) }
                            span.muted.line { @if found.is_empty() || !result.complete { (prose(&result.summary)) } @else { (count(found.len(), "finding")) } }
                        }
                        span.pill title="The scope that supplied it" { (result.scope) }
                    }
                    @if let Some(bypass) = &result.bypass { p.note { "Bypassed by " strong { (bypass.by) } " " (when(bypass.at)) ": " (prose(&bypass.reason)) } }
                    @for finding in found { (code::finding(finding, shown.attachment.excerpt(finding))) }
                    @if let Some(commit) = bypassable_at.filter(|_| result.bypassable && !result.passes()) {
                        form.filters method="post" {
                            (visit.csrf()) (Form::hidden("action", "bypass")) (Form::hidden("criterion", result.id.get())) (Form::hidden("commit", commit.as_str()))
                            label.grow { "Reason to let it pass" input name="reason" required value=[(form.get("criterion") == result.id.to_string()).then(|| form.get("reason"))]; }
                            button { "Bypass" }
                        }
                    }
                    p.muted.small { code { (result.check_identifier) } " · " (amount(result.usage.total())) " tokens" }
                }
            }
            @for off in &shown.review.disabled { p.muted.off { (off.title) " is switched off in " (off.scope) "." } }
        }
    }
}

fn facts(review: &Review) -> Markup {
    let (usage, coverage) = (review.usage, &review.coverage);
    html! {
        @if !review.suggested_reviewers.is_empty() {
            h3 { "Suggested reviewers" }
            @for reviewer in &review.suggested_reviewers {
                p { strong { (reviewer.login.as_ref().unwrap_or(&reviewer.name)) } " " span.muted { (prose(&reviewer.reason)) } }
            }
        }
        @if !review.suggested_labels.is_empty() {
            h3 { "Suggested labels" }
            p { @for label in &review.suggested_labels { span.pill { (label) } " " } }
        }
        h3 { "What was read" }
        (folded(&format!("{} in full", count(coverage.reviewed.len(), "file")), coverage.reviewed.iter().map(|path| html! { code { (path) } })))
        (folded(&format!("{} not read", count(coverage.skipped.len(), "file")), coverage.skipped.iter().map(|file| html! { code { (file.path) } ": " (prose(&file.reason)) })))
        (folded(&format!("{} beyond the diff", count(coverage.lookups.len(), "look-up")), coverage.lookups.iter().map(|call| html! { code { (call) } })))
        h3 { "Cost in tokens" }
        dl {
            dt { "Input" } dd { (amount(usage.input_tokens + usage.cache_write_tokens)) }
            dt { "From the provider's cache" } dd { (amount(usage.cache_read_tokens)) }
            dt { "Output" } dd { (amount(usage.output_tokens)) }
        }
    }
}

fn folded(summary: &str, items: impl ExactSizeIterator<Item = Markup>) -> Markup {
    html! { @if items.len() > 0 { details { summary { (summary) } ul.small { @for item in items { li { (item) } } } } } }
}

fn run_list(visit: &Visit, runs: &[Run], shown: i64) -> Markup {
    html! {
        h3 { "Runs" }
        ul.runs {
            @for run in runs {
                @let has_results = matches!(run.state, RunState::Complete | RunState::Failed) && run.id != shown;
                li title=[(!run.note.is_empty()).then_some(&run.note)] aria-current=[(run.id == shown).then_some("true")] {
                    a href=[has_results.then(|| visit.link_with("run", run.id))] { code { (short(&run.commit_sha)) } }
                    " " (run.state.as_str()) " " span.muted { (when(run.started)) }
                }
            }
        }
    }
}

fn short(sha: &CommitSha) -> &str {
    let sha = sha.as_str();
    sha.get(..7).unwrap_or(sha)
}
