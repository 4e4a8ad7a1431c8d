//! Text in aligned columns.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::DIM;

/// Rows of cells that are [clean](super::clean) already, and may have colours.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn with_header(names: &[&str]) -> Self {
        let mut table = Self::default();
        table.row(names.iter().map(|name| format!("{DIM}{name}{DIM:#}")));
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    fn column_widths(&self) -> Vec<usize> {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut widths = vec![0; columns];
        for row in &self.rows {
            for (cell, widest) in row.iter().zip(&mut widths) {
                *widest = width(cell).max(*widest);
            }
        }
        widths
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column_widths = self.column_widths();
        let mut lines = vec![];
        for row in &self.rows {
            let mut line = String::new();
            for (cell, column_width) in row.iter().zip(&column_widths) {
                let padding = " ".repeat(column_width - width(cell));
                line += &format!("  {cell}{padding}");
            }
            lines.push(line.trim_end().to_owned());
        }
        f.write_str(&lines.join("\n"))
    }
}

/// How many columns of the terminal `cell` takes.
fn width(cell: &str) -> usize {
    anstream::adapter::strip_str(cell).to_string().width()
}
