//! Reads settings files.

use std::fs;
use std::io::Read;
use std::path::Path;

use aicr_inherit::Settings;
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub text: String,
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = vec![];
    let read =
        fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(Into::into)
        .and_then(|_| decode(&bytes))
        .with_context(|| format!("could not read {}", path.display()))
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

pub(super) fn is_settings_name(name: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or(name).to_ascii_lowercase();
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
        if is_settings_name(&name) || (entry.path().is_dir() && !name.starts_with('.')) {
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

pub fn drafts(files: &[File]) -> Result<Vec<aicr_settings::Draft>> {
    let (mut drafts, mut problems) = (vec![], vec![]);
    for File { name, text } in files {
        let read = to_json(name, text)
            .map(|json| aicr_settings::drafts_in_file(&json, &aicr_agent::check_glob));
        match read {
            Ok(Ok(more)) => drafts.extend(more),
            Ok(Err(refusal)) => problems.extend(
                refusal
                    .problems()
                    .iter()
                    .map(|problem| format!("{name}: {problem}")),
            ),
            Err(error) => problems.push(format!("{name}: {}", error.to_string().trim_end())),
        }
    }
    // A parser's message quotes its line, however long.
    let lines: Vec<_> = problems
        .iter()
        .flat_map(|problem| problem.lines())
        .map(|line| format!("{line:.500}"))
        .collect();
    ensure!(
        lines.is_empty(),
        "the settings are not valid\n{}",
        lines.join("\n")
    );
    Ok(drafts)
}

fn to_json(name: &str, text: &str) -> Result<Value> {
    if !name.to_ascii_lowercase().ends_with(".json") && !text.trim_start().starts_with('{') {
        return Ok(toml::from_str(text)?);
    }
    Ok(aicr_settings::parse_json(text)?)
}
