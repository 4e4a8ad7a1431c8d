//! What the terminal shows. Other people's text passes through [`clean`] or [`wrap`].

pub mod actions;
pub mod code_quality;
mod progress;
pub mod sarif;
mod snippet;
mod table;
pub mod terminal;

use std::io::{ErrorKind, IsTerminal, Write};

use aicr_render::text::{one_line, visible};
use aicr_render::{Forge, summary_comment};
use aicr_results::{Review, Status, Usage};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use clap::ValueEnum;
use unicode_width::UnicodeWidthStr;

pub use progress::Bar;
pub use table::Table;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const WIDTH: usize = 100;
const MAX_LINE_LENGTH: usize = 2_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Prints a line. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&escaped(serde_json::to_string_pretty(value)?))
}

pub fn print_toml(value: &impl serde::Serialize) -> Result<()> {
    let toml = toml::to_string(value)?;
    // An escape would change a literal string, so a file gets the text as it is.
    if std::io::stdout().is_terminal() {
        return print(escaped(toml).trim_end());
    }
    print(toml.trim_end())
}

/// JSON and TOML may hold these characters as they are, but a terminal would act on them.
fn escaped(text: String) -> String {
    let needs_escape = |c: char| c != '\n' && visible(c) != c;
    if !text.contains(needs_escape) {
        return text;
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if needs_escape(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The summary comment, as it would be posted on GitHub.
pub fn markdown(review: &Review) -> String {
    let style = aicr_render::Style::new(Forge::GitHub);
    summary_comment(review, &Default::default(), &style).text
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
    let line = break_runner_commands(&one_line(text, MAX_LINE_LENGTH));
    match line.strip_prefix("::") {
        Some(rest) => format!(": :{rest}"),
        None => line,
    }
}

/// One line with all its spaces and at its whole length, that is as harmless as a clean one. It must
/// start with our own words.
pub fn exact(line: &str) -> String {
    break_runner_commands(&line.chars().map(visible).collect::<String>())
}

/// A CI runner takes `##[` for a command wherever in a line it stands.
fn break_runner_commands(line: &str) -> String {
    line.replace("##[", "## [")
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

/// Such as `12,400 tokens, $0.03`.
pub fn spent(usage: Usage) -> String {
    let tokens = thousands(usage.total());
    match usage.cost_usd {
        Some(cost) => format!("{tokens} tokens, {cost}"),
        None => format!("{tokens} tokens"),
    }
}

pub fn thousands(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
