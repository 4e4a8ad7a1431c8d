//! The part of a golden case that is about a pull request's record, and people's comments on it.

use std::collections::BTreeSet;

use aicr_inherit::Effective;
use aicr_render::plan::{Extras, OurComments, Write, check_writes, comment_writes};
use aicr_render::{IN_PROGRESS, OpenPull, Style, commit_checks, outcomes_text};
use aicr_results::{
    Decider, Digest, Fact, Hearing, Moves, Review, Reviewed, Said, Stage, Subject, Trail, View,
};
use anyhow::{Context, Result, bail};

use super::section;

/// The answer to each of `comments`, which a second person writes, and then all that is published.
pub fn sections(
    effective: &Effective,
    review: Review,
    comments: &[String],
    style: &Style,
) -> Result<Vec<String>> {
    let head = review.commit_sha.clone().context("it needs a commit")?;
    let subject = Subject::new(head, Digest::UNKNOWN, Digest::UNKNOWN);
    let reviewed = Reviewed::new(subject.clone(), review, &Trail::default(), &Moves::none());
    let mut facts: Vec<Fact> = vec![reviewed.into()];

    let mut sections = vec![];
    for comment in comments {
        let Some(Said::Commands(commands)) = Said::parse(comment) else {
            bail!("`{comment}` is no command");
        };
        let hearing = Hearing {
            decider: Decider {
                login: &"lead".parse()?,
                forge_login: "lead",
                author: "author",
                stage: Stage::Open,
                effective,
                at: 0,
            },
            can_write: true,
            is_edited: false,
            thread: &[],
            subject: &subject,
            facts: &facts,
        };
        let heard = hearing.obey(&commands);
        let answer = outcomes_text(&heard.outcomes, None, style);
        sections.push(section(
            &format!("Answer to `{comment}`"),
            "markdown",
            &answer,
        ));
        facts.extend(heard.facts);
    }
    let writes = writes(effective, &View::new(&subject, &facts), style);
    let writes: Vec<String> = writes.iter().map(Write::to_string).collect();
    sections.push(section("Writes", "text", &writes.join("\n\n")));
    Ok(sections)
}

fn writes(effective: &Effective, view: &View, style: &Style) -> Vec<Write> {
    let pull = OpenPull {
        number: Some(1),
        view,
        effective,
        stage: Stage::Open,
        style: style.clone(),
        is_public: false,
        waiting_text: IN_PROGRESS,
    };
    let extras = Extras {
        commentable: view.finding_ids(),
        ..Extras::default()
    };
    let mut writes = check_writes(commit_checks(&[pull], &BTreeSet::new()), &[], None, None);
    let ours = OurComments::default();
    writes.extend(comment_writes(view, effective, &extras, &ours, style));
    writes
}
