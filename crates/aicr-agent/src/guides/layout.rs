//! Tells the model where a repository keeps which files, so that it can write `paths`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::text::{push_line, quoted, whole_lines};

const MAX_DEPTH: usize = 4;

/// Its folders as deep as fits in `max_bytes`, each with the kinds of file beneath it.
pub(super) fn describe(files: &[String], max_bytes: usize) -> String {
    if files.is_empty() {
        return "The repository's files are not known.\n".to_owned();
    }
    let mut text = String::new();
    for depth in (1..=MAX_DEPTH).rev() {
        text = down_to(depth, files);
        if text.len() <= max_bytes {
            break;
        }
    }
    let folders = whole_lines(&text, max_bytes).trim_end();
    format!("# The repository's folders, with the kinds of file in and beneath each\n{folders}\n")
}

fn down_to(depth: usize, files: &[String]) -> String {
    let mut folders: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
    for file in files {
        let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
        let segments: Vec<&str> = folder.split('/').take(depth).collect();
        let kind = match Path::new(name).extension() {
            Some(ending) if !folder.is_empty() => format!("*.{}", ending.display()),
            None if !folder.is_empty() => "other".to_owned(),
            _ => name.to_owned(),
        };
        let kinds = folders.entry(segments.join("/") + "/").or_default();
        *kinds.entry(kind).or_default() += 1;
    }
    let mut text = String::new();
    for (folder, kinds) in folders {
        let kinds: Vec<String> = kinds
            .iter()
            .map(|(kind, n)| format!("{n} {kind}"))
            .collect();
        push_line(
            &mut text,
            &format!("{}: ", quoted(&folder)),
            &kinds.join(", "),
        );
    }
    text
}
