//! A secret-sounding name in its line, and the checks that every value of it has to pass.

use std::ops::Range;

use crate::expression::{Expression, part};
use crate::generated::is_generated;
use crate::names::{Name, Strength, refers_to};
use crate::syntax::{Surrounding, Syntax};
use crate::values::{self, is_secret};

/// A variable at the end of a value.
static VARIABLE: Expression = Expression::new(r"[^$] ( \$ [a-z_]{3} [A-Za-z_]* [0-9]? ) $");

/// What may come before the name on a line that holds one setting.
static LINE_START: Expression = Expression::new(
    r#"^ (?: [\s\#;>*"'-] | \xEF\xBB\xBF | //\S*: | (?i:export|env|arg|set|setenv|local|readonly)\s
          | Environment= )*"#,
);

pub(crate) struct Site<'a> {
    pub line: &'a str,
    pub syntax: Syntax,
    pub surrounding: Surrounding,
    pub name: Name,
}

impl Site<'_> {
    /// The secret in the string that opens at `start`.
    pub fn quoted(&self, start: usize, strength: Strength) -> Option<Range<usize>> {
        let value = values::quoted(self.line, start)?;
        let quote = part(self.line, value.end..).bytes().next()?;
        let is_closing = self.surrounding == Surrounding::String { quote }
            && !part(self.line, self.name.range.end..start).contains(char::from(quote));
        // Backticks run a command, except in the languages where they make a string.
        let text = part(self.line, value.clone());
        let is_command = quote == b'`' && !values::is_random(text) && !values::meets_policy(text);
        if is_closing || is_command {
            return None;
        }
        self.checked(value, strength)
    }

    /// The part of a literal that should be hidden.
    pub fn checked(&self, value: Range<usize>, strength: Strength) -> Option<Range<usize>> {
        let text = part(self.line, value.clone());
        if !is_secret(text, strength) || refers_to(text, self.name()) {
            return None;
        }
        // Outside single quotes, many languages read `$name` as a variable.
        let may_interpolate =
            !part(self.line, ..value.start).ends_with('\'') && !is_generated(text);
        match VARIABLE.groups(text).next().filter(|_| may_interpolate) {
            Some(variable) => Some(value.start..value.start + variable.start),
            None => Some(value),
        }
    }

    /// The name's strength where the syntax is sure to give it a value, and less elsewhere.
    pub fn strength_if(&self, is_sure: bool) -> Strength {
        if is_sure {
            self.name.strength
        } else {
            self.name.strength.min(Strength::Likely)
        }
    }

    /// A flag that is sure to take a password. A command or a file may follow any other.
    pub fn is_password_flag(&self) -> bool {
        let switches = [
            "-no-", "-ask-", "-prompt-", "-skip-", "-show-", "-reset-", "-set-",
        ];
        self.name().starts_with('-')
            && self.name.strength == Strength::Password
            && !switches.iter().any(|switch| self.name().contains(switch))
    }

    /// Where the value starts, if `link` follows the name.
    pub fn after(&self, link: &Expression) -> Option<usize> {
        link.end_of_match(self.line, self.name.range.end)
    }

    pub fn name(&self) -> &str {
        part(self.line, self.name.range.clone())
    }

    pub fn before(&self) -> &str {
        part(self.line, ..self.name.range.start)
    }

    pub fn opens_line(&self) -> bool {
        let start = LINE_START.end_of_match(self.line, 0);
        start.is_some_and(|start| start >= self.name.range.start)
    }
}
