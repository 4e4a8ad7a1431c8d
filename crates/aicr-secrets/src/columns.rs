//! Values in a table of comma-separated cells, under a heading that sounds secret.

use std::ops::Range;

use crate::expression::Expression;
use crate::names::{self, Strength};
use crate::values::is_secret;

static HEADINGS: Expression = Expression::new(
    r#"^ (?:\xEF\xBB\xBF)? "?[A-Za-z][\w\ -]*"? (?: , "?[A-Za-z][\w\ -]*"? )+ \r? $"#,
);

/// For each column of the current table, whether it holds secrets. Empty outside such a table.
#[derive(Default)]
pub(crate) struct Columns(Vec<bool>);

impl Columns {
    pub fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        if line.split(',').count() != self.0.len() {
            *self = Self::headed_by(line);
            return Vec::new();
        }
        let mut found = Vec::new();
        let mut cell_start = 0;
        for (cell, holds_secrets) in line.split(',').zip(&self.0) {
            let value = cell.trim_matches(['"', '\r']);
            let start = cell_start + usize::from(cell.starts_with('"'));
            // The heading may have been a row of data, so a plain word is not enough.
            if *holds_secrets && is_secret(value, Strength::Likely) {
                found.push(start..start + value.len());
            }
            cell_start += cell.len() + 1;
        }
        found
    }

    fn headed_by(line: &str) -> Self {
        if !line.contains(',') || !HEADINGS.is_match(line) {
            return Self::default();
        }
        let sounds_secret = |heading| names::strength(heading) >= Some(Strength::Likely);
        let columns: Vec<bool> = line.split(',').map(sounds_secret).collect();
        if columns.contains(&true) {
            Self(columns)
        } else {
            Self::default()
        }
    }
}
