//! What we say to a command or a question.

use aicr_results::{
    Choices, CommandOutcome, CommitSha, CriterionResult, Explanation, Fingerprint, Ground,
    Question, Refused, Ruling, Text,
};

use crate::style::Style;
use crate::text::{code, could_act, fenced, first_few, fit, prose};

/// With their other text, this leaves an answer well within any forge's limit.
const MAX_GROUNDS: usize = 4;
const MAX_GROUND_BYTES: usize = 1_500;
const MAX_OUTCOMES_BYTES: usize = 8_000;
const MAX_CHOICES_BYTES: usize = 3_000;

const COMMANDS: &str = "\
- `/aicr dismiss ID REASON` sets a finding aside. In its thread, the id may be left out.
- `/aicr undismiss ID` takes that back.
- `/aicr bypass CHECK REASON` lets a check pass. Give its name, id or title, or `all`.
- `/aicr rerun` retries what has no verdict, or reviews a draft.
- `/aicr` and a question, in a finding's thread, gets an answer.
";

/// The answer to the commands of one comment. `outdated` is the commit whose results they were
/// about, if the pull request has changed since.
pub fn outcomes_text(
    outcomes: &[CommandOutcome],
    outdated: Option<&CommitSha>,
    style: &Style,
) -> String {
    let paragraphs = outcomes.iter().map(|it| outcome_text(it, style) + "\n");
    let more = |rest| format!("*…and {rest} more, cut to fit.*\n");
    let mut text = fit(paragraphs, MAX_OUTCOMES_BYTES, more);
    if let Some(commit) = outdated.filter(|_| outcomes.iter().any(rests_on_results)) {
        text += &format!(
            "This is about the results that were shown then, for `{}`. The pull request has \
             changed since, and anything new is not covered.",
            commit.short()
        );
    }
    text.trim_end().to_owned()
}

fn rests_on_results(outcome: &CommandOutcome) -> bool {
    match outcome {
        CommandOutcome::Bypassed { .. } | CommandOutcome::Dismissed(_) => true,
        CommandOutcome::Refused(_, choices) => {
            matches!(choices, Choices::Checks(_) | Choices::Findings(_))
        }
        CommandOutcome::Rerun | CommandOutcome::Undismissed(_) => false,
    }
}

fn outcome_text(outcome: &CommandOutcome, style: &Style) -> String {
    match outcome {
        CommandOutcome::Rerun => "🔁 Reviewing whatever has no verdict. Verdicts stand.".to_owned(),
        CommandOutcome::Bypassed { titles, left } if left.is_empty() => {
            format!("☑️ Bypassed {}.", list_of(titles))
        }
        CommandOutcome::Bypassed { titles, left } => {
            let left = list_of(left);
            format!("☑️ Bypassed {}. Still blocking: {left}.", list_of(titles))
        }
        CommandOutcome::Dismissed(id) => format!(
            "☑️ Dismissed finding `{0}`, for as long as its code stays as it is. \
             `/aicr undismiss {0}` takes that back.",
            id.short()
        ),
        CommandOutcome::Undismissed(id) => {
            format!("↩️ Finding `{}` is no longer dismissed.", id.short())
        }
        CommandOutcome::Refused(why, choices) => {
            let refusal = refusal_text(&why.to_string(), style);
            let text = format!("{refusal}\n\n{}", choices_text(*why, choices));
            text.trim_end().to_owned()
        }
    }
}

/// The answer to a command or a question that came to nothing. `cause` is a clause.
pub fn refusal_text(cause: &str, style: &Style) -> String {
    let name = prose(&style.name, 100);
    format!("{name} did nothing: {}.", prose(cause, 500))
}

fn list_of(titles: &[Text]) -> String {
    first_few(titles.iter().map(|it| format!("**{}**", prose(it, 80))), 10)
}

fn choices_text(why: Refused, choices: &Choices) -> String {
    let more = |rest| format!("- *…and {rest} more*");
    match choices {
        Choices::None => String::new(),
        Choices::Commands => format!("These are the commands:\n\n{COMMANDS}"),
        Choices::Checks(checks) if checks.is_empty() => "No check can be bypassed now.".to_owned(),
        Choices::Checks(checks) => format!(
            "Write `/aicr bypass CHECK REASON`, with `all` or one of these:\n\n{}",
            fit(checks.iter().map(check_choice), MAX_CHOICES_BYTES, more)
        ),
        Choices::Findings(findings) if findings.is_empty() => {
            "There is no finding that this could apply to.".to_owned()
        }
        Choices::Findings(findings) => {
            let lines = findings.iter().map(|it| finding_choice(why, it));
            let lines = fit(lines, MAX_CHOICES_BYTES, more);
            format!("It could apply to these findings:\n\n{lines}")
        }
    }
}

fn check_choice(result: &CriterionResult) -> String {
    let title = prose(&result.title, 80);
    format!(
        "- {title}: `{}` or `{}`",
        result.check_identifier, result.id
    )
}

fn finding_choice(why: Refused, (id, place): &(Fingerprint, String)) -> String {
    let place = code(place, 200);
    match why {
        Refused::AmbiguousFinding => format!("- `{}` (in whole `{id}`) at {place}", id.short()),
        _ => format!("- `{}` at {place}", id.short()),
    }
}

/// The answer to a question: what becomes of the finding, the reviewer's words, and their grounds.
pub fn explanation_text(question: &Question, explanation: &Explanation) -> String {
    let mut paragraphs = vec![lead(question, explanation.ruling)];
    // They would say that the finding is wrong, which was not borne out.
    if !matches!(explanation.ruling, Ruling::Upheld | Ruling::Unfounded) {
        let lines = explanation.text.lines();
        let lines = lines.filter(|line| !line.trim().is_empty()).take(3);
        paragraphs.extend(lines.map(|line| prose(line, 800)));
    }
    let grounds = explanation.grounds.iter().take(MAX_GROUNDS);
    paragraphs.extend(grounds.map(ground_text));
    paragraphs.join("\n\n")
}

fn lead(question: &Question, ruling: Ruling) -> String {
    let id = question.id.short();
    match ruling {
        Ruling::Refuted => format!("**Finding `{id}` is withdrawn:** the code below refutes it."),
        Ruling::Unfounded => {
            format!("**Finding `{id}` stands.** No code was found that refutes it.")
        }
        Ruling::Upheld => format!(
            "**Finding `{id}` stands.** A second reading, which saw the code and nobody's \
             arguments, did not refute it."
        ),
        Ruling::Doubted if question.finding.stands() => format!(
            "**Finding `{id}` may be wrong, but stands.** An answer can withdraw a finding only \
             on its first question, and only under a bypassable criterion."
        ),
        Ruling::Stands if question.finding.stands() => format!("**Finding `{id}` stands.**"),
        Ruling::Doubted | Ruling::Stands => format!("**Finding `{id}`** fails nothing."),
    }
}

fn ground_text(ground: &Ground) -> String {
    let place = code(&format!("{}:{}", ground.path, ground.lines), 200);
    if could_act(&ground.code) || ground.code.len() > MAX_GROUND_BYTES {
        return place;
    }
    format!("{place}\n\n{}", fenced("", &ground.code))
}
