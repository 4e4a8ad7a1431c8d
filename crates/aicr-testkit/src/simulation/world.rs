//! The truth about one repository: its commits, its pull requests and what people decided.

use std::collections::BTreeMap;
use std::iter::successors;

use serde_json::{Value, json};

use super::source::{Line, Source, Spot};

/// What the description of a pull request must mention.
pub const TICKET: &str = "PAY-123";

/// A place in [`World::commits`].
pub type CommitId = usize;

/// Each but `Main` is the source of one pull request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Branch {
    Main,
    Lower,
    Upper,
    Twin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Criterion {
    /// It needs no model.
    Pattern,
    /// The model flags `WRONG`.
    Judged,
    /// Unless the description mentions the ticket, the model flags the commit's serial number.
    Ticket,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Settings {
    pub pattern: &'static str,
    pub is_judged_enabled: bool,
    pub is_pattern_advisory: bool,
    /// Whether the ticket's findings are below its `fail_at`.
    pub is_ticket_a_note: bool,
    pub has_overall_check: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Commit {
    pub parent: Option<CommitId>,
    pub source: Source,
}

/// All that a review from scratch depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Subject {
    pub head: CommitId,
    pub merge_base: CommitId,
    pub has_ticket: bool,
    pub settings: Settings,
}

#[derive(Debug, Clone)]
pub struct Pull {
    pub target: Branch,
    pub is_open: bool,
    /// The settings always skip drafts.
    pub is_draft: bool,
    pub has_ticket: bool,
    /// What it has been, the last being what it is.
    pub subjects: Vec<Subject>,
    pub reports: Vec<Report>,
    pub bypasses: Vec<Bypass>,
    /// All that there have been, also those that were taken back.
    pub dismissals: Vec<Dismissal>,
}

#[derive(Debug, Clone, Copy)]
pub struct Report {
    pub subject: Subject,
    pub criterion: Criterion,
    pub passes: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Bypass {
    /// The place in [`Pull::subjects`] of what its giver saw.
    pub given_at: usize,
    pub criterion: Criterion,
}

/// What the oracle takes for one finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Finding {
    pub criterion: Criterion,
    pub spot: Spot,
    pub line: Line,
}

#[derive(Debug, Clone, Copy)]
pub struct Dismissal {
    /// The place in [`Pull::subjects`] of what its giver saw.
    pub given_at: usize,
    pub finding: Finding,
    pub state: DismissalState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DismissalState {
    Given,
    /// Another of its criterion was taken back, whose thread may have been on its code before.
    InDoubt,
    TakenBack,
}

#[derive(Debug, Clone)]
pub struct World {
    pub commits: Vec<Commit>,
    pub tips: BTreeMap<Branch, CommitId>,
    /// By their source.
    pub pulls: BTreeMap<Branch, Pull>,
    pub settings: Settings,
    /// Only the service takes reports, and shares dismissals between pull requests.
    pub has_service: bool,
}

impl Branch {
    pub const ALL: [Self; 4] = [Self::Main, Self::Lower, Self::Upper, Self::Twin];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// That of its pull request.
    pub fn number(self) -> u64 {
        self as u64
    }
}

impl Criterion {
    pub const ALL: [Self; 3] = [Self::Pattern, Self::Judged, Self::Ticket];

    pub fn title(self) -> String {
        format!("{self:?}")
    }
}

impl Settings {
    pub fn enables(self, criterion: Criterion) -> bool {
        criterion != Criterion::Judged || self.is_judged_enabled
    }

    /// As a setting has it, but with no id.
    fn json_of(self, criterion: Criterion) -> Value {
        let mut json = json!({
            "title": criterion.title(),
            "description": "Keep to the rule.",
            "enabled": self.enables(criterion),
            "bypassable": true,
        });
        if criterion == Criterion::Pattern {
            json["pattern"] = json!(self.pattern);
            json["advisory"] = json!(self.is_pattern_advisory);
        }
        if criterion == Criterion::Ticket && self.is_ticket_a_note {
            json["fail_at"] = json!("high");
        }
        json
    }

    /// A setting with no scope. `ids` are those of [`Criterion::ALL`], once they have any.
    pub fn json(self, ids: Option<[u64; 3]>) -> Value {
        let mut criteria = Criterion::ALL.map(|it| self.json_of(it));
        for (criterion, id) in criteria.iter_mut().zip(ids.into_iter().flatten()) {
            criterion["id"] = json!(id);
        }
        json!({"overall_check": self.has_overall_check, "skip_drafts": true, "criteria": criteria})
    }
}

impl Pull {
    pub fn subject(&self) -> Subject {
        *self.subjects.last().unwrap()
    }
}

impl World {
    pub fn new(has_service: bool) -> Self {
        let first = Commit {
            parent: None,
            source: Source::FIRST,
        };
        Self {
            commits: vec![first],
            tips: BTreeMap::from([(Branch::Main, 0)]),
            pulls: BTreeMap::new(),
            settings: Settings {
                pattern: "BAD",
                is_judged_enabled: true,
                is_pattern_advisory: false,
                is_ticket_a_note: false,
                has_overall_check: true,
            },
            has_service,
        }
    }

    pub fn commit(&mut self, parent: CommitId, edits: &[(Spot, Line)]) -> CommitId {
        let id = self.commits.len();
        self.commits.push(Commit {
            parent: Some(parent),
            source: self.commits[parent].source.edited(edits, id),
        });
        id
    }

    /// From `commit` back to the first one.
    pub fn ancestry(&self, commit: CommitId) -> impl Iterator<Item = CommitId> {
        successors(Some(commit), |&id| self.commits[id].parent)
    }

    pub fn open_pulls(&self) -> impl Iterator<Item = (Branch, &Pull)> {
        let open = self.pulls.iter().filter(|(_, pull)| pull.is_open);
        open.map(|(source, pull)| (*source, pull))
    }

    pub fn pull_mut(&mut self, source: Branch) -> &mut Pull {
        self.pulls.get_mut(&source).unwrap()
    }

    /// Brings each pull request up to date with the branches and the settings.
    pub fn note_subjects(&mut self) {
        for (source, pull) in self.pulls.clone() {
            let head = self.tips[&source];
            let of_target: Vec<_> = self.ancestry(self.tips[&pull.target]).collect();
            let merge_base = self.ancestry(head).find(|id| of_target.contains(id));
            let subject = Subject {
                head,
                merge_base: merge_base.unwrap(),
                has_ticket: pull.has_ticket,
                settings: self.settings,
            };
            if pull.subjects.last() != Some(&subject) {
                self.pull_mut(source).subjects.push(subject);
            }
        }
    }
}
