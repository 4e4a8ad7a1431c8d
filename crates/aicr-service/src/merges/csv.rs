//! Merges as a spreadsheet, with a line for each merge and criterion.

use aicr_insights::{Held, Merge, iso_time};

use crate::error::{Error, Result};

const MERGE_COLUMNS: [&str; 8] = [
    "merged_at",
    "repo_path",
    "number",
    "title",
    "author",
    "target_branch",
    "source_sha",
    "url",
];
const CRITERION_COLUMNS: [&str; 10] = [
    "outcome",
    "criterion_id",
    "criterion",
    "criterion_scope",
    "advisory",
    "summary",
    "bypassed_by",
    "bypass_reason",
    "bypassed_at",
    "dismissed_findings",
];
/// Without it Excel takes the file for another encoding.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

pub(super) fn heading() -> Result<Vec<u8>> {
    let names = MERGE_COLUMNS.into_iter().chain(CRITERION_COLUMNS);
    let line = write([names.map(str::to_owned).collect()])?;
    Ok([BYTE_ORDER_MARK.as_bytes(), &line].concat())
}

pub(super) fn lines(merges: impl Iterator<Item = Merge>) -> Result<Vec<u8>> {
    let mut lines = vec![];
    for merge in merges {
        let start = merge_cells(&merge);
        for held in &merge.criteria {
            lines.push([start.as_slice(), &criterion_cells(held)].concat());
        }
        if merge.criteria.is_empty() {
            let mut line = start.to_vec();
            line.push(merge.worst_outcome().name().to_owned());
            line.resize(MERGE_COLUMNS.len() + CRITERION_COLUMNS.len(), String::new());
            lines.push(line);
        }
    }
    write(lines)
}

fn merge_cells(merge: &Merge) -> [String; MERGE_COLUMNS.len()] {
    [
        iso_time(merge.merged),
        merge.repo_path.clone(),
        merge.number.to_string(),
        merge.title.clone(),
        merge.author.clone(),
        merge.target_branch.clone(),
        merge.source_sha.to_string(),
        merge.url.clone(),
    ]
}

fn criterion_cells(held: &Held) -> [String; CRITERION_COLUMNS.len()] {
    let bypass = held.bypass.as_ref();
    let mut dismissed = vec![];
    for finding in &held.dismissed {
        let dismissal = &finding.dismissal;
        dismissed.push(format!(
            "{} by {}: {}",
            finding.place, dismissal.by, dismissal.reason
        ));
    }
    [
        held.outcome.name().to_owned(),
        held.id.to_string(),
        held.title.to_string(),
        held.scope.clone(),
        held.advisory.to_string(),
        held.summary.clone(),
        bypass.map(|it| it.by.to_string()).unwrap_or_default(),
        bypass.map(|it| it.reason.to_string()).unwrap_or_default(),
        bypass.map(|it| iso_time(it.at)).unwrap_or_default(),
        dismissed.join(" | "),
    ]
}

fn write(lines: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(vec![]);
    for line in lines {
        let written = writer.write_record(line.iter().map(|cell| as_text(cell)));
        written.map_err(|error| Error::Internal(error.to_string()))?;
    }
    let bytes = writer.into_inner();
    bytes.map_err(|error| Error::Internal(error.to_string()))
}

/// A spreadsheet runs a cell that starts with one of these signs as a formula. One that is set to
/// split at semicolons starts a cell after each of those, too.
fn as_text(cell: &str) -> String {
    let line = aicr_render::text::one_line(cell, usize::MAX);
    let guarded = line.split(';').map(|part| {
        let start = part.trim_start_matches([' ', '"']);
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    });
    guarded.collect::<Vec<_>>().join(";")
}
