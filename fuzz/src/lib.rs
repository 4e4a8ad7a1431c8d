//! What must hold for any input to the parsers that we wrote. Each folder of `seeds` names a target.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a panic is how a fuzzer learns of a fault"
)]

#[allow(dead_code, reason = "only the reading is tried")]
#[path = "../../crates/aicr-agent/src/conversation/answer.rs"]
mod answer;

use aicr_diff::LineKind;
use aicr_forge::{Kind, PullAddress, webhook};
use aicr_render::{Comment, text};
use aicr_settings::{Setting, assign_ids, drafts_in_file, parse_json};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

pub fn check(target: &str, input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    match target {
        "patch" => patch(input),
        "settings" => settings(&text),
        "answer" => answer(&text),
        "text" => {
            prose(&text);
            secrets(&text);
        }
        "forge" => forge(&text),
        _ => panic!("there is no target `{target}`"),
    }
}

/// Each file has a name of its own, and a forge takes a comment on each changed line of its first hunk.
fn patch(input: &[u8]) {
    let files = aicr_diff::parse(input).unwrap_or_default();
    let paths: std::collections::BTreeSet<_> =
        files.iter().map(|file| file.path.as_str()).collect();
    assert!(paths.len() == files.len() && !paths.contains(""));
    for file in files.iter().filter(|file| file.hunks.len() == 1) {
        for line in file
            .lines
            .iter()
            .filter(|line| line.kind != LineKind::Context)
        {
            assert!(
                file.shows(
                    line.number()..=line.number(),
                    line.kind == LineKind::Removed
                ),
                "{line:?}"
            );
        }
    }
}

/// Whatever is accepted reads back the same once it is stored.
fn settings(text: &str) {
    let Ok(json) = parse_json(text) else { return };
    let Ok(settings) = drafts_in_file(&json, &aicr_agent::check_glob).and_then(assign_ids) else {
        return;
    };
    for setting in settings.iter() {
        assert_eq!(
            &serde_json::from_value::<Setting>(json!(setting)).unwrap(),
            setting
        );
        for criterion in &setting.criteria {
            serde_json::from_value::<aicr_settings::CheckIdentifier>(json!(
                criterion.check_identifier()
            ))
            .unwrap();
        }
    }
}

/// What comes before a model's answer can spoil it, and never stand in for it.
fn answer(text: &str) {
    let _ = answer::extract::<answer::Answer>(text, "verdicts");
    let own = json!({"verdicts": {"1": "fail"}});
    let read = answer::extract::<Value>(&format!("{text}\n{own}"), "verdicts");
    assert!(read.is_err() || read == Ok(own), "{read:?}");
}

/// Markdown shows it as one paragraph of text and code, and it cannot change a comment's marker.
fn prose(input: &str) {
    let markdown = text::prose(input, 300);
    for event in Parser::new_ext(
        &markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH,
    ) {
        let is_plain = matches!(
            &event,
            Event::Start(Tag::Paragraph) | Event::End(_) | Event::Text(_) | Event::Code(_)
        );
        let is_our_tag =
            matches!(&event, Event::InlineHtml(tag) if ["<code>", "</code>"].contains(&&**tag));
        assert!(is_plain || is_our_tag, "{markdown:?} gives {event:?}");
    }
    let comment = Comment {
        text: markdown,
        marker: aicr_render::Marker::Status,
    };
    assert_eq!(
        Comment::parse(&comment.body()).map(|read| read.marker),
        Some(comment.marker)
    );
    let _ = Comment::parse(input);
}

/// No text before a credential keeps it from being masked.
fn secrets(input: &str) {
    let token = "q7".repeat(18);
    let text = format!("{input} ghp_{token}");
    assert!(
        input.contains(&token)
            || !aicr_secrets::mask_lines(text.lines()).any(|line| line.contains(&token))
    );
}

/// An address never leads to another host, and any payload is read without a panic.
fn forge(text: &str) {
    if let Ok(url) = text.parse() {
        assert!(
            PullAddress::readings(&url)
                .iter()
                .flatten()
                .all(|address| address.host.origin() == url.origin())
        );
    }
    let payload = serde_json::from_str(text).unwrap_or_default();
    let _ = Kind::ALL.map(|kind| webhook::event(kind, &payload));
}

#[test]
fn every_seed_holds() {
    let list = |folder: &std::path::Path| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let seeds: Vec<_> = list("seeds".as_ref())
        .flat_map(|target| list(&target))
        .collect();
    assert!(!seeds.is_empty());
    for seed in seeds {
        check(
            seed.parent()
                .unwrap()
                .file_name()
                .unwrap()
                .to_str()
                .unwrap(),
            &std::fs::read(&seed).unwrap(),
        );
    }
}
