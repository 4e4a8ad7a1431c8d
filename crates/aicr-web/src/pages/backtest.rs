//! What a draft criterion would have said about recent commits.

use aicr_results::{Status, Usage};
use aicr_service::{Excerpt, RepoQuery, TriedCommit};
use aicr_settings::Scope;
use axum::extract::Path;
use maud::{Markup, html};

use crate::code;
use crate::failure::Outcome;
use crate::layout::Frame;
use crate::visit::Visit;
use crate::widgets::{prose, spent, status_mark};

pub(crate) async fn show(Path(id): Path<i64>, visit: Visit) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    let repo = visit.parameters::<RepoQuery>()?.repo_path;
    let backtest = service.backtests.read(actor, &repo, id).await?;
    let commits = &backtest.commits;
    let content = html! {
        div data-live[!backtest.is_finished] {
            h1 { "Backtest: " (backtest.title) }
            @if let Some(error) = &backtest.error {
                p.note.bad { (prose(error)) }
            }
            @if !backtest.is_finished {
                p.note.busy role="status" {
                    (commits.len()) " of " (backtest.total) " commits done…"
                }
            }
            (totals(commits))
            @if !commits.is_empty() {
                section.card.checks {
                    @for commit in commits {
                        (verdict(commit))
                    }
                }
            }
        }
    };
    let frame = Frame {
        title: "Backtest",
        scope: Some(&Scope::Repo(repo)),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

fn totals(commits: &[TriedCommit]) -> Markup {
    let mut failed = 0;
    let mut usage = Usage::default();
    for commit in commits {
        if commit.review.outcome() == Some(Status::Failure) {
            failed += 1;
        }
        usage = usage + commit.review.usage;
    }
    let usage_each = usage.shares(commits.len()).next().unwrap_or_default();
    html! {
        p {
            "It would have failed "
            strong { (failed) " of " (commits.len()) }
            " recent commits, each for " (spent(usage_each)) ". "
            "Nothing was published or saved."
        }
    }
}

fn verdict(commit: &TriedCommit) -> Markup {
    let review = &commit.review;
    let Some(result) = review.criteria.first() else {
        return Markup::default();
    };
    let has_failed = result.status == Status::Failure;
    html! {
        details open[has_failed] {
            summary {
                (status_mark(result.status))
                span.grow {
                    strong { (prose(&commit.subject)) }
                    @if !has_failed {
                        span.muted.line { (prose(&result.summary)) }
                    }
                }
                code { (review.commit_sha.as_ref().map_or("", |sha| sha.short())) }
            }
            @for finding in &review.findings {
                (code::finding(finding, Some(&Excerpt::of_own_code(finding))))
            }
        }
    }
}
