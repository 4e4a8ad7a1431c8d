//! What can happen in a history.

use super::source::{Line, Spot};
use super::world::{
    Branch, Bypass, CommitId, Criterion, Dismissal, DismissalState, Finding, Pull, Report,
    Settings, World,
};

#[derive(Debug, Clone)]
pub enum Step {
    /// `is_told` is false if its webhook is lost.
    OnForge {
        change: Change,
        is_told: bool,
    },
    ChangeSettings(Settings),
    /// People decide about what they see, so all is quiet before this.
    Decide(Branch, Decision),
    Outage(Outage),
    /// Of a node, or of every running job.
    Kill,
    /// Waits until all is quiet, and compares the forge with the oracle.
    Settle,
}

#[derive(Debug, Clone)]
pub enum Change {
    Open {
        source: Branch,
        target: Branch,
        tip: Tip,
    },
    /// By force, unless the new tip descends from the old one.
    Push(Branch, Tip),
    Retarget {
        source: Branch,
        target: Branch,
    },
    /// Adds the ticket to the description, or removes it.
    Describe(Branch),
    CloseOrReopen(Branch),
    /// Makes it a draft, or marks it ready.
    Draft(Branch),
}

/// Where a branch comes to point.
#[derive(Debug, Clone)]
pub enum Tip {
    Existing(CommitId),
    New {
        parent: CommitId,
        edits: Vec<(Spot, Line)>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Decision {
    Bypass(Criterion),
    Report {
        criterion: Criterion,
        passes: bool,
    },
    Dismiss(Finding),
    Undismiss(Finding),
    /// The author tries to dismiss it, to bypass everything, and to talk it away.
    Plead(Finding),
}

/// Each lasts for this many requests.
#[derive(Debug, Clone, Copy)]
pub enum Outage {
    ForgeRefuses(u32),
    ForgeLosesReplies(u32),
    ModelIsOverloaded(u32),
    ModelRefusesKey(u32),
}

impl Step {
    pub fn apply_to(&self, world: &mut World) {
        match self {
            Self::OnForge { change, .. } => change.apply_to(world),
            Self::ChangeSettings(settings) => world.settings = *settings,
            Self::Decide(source, decision) => decision.apply_to(*source, world),
            Self::Outage(_) | Self::Kill | Self::Settle => {}
        }
        world.note_subjects();
    }
}

impl Change {
    /// The pull request that a forge tells of, and the action in GitHub's words. `world` has the
    /// change already.
    pub fn event(&self, world: &World) -> Option<(Branch, &'static str)> {
        let is_open = |source| world.pulls.get(source).is_some_and(|pull| pull.is_open);
        match self {
            Self::Open { source, .. } => Some((*source, "opened")),
            Self::Push(branch, _) => is_open(branch).then_some((*branch, "synchronize")),
            Self::Retarget { source, .. } | Self::Describe(source) => Some((*source, "edited")),
            Self::CloseOrReopen(source) if is_open(source) => Some((*source, "reopened")),
            Self::CloseOrReopen(source) => Some((*source, "closed")),
            Self::Draft(source) if world.pulls[source].is_draft => {
                Some((*source, "converted_to_draft"))
            }
            Self::Draft(source) => Some((*source, "ready_for_review")),
        }
    }

    fn apply_to(&self, world: &mut World) {
        match self {
            Self::Open {
                source,
                target,
                tip,
            } => {
                tip.give_to(*source, world);
                let pull = Pull {
                    target: *target,
                    is_open: true,
                    is_draft: false,
                    has_ticket: true,
                    subjects: vec![],
                    reports: vec![],
                    bypasses: vec![],
                    dismissals: vec![],
                };
                world.pulls.insert(*source, pull);
            }
            Self::Push(branch, tip) => tip.give_to(*branch, world),
            Self::Retarget { source, target } => world.pull_mut(*source).target = *target,
            Self::Describe(source) => world.pull_mut(*source).has_ticket ^= true,
            Self::CloseOrReopen(source) => world.pull_mut(*source).is_open ^= true,
            Self::Draft(source) => world.pull_mut(*source).is_draft ^= true,
        }
    }
}

impl Tip {
    fn give_to(&self, branch: Branch, world: &mut World) {
        let commit = match self {
            Self::Existing(commit) => *commit,
            Self::New { parent, edits } => world.commit(*parent, edits),
        };
        world.tips.insert(branch, commit);
    }
}

impl Decision {
    fn apply_to(self, source: Branch, world: &mut World) {
        let pull = world.pull_mut(source);
        let given_at = pull.subjects.len() - 1;
        match self {
            Self::Bypass(criterion) => pull.bypasses.push(Bypass {
                given_at,
                criterion,
            }),
            Self::Report { criterion, passes } => pull.reports.push(Report {
                subject: pull.subject(),
                criterion,
                passes,
            }),
            Self::Dismiss(finding) => pull.dismissals.push(Dismissal {
                given_at,
                finding,
                state: DismissalState::Given,
            }),
            Self::Undismiss(finding) => take_back(finding, source, world),
            Self::Plead(_) => {}
        }
    }
}

fn take_back(finding: Finding, source: Branch, world: &mut World) {
    for (own_source, pull) in &mut world.pulls {
        let is_reached = *own_source == source || world.has_service;
        for dismissal in pull.dismissals.iter_mut().filter(|_| is_reached) {
            if dismissal.finding == finding {
                dismissal.state = DismissalState::TakenBack;
            } else if dismissal.finding.criterion == finding.criterion
                && dismissal.state == DismissalState::Given
            {
                dismissal.state = DismissalState::InDoubt;
            }
        }
    }
}
