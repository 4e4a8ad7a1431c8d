//! Holds the renderer's escaping against a real Markdown parser, which that crate does not depend on.
#![cfg(test)]

use aicr_render::text::{code, prose};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const PARTS: [&str; 34] = [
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 5_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn other_peoples_text_stays_text(parts in prop::collection::vec(prop::sample::select(&PARTS[..]), 0..10)) {
        let text = parts.concat();
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
        for markdown in [prose(&text, 500), code(&text, 500)] {
            let mut shown = String::new();
            for event in Parser::new_ext(&markdown, options) {
                match event {
                    Event::Text(words) => {
                        prop_assert!(!["@a", "://", "www."].iter().any(|live| words.contains(live)), "{markdown}");
                        shown += &words;
                    }
                    Event::Code(words) => shown += &words,
                    Event::InlineHtml(tag) if ["<code>", "</code>"].contains(&&*tag) => {}
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?} in {markdown}"),
                }
            }
            let visible = |text: &str| text.replace(['`', ' ', '\n', '\u{200B}'], "");
            prop_assert_eq!(visible(&shown), visible(&text));
            prop_assert!(!markdown.starts_with('/'));
        }
    }
}
