//! The text of checks and comments: snapshots, and each forge's limits.
#![cfg(test)]

use std::collections::BTreeSet;

use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_render::*;
use aicr_results::Bypass;
use insta::assert_snapshot;
use serde_json::{Value, from_value, json};

const HOSTILE: &str = "# <b>hi</b> @all @[7] #1 ![x](http://e.test/x) www.e.test | `a|b` ```\n\
                       /close\n\u{1b}[2J\u{202e}😀\n<!-- aicr:status -->";
const FORGES: [Forge; 3] = [Forge::GitHub, Forge::HarnessCode, Forge::Gitea];

fn effective(titles: &[&str]) -> Effective {
    let criterion = |(id, title)| json!({"id": id, "title": title, "description": "d", "enabled": true, "bypassable": true});
    let criteria: Vec<Value> = (1..).zip(titles).map(criterion).collect();
    let setting = from_value(json!({"space_path": "acme", "criteria": criteria})).unwrap();
    resolve(
        &Settings::new([setting]).unwrap(),
        &Scope::Repo("acme/api".parse().unwrap()),
    )
}

fn review(titles: &[&str], mut judgement: Value) -> Review {
    judgement["commit_sha"] = json!("1234567".repeat(6).get(..40));
    Review::conclude(&effective(titles), from_value(judgement).unwrap())
}

fn finding(path: &str, line: u32, message: &str) -> Value {
    json!({
        "criterion_id": 1, "path": path, "start_line": line, "end_line": line,
        "severity": "high", "message": message,
    })
}

fn style(forge: Forge) -> Style {
    Style {
        link: Some("https://review.example.com/7".parse().unwrap()),
        ..Style::new(forge)
    }
}

fn line_comments(review: &Review, style: &Style) -> Vec<Comment> {
    let title = |finding: &Finding| &review.result(finding.criterion_id).unwrap().title;
    review
        .fingerprinted()
        .map(|(finding, print)| line_comment(finding, print, title(finding), style))
        .collect()
}

/// All comments, each of which must read back as it was written, and then all checks.
fn everything(review: &Review, forge: Forge) -> String {
    let style = style(forge);
    let mut comments = vec![summary_comment(review, &BTreeSet::new(), &style)];
    comments.extend(line_comments(review, &style));

    let mut texts = vec![];
    for comment in comments {
        texts.push(comment.body());
        assert_eq!(Comment::parse(&comment.body()), Some(comment));
    }
    for check in checks(review, &style) {
        let Check {
            identifier,
            status,
            summary,
            details,
            ..
        } = check;
        texts.push(format!("{identifier} {status:?}\n{summary}\n\n{details}"));
    }
    texts.join("\n\n════════\n")
}

fn mixed() -> Review {
    let mut fixable = finding("api/refunds.py", 12, "Logs `customer.email`.");
    fixable["replacement"] = json!("    log.info(\"refund %s\", customer.id)");
    let mut removed = finding("api/mask.py", 3, "Removes the masking of card numbers.");
    removed["side"] = json!("old");
    removed["end_line"] = json!(5);
    removed["severity"] = json!("medium");
    let findings = [
        fixable,
        finding("api/refunds.py", 40, "Logs `customer.email`."),
        removed,
    ];
    review(
        &["Do not leak PII", "Calls time out", "Safe migrations"],
        json!({
            "overview": "Adds partial refunds.\n\nThe ledger gains a column.",
            "risk": "medium",
            "verdicts": {
                "1": {"findings": findings},
                "2": {"files_read": 2, "files_left_out": 1},
                "3": {"gaps": [{"cause": "over the token budget", "paths": ["db/007.sql"]}]},
            },
            "reviewers": [{
                "name": "Ledger Owner",
                "email": "ledger@example.com",
                "reason": "wrote 31 of the changed lines",
            }],
            "labels": ["payments"],
            "existing_labels": ["payments"],
            "notices": ["This change edits `aicr.toml`."],
            "coverage": {
                "reviewed": ["api/refunds.py", "api/mask.py"],
                "skipped": [{"path": "uv.lock", "reason": "lock file"}],
            },
        }),
    )
}

#[test]
fn failed_review() {
    assert_snapshot!(everything(&mixed(), Forge::GitHub));
}

#[test]
fn passed_errored_and_empty_reviews() {
    let passed = review(
        &["One"],
        json!({"risk": "low", "verdicts": {"1": {"files_read": 1}}}),
    );
    let reviews = [passed, review(&["One"], json!({})), review(&[], json!({}))];
    assert_snapshot!(
        reviews
            .map(|review| everything(&review, Forge::GitHub))
            .join("\n\n████████\n")
    );
}

#[test]
fn bypassed_review() {
    let mut review = review(
        &["One"],
        json!({"verdicts": {"1": {"findings": [finding("a.py", 1, "Wrong.")]}}}),
    );
    let bypass = Bypass {
        by: "lead".parse().unwrap(),
        reason: "hotfix".parse().unwrap(),
        at: 1,
    };
    review
        .bypass(review.criteria[0].id, bypass, "author")
        .unwrap();
    assert_snapshot!(everything(&review, Forge::GitHub));
}

#[test]
fn hostile_text() {
    let judgement = json!({
        "overview": HOSTILE, "notices": [HOSTILE],
        "labels": [HOSTILE], "existing_labels": [HOSTILE],
        "reviewers": [{"name": HOSTILE, "email": "", "reason": "1. first"}],
        "verdicts": {"1": {"findings": [finding(HOSTILE, 1, HOSTILE)]}},
    });
    assert_snapshot!(everything(&review(&[HOSTILE], judgement), Forge::GitHub));
}

#[test]
fn replacements() {
    let fixes = [
        "x = 1",
        "",
        "````\n@all",
        "/close",
        "// comment",
        "@[7]",
        "\u{1b}",
        &"x".repeat(70_000),
    ];
    let findings = fixes.map(|fix| {
        let mut finding = finding("a.py", 1, "Wrong.");
        finding["replacement"] = json!(fix);
        finding
    });
    let review = review(&["One"], json!({"verdicts": {"1": {"findings": findings}}}));
    let comments = [Forge::GitHub, Forge::Gitea]
        .into_iter()
        .flat_map(|forge| line_comments(&review, &style(forge)));
    assert_snapshot!(
        comments
            .map(|comment| comment.text)
            .collect::<Vec<_>>()
            .join("\n════════\n")
    );
}

#[test]
fn fixed_finding() {
    let posted = &line_comments(&mixed(), &style(Forge::GitHub))[1];
    let commit = "a".repeat(40).parse().unwrap();
    let fixed = fixed_comment(posted, &commit).unwrap();
    assert_snapshot!(fixed.body());
    assert_eq!(
        Comment::parse(&fixed.body().replace('\n', "\r\n")).as_ref(),
        Some(&fixed)
    );
    assert_eq!(fixed_comment(&fixed, &commit), None);
}

#[test]
fn run_states() {
    let states = [
        RunState::InProgress,
        RunState::Complete(Risk::Medium),
        RunState::Failed,
        RunState::Superseded,
    ];
    let comments = states.map(|state| status_comment(state, &style(Forge::GitHub)).unwrap());
    assert_eq!(
        Comment::parse(&comments[0].body()).as_ref(),
        Some(&comments[0])
    );
    assert_eq!(
        status_comment(RunState::InProgress, &Style::new(Forge::GitHub)),
        None
    );
    let pending = pending_check(&effective(&["One"]).criteria[0]);
    let stopped = stopped_check(pending.identifier.clone(), "interrupted");
    assert_snapshot!(format!(
        "{}\n{pending:?}\n{stopped:?}",
        comments.map(|comment| comment.text).join("\n")
    ));
}

#[test]
fn links_cannot_break_out() {
    for text in [
        "javascript:alert",
        "https://a.test/)x",
        "https://a.test/ x",
        &format!("http://{}", "a".repeat(3_000)),
    ] {
        assert!(text.parse::<Link>().is_err(), "{text}");
    }
}

#[test]
fn size_limits() {
    let titles: Vec<String> = (1..=1_000).map(|n| format!("Rule {n}")).collect();
    let findings: Vec<Value> = (1..=500)
        .map(|n| finding("a.py", n, &format!("Fault {n}. {}", "é".repeat(60))))
        .collect();
    let review = review(
        &titles.iter().map(String::as_str).collect::<Vec<_>>(),
        json!({"verdicts": {"1": {"findings": findings}}}),
    );
    let commented = review
        .fingerprinted()
        .take(499)
        .map(|(_, print)| print)
        .collect();
    for (name, forge) in ["GitHub", "HarnessCode", "Gitea"].into_iter().zip(FORGES) {
        let body = summary_comment(&review, &commented, &style(forge)).body();
        // Of each long list, only its first and last items.
        let lines: Vec<&str> = body.lines().collect();
        let kind = |line: &str| line.chars().take(5).collect::<String>();
        let edges = lines
            .chunk_by(|a, b| kind(a) == kind(b))
            .flat_map(|run| run[..1].iter().chain(run[1..].last()));
        let edges = edges
            .map(|line| text::one_line(line, 120))
            .collect::<Vec<_>>()
            .join("\n");
        let check = checks(&review, &style(forge)).remove(0);
        assert_snapshot!(
            format!("size_limit_{name}"),
            format!(
                "{} bytes\n{edges}\n\n{}\n{} bytes of details",
                body.len(),
                check.summary,
                check.details.len()
            )
        );
    }
}

#[test]
fn nothing_exceeds_a_limit_however_long_its_parts() {
    for filler in ["&", "#", "😀", "`|` "] {
        let long = filler.repeat(3_000);
        let review = review_made_of(&long);
        let (finding, id) = review.fingerprinted().next().unwrap();
        for forge in FORGES {
            let assert_fits = |text: &str, limit: usize| {
                assert!(text.len() <= limit, "{filler} on {forge:?}: {text}");
            };
            let link = format!("https://{}", "a".repeat(2_000)).parse().ok();
            let style = Style {
                name: long.clone(),
                link,
                forge,
            };
            let summary = summary_comment(&review, &BTreeSet::new(), &style);
            assert_fits(&summary.body(), forge.comment_limit());
            let on_line = line_comment(finding, id, &long, &style);
            assert_fits(&on_line.body(), forge.comment_limit());
            for check in checks(&review, &style) {
                assert_fits(&check.summary, forge.check_summary_limit());
                assert_fits(&check.details, forge.comment_limit());
            }
        }
    }
}

/// Each of its texts is `text`. Its checks are failed, errored and bypassed ones.
fn review_made_of(text: &str) -> Review {
    let findings: Vec<Value> = (1..30).map(|line| finding(text, line, text)).collect();
    let mut verdicts = json!({});
    for id in 1..=20 {
        verdicts[id.to_string()] = match id % 2 {
            0 => json!({"gaps": [{"cause": text}]}),
            _ => json!({"findings": findings}),
        };
    }
    let judgement = json!({
        "verdicts": verdicts,
        "overview": format!("{text}\n").repeat(9),
        "notices": vec![text; 9],
        "reviewers": vec![json!({"name": text, "email": "", "reason": text}); 9],
        "labels": [text],
        "existing_labels": vec![text; 20],
        "coverage": {"skipped": vec![json!({"path": text, "reason": text}); 50]},
    });
    let mut review = review(&[text; 20], judgement);
    for index in 0..6 {
        let bypass = Bypass {
            by: text.parse().unwrap(),
            reason: text.parse().unwrap(),
            at: 1,
        };
        review
            .bypass(review.criteria[index].id, bypass, "author")
            .unwrap();
    }
    review
}

#[test]
fn text_is_kept_up_to_the_last_byte_and_character_that_a_forge_takes() {
    assert_eq!(
        [text::one_line("abcde", 5), text::one_line("abcdef", 5)],
        ["abcde", "ab…"]
    );
    assert_eq!(text::prose("&lt;", 10), "&amp;lt;");
    let review = review(
        &["T"],
        json!({"verdicts": {"1": {"findings": [finding("a", 1, "\u{FFFF}\u{10000}")]}}}),
    );
    assert!(
        checks(&review, &style(Forge::GitHub))[0]
            .summary
            .ends_with("\u{FFFF}\u{FFFD}")
    );
}

#[test]
fn a_long_fix_is_kept_for_as_long_as_it_fits() {
    let has_fix = |bytes: usize| {
        let mut fixable = finding("a", 1, "No.");
        fixable["replacement"] = json!("x".repeat(bytes));
        let review = review(&["T"], json!({"verdicts": {"1": {"findings": [fixable]}}}));
        line_comments(&review, &style(Forge::HarnessCode))[0]
            .text
            .contains("suggestion")
    };
    assert_eq!([16_200, 16_300].map(has_fix), [true, false]);
}

#[test]
fn a_failure_that_left_something_unread_says_so() {
    let verdict = json!({"findings": [finding("a", 1, "No.")], "gaps": [{"cause": "over budget"}]});
    let summary = summary_comment(
        &review(&["T"], json!({"verdicts": {"1": verdict}})),
        &BTreeSet::new(),
        &style(Forge::GitHub),
    );
    assert!(
        summary
            .text
            .contains("| 1 finding in the part that was read")
    );
}

#[test]
fn a_memo_is_read_back_and_the_summary_still_fits() {
    let findings: Vec<Value> = (1..=2_000)
        .map(|line| finding("a.py", line, &format!("Fault {line}.")))
        .collect();
    let review = review(&["One"], json!({"verdicts": {"1": {"findings": findings}}}));
    let body_with = |memo: &Memo, forge| {
        summary_comment_with_commands(&review, &BTreeSet::new(), &style(forge), Some(memo)).body()
    };
    let read_back = |body: &str| Memo::in_text(&Comment::parse(body).unwrap().text);

    for forge in FORGES {
        assert_eq!(Memo::limit(forge), forge.comment_limit() * 3 / 8);
        let text = "A".repeat(Memo::limit(forge));
        let body = body_with(&Memo::new(&text).unwrap(), forge);
        assert!(body.len() <= forge.comment_limit());
        assert_eq!(read_back(&body).unwrap().as_str(), text);

        let edited = format!("{body}\r\n\r\nA maintainer's remark.");
        assert_eq!(read_back(&edited), read_back(&body));

        let too_long = Memo::new(&format!("{text}=")).unwrap();
        assert_eq!(read_back(&body_with(&too_long, forge)), None);
    }
    assert_eq!(Memo::new("a --> b"), None);
}
