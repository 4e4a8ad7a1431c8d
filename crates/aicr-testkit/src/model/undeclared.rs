//! A model whose verdicts rest on other files, on the description and on look-ups, and that never
//! says so. It shows whether a stored judgement is sound without the model's help.

use serde_json::json;

use super::{AddedLine, Answer, Prompt, Request};

/// Judges criterion 1. These added lines break it:
///
/// - `BAD`;
/// - `risky`, unless the description says "approved";
/// - `calls X`, if some file has a line `breaks X`;
/// - `needs X`, unless some file has a line `provides X`.
///
/// It searches for the other line only if the prompt does not show it.
pub fn undeclared(request: &Request) -> Answer {
    let prompt = Prompt::read(request);
    let is_approved = request.question().contains("| approved");
    if prompt.is_verifying {
        return prompt.rule(|claim| claim.line.text != "risky" || !is_approved);
    }
    let questioned = prompt.claims.iter().map(|claim| &claim.line);
    let lines: Vec<&AddedLine> = prompt.added.iter().chain(questioned).collect();

    let is_shown = |wanted: &str| prompt.added.iter().any(|line| line.text == wanted);
    let mut unseen: Vec<String> = lines.iter().filter_map(|line| other_line(line)).collect();
    unseen.retain(|wanted| !is_shown(wanted));
    unseen.sort();
    unseen.dedup();
    let results = request.tool_results();
    if results.len() < unseen.len() {
        let search = |wanted| ("search".to_owned(), json!({"regex": format!("^{wanted}$")}));
        return Answer::Tools(unseen.iter().map(search).collect());
    }

    let exists = |wanted: &str| is_shown(wanted) || results.iter().any(|it| it.contains(wanted));
    let is_fault = |line: &&&AddedLine| match other_line(line) {
        Some(other) if other.starts_with("breaks") => exists(&other),
        Some(other) => !exists(&other),
        None => line.text == "BAD" || (line.text == "risky" && !is_approved),
    };
    let findings = lines.iter().filter(is_fault).map(|line| line.finding(1));
    Answer::json(prompt.answer(findings.collect()))
}

/// The line elsewhere that decides about this one.
fn other_line(line: &AddedLine) -> Option<String> {
    match line.text.split_once(' ')? {
        ("calls", name) => Some(format!("breaks {name}")),
        ("needs", name) => Some(format!("provides {name}")),
        _ => None,
    }
}
