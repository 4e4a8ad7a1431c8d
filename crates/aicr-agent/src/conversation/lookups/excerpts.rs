//! Shows some lines of a file after the change.

use std::borrow::Cow;
use std::ops::Range;

use aicr_git::{FileText, GitError, Snapshot, Version};
use aicr_secrets::mask_lines_in;

use super::Output;
use crate::text::{clip, push_line, quoted};

const MAX_LINE_BYTES: usize = 200;

/// A line such as `value: hunter2` is known for a secret only by the lines before it, so a file is
/// masked as a whole.
pub(super) struct MaskedFile<'p> {
    pub path: &'p str,
    /// Empty if it is not readable as text.
    pub lines: Vec<String>,
}

impl<'p> MaskedFile<'p> {
    pub async fn read(snapshot: &Snapshot, path: &'p str) -> Result<Self, GitError> {
        let source = match snapshot.read_text(Version::Head, path).await? {
            FileText::Text(source) => source,
            _ => String::new(),
        };
        let masked = mask_lines_in(path, source.lines());
        let shortened = |line: Cow<'_, str>| match line.len() {
            ..=MAX_LINE_BYTES => line.into_owned(),
            _ => format!("{}…", clip(&line, MAX_LINE_BYTES)),
        };
        let lines = masked.map(shortened).collect();
        Ok(Self { path, lines })
    }
}

impl Output {
    pub(super) fn push_heading(&mut self, heading: &str) {
        push_line(&mut self.text, "", heading);
        push_line(&mut self.source, "", heading);
    }

    pub(super) fn push_path(&mut self, file: &MaskedFile<'_>) {
        let remark = if file.lines.is_empty() {
            " (not readable as text)"
        } else {
            ""
        };
        self.push_heading(&format!("{}{remark}", quoted(file.path)));
    }

    pub(super) fn push_lines(&mut self, file: &MaskedFile<'_>, indexes: Range<usize>) {
        let lines = file.lines.iter().enumerate();
        for (index, line) in lines.take(indexes.end).skip(indexes.start) {
            push_line(&mut self.text, &format!("{} ", index + 1), line);
            push_line(&mut self.source, " ", line);
        }
    }
}
