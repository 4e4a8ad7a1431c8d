//! A value whose name stands on an earlier line.

use std::ops::Range;

use crate::bare::Bare;
use crate::expression::{Expression, part};
use crate::names::{self, Name, Strength};
use crate::site::Site;
use crate::syntax::{Surrounding, Syntax};
use crate::values;

/// What comes before a name that is itself a value: `- name: `, `<key>`, `variable "`.
static DECLARES: Expression = Expression::new(
    r#"^ [\s{-]* (?: ["']? (?i: (?:parameter)? (?:name|key) ) ["']? \s* [:=] \s* ["']?
                   | <(?:key|name|param-name)> | <\w+\ (?:name|key)=" | variable\ " )"#,
);

/// What follows a name whose value comes next: `=`, `: |`, `= (`, `>`.
static BREAKS_OFF: Expression = Expression::new(
    r#"^ ["']? \s* (?: (?: :\s*\w+\s* )? = \s* [(\\]? | : \s* (?:[|>][-+]?)? | > | \( ) \s* $"#,
);

/// The field that holds the value of a declared name.
static VALUE_FIELD: Expression = Expression::new(
    r#"^ \s* ["'<]? ( (?i: (?:parameter|param-)? value | default | string ) ) ["']? \s* [:=>]"#,
);

/// Fields that may come between the two.
static OTHER_FIELD: Expression =
    Expression::new(r#"^ \s* "? (?i: type | description | sensitive | nullable ) "? \s* [:=]"#);

/// An entry of a Kubernetes secret.
static ENTRY: Expression = Expression::new(r"^ \s+ ([\w.-]+) : \s");

/// What the lines so far lead us to expect.
#[derive(Default, Clone, Copy)]
pub(crate) enum Pairs {
    #[default]
    Nothing,
    /// A field such as `value:`. A diff can show it twice, as it was and as it is.
    Field(Strength),
    /// A value that is alone on its line.
    Continuation(Strength),
    /// The `data:` of a Kubernetes secret.
    SecretData,
    SecretEntries,
    /// A `data:` that may be a secret's, whose `kind` is out of sight or comes later. Unlike a
    /// config map's, its values are base64.
    MaybeSecretEntries,
}

impl Pairs {
    /// A file with a name like `master.key` or `db_password.txt` may hold a value and no more.
    pub fn at_start_of(path: &str) -> Self {
        match names::find(path.trim_end_matches(".txt")).last() {
            Some(name) => Self::Continuation(name.strength),
            None => Self::Nothing,
        }
    }

    pub fn find(&mut self, line: &str, syntax: Syntax) -> Option<Range<usize>> {
        let mut found = None;
        let goes_on = match *self {
            Self::Nothing => false,
            Self::Field(strength) => {
                found = field_value(line, syntax, &VALUE_FIELD, strength);
                VALUE_FIELD.is_match(line) || OTHER_FIELD.is_match(line)
            }
            Self::Continuation(strength) => {
                found = lone_value(line, syntax, strength);
                found.is_some()
            }
            Self::SecretData => {
                if matches!(line.trim_end(), "data:" | "stringData:") {
                    *self = Self::SecretEntries;
                }
                !line.starts_with("---")
            }
            Self::SecretEntries => {
                found = field_value(line, syntax, &ENTRY, Strength::Secret);
                line.starts_with(' ') || line.trim_end() == "stringData:"
            }
            Self::MaybeSecretEntries => {
                found = field_value(line, syntax, &ENTRY, Strength::Secret)
                    .filter(|value| is_base64(part(line, value.clone())));
                line.starts_with(' ')
            }
        };
        if !goes_on {
            *self = Self::announced_by(line);
        }
        found
    }

    fn announced_by(line: &str) -> Self {
        match line.trim_end() {
            "kind: Secret" => return Self::SecretData,
            "stringData:" => return Self::SecretEntries,
            "data:" => return Self::MaybeSecretEntries,
            _ => {}
        }
        for name in names::find(line) {
            if DECLARES.end_of_match(line, 0) == Some(name.range.start) {
                return Self::Field(name.strength);
            }
            let is_listed_flag =
                line.trim_start().starts_with("- -") && name.range.end == line.len();
            if is_listed_flag || BREAKS_OFF.end_of_match(line, name.range.end) == Some(line.len()) {
                return Self::Continuation(name.strength);
            }
        }
        Self::Nothing
    }
}

fn is_base64(value: &str) -> bool {
    let body = value.trim_end_matches('=');
    let has_alphabet = body
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    let is_padded = body.len() < value.len();
    let is_no_word = is_padded || (values::has_both_cases(body) && !values::is_wordy(body));
    has_alphabet && value.len().is_multiple_of(4) && is_no_word
}

/// Reads a field's value as if the field had the secret's name.
fn field_value(
    line: &str,
    syntax: Syntax,
    field: &Expression,
    strength: Strength,
) -> Option<Range<usize>> {
    let range = field.groups(line).next()?;
    let site = Site {
        line,
        // Such pairs without quotes are YAML, also where no path says so.
        syntax: if syntax == Syntax::Unknown {
            Syntax::Yaml
        } else {
            syntax
        },
        surrounding: Surrounding::Nothing,
        name: Name { range, strength },
    };
    site.assigned().or_else(|| site.in_element())
}

fn lone_value(line: &str, syntax: Syntax, strength: Strength) -> Option<Range<usize>> {
    let start = line.len() - line.trim_start().trim_start_matches("- ").len();
    if let Some(value) = values::quoted(line, start) {
        let is_alone =
            part(line, value.end..).trim_matches(['"', '\'', ',', ';', ')', '+', ' ', '\r']);
        // The line may as well start something new, so its value has to be more than words.
        let is_secret =
            values::is_secret(part(line, value.clone()), strength.min(Strength::Likely));
        return (is_alone.is_empty() && is_secret && !line.contains('`')).then_some(value);
    }
    let can_be_text = matches!(syntax, Syntax::Yaml | Syntax::Unknown);
    let is_one_word = !part(line, start..).trim_end().contains([' ', ':', '<']);
    if !can_be_text || !is_one_word {
        return None;
    }
    let site = Site {
        line,
        syntax,
        surrounding: Surrounding::Nothing,
        name: Name {
            range: start..start,
            strength,
        },
    };
    site.bare(start, Bare::TextOrCode)
}
