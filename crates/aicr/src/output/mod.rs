//! What the terminal shows. Other people's text passes through [`clean`] or [`wrap`].

pub mod actions;
pub mod sarif;
mod snippet;
pub mod terminal;

use std::io::{ErrorKind, Write};
use std::time::Duration;

use aicr_render::text::{one_line, visible};
use aicr_results::Status;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use unicode_width::UnicodeWidthStr;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const WIDTH: usize = 100;

/// Prints a line. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    // JSON may hold these as they are, but a terminal would act on them.
    let escaped = |c: char| {
        if c != '\n' && visible(c) != c {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    let json = serde_json::to_string_pretty(value)?;
    print(&if json.chars().any(|c| c != '\n' && visible(c) != c) {
        json.chars().map(escaped).collect()
    } else {
        json
    })
}

pub fn note(text: &str) {
    anstream::eprintln!("{}", clean(text));
}

pub fn error(error: &anyhow::Error) {
    let lines: Vec<String> = format!("{error:#}")
        .lines()
        .map(|line| line.chars().map(visible).collect())
        .collect();
    anstream::eprintln!("{RED}error{RED:#}: {}", lines.join("\n  "));
}

/// One line that cannot move the cursor, nor be taken for a command by a CI runner.
pub fn clean(text: &str) -> String {
    let line = one_line(text, 2_000).replace("##[", "## [");
    line.strip_prefix("::")
        .map_or(line.clone(), |rest| format!(": :{rest}"))
}

/// Clean text, folded to the usual width.
pub fn wrap(text: &str, indent: usize) -> String {
    let mut lines = vec![];
    for paragraph in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            if !line.is_empty() && indent + line.width() + word.width() > WIDTH {
                lines.push(std::mem::take(&mut line));
            }
            line.extend([word, " "]);
        }
        lines.push(line);
    }
    lines
        .iter()
        .map(|line| format!("{:indent$}{}", "", clean(line)))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn mark(status: Status) -> String {
    let (style, mark) = match status {
        Status::Success => (GREEN, '✓'),
        Status::Error => (YELLOW, '?'),
        Status::Failure => (RED, '✗'),
    };
    format!("{style}{mark}{style:#}")
}

pub fn header(names: &[&str]) -> Vec<String> {
    names
        .iter()
        .map(|name| format!("{DIM}{name}{DIM:#}"))
        .collect()
}

/// Cells that are clean already, in aligned columns.
pub fn table(rows: Vec<Vec<String>>) -> String {
    let width = |cell: &String| anstream::adapter::strip_str(cell).to_string().width();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns)
        .map(|at| {
            rows.iter()
                .filter_map(|row| row.get(at))
                .map(width)
                .max()
                .unwrap_or(0)
        })
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, wanted)| format!("  {cell}{:1$}", "", wanted - width(cell)));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn thousands(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// Progress on standard error, if that is a terminal. It is gone once dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} {pos}/{len} · {elapsed}");
        Self(
            ProgressBar::no_length()
                .with_message(activity)
                .with_style(style.unwrap_or(ProgressStyle::default_spinner())),
        )
    }

    pub fn show(&self, done: usize, total: usize) {
        if self.0.length().is_none() && !self.0.is_hidden() {
            self.0.enable_steady_tick(Duration::from_millis(100));
        }
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
