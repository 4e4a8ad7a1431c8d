//! What a draft criterion would have said about recent commits.

use aicr_results::Status;
use aicr_service::RepoQuery;
use axum::extract::Path;
use maud::html;

use crate::visit::{Outcome, Visit};
use crate::{code, layout, widgets::*};

pub(crate) async fn show(Path(id): Path<i64>, visit: Visit) -> Outcome {
    let repo = visit.parameters::<RepoQuery>()?.repo_path;
    let backtest = visit
        .service
        .backtests
        .read(&visit.actor, &repo, id)
        .await?;
    let (done, reviews) = (backtest.commits.len(), || {
        backtest.commits.iter().map(|commit| &commit.review)
    });
    let failed = reviews()
        .filter(|review| review.outcome() == Some(Status::Failure))
        .count();
    let tokens = reviews().map(|review| review.usage.total()).sum::<u64>() / done.max(1) as u64;
    let content = html! {
        div data-live[!backtest.is_finished] {
            h1 { "Backtest: " (backtest.title) }
            @if let Some(error) = &backtest.error { p.note.bad { (prose(error)) } }
            @if !backtest.is_finished { p.note.busy role="status" { (done) " of " (backtest.total) " commits done…" } }
            p { "It would have failed " strong { (failed) " of " (done) } " recent commits, for " (amount(tokens)) " tokens each. Nothing was published or saved." }
            @if done > 0 {
                section.card.checks {
                    @for (commit, result) in backtest.commits.iter().filter_map(|commit| Some((commit, commit.review.criteria.first()?))) {
                        details open[result.status == Status::Failure] {
                            summary {
                                (mark(result.status, false))
                                span.grow { strong { (prose(&commit.subject)) } @if result.status != Status::Failure { span.muted.line { (prose(&result.summary)) } } }
                                code { (commit.review.commit_sha.as_ref().map_or("", |sha| sha.short())) }
                            }
                            @for finding in &commit.review.findings { (code::finding(finding, Some(&aicr_service::Excerpt::of_own_code(finding)))) }
                        }
                    }
                }
            }
        }
    };
    layout::page(&visit, Some(&repo.into()), "Backtest", None, content)
}
