//! Holds the renderer's escaping against a real Markdown parser, which that crate must not use.
#![cfg(test)]

use aicr_render::text::{code, prose};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Pieces of text that mean something in Markdown, or on a forge.
const PARTS: &[&str] = &[
    "`",
    "``",
    "```",
    "\\",
    "|",
    "*",
    "_",
    "~~",
    "$",
    "<b>",
    "</code>",
    "<!--",
    "&lt;",
    "[",
    "](",
    ")",
    "![",
    "#",
    "1.",
    "1",
    "- ",
    "---",
    "=",
    "> ",
    " ",
    "\n",
    "@all",
    "/x",
    "http://a.test",
    "www.a.test",
    "a",
    "[^1]",
    ":",
    "+",
];

fn config() -> Config {
    Config {
        cases: 5_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn tricky_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PARTS), 0..10).prop_map(|parts| parts.concat())
}

/// What a reader sees of `markdown`, which may hold nothing but text and code.
fn shown(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH;
    let mut shown = String::new();
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(words) => {
                for mention_or_link in ["@a", "://", "www."] {
                    assert!(
                        !words.contains(mention_or_link),
                        "{words:?} is live in {markdown}"
                    );
                }
                shown += &words;
            }
            Event::Code(words) => shown += &words,
            Event::InlineHtml(tag) if ["<code>", "</code>"].contains(&&*tag) => {}
            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
            other => panic!("{other:?} in {markdown}"),
        }
    }
    shown
}

/// Escaping may add or drop these.
fn without_spacing_and_backticks(text: &str) -> String {
    text.replace(['`', ' ', '\n', '\u{200B}'], "")
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn other_peoples_text_stays_text(text in tricky_text()) {
        for markdown in [prose(&text, 500), code(&text, 500)] {
            prop_assert_eq!(
                without_spacing_and_backticks(&shown(&markdown)),
                without_spacing_and_backticks(&text)
            );
            prop_assert!(!markdown.starts_with('/'), "{markdown} is a slash command");
        }
    }
}
