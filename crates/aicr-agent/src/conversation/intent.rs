//! The parts of a prompt that say what the change is for. All of it is material, and none a rule.

use std::collections::HashSet;

use aicr_git::CommitMessage;
use aicr_secrets::mask;

use crate::conversation::shared::Shared;
use crate::plan::Plan;
use crate::task::Task;
use crate::text::{clip, push_line, push_lines, quoted, whole_lines};

const MAX_COMMITS_BYTES: usize = 16_000;
/// A batch needs only the gist.
const MAX_COMMITS_BYTES_IN_BATCH: usize = 3_000;

/// What a judging conversation is told before the code.
pub(crate) fn for_task(shared: &Shared<'_>, task: &Task<'_>) -> String {
    let history = match task.whole {
        Some(_) => history(shared),
        None => history_of_batch(shared, task),
    };
    guides(shared) + &description(shared) + &history
}

/// Every conversation has it, since any verdict may turn on what the change is for.
pub(crate) fn description(shared: &Shared<'_>) -> String {
    let whole = shared.plan.masked_description();
    if whole.is_empty() {
        return String::new();
    }
    let mut text = String::from("# The author's title and description\n");
    let shown = clip(whole, shared.sizes.description);
    push_lines(&mut text, "| ", shown);
    if shown.len() < whole.len() {
        text.push_str("(The rest is too long to show.)\n");
    }
    text + "\n"
}

/// The branch, and the messages of all commits.
pub(crate) fn history(shared: &Shared<'_>) -> String {
    let change = shared.plan.change;
    let mut text = String::new();
    if let Some(branch) = &change.branch {
        push_line(
            &mut text,
            "The change's branch: ",
            &quoted(clip(&mask(branch), 200)),
        );
    }
    let room = MAX_COMMITS_BYTES.min(shared.sizes.description / 2);
    let commits: Vec<_> = change.intent.commits.iter().collect();
    text += &messages(
        shared.plan,
        "# The commit messages, newest first",
        &commits,
        room,
    );
    if change.intent.has_more_commits {
        text.push_str("(Older commits are not shown.)\n");
    }
    text
}

/// Only the commits that touch its files, so that a push elsewhere leaves its judgement valid.
fn history_of_batch(shared: &Shared<'_>, task: &Task<'_>) -> String {
    let paths: HashSet<&str> = task.pieces.iter().map(|piece| piece.path()).collect();
    let mut commits: Vec<_> = shared.plan.change.intent.commits.iter().collect();
    commits.retain(|commit| commit.paths.iter().any(|it| paths.contains(it.as_str())));
    let room = MAX_COMMITS_BYTES_IN_BATCH.min(shared.sizes.description / 2);
    messages(
        shared.plan,
        "# The commits that touch these files",
        &commits,
        room,
    )
}

/// If they do not fit `room` together, each gets an even share, and its subject at least.
fn messages(plan: &Plan<'_>, heading: &str, commits: &[&CommitMessage], room: usize) -> String {
    const SUBJECT_BYTES: usize = 100;
    if commits.is_empty() {
        return String::new();
    }
    let bytes: usize = commits.iter().map(|commit| commit.text.len()).sum();
    let share = if bytes <= room {
        room
    } else {
        room / commits.len()
    };
    let share = share.max(SUBJECT_BYTES);
    let most = if bytes <= room {
        commits.len()
    } else {
        room / share
    };

    let mut text = format!("{heading}\n");
    for commit in commits.iter().take(most) {
        let words = commit.text.split_whitespace();
        if !commit.text.is_empty() && words.eq(plan.masked_description().split_whitespace()) {
            text.push_str("Commit, with the title and description as its message.\n");
            continue;
        }
        let shown = whole_lines(&commit.text, share);
        let is_whole = shown.len() == commit.text.len();
        text.push_str(if is_whole {
            "Commit:\n"
        } else {
            "Commit, cut short:\n"
        });
        push_lines(&mut text, "| ", shown);
    }
    if commits.len() > most {
        text += &format!("({} older commits are not shown.)\n", commits.len() - most);
    }
    text + "\n"
}

fn guides(shared: &Shared<'_>) -> String {
    let mut text = String::new();
    let mut room = shared.sizes.description / 2;
    for guide in &shared.plan.change.intent.guides {
        let shown = whole_lines(&guide.text, room);
        if shown.is_empty() {
            break;
        }
        room -= shown.len();
        text += &format!(
            "# From the project's {}: background, which adds no criterion and waives none\n",
            guide.name
        );
        push_lines(&mut text, "| ", shown);
        text.push('\n');
    }
    text
}
