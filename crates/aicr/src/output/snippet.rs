//! One finding on its code, as a compiler would show it.

use aicr_diff::FileChange;
use aicr_render::text::visible;
use aicr_results::{Finding, Side};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use super::{clean, wrap};

pub fn render(finding: &Finding, title: &str, file: Option<&FileChange>) -> String {
    let (path, title) = (clean(&finding.path), clean(title));
    let heading = Level::ERROR
        .primary_title(title)
        .id(finding.severity.to_string());
    let message = Level::NOTE.no_name().message(wrap(&finding.message, 0));
    let Some((source, first_line, span)) =
        excerpt(finding, file).filter(|_| finding.side != Side::File)
    else {
        return Renderer::styled().render(&[Group::with_title(heading)
            .element(Origin::path(path))
            .element(message)]);
    };
    let marked = source.get(span.clone()).unwrap_or_default();
    let underline = AnnotationKind::Primary.span(span.end - marked.trim_start().len()..span.end);
    let underline =
        underline.label((finding.side == Side::Old).then_some("removed by this change"));
    let snippet = Snippet::source(&source)
        .path(&path)
        .line_start(first_line)
        .fold(false)
        .annotation(underline);
    let mut report = vec![heading.element(snippet).element(message)];
    if let Some(replacement) = &finding.replacement {
        let patch = Patch::new(
            span,
            replacement
                .split('\n')
                .map(safe)
                .collect::<Vec<_>>()
                .join("\n"),
        );
        report.push(
            Level::HELP
                .secondary_title("a fix")
                .element(Snippet::source(&source).line_start(first_line).patch(patch)),
        );
    }
    Renderer::styled().term_width(120).render(&report)
}

/// The finding's lines with their neighbours, the number of the first, and the bytes of the finding's own.
fn excerpt(
    finding: &Finding,
    file: Option<&FileChange>,
) -> Option<(String, usize, std::ops::Range<usize>)> {
    let (lines, mut source, mut span) = (aicr_agent::excerpt(finding, file?), String::new(), 0..0);
    for (number, _, text) in &lines {
        span.start = if *number == finding.lines.start() {
            source.len()
        } else {
            span.start
        };
        source += &safe(text);
        span.end = if *number <= finding.lines.end() {
            source.len()
        } else {
            span.end
        };
        source.push('\n');
    }
    source.pop();
    Some((source, lines.first()?.0 as usize, span))
}

fn safe(line: &str) -> String {
    line.chars()
        .map(visible)
        .collect::<String>()
        .replace("##[", "## [")
}
