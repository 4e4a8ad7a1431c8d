//! The overall check, retired checks, and the answers to commands.
#![cfg(test)]

use std::collections::BTreeSet;

use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_render::plan::{PostedCheck, Write, check_writes};
use aicr_render::{Check, Forge, IN_PROGRESS, OpenPull, RunState, Style};
use aicr_render::{commit_checks, explanation_text, outcomes_text};
use aicr_results::{
    CheckIdentifier, Decider, Digest, Explanation, Fact, Ground, Hearing, Lines, Moves, Review,
    Reviewed, Ruling, Said, Stage, Status, Subject, Trail, Usage, View,
};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, from_value, json};

/// Criterion 1 is bypassable, 2 is not, 3 is advisory, and 4 is switched off.
fn effective(has_overall_check: bool) -> Effective {
    let criteria = (1..)
        .zip(["No bugs", "No @secrets", "Style", "Off"])
        .map(|(id, title)| {
            json!({"id": id, "title": title, "description": "d",
               "enabled": id != 4, "bypassable": id == 1, "advisory": id == 3})
        });
    let criteria: Value = criteria.collect();
    let setting =
        json!({"space_path": "acme", "overall_check": has_overall_check, "criteria": criteria});
    let settings = Settings::new([from_value(setting).unwrap()]).unwrap();
    resolve(&settings, &Scope::Repo("acme/api".parse().unwrap()))
}

fn subject() -> Subject {
    Subject::new(
        "a".repeat(40).parse().unwrap(),
        Digest::UNKNOWN,
        Digest::UNKNOWN,
    )
}

fn verdict(status: Status) -> Value {
    let finding = json!({"criterion_id": 1, "path": "a.py", "start_line": 3, "end_line": 3,
                         "severity": "low", "message": "Wrong.", "code": "x"});
    match status {
        Status::Success => json!({"files_read": 1}),
        Status::Error => json!({"gaps": [{"cause": "the model is down"}]}),
        Status::Failure => json!({"files_read": 1, "findings": [finding]}),
    }
}

fn reviewed([first, second, third]: [Status; 3], coverage: Value) -> Fact {
    let verdicts = json!({"1": verdict(first), "2": verdict(second), "3": verdict(third)});
    let judgement = json!({"risk": "low", "verdicts": verdicts, "coverage": coverage});
    let review = Review::conclude(&effective(true), from_value(judgement).unwrap());
    Reviewed::new(subject(), review, &Trail::default(), &Moves::none()).into()
}

fn checks_of(views: &[View], effective: &Effective, stage: Stage, earlier: &[&str]) -> Vec<Check> {
    let pulls = (1..).zip(views).map(|(number, view)| OpenPull {
        number: Some(number),
        view,
        effective,
        stage,
        style: Style::new(Forge::GitHub),
        is_public: false,
        waiting_text: IN_PROGRESS,
    });
    let earlier = earlier
        .iter()
        .map(|name| name.to_string().try_into().unwrap());
    commit_checks(&Vec::from_iter(pulls), &BTreeSet::from_iter(earlier))
}

#[test]
fn the_checks_of_a_draft_whose_settings_have_changed() {
    let earlier = [
        "aicr_Old_title_1",
        "aicr_Off_4",
        "aicr_Gone_9",
        "aicr_Never_posted_8",
    ];
    let posted = earlier.map(|name| PostedCheck {
        name: name.replace("Never_posted_8", "Of_another_service_7"),
        status: Some(Status::Failure),
        summary: String::new(),
        id: None,
    });
    let views = [View::new(&subject(), &[])];
    let wanted = checks_of(&views, &effective(true), Stage::Draft, &earlier);
    let writes = check_writes(wanted, &posted, None, None);
    let writes: Vec<String> = writes.iter().map(Write::to_string).collect();
    assert_snapshot!(writes.join("\n"));
}

#[test]
fn the_status_comment_is_not_complete_when_nothing_could_be_judged() {
    let state_with = |reviewed_files: &[&str]| {
        let skipped = [json!({"path": "a.py", "reason": "the model is down"})];
        let coverage = json!({"reviewed": reviewed_files, "skipped": skipped});
        let fact = reviewed([Status::Error, Status::Success, Status::Error], coverage);
        RunState::of(&View::new(&subject(), &[fact]))
    };
    assert_eq!(state_with(&[]), RunState::Failed);
    assert!(matches!(state_with(&["b.py"]), RunState::Complete(_)));
}

fn with_hearing<T>(hear: impl FnOnce(Hearing<'_>) -> T) -> T {
    let facts = [reviewed([Status::Failure; 3], json!({}))];
    let ids = View::new(&subject(), &facts).finding_ids();
    hear(Hearing {
        decider: Decider {
            login: &"lead".parse().unwrap(),
            forge_login: "lead",
            author: "author",
            stage: Stage::Open,
            effective: &effective(true),
            at: 0,
        },
        can_write: true,
        is_edited: false,
        thread: &Vec::from_iter(ids.first().copied()),
        subject: &subject(),
        facts: &facts,
    })
}

#[test]
fn answers_to_commands() {
    let answer = |comment: &str| {
        let Some(Said::Commands(commands)) = Said::parse(comment) else {
            panic!("{comment:?} has no command");
        };
        let outcomes = with_hearing(|hearing| hearing.obey(&commands).outcomes);
        let outdated = comment.contains("late").then(|| subject().head);
        let text = outcomes_text(&outcomes, outdated.as_ref(), &Style::new(Forge::GitHub));
        format!("{comment}\n────\n{text}")
    };
    let comments = [
        "/aicr",
        "/aicr rerun",
        "/aicr bypass all It is late.",
        "/aicr bypass No bug Typo.",
        "/aicr bypass 2 Please.",
        "/aicr dismiss It is fine.\n/aicr undismiss",
        "/aicr dismiss 000000 Typo.",
    ];
    assert_snapshot!(comments.map(answer).join("\n\n════════\n\n"));
}

#[test]
fn answers_to_a_question_stay_text() {
    let question = with_hearing(|hearing| hearing.question("why?", false).unwrap());
    let ground = |code: &str| Ground {
        path: "@all.py".into(),
        lines: Lines::FIRST,
        code: code.into(),
    };
    let answer = |ruling| {
        let explanation = Explanation {
            text: "It is `checked`.\n/aicr bypass all <img> @all".into(),
            grounds: vec![ground("```\ncheck(x)"), ground("/approve")],
            ruling,
            usage: Usage::default(),
        };
        explanation_text(&question, &explanation)
    };
    let rulings = [
        Ruling::Stands,
        Ruling::Upheld,
        Ruling::Doubted,
        Ruling::Refuted,
    ];
    assert_snapshot!(rulings.map(answer).join("\n\n════════\n\n"));
}

fn any_view() -> impl Strategy<Value = View> {
    let status = prop::sample::select(vec![Status::Success, Status::Error, Status::Failure]);
    let statuses = prop::option::of(prop::array::uniform3(status));
    (statuses, any::<bool>()).prop_map(|(statuses, is_running)| {
        let mut facts = Vec::from_iter(statuses.map(|it| reviewed(it, json!({}))));
        facts.extend(is_running.then(|| Fact::Began {
            subject: subject(),
            is_afresh: false,
        }));
        View::new(&subject(), &facts)
    })
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_overall_check_is_pending_while_any_is_and_else_the_worst(
        views in prop::collection::vec(any_view(), 1..4),
    ) {
        let others = checks_of(&views, &effective(false), Stage::Open, &[]);
        let mut all = checks_of(&views, &effective(true), Stage::Open, &[]);
        let is_overall = |check: &Check| check.identifier == CheckIdentifier::overall();
        let place = all.iter().position(is_overall).unwrap();
        let overall = all.remove(place);
        prop_assert_eq!(&all, &others);
        prop_assert_eq!(others.len(), 3);

        let statuses: Option<Vec<Status>> = others.iter().map(|check| check.status).collect();
        prop_assert_eq!(overall.status, statuses.and_then(|it| it.into_iter().max()));
        // It is written before the others if it blocks, and after them if it passes.
        let passes = overall.status == Some(Status::Success);
        prop_assert_eq!(place, if passes { 3 } else { 0 });
    }
}
