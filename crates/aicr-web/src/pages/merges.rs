//! What reached a branch, for people and for an auditor's spreadsheet.

use aicr_insights::{Held, Merge, Outcome, iso_time};
use aicr_service::{CSV_HEADERS, Error, MergeFormat, MergeQuery};
use aicr_settings::Scope;
use axum::body::Body;
use axum::response::IntoResponse;
use maud::{Markup, html};

use crate::controls::pager;
use crate::failure;
use crate::form::Form;
use crate::layout::Frame;
use crate::visit::Visit;
use crate::widgets::prose;

pub(crate) async fn show(visit: Visit) -> failure::Outcome {
    let query: MergeQuery = visit.parameters()?;
    let merges = &visit.service.merges;
    if query.format == MergeFormat::Csv {
        let chunks = merges.csv(&visit.actor, &query)?;
        return Ok((CSV_HEADERS, Body::from_stream(chunks)).into_response());
    }
    let scope = visit.scope()?;
    let listed = match merges.list(&visit.actor, &query).await {
        Err(error) if !matches!(error, Error::Invalid(_)) => return Err(error.into()),
        listed => listed,
    };
    let shown = listed.as_ref().map_or(&[][..], |page| &page.items);
    let criteria = criterion_choices(&visit, &scope, shown).await?;
    let download = visit.query.encoded_without(&["page", "limit", "format"]);
    let content = html! {
        div.heading {
            h1 { "Merges" }
            @if !shown.is_empty() {
                a.button href={ "/merges?" (download) "&format=csv" } download { "Download as CSV" }
            }
        }
        p.muted {
            "What held at the moment of each merge since its repository was onboarded. "
            "A review that ended later does not count. Times are in UTC."
        }
        (filters(&visit.query, &scope, &criteria))
        @if let Ok(page) = &listed {
            @if page.items.is_empty() {
                p.empty { "No such merge is on record." }
            } @else {
                ul.card.rows {
                    @for merge in &page.items {
                        (row(merge))
                    }
                }
            }
            (pager(&visit, page))
        }
    };
    let frame = Frame {
        title: "Merges",
        scope: Some(&scope),
        error: listed.as_ref().err(),
    };
    Ok(frame.around(&visit, content))
}

/// Each an id and a title: today's criteria, and those of the merges shown, which may be deleted.
async fn criterion_choices(
    visit: &Visit,
    scope: &Scope,
    shown: &[Merge],
) -> Result<Vec<(String, String)>, Error> {
    let Visit { service, actor, .. } = visit;
    let current = service.insights.criteria(actor, scope).await?;
    let current = current.iter().map(|it| (it.id, &it.title));
    let held = shown.iter().flat_map(|merge| &merge.criteria);
    let mut titles = std::collections::BTreeMap::new();
    titles.extend(held.map(|it| (it.id, &it.title)).chain(current));
    let mut choices = vec![(String::new(), "Any".to_owned())];
    for (id, title) in titles {
        choices.push((id.to_string(), format!("{title} ({id})")));
    }
    let chosen = visit.query.get("criterion_id");
    if !choices.iter().any(|(id, _)| id == chosen) {
        choices.push((chosen.to_owned(), format!("Criterion {chosen}")));
    }
    Ok(choices)
}

fn filters(query: &Form, scope: &Scope, criteria: &[(String, String)]) -> Markup {
    let criteria = criteria
        .iter()
        .map(|(id, title)| (id.as_str(), title.as_str()));
    let outcomes = Outcome::ALL.map(|outcome| (outcome.name(), words(outcome)));
    html! {
        form.filters {
            (Form::hidden(scope.key(), scope.path()))
            @if matches!(scope, Scope::Space(_)) {
                (query.text("repo_path", "Repository", "Any"))
            }
            (query.choice("criterion_id", "Criterion", criteria))
            (query.choice("outcome", "Outcome", [("", "Any")].into_iter().chain(outcomes)))
            (query.text("since", "From", "2026-12-01, or 30d"))
            (query.text("until", "Up to and including", "2026-12-31"))
            button { "Filter" }
        }
    }
}

fn words(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::NeverJudged => "never judged",
        _ => outcome.name(),
    }
}

fn row(merge: &Merge) -> Markup {
    let is_plain = |held: &&Held| held.outcome == Outcome::Passed && held.dismissed.is_empty();
    let (plain, notable): (Vec<&Held>, Vec<&Held>) = merge.criteria.iter().partition(is_plain);
    let is_web_address = merge.url.starts_with("https://") || merge.url.starts_with("http://");
    html! {
        li {
            div.grow {
                a href=[is_web_address.then_some(&merge.url)] { strong { (prose(&merge.title)) } }
                div.muted.small {
                    (merge.repo_path) " #" (merge.number) " · " (merge.author) " · "
                    code { (merge.source_sha.short()) } " into " (prose(&merge.target_branch))
                    " · " (iso_time(merge.merged))
                }
                @for held in notable {
                    (criterion(held))
                }
                @if !plain.is_empty() {
                    details {
                        summary { (plain.len()) " passed" }
                        @for held in plain {
                            (criterion(held))
                        }
                    }
                }
                @if merge.criteria.is_empty() {
                    div { (pill(Outcome::NeverJudged)) " No criterion judged it." }
                }
            }
        }
    }
}

fn criterion(held: &Held) -> Markup {
    html! {
        div.text {
            (pill(held.outcome)) " " strong { (held.title) }
            @if held.advisory {
                " (advisory)"
            }
            " " span.muted { (prose(&held.summary)) }
            @if let Some(bypass) = &held.bypass {
                div { "Bypassed by " (bypass.by) ": " (prose(&bypass.reason)) }
            }
            @for finding in &held.dismissed {
                div {
                    code { (prose(&finding.place)) } " dismissed by " (finding.dismissal.by) ": "
                    (prose(&finding.dismissal.reason))
                }
            }
        }
    }
}

fn pill(outcome: Outcome) -> Markup {
    let colour = match outcome {
        Outcome::Passed => "low",
        Outcome::Bypassed | Outcome::NeverJudged => "medium",
        Outcome::Failed => "high",
    };
    html! {
        span class={ "pill " (colour) } { (words(outcome)) }
    }
}
