//! One finding on its code, as a compiler would show it.

use aicr_diff::{FileChange, LineKind};
use aicr_render::text::visible;
use aicr_results::{Finding, Side};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use super::{clean, wrap};

const CONTEXT: u32 = 2;

pub fn render(finding: &Finding, title: &str, file: Option<&FileChange>) -> String {
    let (path, title) = (clean(&finding.path), clean(title));
    let heading = Level::ERROR.primary_title(title).id(finding.severity.to_string());
    let message = Level::NOTE.no_name().message(wrap(&finding.message, 0));
    let Some((source, first_line, span)) = excerpt(finding, file).filter(|_| finding.side != Side::File)
    else {
        return Renderer::styled()
            .render(&[Group::with_title(heading).element(Origin::path(path)).element(message)]);
    };
    let marked = source.get(span.clone()).unwrap_or_default();
    let underline = AnnotationKind::Primary.span(span.end - marked.trim_start().len()..span.end);
    let underline = underline.label((finding.side == Side::Old).then_some("removed by this change"));
    let snippet =
        Snippet::source(&source).path(&path).line_start(first_line).fold(false).annotation(underline);
    let mut report = vec![heading.element(snippet).element(message)];
    if let Some(replacement) = &finding.replacement {
        let patch = Patch::new(span, replacement.split('\n').map(safe).collect::<Vec<_>>().join("\n"));
        report.push(
            Level::HELP
                .secondary_title("a fix")
                .element(Snippet::source(&source).line_start(first_line).patch(patch)),
        );
    }
    Renderer::styled().term_width(120).render(&report)
}

/// The finding's lines with their neighbours, the number of the first, and the bytes of the finding's own.
fn excerpt(finding: &Finding, file: Option<&FileChange>) -> Option<(String, usize, std::ops::Range<usize>)> {
    let (start, end) = (finding.lines.start(), finding.lines.end());
    let is_old = finding.side == Side::Old;
    let number = |line: &aicr_diff::Line| if is_old { line.old } else { line.new };
    let lines = &file?.lines;
    // From further up, so that the masking knows when it is inside a private key.
    let near = lines.iter().skip(lines.partition_point(|line| number(line) < start.saturating_sub(60)));
    let near: Vec<_> = near
        .take_while(|line| number(line) <= end.saturating_add(CONTEXT))
        .filter(|line| line.kind != if is_old { LineKind::Added } else { LineKind::Removed })
        .collect();
    let masked: Vec<_> = near
        .iter()
        .map(|line| number(line))
        .zip(aicr_agent::mask_lines(near.iter().map(|line| &*line.text)))
        .collect();
    let mut runs = masked.chunk_by(|a, b| a.0 + 1 == b.0);
    let Some(run) = runs.find(|run| run.iter().any(|(number, _)| *number == start)) else {
        // A file that was read whole has lines that the diff does not.
        let source = finding.code.split('\n').map(safe).collect::<Vec<_>>().join("\n");
        return Some((source.clone(), start as usize, 0..source.len()));
    };
    let (mut source, mut first, mut span) = (String::new(), None, 0..0);
    for (number, text) in run.iter().filter(|(number, _)| number.saturating_add(CONTEXT) >= start) {
        first = first.or(Some(*number as usize));
        span.start = if *number == start { source.len() } else { span.start };
        source += &safe(text);
        span.end = if *number <= end { source.len() } else { span.end };
        source.push('\n');
    }
    Some((source.trim_end_matches('\n').to_owned(), first?, span))
        .filter(|(source, _, span)| span.end <= source.len())
}

fn safe(line: &str) -> String {
    line.chars().take(500).map(visible).collect::<String>().replace("##[", "## [")
}
