//! The parts of a prompt that say what the change is for. All of it is material, and none a rule.

use aicr_git::CommitMessage;
use aicr_secrets::mask;

use crate::conversation::shared::Shared;
use crate::plan::Plan;
use crate::task::Task;
use crate::text::{clip, push_line, push_lines, quoted, start_and_end, whole_lines};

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

/// Judges and verifiers all have it, since any verdict may turn on what the change is for.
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
    let room = MAX_COMMITS_BYTES.min(shared.sizes.background);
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
    let mut commits: Vec<_> = shared.plan.change.intent.commits.iter().collect();
    commits.retain(|commit| {
        task.pieces
            .iter()
            .any(|it| commit.paths.contains(it.path()))
    });
    let room = MAX_COMMITS_BYTES_IN_BATCH.min(shared.sizes.background);
    messages(
        shared.plan,
        "# The commits that touch these files",
        &commits,
        room,
    )
}

/// If they do not fit `room` together, each gets an even share of it.
fn messages(plan: &Plan<'_>, heading: &str, commits: &[&CommitMessage], room: usize) -> String {
    // Enough for a subject and a trailer.
    const LEAST_BYTES_EACH: usize = 150;
    if commits.is_empty() {
        return String::new();
    }
    let mut bytes_each = room;
    let mut commits_shown = commits.len();
    if commits.iter().map(|it| it.text.len()).sum::<usize>() > room {
        bytes_each = (room / commits.len()).max(LEAST_BYTES_EACH);
        commits_shown = commits_shown.min(room / bytes_each);
    }

    let mut text = format!("{heading}\n");
    for commit in commits.iter().take(commits_shown) {
        let words = commit.text.split_whitespace();
        if !commit.text.is_empty() && words.eq(plan.masked_description().split_whitespace()) {
            text.push_str("Commit, with the title and description as its message.\n");
        } else {
            text.push_str("Commit:\n");
            push_lines(&mut text, "| ", &start_and_end(&commit.text, bytes_each));
        }
    }
    if commits_shown < commits.len() {
        text += &format!(
            "({} older commits are not shown.)\n",
            commits.len() - commits_shown
        );
    }
    text + "\n"
}

fn guides(shared: &Shared<'_>) -> String {
    let mut text = String::new();
    let mut room = shared.sizes.background;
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
