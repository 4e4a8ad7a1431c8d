//! Reads settings files.

use std::fs;
use std::io::Read;
use std::path::Path;

use aicr_settings::{Draft, Settings};
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use super::paths::last_segment;

const MAX_FILE_BYTES: u64 = 16 << 20;
/// A parser's message quotes its line, however long that is.
const MAX_MESSAGE_LINE_LENGTH: usize = 500;

#[derive(PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub text: String,
}

pub fn read_text(path: &Path) -> Result<String> {
    let unreadable = || format!("could not read {}", path.display());
    let file = fs::File::open(path).with_context(unreadable)?;
    let mut bytes = vec![];
    // One byte past the limit is enough to refuse it.
    let mut file = file.take(MAX_FILE_BYTES + 1);
    file.read_to_end(&mut bytes).with_context(unreadable)?;
    decode(&bytes).with_context(unreadable)
}

pub(super) fn decode(bytes: &[u8]) -> Result<String> {
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "it is over the limit of 16 MiB"
    );
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !is_malformed && !text.contains('\0'),
        "it is not UTF-8 text; save it as UTF-8"
    );
    Ok(text.replace("\r\n", "\n"))
}

pub(super) fn is_settings_name(path: &str) -> bool {
    let name = last_segment(path).to_ascii_lowercase();
    !name.starts_with('.') && (name.ends_with(".toml") || name.ends_with(".json"))
}

/// The file at `path`, or the settings files anywhere under it.
pub fn on_disk(path: &Path) -> Result<Vec<File>> {
    if !path.is_dir() {
        return Ok(vec![File {
            name: path.display().to_string(),
            text: read_text(path)?,
        }]);
    }
    let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| format!("could not list {}", path.display()))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut files = vec![];
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_visible_folder = entry.path().is_dir() && !name.starts_with('.');
        if is_visible_folder || is_settings_name(&name) {
            files.extend(on_disk(&entry.path())?);
        }
    }
    Ok(files)
}

/// The settings in `files`, or every problem with them.
pub fn parse(files: &[File]) -> Result<Settings> {
    aicr_settings::assign_ids(drafts(files)?)
        .map_err(|refusal| anyhow!("the settings do not fit together\n{refusal}"))
}

/// Each file's settings as it states them, or every problem with them.
pub fn drafts(files: &[File]) -> Result<Vec<Draft>> {
    let mut drafts = vec![];
    let mut problems = vec![];
    for file in files {
        let json = match file.to_json() {
            Ok(json) => json,
            Err(error) => {
                problems.push(format!("{}: {}", file.name, error.to_string().trim_end()));
                continue;
            }
        };
        match aicr_settings::drafts_in_file(&json, &aicr_agent::check_glob) {
            Ok(more) => drafts.extend(more),
            Err(refusal) => {
                for problem in refusal.problems() {
                    problems.push(format!("{}: {problem}", file.name));
                }
            }
        }
    }
    if problems.is_empty() {
        return Ok(drafts);
    }
    let mut message = "the settings are not valid".to_owned();
    for line in problems.iter().flat_map(|problem| problem.lines()) {
        message += &format!("\n{line:.MAX_MESSAGE_LINE_LENGTH$}");
    }
    Err(anyhow!(message))
}

impl File {
    fn to_json(&self) -> Result<Value> {
        let is_named_json = self.name.to_ascii_lowercase().ends_with(".json");
        if is_named_json || self.text.trim_start().starts_with('{') {
            Ok(aicr_settings::parse_json(&self.text)?)
        } else {
            Ok(toml::from_str(&self.text)?)
        }
    }
}
