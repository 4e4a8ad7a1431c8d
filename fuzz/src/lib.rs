//! What must hold for any input to the parsers that we wrote.
//!
//! Each folder of `seeds` names a target.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a panic is how a fuzzer learns of a fault"
)]

#[allow(dead_code, reason = "only the reading is tried")]
#[path = "../../crates/aicr-agent/src/conversation/answer.rs"]
mod answer;
#[path = "../../crates/aicr-agent/src/expression.rs"]
mod expression;

use std::collections::BTreeSet;

use aicr_diff::LineKind;
use aicr_forge::{Kind, PullAddress, webhook};
use aicr_render::{Comment, text};
use aicr_settings::{CheckIdentifier, Setting, assign_ids, drafts_in_file, parse_json};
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

/// Each file has a name of its own, and a forge takes a comment on each changed line of a file
/// with one hunk.
fn patch(input: &[u8]) {
    let files = aicr_diff::parse(input).unwrap_or_default();
    let mut paths = BTreeSet::new();
    for file in &files {
        assert_ne!(file.path, "", "a file has no name");
        assert!(paths.insert(&file.path), "{:?} is there twice", file.path);
        if file.hunks.len() != 1 {
            continue;
        }
        for line in &file.lines {
            if line.kind != LineKind::Context {
                let is_removed = line.kind == LineKind::Removed;
                let is_shown = file.shows(line.number()..=line.number(), is_removed);
                assert!(is_shown, "{line:?} takes no comment");
            }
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
        let read_back: Setting = serde_json::from_value(json!(setting)).unwrap();
        assert_eq!(&read_back, setting);
        for criterion in &setting.criteria {
            let name = criterion.check_identifier();
            let read_back: CheckIdentifier = serde_json::from_value(json!(name)).unwrap();
            assert_eq!(read_back, name);
        }
    }
}

/// What comes before a model's answer can spoil it, and never stand in for it.
fn answer(text: &str) {
    let _ = answer::extract::<answer::Answer>(text, "verdicts");
    let own = json!({"verdicts": {"1": "fail"}});
    if let Ok(read) = answer::extract::<Value>(&format!("{text}\n{own}"), "verdicts") {
        assert_eq!(read, own);
    }
}

/// Markdown shows it as one paragraph of text and code, and it cannot change a comment's marker.
fn prose(input: &str) {
    let markdown = text::prose(input, 300);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    for event in Parser::new_ext(&markdown, options) {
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
    if input.contains(&token) {
        return;
    }
    let text = format!("{input} ghp_{token}");
    for line in aicr_secrets::mask_lines(text.lines()) {
        assert!(!line.contains(&token), "{line:?} is not masked");
    }
}

/// An address never leads to another host, and any payload is read without a panic.
fn forge(text: &str) {
    if let Ok(url) = text.parse() {
        for address in PullAddress::readings(&url).unwrap_or_default() {
            assert_eq!(address.host.origin(), url.origin());
        }
    }
    let payload = serde_json::from_str(text).unwrap_or_default();
    let _ = Kind::ALL.map(|kind| webhook::event(kind, &payload));
}

#[test]
fn every_seed_holds() {
    let list = |folder: &std::path::Path| std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut seeds_checked = 0;
    for target in list("seeds".as_ref()) {
        let name = target.file_name().into_string().unwrap();
        for seed in list(&target.path()) {
            check(&name, &std::fs::read(seed.path()).unwrap());
            seeds_checked += 1;
        }
    }
    assert_ne!(seeds_checked, 0);
}
