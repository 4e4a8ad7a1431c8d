//! Decides which earlier thread each finding of a new review continues.

use std::collections::{BTreeMap, VecDeque};

use aicr_settings::CriterionId;

use super::moves::Fate;
use super::thread::{Moved, code_of};
use crate::finding::{Finding, Side};

/// How many threads at one place a finding is compared with. It keeps the work linear.
const MAX_COMPARED: usize = 64;

/// One way to recognise a thread. They are tried from the surest down, so that equal lines stay
/// apart and a line that is edited and still wrong keeps its thread.
struct Rule {
    applies_to: fn(&Moved) -> bool,
    needs_same_place: bool,
    code: Code,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    Same,
    /// One is part of the other, as when a line gains a comment.
    Extended,
    Any,
}

const RULES: [Rule; 8] = [
    Rule::in_place(is_untouched, Code::Same),
    // A model may quote more or fewer lines than it did before.
    Rule::in_place(is_untouched, Code::Any),
    Rule::in_place(|moved| !has_ended(moved), Code::Same),
    Rule::in_place(is_rewritten, Code::Extended),
    Rule::anywhere_in_its_file(may_have_moved),
    Rule::in_place(is_rewritten, Code::Any),
    // Code that was mended has come back.
    Rule::in_place(has_ended, Code::Same),
    Rule::anywhere_in_its_file(has_ended),
];

/// What a finding and a thread must share before they are compared at all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group<'a> {
    criterion_id: CriterionId,
    path: &'a str,
    side: Side,
    code: Option<&'a str>,
}

/// For each of `findings`, the index of the thread that it continues. Both come by path and line.
pub(super) fn pair(findings: &[Finding], threads: &[Moved]) -> Vec<Option<usize>> {
    let codes: Vec<String> = findings.iter().map(code_of).collect();
    let mut pairs = vec![None; findings.len()];
    let mut free: BTreeMap<usize, &Moved> = threads.iter().enumerate().collect();
    for rule in &RULES {
        let mut groups = rule.groups(&free);
        for ((finding, code), pair) in findings.iter().zip(&codes).zip(&mut pairs) {
            let group = Group {
                criterion_id: finding.criterion_id,
                path: &finding.path,
                side: finding.side,
                code: (rule.code == Code::Same).then_some(code),
            };
            if pair.is_none()
                && let Some(candidates) = groups.get_mut(&group)
                && let Some(index) = rule.take(candidates, finding, code)
            {
                free.remove(&index);
                *pair = Some(index);
            }
        }
    }
    pairs
}

type Candidates<'a> = VecDeque<(usize, &'a Moved)>;

impl Rule {
    const fn in_place(applies_to: fn(&Moved) -> bool, code: Code) -> Self {
        Self {
            applies_to,
            needs_same_place: true,
            code,
        }
    }

    const fn anywhere_in_its_file(applies_to: fn(&Moved) -> bool) -> Self {
        Self {
            applies_to,
            needs_same_place: false,
            code: Code::Same,
        }
    }

    fn groups<'a>(&self, free: &BTreeMap<usize, &'a Moved>) -> BTreeMap<Group<'a>, Candidates<'a>> {
        let mut groups: BTreeMap<_, Candidates<'_>> = BTreeMap::new();
        for (&index, &moved) in free {
            let thread = &moved.thread;
            let group = Group {
                criterion_id: thread.id.criterion_id,
                path: &thread.path,
                side: thread.side,
                code: (self.code == Code::Same).then_some(&thread.code),
            };
            if (self.applies_to)(moved) {
                groups.entry(group).or_default().push_back((index, moved));
            }
        }
        groups
    }

    /// Takes out the first candidate that fits.
    fn take(
        &self,
        candidates: &mut Candidates<'_>,
        finding: &Finding,
        code: &str,
    ) -> Option<usize> {
        // Findings come in order, so a thread above this one is above all that follow.
        while self.needs_same_place
            && candidates.front()?.1.thread.lines.end() < finding.lines.start()
        {
            candidates.pop_front();
        }
        let mut nearest = candidates.iter().take(MAX_COMPARED);
        let position = nearest.position(|(_, moved)| self.fits(moved, finding, code))?;
        candidates.remove(position).map(|(index, _)| index)
    }

    fn fits(&self, moved: &Moved, finding: &Finding, code: &str) -> bool {
        let thread = &moved.thread;
        if self.needs_same_place && !thread.lines.overlaps(finding.lines) {
            return false;
        }
        self.code != Code::Extended || code.contains(&thread.code) || thread.code.contains(code)
    }
}

fn has_ended(moved: &Moved) -> bool {
    moved.thread.ending.is_some()
}

fn is_untouched(moved: &Moved) -> bool {
    !has_ended(moved) && !moved.thread.has_changed && moved.fate == Fate::Untouched
}

/// Other lines stand where it was.
fn is_rewritten(moved: &Moved) -> bool {
    !has_ended(moved) && moved.thread.has_changed && moved.fate != Fate::Deleted
}

/// Removed lines are counted in the merge base, which may have moved under them.
fn may_have_moved(moved: &Moved) -> bool {
    !has_ended(moved) && (!is_untouched(moved) || moved.thread.side == Side::Old)
}
