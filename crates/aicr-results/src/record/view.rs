//! What holds now.

use std::collections::{BTreeMap, BTreeSet};

use aicr_settings::CriterionId;

use super::fact::{Fact, Reported};
use super::stage::Stage;
use crate::bypass::Bypassed;
use crate::dismissal::{Dismissals, Dismissed};
use crate::fingerprint::Fingerprint;
use crate::report::{Overview, ReportedResult, overruled};
use crate::result::Status;
use crate::review::Review;
use crate::risk::Risk;
use crate::subject::Subject;
use crate::trail::{Ending, Trail};

/// What holds for a pull request. Checks, comments, the API and the pages all read this.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct View {
    /// The pull request as it is now.
    pub subject: Subject,
    /// Its results, with reports and decisions applied. `None` if nothing has judged this subject.
    pub results: Option<Review>,
    /// The overview of this subject, or else the newest one of any.
    pub overview: Option<Overview>,
    /// Whether the overview is for this subject.
    pub is_overview_current: bool,
    /// Whether we have reviewed this subject, or reports covered every check before we began to.
    pub is_judged: bool,
    /// Whether a review of this subject has begun and not ended.
    pub is_running: bool,
    /// Whether the next review must set the earlier ones aside.
    pub is_afresh: bool,
    /// Whether a maintainer has allowed MCP tools for the head.
    pub is_vouched: bool,
    /// Whether the pull request has ever had results.
    pub has_history: bool,
    /// The findings as the newest review left them, whatever that was of.
    pub trail: Trail,
    /// The criteria that our own review of this subject judged in full.
    judged_in_full: BTreeSet<CriterionId>,
    dismissals: Dismissals,
    /// The findings that have used up their one try.
    questioned: BTreeSet<Fingerprint>,
}

impl View {
    /// The view of `subject`, given the `facts` from the oldest to the newest.
    ///
    /// It is enough to give the decisions, the facts about the head, and the newest of each kind.
    pub fn new(subject: &Subject, facts: &[Fact]) -> Self {
        let valid = since_afresh(subject, facts);
        let ours = Fact::newest_review(valid).filter(|reviewed| reviewed.subject == *subject);
        let our_results = ours.iter().flat_map(|reviewed| &reviewed.review.criteria);
        let described = overview_to_show(subject, facts);
        let vouch = Fact::Vouched {
            head: subject.head.clone(),
        };
        let mut view = Self {
            subject: subject.clone(),
            results: ours.map(|reviewed| reviewed.review.clone()),
            is_overview_current: described.as_ref().is_some_and(|it| it.is_current),
            overview: described.map(|it| it.overview),
            is_judged: ours.is_some(),
            is_running: has_begun(subject, since_newest_review(facts)),
            is_afresh: since_newest_review(facts)
                .iter()
                .any(|it| is_afresh(it, subject)),
            is_vouched: facts.contains(&vouch),
            has_history: facts.iter().any(|fact| fact.subject().is_some()),
            trail: Fact::newest_review(facts).map_or_else(Trail::default, |it| it.trail.clone()),
            judged_in_full: our_results
                .filter(|it| it.complete)
                .map(|it| it.id)
                .collect(),
            dismissals: dismissals(facts),
            questioned: facts.iter().filter_map(questioned).collect(),
        };
        if let Some(results) = &mut view.results {
            results.apply_dismissals(&view.dismissals, &view.trail);
        }
        let reported = view.apply_reports(valid);
        view.apply_overview();
        // With no findings left to compare, any bypass would seem to cover them all.
        let is_abridged = ours.is_some_and(|reviewed| reviewed.is_abridged);
        if let Some(results) = view.results.as_mut().filter(|_| !is_abridged) {
            let is_reported = |id| reported.contains(&id);
            results.apply_bypasses(&bypasses(subject, facts), Some(subject), is_reported);
        }
        view
    }

    /// Gives the criteria whose results are reported ones.
    fn apply_reports(&mut self, facts: &[Fact]) -> BTreeSet<CriterionId> {
        let reported = reported_results(&self.subject, facts);
        let current = reports(facts).rfind(|it| it.subject == self.subject);
        let unreported = current.map(|it| it.unreported.clone());
        if let Some(results) = self.results.take().or(unreported) {
            let mut criteria = results.criteria.iter();
            let is_covered = criteria.all(|result| reported.contains_key(&result.id));
            // Otherwise our findings would be lost when a force push comes back to this subject.
            self.is_judged |= is_covered && !has_begun(&self.subject, facts);
            self.results = Some(overruled(results, &reported));
        }
        reported.into_keys().collect()
    }

    /// The results and the overview come to show one risk, which keeps the floor of the results.
    fn apply_overview(&mut self) {
        if let Some(risk) = self.risk()
            && let Some(overview) = &mut self.overview
            && let Some(results) = self.results.take()
        {
            let results = results.with_overview(overview.content.clone(), risk);
            overview.risk = Some(results.risk);
            self.results = Some(results);
        }
    }

    /// The risk to show: none while a review runs, or once the pull request has moved on.
    pub fn risk(&self) -> Option<Risk> {
        let overview = self.overview.as_ref()?;
        overview.risk.filter(|_| self.is_overview_current)
    }

    /// How a finding that the results lack came to be gone. `None` if it may still stand, as when
    /// some of its criterion's source was left unread, or only an outside agent has passed it.
    pub fn ending_of(&self, id: Fingerprint) -> Option<Ending> {
        let is_judged_in_full = self.judged_in_full.contains(&id.criterion_id);
        let ending = self.trail.ending(id);
        ending.filter(|ending| is_judged_in_full || *ending == Ending::Refuted)
    }

    /// Whether a finding is now on other code than when it was first seen.
    pub fn is_edited(&self, id: Fingerprint) -> bool {
        self.trail.is_edited(id)
    }

    /// Whether no review is to follow, whatever anyone asks for.
    pub fn is_settled(&self, stage: Stage) -> bool {
        let has_verdicts = self.results.as_ref().is_some_and(Review::is_complete);
        match stage {
            Stage::Open | Stage::Draft => false,
            Stage::Merged => has_verdicts && !self.is_running,
            Stage::Closed => true,
        }
    }

    /// Whether it is a draft whose review waits until it is ready, or until someone asks.
    pub fn is_held_as_draft(&self, stage: Stage) -> bool {
        stage == Stage::Draft && !self.is_judged && !self.is_running
    }

    /// The findings that people can name: those of the results, and any that is dismissed.
    pub fn finding_ids(&self) -> BTreeSet<Fingerprint> {
        let findings = self.results.iter().flat_map(Review::fingerprinted);
        findings.map(|(_, id)| id).chain(self.dismissed()).collect()
    }

    /// The findings with a dismissal that nobody has taken back, whether or not it still holds.
    pub fn dismissed(&self) -> impl Iterator<Item = Fingerprint> {
        self.dismissals.keys().copied()
    }

    /// Those dismissals of one finding.
    pub fn dismissals_of(&self, id: Fingerprint) -> &[Dismissed] {
        self.dismissals.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Whether a finding has used up its one try at being withdrawn.
    pub fn was_questioned(&self, id: Fingerprint) -> bool {
        self.questioned.contains(&id)
    }

    /// The fact that a finding has used up its try.
    pub(crate) fn used_try(&self, id: Fingerprint) -> Fact {
        let flagged = self.trail.flagged().find(|flagged| flagged.id == id);
        let site = flagged.and_then(|flagged| flagged.site);
        Fact::Questioned { id, site }
    }
}

/// The facts from the last time that someone had this head judged afresh.
fn since_afresh<'a>(subject: &Subject, facts: &'a [Fact]) -> &'a [Fact] {
    let start = facts.iter().rposition(|fact| is_afresh(fact, subject));
    facts.split_at(start.unwrap_or(0)).1
}

fn has_begun(subject: &Subject, facts: &[Fact]) -> bool {
    let is_its_start =
        |fact: &Fact| matches!(fact, Fact::Began { subject: of, .. } if of == subject);
    facts.iter().any(is_its_start)
}

fn is_afresh(fact: &Fact, subject: &Subject) -> bool {
    matches!(
        fact,
        Fact::Began {
            is_afresh: true,
            ..
        }
    ) && fact.head() == Some(&subject.head)
}

fn reports(facts: &[Fact]) -> impl DoubleEndedIterator<Item = &Reported> {
    facts.iter().filter_map(|fact| match fact {
        Fact::Reported(reported) => Some(&**reported),
        _ => None,
    })
}

/// Whoever has the head judged afresh wants to hear of any finding that a bypass did not know.
fn bypasses(subject: &Subject, facts: &[Fact]) -> Vec<Bypassed> {
    let mut bypasses = vec![];
    for fact in facts {
        if let Fact::Bypassed(bypassed) = fact {
            bypasses.push(bypassed.clone());
        } else if is_afresh(fact, subject) {
            bypasses.iter_mut().for_each(Bypassed::forget_subject);
        }
    }
    bypasses
}

fn dismissals(facts: &[Fact]) -> Dismissals {
    let mut dismissals = Dismissals::new();
    for fact in facts {
        match fact {
            Fact::Dismissed(given) => {
                let of_finding = dismissals.entry(given.finding()).or_default();
                of_finding.push((**given).clone());
            }
            Fact::Undismissed { id } => {
                // The same code may have been dismissed under another id before.
                let taken_back = dismissals.remove(id).unwrap_or_default();
                let sites: BTreeSet<_> = taken_back.iter().filter_map(Dismissed::site).collect();
                dismissals.retain(|_, given| {
                    given.retain(|it| it.site().is_none_or(|site| !sites.contains(site)));
                    !given.is_empty()
                });
            }
            _ => {}
        }
    }
    dismissals
}

fn questioned(fact: &Fact) -> Option<Fingerprint> {
    match fact {
        Fact::Questioned { id, .. } => Some(*id),
        _ => None,
    }
}

/// The newest reported result of each criterion, where it still holds. A failure holds for as long
/// as its commit is the head, so that an edit to the title cannot shake it off.
fn reported_results<'a>(
    subject: &Subject,
    facts: &'a [Fact],
) -> BTreeMap<CriterionId, &'a ReportedResult> {
    let mut results = BTreeMap::new();
    for reported in reports(facts).filter(|it| it.subject.head == subject.head) {
        for result in &reported.report.criteria_results {
            if reported.subject == *subject || result.status == Status::Failure {
                results.insert(result.id, result);
            } else {
                results.remove(&result.id);
            }
        }
    }
    results
}

fn since_newest_review(facts: &[Fact]) -> &[Fact] {
    let start = facts.iter().rposition(|it| matches!(it, Fact::Reviewed(_)));
    facts.split_at(start.unwrap_or(0)).1
}

/// What some fact says of the change as a whole.
#[derive(Clone)]
struct Described {
    overview: Overview,
    is_current: bool,
}

/// A finished overview of this subject comes before any other, however new that is. As with
/// results, one from outside comes before ours until someone has the head judged afresh.
fn overview_to_show(subject: &Subject, facts: &[Fact]) -> Option<Described> {
    let described = |facts: &[Fact], is_wanted: fn(&Fact) -> bool| -> Vec<Described> {
        let wanted = facts.iter().filter(|fact| is_wanted(fact));
        wanted
            .filter_map(|fact| described_in(fact, subject))
            .collect()
    };
    let finished = |described: &[Described]| {
        let current = described.iter().rfind(|it| it.is_current);
        current.filter(|it| it.overview.risk.is_some()).cloned()
    };
    let recent = described(since_newest_review(facts), |_| true);
    let Some(newest) = finished(&recent) else {
        return recent.last().cloned();
    };
    let from_outside = described(since_afresh(subject, facts), |it| {
        matches!(it, Fact::Described { .. })
    });
    finished(&from_outside).or(Some(newest))
}

fn described_in(fact: &Fact, now: &Subject) -> Option<Described> {
    let about = |subject: &Subject, content: &str, risk| Described {
        overview: Overview {
            commit_sha: subject.head.clone(),
            content: content.to_owned(),
            risk,
        },
        is_current: subject == now,
    };
    match fact {
        Fact::Began { subject, .. } if subject == now => Some(about(subject, "", None)),
        Fact::Reviewed(it) => Some(about(
            &it.subject,
            &it.review.overview,
            Some(it.review.risk),
        )),
        Fact::Described { subject, overview } => Some(Described {
            overview: overview.clone(),
            is_current: subject == now && !overview.is_stale(&now.head),
        }),
        _ => None,
    }
}
