//! One finding on its code, as a compiler would show it.

use std::ops::Range;

use aicr_diff::FileChange;
use aicr_render::text::visible;
use aicr_results::{CriterionResult, Finding, Side};
use annotate_snippets::{
    Annotation, AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet,
};

use super::{break_runner_commands, clean, wrap};

const CODE_WIDTH: usize = 120;

pub fn render(finding: &Finding, result: &CriterionResult, file: Option<&FileChange>) -> String {
    let path = clean(&finding.path);
    let heading = level(finding, result)
        .primary_title(clean(&result.title))
        .id(finding.severity.to_string());
    let message = Level::NOTE.no_name().message(wrap(&finding.message, 0));
    let Some(code) = file.and_then(|file| Code::around(finding, file)) else {
        let group = Group::with_title(heading)
            .element(Origin::path(path))
            .element(message);
        return Renderer::styled().render(&[group]);
    };

    let snippet = Snippet::source(&code.text)
        .path(&path)
        .line_start(code.first_line)
        .fold(false)
        .annotation(code.underline(finding.side));
    let mut groups = vec![heading.element(snippet).element(message)];
    if let Some(replacement) = &finding.replacement {
        let lines: Vec<String> = replacement.split('\n').map(clean_code).collect();
        let fix = Snippet::source(&code.text)
            .line_start(code.first_line)
            .patch(Patch::new(code.flagged.clone(), lines.join("\n")));
        groups.push(Level::HELP.secondary_title("a fix").element(fix));
    }
    Renderer::styled().term_width(CODE_WIDTH).render(&groups)
}

fn level(finding: &Finding, result: &CriterionResult) -> Level<'static> {
    if finding.dismissal.is_some() {
        Level::NOTE.with_name("dismissed")
    } else if finding.note {
        Level::NOTE
    } else if result.advisory {
        Level::WARNING.with_name("advice")
    } else {
        Level::ERROR
    }
}

/// A finding's lines with their neighbours.
struct Code {
    text: String,
    first_line: usize,
    /// The bytes of `text` that are the finding's own lines.
    flagged: Range<usize>,
}

impl Code {
    fn around(finding: &Finding, file: &FileChange) -> Option<Self> {
        if finding.side == Side::File {
            return None;
        }
        let lines = aicr_agent::excerpt(finding, file);
        let (first_line, _, _) = lines.first()?;
        let mut text = String::new();
        let mut flagged = 0..0;
        for (number, _, line) in &lines {
            if *number == finding.lines.start() {
                flagged.start = text.len();
            }
            text += &clean_code(line);
            if *number <= finding.lines.end() {
                flagged.end = text.len();
            }
            text.push('\n');
        }
        text.pop();
        Some(Self {
            text,
            first_line: *first_line as usize,
            flagged,
        })
    }

    /// Marks the flagged lines, but not the indent before them.
    fn underline(&self, side: Side) -> Annotation<'static> {
        let flagged = self.text.get(self.flagged.clone()).unwrap_or_default();
        let end = self.flagged.end;
        let underline = AnnotationKind::Primary.span(end - flagged.trim_start().len()..end);
        if side == Side::Old {
            underline.label("removed by this change")
        } else {
            underline
        }
    }
}

/// Like [`clean`], but white space stays as it is.
fn clean_code(line: &str) -> String {
    break_runner_commands(&line.chars().map(visible).collect::<String>())
}
