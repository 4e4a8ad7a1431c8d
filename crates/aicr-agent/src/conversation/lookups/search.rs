//! The tools that find code. Each shows enough that no second look-up is needed to read it.

use aicr_git::{GitError, Match, Snapshot};

use super::Output;
use super::excerpts::MaskedFile;
use crate::outline::{block_at, defined_name, function_around, function_name, is_in_names};
use crate::plan::paths::looks_like_a_test;

const MAX_MATCHES: usize = 40;
/// Up to this many matches are shown with their neighbours.
const FEW_MATCHES: usize = 6;
const CONTEXT_LINES: usize = 3;
/// A name's definition is looked for among this many of its lines.
const MAX_MENTIONS: usize = 5_000;
const MAX_DEFINITIONS: usize = 3;
const MAX_DEFINITION_LINES: usize = 70;
const MAX_USES: usize = 12;

pub(super) async fn matches(
    snapshot: &Snapshot,
    regex: &str,
    within: &str,
) -> Result<Output, GitError> {
    let matches = snapshot.search(regex, within, MAX_MATCHES).await?;
    let mut output = Output::default();
    output.push_heading(match matches.len() {
        0 => "Matches: none",
        MAX_MATCHES => "The first matches (there may be more):",
        _ => "Matches:",
    });
    push_matches(snapshot, &matches, &mut output).await?;
    Ok(output)
}

/// Of a name such as `Order::pay` or `order.pay()`, the last word counts.
pub(super) async fn symbol(
    snapshot: &Snapshot,
    name: &str,
    within: &str,
) -> Result<Output, GitError> {
    let Some(name) = name.rsplit(|c| !is_in_names(c)).find(|it| !it.is_empty()) else {
        return Err(GitError::BadQuery("give a `name`".to_owned()));
    };
    let mut mentions = snapshot.search_word(name, within, MAX_MENTIONS).await?;
    mentions.sort_by_key(|mention| looks_like_a_test(&mention.path));
    let is_definition = |mention: &Match| defined_name(&mention.text) == Some(name);
    let (mut definitions, mut uses): (Vec<_>, Vec<_>) =
        mentions.into_iter().partition(is_definition);
    // Further definitions are listed first among the uses.
    uses.splice(
        ..0,
        definitions.split_off(definitions.len().min(MAX_DEFINITIONS)),
    );

    let mut output = Output::default();
    if definitions.is_empty() {
        output.push_heading("No definition was recognised.");
    }
    for definition in &definitions {
        push_definition(snapshot, definition, definitions.len(), &mut output).await?;
    }
    output.push_heading(&match uses.len() {
        0 => "Other mentions: none".to_owned(),
        1..=MAX_USES => "Other mentions:".to_owned(),
        count => format!("{MAX_USES} of {count} other mentions (give a `path` for more):"),
    });
    uses.truncate(MAX_USES);
    push_matches(snapshot, &uses, &mut output).await?;
    Ok(output)
}

/// Namesakes share the room.
async fn push_definition(
    snapshot: &Snapshot,
    definition: &Match,
    namesakes: usize,
    output: &mut Output,
) -> Result<(), GitError> {
    let file = MaskedFile::read(snapshot, &definition.path).await?;
    let block = block_at(&file.lines, index_of(definition));
    let room = MAX_DEFINITION_LINES / namesakes.min(2);
    output.push_heading("Definition:");
    output.push_path(&file);
    output.push_lines(&file, block.start..block.end.min(block.start + room));
    if block.len() > room {
        output.push_heading(&format!("(It has {} more lines.)", block.len() - room));
    }
    Ok(())
}

/// Each under the name of the function that it is in.
async fn push_matches(
    snapshot: &Snapshot,
    matches: &[Match],
    output: &mut Output,
) -> Result<(), GitError> {
    let context = if matches.len() <= FEW_MATCHES {
        CONTEXT_LINES
    } else {
        0
    };
    for in_one_file in matches.chunk_by(|a, b| a.path == b.path) {
        let Some(first) = in_one_file.first() else {
            continue;
        };
        let file = MaskedFile::read(snapshot, &first.path).await?;
        output.push_path(&file);
        let mut shown_up_to = 0;
        let mut last_function = None;
        for index in in_one_file.iter().map(index_of) {
            let function = function_around(&file.lines, index)
                .and_then(|function| function_name(file.lines.get(function.start)?));
            if function != last_function {
                output.push_heading(&format!("@@ {}", function.unwrap_or_default()));
                last_function = function;
            }
            // The matches of a file are in order, except for further definitions.
            let is_behind = index + context < shown_up_to;
            let start = index.saturating_sub(context);
            let start = if is_behind {
                start
            } else {
                start.max(shown_up_to)
            };
            shown_up_to = index + context + 1;
            output.push_lines(&file, start..shown_up_to);
        }
    }
    Ok(())
}

fn index_of(found: &Match) -> usize {
    (found.line as usize).saturating_sub(1)
}
