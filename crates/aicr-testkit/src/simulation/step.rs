//! What can happen in a history, and how often it does.

use fastrand::Rng;

use super::oracle::{self, Verdict};
use super::source::{Line, Spot};
use super::world::{Branch, Bypass, CommitId, Criterion, Pull, Report, Settings, World};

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
    Report { criterion: Criterion, passes: bool },
}

/// Each lasts for this many requests.
#[derive(Debug, Clone, Copy)]
pub enum Outage {
    ForgeRefuses(u32),
    ForgeLosesReplies(u32),
    ModelIsOverloaded(u32),
    ModelRefusesKey(u32),
}

/// Draws the steps that can follow in a world.
pub struct Dice<'a> {
    pub random: &'a mut Rng,
    pub world: &'a World,
    /// Only the service takes reports and bypasses.
    pub allows_decisions: bool,
}

impl Dice<'_> {
    pub fn step(&mut self) -> Step {
        loop {
            if let Some(step) = self.try_step() {
                return step;
            }
        }
    }

    /// `None` if the kind that was drawn cannot happen now.
    fn try_step(&mut self) -> Option<Step> {
        let is_starting = match self.world.pulls.len() {
            0 => true,
            1 => self.random.bool(),
            _ => false,
        };
        let roll = if is_starting {
            0
        } else {
            self.random.u32(..100)
        };
        let change = match roll {
            0..16 => self.open()?,
            16..34 => self.push()?,
            34..48 => self.force_push()?,
            48..54 => self.retarget()?,
            54..60 => Change::Describe(self.open_pull()?),
            60..63 => Change::CloseOrReopen(*self.random.choice(self.world.pulls.keys())?),
            63..67 => return Some(Step::ChangeSettings(self.settings())),
            67..75 => return self.bypass(),
            75..80 => return self.report(),
            80..87 => return Some(Step::Outage(self.outage())),
            87..90 => return Some(Step::Kill),
            _ => return Some(Step::Settle),
        };
        let is_told = self.random.u32(..8) > 0;
        Some(Step::OnForge { change, is_told })
    }

    /// It is stacked on another, or shares a commit with one, more often than not.
    fn open(&mut self) -> Option<Change> {
        let tips = &self.world.tips;
        let source = Branch::ALL.into_iter().find(|it| !tips.contains_key(it))?;
        let target = if self.random.bool() {
            self.open_pull()?
        } else {
            self.branch()
        };
        let tip = match self.open_pull() {
            Some(other) if other != target && self.random.bool() => Tip::Existing(tips[&other]),
            _ => self.commit_on(tips[&target]),
        };
        Some(Change::Open {
            source,
            target,
            tip,
        })
    }

    fn push(&mut self) -> Option<Change> {
        let branch = self.open_pull()?;
        Some(Change::Push(
            branch,
            self.commit_on(self.world.tips[&branch]),
        ))
    }

    /// Drops a commit, amends one, rebases, or goes to any commit that there ever was.
    fn force_push(&mut self) -> Option<Change> {
        let branch = match self.stacked_on() {
            Some(lower) if self.random.bool() => lower,
            _ => self.branch(),
        };
        let other = self.branch();
        let commits = &self.world.commits;
        let parent = commits[self.world.tips[&branch]].parent;
        let tip = match self.random.u32(..4) {
            0 => Tip::Existing(parent?),
            1 => self.commit_on(parent?),
            2 => self.commit_on(self.world.tips[&other]),
            _ => Tip::Existing(self.random.usize(..commits.len())),
        };
        Some(Change::Push(branch, tip))
    }

    fn retarget(&mut self) -> Option<Change> {
        let source = self.open_pull()?;
        let target = self.branch();
        let is_new = target != source && target != self.world.pulls[&source].target;
        is_new.then_some(Change::Retarget { source, target })
    }

    fn bypass(&mut self) -> Option<Step> {
        let source = self.open_pull().filter(|_| self.allows_decisions)?;
        let criterion = self.criterion()?;
        let verdict = oracle::verdict(self.world, &self.world.pulls[&source], criterion);
        (verdict == Verdict::Fails).then_some(Step::Decide(source, Decision::Bypass(criterion)))
    }

    /// The ticket is never reported on, so that our own review is always needed.
    fn report(&mut self) -> Option<Step> {
        let source = self.open_pull().filter(|_| self.allows_decisions)?;
        let criterion = self.criterion().filter(|it| *it != Criterion::Ticket)?;
        let passes = self.random.bool();
        Some(Step::Decide(source, Decision::Report { criterion, passes }))
    }

    fn settings(&mut self) -> Settings {
        let mut settings = self.world.settings;
        if self.random.bool() {
            settings.is_judged_enabled ^= true;
        } else {
            settings.pattern = if settings.pattern == "BAD" {
                "ODD"
            } else {
                "BAD"
            };
        }
        settings
    }

    fn outage(&mut self) -> Outage {
        let kinds = [
            Outage::ForgeRefuses,
            Outage::ForgeLosesReplies,
            Outage::ModelIsOverloaded,
            Outage::ModelRefusesKey,
        ];
        self.random.choice(kinds).unwrap()(self.random.u32(1..=6))
    }

    fn commit_on(&mut self, parent: CommitId) -> Tip {
        let count = self.random.usize(1..=3);
        let edit = |_| (Spot::draw(self.random), Line::draw(self.random));
        Tip::New {
            parent,
            edits: (0..count).map(edit).collect(),
        }
    }

    fn branch(&mut self) -> Branch {
        *self.random.choice(self.world.tips.keys()).unwrap()
    }

    /// A branch other than `main` that an open pull request targets.
    fn stacked_on(&mut self) -> Option<Branch> {
        let targets = self.world.open_pulls().map(|(_, pull)| pull.target);
        let targets: Vec<_> = targets.filter(|target| *target != Branch::Main).collect();
        self.random.choice(targets)
    }

    fn open_pull(&mut self) -> Option<Branch> {
        let sources: Vec<_> = self.world.open_pulls().map(|(source, _)| source).collect();
        self.random.choice(sources)
    }

    fn criterion(&mut self) -> Option<Criterion> {
        let criterion = self.random.choice(Criterion::ALL);
        criterion.filter(|it| self.world.settings.enables(*it))
    }
}

impl Step {
    pub fn apply_to(&self, world: &mut World) {
        match self {
            Self::OnForge { change, .. } => change.apply_to(world),
            Self::ChangeSettings(settings) => world.settings = *settings,
            Self::Decide(source, decision) => decision.apply_to(world.pull_mut(*source)),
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
                    has_ticket: true,
                    subjects: vec![],
                    reports: vec![],
                    bypasses: vec![],
                };
                world.pulls.insert(*source, pull);
            }
            Self::Push(branch, tip) => tip.give_to(*branch, world),
            Self::Retarget { source, target } => world.pull_mut(*source).target = *target,
            Self::Describe(source) => world.pull_mut(*source).has_ticket ^= true,
            Self::CloseOrReopen(source) => world.pull_mut(*source).is_open ^= true,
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
    fn apply_to(self, pull: &mut Pull) {
        match self {
            Self::Bypass(criterion) => {
                let given_at = pull.subjects.len() - 1;
                pull.bypasses.push(Bypass {
                    given_at,
                    criterion,
                });
            }
            Self::Report { criterion, passes } => {
                let subject = pull.subject();
                pull.reports.push(Report {
                    subject,
                    criterion,
                    passes,
                });
            }
        }
    }
}
