//! Colours for a line of code. Excerpts are short, so one lexer for all languages will do.

use std::sync::LazyLock;

use aicr_render::text::visible;
use maud::{Markup, html};
use regex::Regex;

const KEYWORDS: &str = "\
    and as async await break case catch class const continue def defer do elif else enum except \
    export extends false False final finally fn for from func function go if impl import in \
    interface is lambda let match mut new nil None not null or package private pub public raise \
    return self static struct switch this throw true True try type use var void while with yield \
    ADD ALTER COLUMN CREATE DELETE DROP FROM INDEX INSERT NOT NULL SELECT TABLE UPDATE WHERE";

const TOKEN_PATTERN: &str = r#"(?x)
      "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | `[^`]*`  # A string.
    | (?:^|\s) (?://|\#\s|--\s|/\*) .*                 # A comment.
    | [0-9][0-9A-Za-z_.]*                              # A number.
    | [A-Za-z_][0-9A-Za-z_]*                           # A word.
"#;

#[expect(
    clippy::expect_used,
    reason = "the expression is a constant, which the tests compile"
)]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKEN_PATTERN).expect("valid"));

// The classes of the style sheet. They are short because a page can hold thousands.
const STRING: &str = "s";
const COMMENT: &str = "c";
const NUMBER: &str = "n";
const KEYWORD: &str = "k";

/// A coloured token, with the plain text that leads up to it.
struct Piece<'a> {
    plain: &'a str,
    token: &'a str,
    class: &'static str,
}

pub(crate) fn highlight(line: &str) -> Markup {
    let line: String = line.chars().map(visible).collect();
    let mut pieces = vec![];
    let mut end = 0;
    for token in TOKEN.find_iter(&line) {
        if let Some(class) = class_of(token.as_str()) {
            pieces.push(Piece {
                plain: line.get(end..token.start()).unwrap_or_default(),
                token: token.as_str(),
                class,
            });
            end = token.end();
        }
    }
    html! {
        @for piece in pieces {
            (piece.plain)
            b class=(piece.class) { (piece.token) }
        }
        (line.get(end..).unwrap_or_default())
    }
}

/// `None` for an ordinary word.
fn class_of(token: &str) -> Option<&'static str> {
    match token.bytes().next()? {
        b'"' | b'\'' | b'`' => Some(STRING),
        b'0'..=b'9' => Some(NUMBER),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => is_keyword(token).then_some(KEYWORD),
        _ => Some(COMMENT),
    }
}

fn is_keyword(word: &str) -> bool {
    let mut keywords = KEYWORDS.split_ascii_whitespace();
    keywords.any(|keyword| keyword == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_coloured_and_stays_text() {
        let expected = concat!(
            r#"<b class="k">if</b> x1 &lt; <b class="n">2</b>: "#,
            r#"<b class="s">&quot;&lt;b&gt;&quot;</b><b class="c"> # if</b>"#,
        );
        let line = r#"if x1 < 2: "<b>" # if"#;
        assert_eq!(highlight(line).into_string(), expected);
    }
}
