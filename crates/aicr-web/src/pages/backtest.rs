//! What a draft criterion would have said about recent commits.

use aicr_results::{Status, Usage, count};
use aicr_service::{Excerpt, RepoQuery, TriedCommit};
use aicr_settings::Scope;
use axum::extract::Path;
use maud::{Markup, html};

use crate::code;
use crate::failure::Outcome;
use crate::layout::Frame;
use crate::refusal::sentence;
use crate::visit::Visit;
use crate::widgets::{prose, spent, status_mark};

pub(crate) async fn show(Path(id): Path<i64>, visit: Visit) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    let repo = visit.parameters::<RepoQuery>()?.repo_path;
    let backtest = service.backtests.read(actor, &repo, id).await?;
    let commits = &backtest.commits;
    let content = html! {
        div data-live=(if backtest.is_finished { "never" } else { "quickly" }) {
            h1 { "Backtest: " (backtest.title) }
            @if let Some(error) = &backtest.error {
                p.note.bad { (sentence(error)) }
            }
            @if !backtest.is_finished {
                p.note.busy role="status" {
                    (commits.len()) " of " (backtest.total) " commits done…"
                }
            }
            @if backtest.total == 0 {
                p.empty { "The default branch has no commit to try it on, beyond its first." }
            }
            @if !commits.is_empty() {
                (totals(commits))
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
    let with = |status| {
        commits
            .iter()
            .filter(|it| it.review.outcome() == Some(status))
            .count()
    };
    let unjudged = with(Status::Error);
    let judged = commits.len() - unjudged;
    html! {
        p {
            @if judged > 0 {
                "It would have failed " strong { (with(Status::Failure)) " of " (judged) }
                (if unjudged > 0 { " commits that got a verdict. " } else { " recent commits. " })
            }
            @if unjudged > 0 {
                strong { (count(unjudged, "commit")) " got no verdict" } ", for the causes below. "
            }
            (cost(commits)) " Nothing was published or saved."
        }
    }
}

/// A stored judgement costs nothing again, so it must not lower the average.
fn cost(commits: &[TriedCommit]) -> String {
    let usages = commits.iter().map(|commit| commit.review.usage);
    let paid: Vec<Usage> = usages.filter(|usage| usage.total() > 0).collect();
    let total: Usage = paid.iter().copied().sum();
    let Some(each) = total.shares(paid.len()).next().filter(|_| !paid.is_empty()) else {
        return "The model judged nothing anew, so this run says nothing about what it costs."
            .into();
    };
    format!(
        "The model judged {} anew, each for {}.",
        count(paid.len(), "commit"),
        spent(each)
    )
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
                @let own_code = Excerpt::of_own_code(finding);
                (code::finding(finding, commit.excerpts.get(&finding.place()).or(Some(&own_code))))
            }
        }
    }
}
