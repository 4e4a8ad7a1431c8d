//! Which criteria read a changed file, and how much of it.

use std::collections::BTreeSet;

use aicr_diff::{FileChange, Kind};
use aicr_results::{Criterion, CriterionId};

use crate::change::Change;
use crate::plan::paths::PathFilter;

/// Criteria that share their `paths`.
pub(super) struct SamePaths<'a> {
    pub filter: PathFilter,
    pub criteria: Vec<&'a Criterion>,
}

/// The criteria that cover one file, by what they read of it.
#[derive(Default)]
pub(super) struct Readers<'a> {
    pub of_diff: Vec<&'a Criterion>,
    /// The file moves into their scope. They have never judged it, so all of it is new to them.
    pub of_whole_file: Vec<&'a Criterion>,
    pub left_out: Vec<&'a Criterion>,
    /// Those whose `paths` name the file's type.
    pub naming_its_type: BTreeSet<CriterionId>,
}

/// How a criterion stands to a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Covering {
    /// Its `paths` do not cover it.
    Outside,
    /// They do, but policy keeps the file from the model.
    LeftOut,
    Inside,
}

impl<'a> Readers<'a> {
    pub fn of(file: &FileChange, change: &Change, groups: &[SamePaths<'a>]) -> Self {
        let old_path = file.old_path().unwrap_or(&file.path);
        let is_left_out = change.left_out(&file.path).is_some();
        let was_left_out = change.left_out(old_path).is_some();
        let is_copy = matches!(file.kind, Kind::Copied { .. });

        let mut readers = Self::default();
        for SamePaths { filter, criteria } in groups {
            let is_covered = filter.covers(&file.path);
            let was_covered = if old_path == file.path {
                is_covered
            } else {
                filter.covers(old_path)
            };
            if filter.names_type_of(&file.path) {
                readers
                    .naming_its_type
                    .extend(criteria.iter().map(|it| it.id));
            }
            for criterion in criteria {
                let ignores_policy = criterion.pattern.is_some() || filter.is_explicit();
                let now = Covering::of(is_covered, is_left_out && !ignores_policy);
                // The original of a copy stays where it is, so the copy has no past.
                let before = Covering::of(was_covered && !is_copy, was_left_out && !ignores_policy);
                match (before, now) {
                    (Covering::Inside, _) => readers.of_diff.push(criterion),
                    (_, Covering::Inside) => readers.of_whole_file.push(criterion),
                    (Covering::Outside, Covering::Outside) => {}
                    _ => readers.left_out.push(criterion),
                }
            }
        }
        readers
    }
}

impl Covering {
    fn of(is_covered: bool, is_left_out: bool) -> Self {
        if !is_covered {
            Self::Outside
        } else if is_left_out {
            Self::LeftOut
        } else {
            Self::Inside
        }
    }
}
