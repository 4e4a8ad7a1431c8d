//! Values without quotes, which are text in a settings file and code in a program.

use std::ops::Range;

use crate::expression::{Expression, end_of_run, part};
use crate::generated::is_generated;
use crate::names::{Strength, is_variable_name};
use crate::site::Site;
use crate::syntax::{Surrounding, Syntax};
use crate::values;

/// What may come after the value on a line that holds one setting.
static LINE_END: Expression = Expression::new(r"^ (?: \s* \\? $ | \s+ (?:[\#;]|//) )");

/// What a value without quotes is, going by where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bare {
    Text,
    /// It is hidden only if it looks like no identifier.
    TextOrCode,
    Code,
}

impl Site<'_> {
    /// What a value is that follows the name and this operator.
    pub fn bare_after(&self, operator: &str) -> Bare {
        let is_variable = is_variable_name(self.name()) || self.name().starts_with('-');
        let is_in_query = self.before().ends_with(['?', '&']) || self.before().ends_with("&amp;");
        let is_in_string = matches!(self.surrounding, Surrounding::String { .. });
        let is_in_list = self.before().trim_end_matches(' ').ends_with(';')
            && (is_in_string || self.name().starts_with(char::is_uppercase));
        let is_tight = operator == "=";

        if self.syntax == Syntax::Source && self.surrounding == Surrounding::Nothing {
            return Bare::Code;
        }
        if is_tight && (is_variable || is_in_query || is_in_list) {
            return Bare::Text;
        }
        // To a shell, `NAME= word` runs the word.
        if operator.starts_with("= ") && (is_variable || self.syntax == Syntax::Shell) {
            return Bare::Code;
        }
        let is_setting = match self.syntax {
            Syntax::Settings => is_tight || self.opens_line(),
            Syntax::Yaml => self.opens_line() && (is_tight || operator.contains(": ")),
            Syntax::Shell => is_tight || (self.opens_line() && operator.contains('=')),
            // As in libpq's `host=db password=word`.
            _ if is_tight && self.follows_a_pair() => true,
            Syntax::Unknown => is_tight && self.opens_line() && !self.line.ends_with([',', ')']),
            Syntax::Source => false,
        };
        if is_setting {
            Bare::Text
        } else {
            Bare::TextOrCode
        }
    }

    /// The secret that starts at `start`.
    pub fn bare(&self, start: usize, mut bare: Bare) -> Option<Range<usize>> {
        let mut value = self.bare_extent(start)?;
        // A full stop ends the sentence, while an ellipsis marks a placeholder.
        let word = part(self.line, value.clone());
        if bare == Bare::TextOrCode && word.ends_with(['.', '?']) && !word.ends_with("..") {
            value.end -= 1;
        }
        let ends_line = LINE_END.end_of_match(self.line, value.end).is_some();
        let follows_equals = part(self.line, ..start).ends_with('=');
        let is_variable = follows_equals && is_variable_name(self.name());

        // More words follow. They are a passphrase, a sentence, or a command for the variable.
        if bare == Bare::Text && self.opens_line() && !ends_line && !is_variable {
            if let Some(passphrase) = self.passphrase(start) {
                return Some(passphrase);
            }
            if !follows_equals && !self.name().starts_with('-') {
                bare = Bare::TextOrCode;
            }
        }

        let text = part(self.line, value.clone());
        let is_literal = match bare {
            // A quote in a regular expression can make code pass for a string.
            Bare::Text if self.syntax == Syntax::Source => {
                !text.contains(['.', '=']) || !values::is_wordy(text)
            }
            Bare::Text => true,
            Bare::TextOrCode => is_no_identifier(text, self.name.strength),
            // A settings file may be quoted in a string of many lines.
            Bare::Code => is_variable && self.opens_line() && ends_line && is_no_code_at_all(text),
        };
        if !is_literal {
            return None;
        }
        // No parser's tokens are kept in settings.
        if bare == Bare::Text && self.name() == "token" {
            return self.checked(value, Strength::Secret);
        }
        self.checked(value, self.name.strength)
    }

    /// All the words from `start` to a comment or the end of the line.
    fn passphrase(&self, start: usize) -> Option<Range<usize>> {
        if !matches!(self.syntax, Syntax::Settings | Syntax::Yaml) {
            return None;
        }
        let end = end_of_run(self.line, start, |byte| byte != b'#');
        let length = part(self.line, start..end).trim_end().len();
        self.checked(start..start + length, self.name.strength)
    }

    /// A line that holds one setting may have any symbol in its value. Elsewhere many end it.
    fn bare_extent(&self, start: usize) -> Option<Range<usize>> {
        if self.opens_line() && self.syntax != Syntax::Shell && !self.name().starts_with('-') {
            let word = values::unquoted(self.line, start, |byte| byte.is_ascii_whitespace())?;
            let text = part(self.line, word.clone());
            if self.syntax == Syntax::Settings && is_generated(text) {
                return Some(word);
            }
            let may_run =
                text.contains('&') && text.rsplit('&').next().is_some_and(values::is_wordy);
            if !values::is_code(text) && !may_run && !text.ends_with([',', ';']) {
                return Some(word);
            }
        }
        let is_in_list = self.before().ends_with(';') && !self.before().ends_with("&amp;");
        let ampersand_ends = self.syntax == Syntax::Shell || !is_in_list;
        values::unquoted(self.line, start, |byte| {
            byte.is_ascii_whitespace()
                || b"\"'`;,|<>)]}\\".contains(&byte)
                || (byte == b'&' && ampersand_ends)
        })
    }

    fn follows_a_pair(&self) -> bool {
        let Some(before) = self.before().strip_suffix(' ') else {
            return false;
        };
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        before.bytes().rev().find(|byte| !is_word(byte)) == Some(b'=')
    }
}

/// For a value that may as well be code: whether it is unlike a variable or an expression.
fn is_no_identifier(value: &str, strength: Strength) -> bool {
    let is_long_key = value.len() >= 16 && values::is_random(value);
    let has_symbol = value.contains(['@', '#']);
    if value.contains(['(', '[', '{']) {
        return is_long_key && has_symbol;
    }
    if is_long_key {
        return true;
    }
    let is_snake_case = value.contains('_') && !values::has_both_cases(value);
    let has_operator = (is_snake_case || value.contains(['.', '+', '/', ':', '='])) && !has_symbol;
    // A name may have one digit, as in `s3Client`, but seldom more.
    let is_chosen = values::meets_policy(value) && value.matches(char::is_numeric).count() >= 2;
    let is_strong =
        strength >= Strength::Secret || values::is_random(value) || has_symbol || is_chosen;
    is_strong
        && value.len() >= 6
        && !has_operator
        && (values::is_mixed(value) || values::is_run_together(value) || is_generated(value))
}

/// For a value that stands where code does: whether nobody would have written it as code.
fn is_no_code_at_all(value: &str) -> bool {
    let has_symbol = value.contains(['@', '#']) || value.ends_with('!');
    let is_long_key = value.len() >= 20 && values::is_random(value);
    (has_symbol || is_long_key) && is_no_identifier(value, Strength::Password)
}
