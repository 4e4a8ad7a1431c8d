//! What holds, given a subject and the facts.

use std::collections::BTreeSet;

use aicr_results::{
    BypassRefused, Checks, Digest, Ending, Fact, Moves, Overview, Review, Reviewed, Risk, Status,
};
use aicr_results::{Subject, Trail, View};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::reports::report;
use crate::{
    as_lead, bypass_of, clean, effective, finding, found, review_of, seeded, sha, statuses,
};
use crate::{subject, unread};

pub fn reviewed(commit: &str, verdict: Value) -> Fact {
    let review = review_of(commit, verdict);
    Fact::from(Reviewed::new(
        subject(commit),
        review,
        &Trail::default(),
        &Moves::none(),
    ))
}

pub fn began(commit: &str) -> Fact {
    Fact::Began {
        subject: subject(commit),
        is_afresh: false,
    }
}

fn reported(commit: &str, criterion: u64, status: &str) -> Fact {
    let report = report(commit, json!([{"id": criterion, "status": status}]));
    Fact::reported(subject(commit), report, &effective()).unwrap()
}

/// Posted while the head is `a`.
fn described(commit: &str, risk: Option<Risk>) -> Fact {
    let overview = Overview {
        commit_sha: sha(commit),
        content: "From outside.".into(),
        risk,
    };
    Fact::Described {
        subject: subject("a"),
        overview,
    }
}

fn view(commit: &str, facts: &[Fact]) -> View {
    View::new(&subject(commit), facts)
}

fn results(commit: &str, facts: &[Fact]) -> Review {
    view(commit, facts).results.unwrap()
}

fn failing() -> Value {
    found(&[finding(1, "x")])
}

/// A review of `a` with this verdict, and its bypass.
fn bypassed(verdict: Value) -> Vec<Fact> {
    let mut facts = vec![reviewed("a", verdict)];
    facts.extend(bypass_of(&view("a", &facts)));
    facts
}

fn is_bypassed(commit: &str, facts: &[Fact]) -> bool {
    results(commit, facts).criteria[0].bypass.is_some()
}

fn with_other_description(mut subject: Subject) -> Subject {
    subject.description = Digest::of_description("Title", "Other", str::to_owned);
    subject
}

#[test]
fn a_review_is_current_exactly_while_its_subject_is() {
    let facts = [reviewed("a", clean())];
    assert!(view("a", &facts).is_judged);
    assert_eq!(view("a", &facts).risk(), Some(Risk::Low));

    let changes: [fn(&mut Subject); 6] = [
        |it| it.head = sha("b"),
        |it| it.merge_base = Some(sha("1")),
        |it| it.merge_base = None,
        |it| *it = with_other_description(it.clone()),
        |it| it.settings = Digest::UNKNOWN,
        |it| it.is_trusted = false,
    ];
    for change in changes {
        let mut moved = subject("a");
        change(&mut moved);
        let view = View::new(&moved, &facts);
        assert_eq!(view.results, None, "{moved:?}");
        assert_eq!(view.risk(), None, "{moved:?}");
        assert_eq!(view.overview.unwrap().content, "Of a.", "{moved:?}");
    }
}

#[test]
fn only_the_settings_that_a_review_uses_are_in_its_subject() {
    let digest = |index: usize| {
        let mut effective = effective();
        effective.criteria.remove(index);
        Digest::of_settings(&effective, str::to_owned)
    };
    assert_ne!(digest(1), subject("a").settings, "an enabled criterion");
    assert_eq!(digest(2), subject("a").settings, "a disabled one");
}

#[test]
fn no_risk_shows_while_a_review_runs() {
    let view = view("a", &[reviewed("a", unread()), began("a")]);
    assert!(view.is_running);
    assert!(view.results.is_some());
    assert_eq!(view.risk(), None);
}

#[test]
fn a_force_push_back_to_a_reviewed_commit_keeps_its_overview() {
    let view = view("a", &[began("a"), reviewed("a", clean()), began("b")]);
    assert!(!view.is_running);
    assert_eq!(view.risk(), Some(Risk::Low));
    assert_eq!(view.overview.unwrap().content, "Of a.");
}

#[test]
fn judging_afresh_sets_aside_results_and_reports_but_no_bypass() {
    let mut facts = bypassed(failing());
    facts.push(reported("a", 2, "failure"));
    facts.push(Fact::Began {
        subject: subject("a"),
        is_afresh: true,
    });
    assert_eq!(view("a", &facts).results, None);
    assert!(view("a", &facts).is_afresh);
    assert!(!view("b", &facts).is_afresh);

    facts.push(reviewed("a", failing()));
    assert!(!view("a", &facts).is_afresh);
    assert_eq!(results("a", &facts).outcome(), Some(Status::Success));
}

#[test]
fn reports_stand_in_for_a_review_once_they_cover_every_check() {
    let mut facts = vec![reported("a", 1, "success")];
    assert!(!view("a", &facts).is_judged);
    let partial = results("a", &facts);
    assert_eq!(statuses(&partial), [Status::Success, Status::Error]);

    facts.push(reported("a", 2, "success"));
    assert!(view("a", &facts).is_judged);
    assert_eq!(view("b", &facts).results, None);
}

#[test]
fn after_a_force_push_back_reports_do_not_stand_in_for_the_review_that_it_had() {
    let mut facts = vec![
        began("a"),
        reviewed("a", failing()),
        reported("a", 1, "success"),
        reported("a", 2, "success"),
        described("a", Some(Risk::High)),
        began("b"),
        reviewed("b", clean()),
    ];
    assert!(!view("a", &facts).is_judged);

    facts.extend([began("a"), reviewed("a", failing())]);
    assert_eq!(results("a", &facts).findings.len(), 1);
    assert_eq!(results("a", &facts).outcome(), Some(Status::Success));
    assert_eq!(view("a", &facts).risk(), Some(Risk::High));
}

#[test]
fn a_reported_failure_outlasts_an_edit_and_a_reported_pass_does_not() {
    let edited = with_other_description(subject("a"));
    let review = review_of("a", failing());
    let facts = [
        reported("a", 1, "failure"),
        reported("a", 1, "success"),
        reported("a", 2, "failure"),
        Fact::from(Reviewed::new(
            edited.clone(),
            review,
            &Trail::default(),
            &Moves::none(),
        )),
    ];
    let results = View::new(&edited, &facts).results.unwrap();
    assert_eq!(statuses(&results), [Status::Failure, Status::Failure]);
    assert!(results.criteria[0].summary.starts_with("1 finding"));
}

#[test]
fn a_report_ends_no_finding_and_erases_no_bypass() {
    let mut facts = bypassed(failing());
    for status in ["success", "error", "failure"] {
        facts.push(reported("a", 1, status));
        let results = results("a", &facts);
        let (_, finding) = results.fingerprinted().next().unwrap();
        assert_eq!(view("a", &facts).ending_of(finding), None, "{status}");
        assert_eq!(is_bypassed("a", &facts), status != "success", "{status}");
    }
    // Nobody can tell whether a later commit fails for the reason that was let through.
    facts.extend([reviewed("b", failing()), reported("b", 1, "failure")]);
    assert!(!is_bypassed("b", &facts));
}

#[test]
fn an_outside_overview_cannot_set_a_risk_below_a_finding() {
    let mut serious = finding(1, "x");
    serious["severity"] = json!("high");
    let facts = [
        reviewed("a", found(&[serious])),
        described("a", Some(Risk::Low)),
    ];
    assert_eq!(view("a", &facts).risk(), Some(Risk::High));
    assert_eq!(results("a", &facts).overview, "From outside.");
}

#[test]
fn an_overview_of_an_older_commit_hides_no_finished_one() {
    let late = described("b", Some(Risk::High));
    let finished = view("a", &[reviewed("a", clean()), late.clone()]);
    assert_eq!(finished.risk(), Some(Risk::Low));

    let running = view("a", &[began("a"), late]);
    assert_eq!(running.risk(), None);
    assert_eq!(running.overview.unwrap().commit_sha, sha("b"));
}

#[test]
fn a_bypass_outlives_a_review_that_gave_no_verdict() {
    let mut facts = bypassed(failing());
    facts.push(reviewed("b", unread()));
    assert!(!is_bypassed("b", &facts));
    facts.push(reviewed("c", failing()));
    assert!(is_bypassed("c", &facts));
}

#[test]
fn a_retry_voids_no_bypass_but_judging_afresh_can() {
    let mut facts = bypassed(unread());
    facts.extend([began("a"), reviewed("a", failing())]);
    assert!(is_bypassed("a", &facts));

    facts.push(Fact::Began {
        subject: subject("a"),
        is_afresh: true,
    });
    facts.push(reviewed("a", failing()));
    assert!(!is_bypassed("a", &facts));
}

#[test]
fn an_abridged_review_is_not_covered_by_a_bypass_that_its_findings_had_outgrown() {
    let mut facts = bypassed(failing());
    facts.push(reviewed("b", found(&[finding(1, "x"), finding(2, "new")])));
    let whole = Fact::newest_review(&facts).unwrap().clone();
    facts.push(
        whole
            .abridged(&results("b", &facts), &BTreeSet::new())
            .into(),
    );
    assert!(!is_bypassed("b", &facts));
}

#[test]
fn a_bypass_of_a_finding_on_a_whole_file_covers_no_other_on_it() {
    let on_the_file = |message: &str| {
        let mut finding = finding(1, "");
        finding["side"] = json!("file");
        finding["message"] = json!(message);
        found(&[finding])
    };
    let mut facts = bypassed(on_the_file("It has no tests."));
    facts.push(reviewed("b", on_the_file("It has no tests.")));
    assert!(is_bypassed("b", &facts));
    facts.push(reviewed("c", on_the_file("It opens a back door.")));
    assert!(!is_bypassed("c", &facts));
}

#[test]
fn a_bypass_of_unread_source_is_for_one_merge_base() {
    let mut facts = bypassed(unread());
    assert!(is_bypassed("a", &facts));
    let mut retargeted = subject("a");
    retargeted.merge_base = Some(sha("1"));
    let review = review_of("a", unread());
    facts.push(Fact::from(Reviewed::unfinished(
        retargeted.clone(),
        review,
        &Trail::default(),
    )));
    let results = View::new(&retargeted, &facts).results.unwrap();
    assert_eq!(results.outcome(), Some(Status::Error));
}

#[test]
fn a_merge_queue_commit_gets_the_bypasses_of_the_change_that_it_merges() {
    let carried_from = |commit: &str| {
        let facts = bypassed(unread());
        let carry = |fact: &Fact| fact.carried_to_queue(&subject(commit), &subject("c"));
        let mut facts: Vec<Fact> = facts.iter().filter_map(carry).collect();
        facts.push(reviewed("c", unread()));
        is_bypassed("c", &facts)
    };
    assert!(carried_from("a"));
    assert!(!carried_from("b"));
}

#[test]
fn a_bypass_covers_no_finding_that_has_grown_more_severe() {
    let is_covered_at = |severity: &str| {
        let mut facts = bypassed(found(&[finding(1, "x")]));
        let mut later = finding(1, "x");
        later["severity"] = json!(severity);
        facts.push(reviewed("b", found(&[later])));
        is_bypassed("b", &facts)
    };
    assert!(is_covered_at("low"));
    assert!(!is_covered_at("high"));
}

#[test]
fn in_a_merge_queue_only_a_bypass_of_what_had_no_verdict_covers_new_findings() {
    let covers_a_new_finding = |verdict: Value| {
        let carry = |fact: &Fact| fact.carried_to_queue(&subject("a"), &subject("c"));
        let mut facts: Vec<Fact> = bypassed(verdict).iter().filter_map(carry).collect();
        facts.push(reviewed("c", found(&[finding(7, "new")])));
        is_bypassed("c", &facts)
    };
    assert!(covers_a_new_finding(unread()));
    assert!(!covers_a_new_finding(failing()));
}

#[test]
fn the_author_is_known_by_their_login_on_the_forge() {
    let view = view("a", &[reviewed("a", failing())]);
    let refused = as_lead(|mut decider| {
        decider.forge_login = "Author";
        decider.bypass(&view, Checks::All, "hotfix".parse().unwrap())
    });
    assert_eq!(refused, Err(BypassRefused::ByAuthor.into()));
}

#[test]
fn a_vouch_is_for_one_head() {
    let facts = [Fact::Vouched { head: sha("a") }];
    assert!(view("a", &facts).is_vouched);
    assert!(!view("b", &facts).is_vouched);
    assert!(!view("a", &facts).has_history);
}

#[test]
fn an_abridged_review_keeps_its_verdicts_and_the_trail_of_its_comments() {
    let review = review_of("a", found(&[finding(1, "x"), finding(2, "y")]));
    let whole = Reviewed::new(subject("a"), review, &Trail::default(), &Moves::none());
    let before = whole.review().clone();
    let ids: Vec<_> = before.fingerprinted().map(|(_, id)| id).collect();
    let view = view(
        "a",
        &[whole.abridged(&before, &BTreeSet::from([ids[0]])).into()],
    );
    assert_eq!(view.ending_of(ids[0]), None);
    assert_eq!(view.ending_of(ids[1]), Some(Ending::Withdrawn));

    let after = view.results.unwrap();
    assert_eq!(after.criteria, before.criteria);
    assert_eq!(after.findings, []);
    assert_eq!(after.overview, "");
}

fn any_fact() -> impl Strategy<Value = Fact> {
    let verdict = prop::sample::select(vec![clean(), failing(), unread()]);
    let risk = prop::option::of(Just(Risk::Low));
    prop_oneof![
        ("[ab]", any::<bool>()).prop_map(|(commit, is_afresh)| Fact::Began {
            subject: subject(&commit),
            is_afresh,
        }),
        ("[ab]", verdict).prop_map(|(commit, verdict)| reviewed(&commit, verdict)),
        ("[ab]", 1..=2_u64, "success|failure|error")
            .prop_map(|(commit, criterion, status)| reported(&commit, criterion, &status)),
        ("[ab]", risk).prop_map(|(commit, risk)| described(&commit, risk)),
        Just(bypassed(failing()).remove(1)),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_bypasses_the_heads_facts_and_the_newest_of_each_kind_are_enough(
        facts in prop::collection::vec(any_fact(), 0..12),
    ) {
        let kind = std::mem::discriminant::<Fact>;
        let mut needed = vec![];
        for (index, fact) in facts.iter().enumerate() {
            let is_newest = facts[index + 1..].iter().all(|later| kind(later) != kind(fact));
            let is_needed = match fact {
                Fact::Bypassed(_) => true,
                Fact::Reviewed(_) => is_newest,
                _ => is_newest || fact.head() == Some(&sha("a")),
            };
            if is_needed {
                needed.push(serde_json::from_value(json!(fact))?);
            }
        }
        prop_assert_eq!(view("a", &needed), view("a", &facts));
    }

    #[test]
    fn nothing_passes_without_a_fact_about_its_subject(
        facts in prop::collection::vec(any_fact(), 0..12),
    ) {
        let unjudged = View::new(&with_other_description(subject("a")), &facts);
        prop_assert_eq!(unjudged.risk(), None);
        prop_assert_eq!(unjudged.results, None);
    }
}
