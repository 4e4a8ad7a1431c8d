//! Points out an `aicr.toml` that looks as if it applied, and does not.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use aicr_git::Version;

use super::paths::with_slashes;
use super::{DEFAULT_FILE, Place};

const MAX_NAMED: usize = 3;

/// For those in the current folder, in the folders of the changed files, and in those above.
pub(super) async fn notice(place: &Place<'_>, is_from_service: bool) -> Option<String> {
    let mut folders = folders_in_play(place);
    if is_from_service {
        folders.insert(PathBuf::new());
    } else {
        folders.remove(Path::new(""));
    }
    let paths = folders
        .iter()
        .map(|it| with_slashes(&it.join(DEFAULT_FILE)));
    let found = those_that_exist(place, paths.collect()).await;
    let named = found.iter().take(MAX_NAMED).map(|path| format!("`{path}`"));
    let mut names = named.collect::<Vec<_>>().join(", ");
    if found.len() > MAX_NAMED {
        names += &format!(" and {} more", found.len() - MAX_NAMED);
    }
    let reason = if is_from_service {
        "the settings came from the service"
    } else {
        "only the one at the repository's root is read. Move its criteria there with `paths`, or \
         name it with `--settings`"
    };
    (!found.is_empty()).then(|| format!("Not read: {names}, since {reason}."))
}

/// From the repository's root.
fn folders_in_play(place: &Place<'_>) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for file in place.change.iter().flat_map(|change| &change.files) {
        folders.extend(Path::new(&file.path).ancestors().skip(1));
    }
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let inside = place
        .work_tree()
        .and_then(|root| here.strip_prefix(root).ok());
    folders.extend(inside.into_iter().flat_map(Path::ancestors));
    folders.into_iter().map(Path::to_owned).collect()
}

/// A pull request may have no checkout, so there the head is asked.
async fn those_that_exist(place: &Place<'_>, mut paths: Vec<String>) -> Vec<String> {
    let snapshot = place.change.and_then(|change| change.snapshot.as_ref());
    if let Some(snapshot) = snapshot.filter(|_| place.name.is_some() && !paths.is_empty()) {
        let names: Vec<&str> = paths.iter().map(String::as_str).collect();
        // This is only a hint, which must not fail a review.
        let read = snapshot.read_those_at_hand(Version::Head, &names).await;
        let contents = read.unwrap_or_default();
        let pairs = paths.into_iter().zip(contents);
        return pairs
            .filter_map(|(path, content)| content.and(Some(path)))
            .collect();
    }
    paths.retain(|path| {
        place
            .work_tree()
            .is_some_and(|root| root.join(path).is_file())
    });
    paths
}
