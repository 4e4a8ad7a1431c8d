//! Findings on their code. Excerpts are a few lines long, so one lexer for all languages will do.

use std::sync::LazyLock;

use aicr_render::text::visible;
use aicr_results::{Finding, Side};
use aicr_service::{Excerpt, ExcerptLine};
use maud::{Markup, html};
use regex::Regex;

use crate::widgets::prose;

const KEYWORDS: &str = "and as async await break case catch class const continue def defer do elif else enum except export extends false \
    False final finally fn for from func function go if impl import in interface is lambda let match mut new nil None not null or package \
    private pub public raise return self static struct switch this throw true True try type use var void while with yield \
    ADD ALTER COLUMN CREATE DELETE DROP FROM INDEX INSERT NOT NULL SELECT TABLE UPDATE WHERE";

#[expect(
    clippy::expect_used,
    reason = "the expression is a constant, which the tests compile"
)]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|(?:^|\s)(?://|#\s|--\s|/\*).*|[0-9][0-9A-Za-z_.]*|[A-Za-z_][0-9A-Za-z_]*"#).expect("valid")
});

pub(crate) fn finding(finding: &Finding, excerpt: Option<&Excerpt>) -> Markup {
    let lines = excerpt.map_or(&[][..], |excerpt| &excerpt.lines);
    let (sign, change) = if finding.side == Side::Old {
        ("−", "removed")
    } else {
        ("+", "added")
    };
    html! {
        article.finding {
            header { code { (finding.place().chars().map(visible).collect::<String>()) } span class={ "pill " (finding.severity) } { (finding.severity) } }
            @if !lines.is_empty() {
                pre tabindex="0" {
                    @for ExcerptLine { number, is_changed, text } in lines {
                        @let is_meant = (finding.lines.start()..=finding.lines.end()).contains(number);
                        div class={ @if *is_changed { (change) } @if is_meant { " meant" } } { i { (number) " " (if *is_changed { sign } else { " " }) } (highlight(text)) }
                    }
                }
            }
            p { (prose(&finding.message)) }
            @if let Some(fix) = &finding.replacement {
                pre.fix tabindex="0" aria-label="Suggested fix" { @for (index, line) in fix.lines().enumerate() { div { i { @if index == 0 { "fix" } } (highlight(line)) } } }
            }
        }
    }
}

fn highlight(line: &str) -> Markup {
    let line: String = line.chars().map(visible).collect();
    let (mut parts, mut done) = (vec![], 0);
    for token in TOKEN.find_iter(&line) {
        let class = match token.as_str().bytes().next() {
            Some(b'"' | b'\'' | b'`') => "s",
            Some(b'0'..=b'9') => "n",
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_')
                if KEYWORDS
                    .split_ascii_whitespace()
                    .any(|word| word == token.as_str()) =>
            {
                "k"
            }
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => continue,
            _ => "c",
        };
        parts.push((line.get(done..token.start()), class, token.as_str()));
        done = token.end();
    }
    html! { @for (plain, class, token) in parts { (plain.unwrap_or_default()) b class=(class) { (token) } } (line.get(done..).unwrap_or_default()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn code_is_coloured_and_stays_text() {
        let expected = r#"<b class="k">if</b> x1 &lt; <b class="n">2</b>: <b class="s">&quot;&lt;b&gt;&quot;</b><b class="c"> # if</b>"#;
        assert_eq!(
            super::highlight(r#"if x1 < 2: "<b>" # if"#).into_string(),
            expected
        );
    }
}
