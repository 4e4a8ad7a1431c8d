//! What a path on disk is called inside a repository.

use std::path::{Component, Path, PathBuf};

/// The names of `path` under `root`: as written, and then at each step of following its links.
pub(super) fn names_under(root: &Path, path: &Path) -> Vec<String> {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let mut names = vec![];
    for folder in absolute.ancestors() {
        let (Ok(real_folder), Ok(rest)) = (folder.canonicalize(), absolute.strip_prefix(folder))
        else {
            continue;
        };
        if let Ok(name) = without_dots(&real_folder.join(rest)).strip_prefix(root) {
            names.push(with_slashes(name));
        }
    }
    names.reverse();
    names.dedup();
    names
}

/// As git spells it, on any platform.
pub(super) fn with_slashes(path: &Path) -> String {
    let segments: Vec<_> = path
        .iter()
        .map(|segment| segment.to_string_lossy())
        .collect();
    segments.join("/")
}

/// What follows the last slash.
pub(super) fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                if !plain.pop() {
                    plain.push(component);
                }
            }
            _ => plain.push(component),
        }
    }
    plain
}
