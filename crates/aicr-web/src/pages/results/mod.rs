//! A pull request's results: the page behind "View results".

mod checks;
mod decisions;
mod sidebar;

use aicr_render::Headline;
use aicr_results::Review;
use aicr_service::{
    Condition, Error, Pull, PullDetails, PullRef, PullState, RepoQuery, RerunOutcome, Run,
    RunState, ShownRun,
};
use aicr_settings::Scope;
use axum::extract::Path;
use maud::{Markup, html};

use self::checks::Checks;
use self::decisions::Decisions;
use crate::controls::Button;
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::{Frame, link};
use crate::visit::{Submission, Visit};
use crate::widgets::{capitalised, prose, risk, trouble};

pub(crate) async fn show(Path(number): Path<u32>, visit: Visit) -> Outcome {
    draw(&visit, &pull_ref(&visit, number)?, &Form::default(), None).await
}

pub(crate) async fn act(Path(number): Path<u32>, submission: Submission) -> Outcome {
    let Submission { visit, form } = submission;
    let pull = pull_ref(&visit, number)?;
    match carry_out(&visit, &pull, &form).await {
        Ok(done) => Ok(visit.redirect(done)),
        Err(error) => draw(&visit, &pull, &form, Some(&error)).await,
    }
}

fn pull_ref(visit: &Visit, number: u32) -> Result<PullRef, Error> {
    let RepoQuery { repo_path } = visit.parameters()?;
    Ok(PullRef { repo_path, number })
}

async fn carry_out(visit: &Visit, pull: &PullRef, form: &Form) -> Result<Done, Error> {
    if let Some(done) = decisions::carry_out(visit, pull, form).await? {
        return Ok(done);
    }
    let Visit { service, actor, .. } = visit;
    let afresh = form.get("action") == "afresh";
    Ok(match service.reviews.rerun(actor, pull, afresh).await? {
        RerunOutcome::Review => Done::Rerun,
        RerunOutcome::VerdictsStand => Done::VerdictsStand,
        RerunOutcome::NoCriteria => Done::NoCriteria,
    })
}

async fn draw(visit: &Visit, pull: &PullRef, form: &Form, error: Option<&Error>) -> Outcome {
    let Visit { service, actor, .. } = visit;
    let run_id = visit.query.get("run").parse().ok();
    let details = service.reviews.details(actor, pull, run_id).await?;
    let scope = Scope::Repo(pull.repo_path.clone());
    let condition = service.troubles.condition(actor, &pull.repo_path).await?;
    let is_followed = details.pull.state == PullState::Open && !details.pull.is_offboarded;
    let mut runs = details.runs.iter();
    let page = ResultsPage {
        visit,
        form,
        scope: &scope,
        details: &details,
        running: runs.find(|run| run.state == RunState::Running),
        condition: &condition,
        is_followed,
        may_act: visit.may_edit(&scope) && is_followed,
    };
    let frame = Frame {
        title: &details.pull.title,
        scope: Some(&scope),
        error,
    };
    let content = html! {
        // Its field may be gone with the results that it was for.
        @if matches!(error, Some(Error::Conflict(_))) && form.is_filled("reason") {
            p.note { "The reason that you gave: " (form.get("reason")) }
        }
        (page.content())
    };
    Ok(frame.around(visit, content))
}

struct ResultsPage<'a> {
    visit: &'a Visit,
    form: &'a Form,
    scope: &'a Scope,
    details: &'a PullDetails,
    running: Option<&'a Run>,
    condition: &'a Condition,
    /// Whether it is open, in a repository that is onboarded.
    is_followed: bool,
    /// Whether the visitor may re-run, bypass and dismiss.
    may_act: bool,
}

impl ResultsPage<'_> {
    fn content(&self) -> Markup {
        let is_live = self.details.is_busy || self.running.is_some();
        let pace = if is_live { "quickly" } else { "slowly" };
        let head = &self.details.pull.source_sha;
        let run_id = self.details.shown.as_ref().map_or(0, |it| it.run_id);
        html! {
            div data-live=(pace) data-subject={ (head.as_str()) " " (run_id) } {
                (self.heading())
                (self.health())
                @if let Some(shown) = &self.details.shown {
                    (self.results(shown))
                } @else if !self.is_followed || self.condition.trouble().is_some() {
                    @if !is_live { p.empty { "No results." } }
                } @else if !is_live && self.details.pull.is_draft {
                    p.empty {
                        "No results yet. Where the settings skip drafts, this one is reviewed "
                        "once it is ready, or on a re-run."
                    }
                } @else if !is_live {
                    p.empty {
                        "No results yet. A pull request is reviewed at its next push, by "
                        a href=(link("/settings", self.scope)) { "the enabled criteria" }
                        "."
                    }
                }
            }
        }
    }

    /// What the service is doing about it, or why the page may differ from the forge.
    fn health(&self) -> Markup {
        let pull = &self.details.pull;
        html! {
            @if pull.is_offboarded {
                p.note.warn {
                    "Its repository is offboarded. This page shows the pull request as it was then."
                }
            } @else if let Some(it) = &pull.trouble {
                div.note.bad role="alert" {
                    p {
                        strong { "This page may be out of date. " }
                        "The pull request may have commits after " code { (pull.source_sha.short()) }
                        ", and the forge may not show these results, bypasses and dismissals."
                    }
                    p { (trouble(it)) }
                }
            } @else if let Some(run) = self.running {
                p.note.busy role="status" {
                    "Reviewing " code { (run.commit_sha.short()) } "… " (run.note)
                }
            } @else if self.details.is_busy {
                p.note.busy role="status" { "Catching up with the forge…" }
            } @else if !self.details.is_published {
                p.note.warn { "The forge does not show all of this yet. The service keeps trying." }
            }
            @if self.is_followed {
                @if let Condition::NotJudged(it) | Condition::NoWebhook(it) = self.condition {
                    p.note.warn { (trouble(it)) }
                }
            }
        }
    }

    fn heading(&self) -> Markup {
        let pull = &self.details.pull;
        let rerun = Button::new("Re-run").field("action", "rerun");
        let afresh = Button::new("Judge afresh")
            .field("action", "afresh")
            .confirm("Forget the stored judgements and pay for a whole new review?");
        html! {
            div.heading {
                div.grow {
                    h1 {
                        (prose(&pull.title)) " " span.muted { "#" (pull.number) }
                    }
                    (byline(pull))
                }
                @if self.may_act {
                    (rerun.draw(self.visit))
                    (afresh.draw(self.visit))
                }
            }
        }
    }

    fn results(&self, shown: &ShownRun) -> Markup {
        let decisions = Decisions {
            visit: self.visit,
            form: self.form,
            commit: &self.details.pull.source_sha,
            run_id: shown.run_id,
        };
        let pull = &self.details.pull;
        let is_unsure = pull.trouble.is_some() || pull.is_offboarded;
        let checks = Checks {
            shown,
            decisions: (self.may_act && shown.is_current && !is_unsure).then_some(&decisions),
        };
        // A risk that a running review is about to replace is not shown.
        let is_replaced = self.running.is_some() && shown.is_current;
        let shows_risk = !is_replaced && !is_unsure && !shown.review.criteria.is_empty();
        html! {
            @if !shown.is_current {
                (self.outdated_note(shown))
            }
            @if shown.review.outage && shown.is_current {
                p.note.warn {
                    "This review met an outage or a refused token, and did not read everything. "
                    "The files that were not read say why. While the pull request is open, the "
                    "service tries again for about two hours."
                }
            }
            div.columns {
                div {
                    (verdict(&shown.review, shows_risk, is_unsure))
                    (checks.draw())
                    @if let Some(decisions) = checks.decisions {
                        (decisions.for_all_checks(&shown.review.criteria))
                    }
                }
                aside { (sidebar::draw(self.visit, shown, &self.details.runs)) }
            }
        }
    }

    fn outdated_note(&self, shown: &ShownRun) -> Markup {
        let head = &self.details.pull.source_sha;
        let run = self.details.runs.iter().find(|run| run.id == shown.run_id);
        html! {
            p.note.warn {
                @if let Some(run) = run.filter(|run| run.commit_sha != *head) {
                    "These results are for an older commit, " code { (run.commit_sha.short()) } ". "
                    "The head is now " code { (head.short()) } "."
                } @else {
                    "These are the results of an earlier run."
                }
                @if self.visit.query.is_filled("run") {
                    " " a href=(self.visit.plain_link()) { "Show the latest" }
                }
            }
        }
    }
}

fn byline(pull: &Pull) -> Markup {
    // The address comes from the forge, and any other scheme could run a script.
    let is_web_address = pull.url.starts_with("https://") || pull.url.starts_with("http://");
    html! {
        p.muted {
            (pull.author)
            " · " code { (pull.source_branch) }
            " into " code { (pull.target_branch) }
            " · " (pull.state.as_str())
            @if is_web_address {
                " · " a href=(pull.url) { "Open on the forge" }
            }
        }
    }
}

fn verdict(review: &Review, shows_risk: bool, is_unsure: bool) -> Markup {
    html! {
        section.card.verdict {
            div.heading {
                h2 {
                    @let headline = Headline::of(review).to_string();
                    @if is_unsure { "Last known: " (headline) } @else { (capitalised(&headline)) }
                }
                @if shows_risk {
                    (risk(review.risk))
                }
            }
            @if !review.overview.is_empty() {
                p.text { (prose(&review.overview)) }
            }
            @if let Some(found) = aicr_render::what_was_found(review) {
                p.text { (prose(&found)) }
            }
            @for notice in &review.notices {
                p.note.warn { (prose(notice)) }
            }
        }
    }
}
