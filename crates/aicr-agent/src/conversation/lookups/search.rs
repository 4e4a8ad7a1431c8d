//! The tools that find code. Each shows enough that no second look-up is needed to read it.

use aicr_git::{GitError, Match, Snapshot};

use super::Output;
use super::excerpts::MaskedFile;
use crate::outline::{
    block_at, defined_name, function_around, function_name, is_name_char, start_with_decorators,
};
use crate::plan::paths::looks_like_a_test;

const MAX_MATCHES: usize = 40;
/// Up to this many matches are shown with their neighbours.
const FEW_MATCHES: usize = 6;
const CONTEXT_LINES: usize = 3;
/// Those that are shown are chosen among this many lines.
const MAX_MENTIONS: usize = 2_000;
const MAX_DEFINITIONS: usize = 3;
const MAX_DEFINITION_LINES: usize = 70;
const MAX_USES: usize = 12;

pub(super) async fn matches(
    snapshot: &Snapshot,
    regex: &str,
    within: &str,
) -> Result<Output, GitError> {
    // Models write `\d`, which to POSIX is a `d`.
    let regex = regex.replace(r"\d", "[[:digit:]]");
    let mut matches = snapshot.search(&regex, within, MAX_MENTIONS).await?;
    matches.sort_by_key(|found| looks_like_a_test(&found.path));
    let mut output = Output::default();
    output.push_heading(&heading("Matches", matches.len(), MAX_MATCHES));
    matches.truncate(MAX_MATCHES);
    push_matches(snapshot, &matches, &mut output).await?;
    Ok(output)
}

/// Of a name such as `Order::pay` or `order.pay()`, the last word counts.
pub(super) async fn symbol(
    snapshot: &Snapshot,
    name: &str,
    within: &str,
) -> Result<Output, GitError> {
    let Some(name) = name.rsplit(|c| !is_name_char(c)).find(|it| !it.is_empty()) else {
        return Err(GitError::BadQuery("give a `name`".to_owned()));
    };
    let mut mentions = snapshot.search_word(name, within, MAX_MENTIONS).await?;
    mentions.sort_by_key(|mention| looks_like_a_test(&mention.path));
    let is_definition = |mention: &Match| defined_name(&mention.text) == Some(name);
    let (mut definitions, uses): (Vec<_>, Vec<_>) = mentions.into_iter().partition(is_definition);
    let further_definitions = definitions.split_off(definitions.len().min(MAX_DEFINITIONS));
    let mut others: Vec<Match> = further_definitions.into_iter().chain(uses).collect();

    let mut output = Output::default();
    if definitions.is_empty() {
        output.push_heading("No definition was recognised.");
    }
    for definition in &definitions {
        push_definition(snapshot, definition, definitions.len(), &mut output).await?;
    }
    output.push_heading(&heading("Other mentions", others.len(), MAX_USES));
    others.truncate(MAX_USES);
    others.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    push_matches(snapshot, &others, &mut output).await?;
    Ok(output)
}

fn heading(what: &str, count: usize, shown: usize) -> String {
    match count {
        0 => format!("{what}: none"),
        _ if count <= shown => format!("{what}:"),
        _ => format!("{what}, {shown} of at least {count} (narrow `path` for others):"),
    }
}

/// Namesakes share the room.
async fn push_definition(
    snapshot: &Snapshot,
    definition: &Match,
    namesakes: usize,
    output: &mut Output,
) -> Result<(), GitError> {
    let file = MaskedFile::read(snapshot, &definition.path).await?;
    let start = index_of(definition);
    let block = start_with_decorators(&file.lines, start)..block_at(&file.lines, start).end;
    let room = MAX_DEFINITION_LINES / namesakes.min(2);
    output.push_heading("Definition:");
    output.push_path(&file);
    output.push_lines(&file, block.start..block.end.min(block.start + room));
    if block.len() > room {
        output.push_heading(&format!("(It has {} more lines.)", block.len() - room));
    }
    Ok(())
}

/// They must be in order within each file. Each stands under the name of the function that it is in.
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
            let start = index.saturating_sub(context).max(shown_up_to);
            shown_up_to = index + context + 1;
            output.push_lines(&file, start..shown_up_to);
        }
    }
    Ok(())
}

fn index_of(found: &Match) -> usize {
    (found.line as usize).saturating_sub(1)
}
