//! A Jupyter notebook's outputs. They are found by parsing the whole file, since a line's looks do
//! not tell whether it is an output or a cell's source.

use std::collections::BTreeMap;
use std::ops::Range;

use aicr_diff::{FileChange, Kind, LineKind};
use aicr_git::{FileText, Snapshot, Version};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{LEFT_OUT, Run, is_one_of};

/// A shorter output may well be worth reading, such as an error or a printed secret.
const MIN_BYTES: usize = 2_000;

#[derive(Deserialize)]
struct Notebook<'t> {
    #[serde(borrow)]
    cells: Vec<Cell<'t>>,
}

#[derive(Deserialize)]
struct Cell<'t> {
    #[serde(borrow, default)]
    outputs: Vec<&'t RawValue>,
}

/// What remains of each line that holds a part of an output, by its number.
type Remains = BTreeMap<u32, String>;

pub(super) async fn without_outputs(
    file: &FileChange,
    snapshot: Option<&Snapshot>,
) -> Option<FileChange> {
    if !is_one_of(file, "ipynb") {
        return None;
    }
    let old = remains(
        &text_of(file, snapshot, Version::Base)
            .await
            .unwrap_or_default(),
    );
    let new = remains(
        &text_of(file, snapshot, Version::Head)
            .await
            .unwrap_or_default(),
    );
    let mut run = Run::default();
    Some(file.abridged(|_, line| {
        let version = if line.kind == LineKind::Removed {
            &old
        } else {
            &new
        };
        let rest = version.get(&line.number());
        if rest.is_some_and(|rest| matches!(rest.trim(), "" | ",")) {
            return run.note(line.kind, "lines of an output");
        }
        run.end();
        Some(rest.map_or_else(|| line.text.clone(), |rest| rest.as_str().into()))
    }))
}

async fn text_of(
    file: &FileChange,
    snapshot: Option<&Snapshot>,
    version: Version,
) -> Option<String> {
    let (path, kind_with_all_lines) = match version {
        Version::Base => (file.old_path()?, Kind::Deleted),
        Version::Head => (file.path.as_str(), Kind::Added),
    };
    if file.kind == kind_with_all_lines {
        return Some(
            file.lines
                .iter()
                .flat_map(|line| [&line.text, "\n"])
                .collect(),
        );
    }
    match snapshot?.read_text(version, path).await {
        Ok(FileText::Text(text)) => Some(text),
        _ => None,
    }
}

/// Nothing, unless `text` is a valid notebook.
fn remains(text: &str) -> Remains {
    let mut outputs = large_outputs(text).into_iter().peekable();
    let mut remains = Remains::new();
    let mut start = 0;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let end = start + line.len();
        let mut kept = String::new();
        let mut position = start;
        while let Some(output) = outputs.peek().filter(|output| output.start < end) {
            if output.start >= position {
                kept += text.get(position..output.start).unwrap_or_default();
                kept += &format!("{LEFT_OUT} an output of {} bytes]", output.len());
            }
            position = output.end.min(end);
            if outputs.next_if(|output| output.end <= end).is_none() {
                break;
            }
        }
        if position > start {
            kept += text.get(position..end).unwrap_or_default().trim_end();
            remains.insert(number, kept);
        }
        start = end;
    }
    remains
}

/// Their places in `text`, in order.
fn large_outputs(text: &str) -> Vec<Range<usize>> {
    let Ok(notebook) = serde_json::from_str::<Notebook<'_>>(text.trim_start_matches('\u{feff}'))
    else {
        return vec![];
    };
    let place = |output: &str| {
        // Each is borrowed from `text`, so its address gives its place.
        let start = output.as_ptr().addr() - text.as_ptr().addr();
        start..start + output.len()
    };
    let outputs = notebook.cells.iter().flat_map(|cell| &cell.outputs);
    let places = outputs.map(|output| place(output.get()));
    places.filter(|place| place.len() >= MIN_BYTES).collect()
}
