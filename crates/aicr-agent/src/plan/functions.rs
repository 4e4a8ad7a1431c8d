//! Shows the rest of the functions that a small change edits, which spares a round of look-ups.
//!
//! In a large change it would not pay: there it would be sent for every function, and a look-up is
//! made for few.

use std::collections::{BTreeSet, HashMap};

use aicr_diff::{FileChange, Kind, LineKind};
use aicr_git::Version;

use crate::change::Change;
use crate::outline::function_around;
use crate::plan::bulk::bytes_of;
use crate::plan::paths::looks_like_a_test;

const MAX_CHANGE_BYTES: usize = 30_000;
/// Of one function, and of all together.
const MAX_FUNCTION_BYTES: usize = 3_000;
const MAX_ADDED_BYTES: usize = 6_000;

/// The files that gain context, by path.
pub(crate) async fn widened(change: &Change) -> HashMap<&str, FileChange> {
    let is_read = |file: &&FileChange| change.left_out(&file.path).is_none();
    let mut files: Vec<&FileChange> = change.files.iter().filter(is_read).collect();
    let change_bytes: usize = files.iter().copied().map(bytes_of).sum();
    files.retain(|file| is_edited_source(file));
    let mut widened = HashMap::new();
    let Some(snapshot) = &change.snapshot else {
        return widened;
    };
    if change_bytes > MAX_CHANGE_BYTES || files.is_empty() {
        return widened;
    }

    let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
    // Without them the model still has the diff, and can look the rest up.
    let contents = snapshot.read_those_at_hand(Version::Head, &paths).await;
    let mut room = MAX_ADDED_BYTES;
    for (file, bytes) in files.into_iter().zip(contents.unwrap_or_default()) {
        let text = String::from_utf8(bytes.unwrap_or_default()).unwrap_or_default();
        let lines: Vec<&str> = text.lines().collect();
        let wanted = rest_of_functions(file, &lines, &mut room);
        if !wanted.is_empty() {
            widened.insert(file.path.as_str(), file.widened(&lines, &wanted));
        }
    }
    widened
}

fn is_edited_source(file: &FileChange) -> bool {
    let is_whole = matches!(file.kind, Kind::Added | Kind::Deleted);
    let has_context = file.lines.iter().any(|line| line.kind == LineKind::Context);
    !is_whole && has_context && !looks_like_a_test(&file.path)
}

/// The numbers of the lines that the diff lacks of each edited function, while there is `room`.
fn rest_of_functions(file: &FileChange, lines: &[&str], room: &mut usize) -> BTreeSet<u32> {
    let text_at = |number: &u32| lines.get(*number as usize - 1).copied().unwrap_or_default();
    let new_side = file.lines.iter().filter(|it| it.kind != LineKind::Removed);
    let shown: BTreeSet<u32> = new_side.map(|line| line.new).collect();
    let mut wanted = BTreeSet::new();
    let mut last_function = 0..0;
    for edited in file.lines.iter().filter(|it| it.kind != LineKind::Context) {
        let index = edited.new as usize - 1;
        if last_function.contains(&index) {
            continue;
        }
        let Some(function) = function_around(lines, index) else {
            continue;
        };
        last_function = function.clone();
        let numbers = function.map(|index| index as u32 + 1);
        let is_missing = |number: &u32| !shown.contains(number) && !wanted.contains(number);
        let missing: Vec<u32> = numbers.filter(is_missing).collect();
        let bytes: usize = missing.iter().map(|it| text_at(it).len() + 1).sum();
        if bytes <= MAX_FUNCTION_BYTES.min(*room) {
            *room -= bytes;
            wanted.extend(missing);
        }
    }
    wanted
}
