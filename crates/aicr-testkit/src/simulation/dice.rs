//! How often each step happens.

use fastrand::Rng;

use super::oracle::{self, Verdict};
use super::source::{Line, Spot};
use super::step::{Change, Decision, Outage, Step, Tip};
use super::world::{Branch, CommitId, Criterion, Finding, Settings, World};

/// Draws the steps that can follow in a world.
pub struct Dice<'a> {
    pub random: &'a mut Rng,
    pub world: &'a World,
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
            self.random.u32(..124)
        };
        let change = match roll {
            0..16 => self.open()?,
            16..34 => self.push()?,
            34..48 => self.force_push()?,
            48..54 => self.retarget()?,
            54..60 => Change::Describe(self.open_pull()?),
            60..63 => Change::CloseOrReopen(*self.random.choice(self.world.pulls.keys())?),
            63..66 => Change::Draft(self.open_pull()?),
            66..72 => return Some(Step::ChangeSettings(self.settings())),
            72..80 => return self.bypass(),
            80..85 => return self.report(),
            85..95 => return self.about_a_finding(Verdict::Fails, Decision::Dismiss),
            95..101 => return self.about_a_finding(Verdict::Passes, Decision::Undismiss),
            101..104 => return self.about_a_finding(Verdict::Fails, Decision::Plead),
            104..111 => return Some(Step::Outage(self.outage())),
            111..114 => return Some(Step::Kill),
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

    /// About one that is certain to be dismissed, or certain not to be.
    fn about_a_finding(
        &mut self,
        verdict: Verdict,
        decide: fn(Finding) -> Decision,
    ) -> Option<Step> {
        let source = self.ready_pull()?;
        let criterion = self.criterion()?;
        let mut findings = oracle::findings_now(self.world, &self.world.pulls[&source], criterion);
        findings.retain(|(_, own)| *own == verdict);
        let (finding, _) = self.random.choice(findings)?;
        Some(Step::Decide(source, decide(finding)))
    }

    fn bypass(&mut self) -> Option<Step> {
        let source = self.ready_pull()?;
        let criterion = self.criterion()?;
        let verdict = oracle::verdict(self.world, &self.world.pulls[&source], criterion);
        (verdict == Verdict::Fails).then_some(Step::Decide(source, Decision::Bypass(criterion)))
    }

    /// The ticket is never reported on, so that our own review is always needed.
    fn report(&mut self) -> Option<Step> {
        let source = self.ready_pull().filter(|_| self.world.has_service)?;
        let criterion = self.criterion().filter(|it| *it != Criterion::Ticket)?;
        let passes = self.random.bool();
        Some(Step::Decide(source, Decision::Report { criterion, passes }))
    }

    fn settings(&mut self) -> Settings {
        let mut settings = self.world.settings;
        match self.random.u32(..7) {
            0 | 1 => settings.is_judged_enabled ^= true,
            2 => settings.is_pattern_advisory ^= true,
            3 => settings.is_ticket_a_note ^= true,
            4 => settings.has_overall_check ^= true,
            _ if settings.pattern == "BAD" => settings.pattern = "ODD",
            _ => settings.pattern = "BAD",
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

    fn ready_pull(&mut self) -> Option<Branch> {
        self.open_pull()
            .filter(|source| !self.world.pulls[source].is_draft)
    }

    fn criterion(&mut self) -> Option<Criterion> {
        let criterion = self.random.choice(Criterion::ALL);
        criterion.filter(|it| self.world.settings.enables(*it))
    }
}
