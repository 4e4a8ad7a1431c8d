//! The regular expressions that are part of this program.

use regex::Regex;

#[expect(
    clippy::expect_used,
    reason = "each expression is a constant, which the tests compile"
)]
pub(crate) fn constant(expression: &str) -> Regex {
    Regex::new(expression).expect("a valid expression")
}
