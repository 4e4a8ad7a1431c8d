//! Keeps the record of a pull request, and plans what to write on the forge after each event.

use std::collections::BTreeSet;
use std::error::Error;

use aicr_inherit::{Effective, Scope};
use aicr_render::plan::{Write, check_writes};
use aicr_render::{Forge, IN_PROGRESS, OpenPull, Style, commit_checks};
use aicr_results::{
    Checks, Criterion, CriterionId, Decider, Digest, Fact, Finding, Judgement, Lines, Moves,
    Review, Reviewed, Severity, Stage, Subject, Verdict, View,
};

const RULE: CriterionId = CriterionId::FIRST;

fn main() -> Result<(), Box<dyn Error>> {
    let mut criterion = Criterion::new(RULE, "No PII".parse()?, "None in logs.".parse()?);
    criterion.bypassable = true;
    let scope = Scope::Repo("acme/api".parse()?);
    let effective = Effective::empty(scope).with_own_criteria([criterion]);
    // This is all that a service has to store, beside the subject.
    let mut facts: Vec<Fact> = vec![];

    let opened = subject(&effective, 'a')?;
    facts.push(review(&effective, &View::new(&opened, &facts))?);
    show("Reviewed", &effective, &View::new(&opened, &facts));

    let lead = Decider {
        login: &"lead".parse()?,
        forge_login: "lead",
        author: "author",
        stage: Stage::Open,
        effective: &effective,
        at: 0,
    };
    let reason = "The address is our own.".parse()?;
    facts.extend(lead.bypass(&View::new(&opened, &facts), Checks::One(RULE), reason)?);
    show("Bypassed", &effective, &View::new(&opened, &facts));

    let pushed = subject(&effective, 'b')?;
    show("Pushed to", &effective, &View::new(&pushed, &facts));
    facts.push(review(&effective, &View::new(&pushed, &facts))?);
    show("Reviewed again", &effective, &View::new(&pushed, &facts));
    Ok(())
}

fn subject(effective: &Effective, head_digit: char) -> Result<Subject, Box<dyn Error>> {
    // A service gives SHA-256 or the like here.
    let hash = str::to_owned;
    let mut subject = Subject::new(
        head_digit.to_string().repeat(40).parse()?,
        Digest::of_description("Add refunds", "", hash),
        Digest::of_settings(effective, hash),
    );
    subject.merge_base = Some("0".repeat(40).parse()?);
    Ok(subject)
}

/// Stands for a reviewer that finds the same line each time.
fn review(effective: &Effective, view: &View) -> Result<Fact, Box<dyn Error>> {
    let message = "Logs an e-mail address.".parse()?;
    let mut finding = Finding::new(
        RULE,
        "refunds.py",
        Lines::new(12, 12)?,
        Severity::High,
        message,
    );
    finding.code = "log(email)".to_owned();
    let verdict = Verdict {
        files_read: 1,
        findings: vec![finding],
        ..Verdict::default()
    };
    let judgement = Judgement {
        commit_sha: Some(view.subject.head.clone()),
        verdicts: [(RULE, verdict)].into(),
        ..Judgement::default()
    };
    let review = Review::conclude(effective, judgement);
    // With the diff between the two heads, `Moves::Known` also tells equal lines apart.
    let reviewed = Reviewed::new(view.subject.clone(), review, &view.trail, &Moves::Unknown);
    Ok(reviewed.into())
}

fn show(event: &str, effective: &Effective, view: &View) {
    let pull = OpenPull {
        number: Some(1),
        view,
        effective,
        stage: Stage::Open,
        style: Style::new(Forge::GitHub),
        is_public: false,
        waiting_text: IN_PROGRESS,
    };
    // A service keeps the names of the checks that it has written, so that none is left behind.
    let earlier = BTreeSet::new();
    let wanted = commit_checks(&[pull], &earlier);
    // A service reads these from the forge.
    let posted = [];
    for write in check_writes(wanted, &posted, None, None) {
        if let Write::Check { check, .. } = write {
            println!("{event}: {} says \"{}\"", check.identifier, check.summary);
        }
    }
}
