//! Reads a value, and tells a secret from code, words and placeholders.

use std::ops::Range;

use crate::MASK;
use crate::expression::{Expression, end_of_run, part};
use crate::generated::is_generated;
use crate::names::Strength;

/// Only base64 and the like may be longer. The limit keeps the work on one line linear.
const LONGEST_PASSWORD: usize = 160;

/// The opening of a string, with its prefix.
static OPENING: Expression = Expression::new(
    r#"^ (?: (?i:br|rb|[brulnf]) | u8 | r\#+ | [@$] )? (?: """ | ''' | \\?["'`] )"#,
);

/// What runs, or is filled in later. It stays readable even in quotes, since a string can be
/// handed to a shell, and since what looks like an opening quote may be a closing one.
static CODE: Expression = Expression::new(
    r#"
    # Quotes, escapes and substitutions.
      ["'`] | \\[(nx] | \$[({] | \#\{ | \{\{ | \{% | <%[=\w] | <\?[=p] | %\(\w+\) | %\{\w+\}
    | \{ [0-9]? \} | \{ [A-Za-z_][A-Za-z_.]*[0-9]? [}:!\[(] | ^ \{ .* \} $
    # Variables and parameters.
    | ^ \$ (?: [0-9@*] | [A-Z_][A-Z0-9_]* | [a-z_][a-z0-9_]* | [A-Za-z_][A-Za-z_:.>-]*[0-9]? ) $
    | (?: ^ | [-_:/.=] ) \$ [A-Za-z_]{3,} (?: $ | [-:/.$] ) | \$[A-Z]+_[A-Z] | \$[A-Z]{4}
    | ^ % \w+ % $ | ^ @ \w+ @ $ | ^ %[-0-9.]*[sdvqr] (?:$|[-:/,.]) | ^ [:@*&!] [A-Za-z_.:]+ $
    # Calls, indexes and paths.
    | ^ [A-Za-z_$] [\w.$]* (?: [(\[] | \( .* \) | \[ .* \] | \( [a-z_.]+ ,? ) $
    | [a-z_]{2} \(\) | \b [A-Za-z_]{3,} [a-z] [0-9]* \( .* \) | [a-z]{2} (?:->|::) [a-z]{2}
    # Commands.
    | (?: [;|<>] | && ) (?: [a-z_.-]{2,} [0-9]* (?: $ | [;|&<>$] ) | [.~]* / [a-z.] )
    # What stands between two strings.
    | ^ [+.&|%,;)] .* [+.&|,(=] $
    # Regular expressions.
    | ^ \^ .* [$*+)\]] $ | \\[dswb] | \[\^ | [a0A]-[z9Z]\]
    "#,
);

/// What says where a secret is, or stands in for one.
static STAND_IN: Expression = Expression::new(
    r"
      ^ (?: [a-z][a-z0-9+]*:// | arn: | urn: | vault: | file: | env: | classpath: | ENC[(\[] )
    | ^ (?: [.~]{0,2}/[a-z._] [a-z0-9._-]* (?:/|$) | [A-Z]:\\ | --?[a-z][a-z-]* $ )
    | \. (?: pem | key | crt | p12 | jks | json | txt | ya?ml | env | html | php | py | js ) $
    | ^ [A-Z]+ (?: _[A-Z]+[0-9]? )+ $ | ^ [\^~<>=]* v? [0-9]+ \. [0-9x.]+ $
    | ^ [<\[] [A-Za-z_\ /|-]+ [>\]] $ | \.\.\. | ^ [\W_xX]+ $
    # Rules of validation, such as `required|min:3`.
    | ^ [a-z_]{3,} (?: :[\w,.]+ )? (?: \| [a-z_]{3,} (?: :[^|]+ )? )+ $ | ^ (?:min|max) : [0-9]+ $
    | (?i) (?: ^ | [-_\ ] ) (?: your[-_\ ] | x{6} | placeholder | redacted )
    | ^ (?: true | false | null | nil | none | undefined | yes | off | auto | empty | unset
          | required | optional | enabled | disabled | inherit | include | omit | same-origin
          | read | write | always | never | prompt | hidden | default | basic | bearer | oauth2?
          | string | text | number | integer | bool | boolean | object | bytes | sha[0-9-]+
          | hashed | encrypted (?: :[a-z]+ )? | nullable | confirmed | sometimes
          | password | todo | example ) $
    ",
);

/// Words of a label, a message or a command, which a passphrase is unlikely to have.
static PROSE: Expression = Expression::new(
    r"(?i) \b (?: password | token | key | the | an? | is | are | be | to | of | for | not
    | in | or | and | must | enter | invalid | required | de
    | sudo | rm | sh | bash | git | curl | kill | import | select | delete | drop ) \b",
);

/// The text between the quotes of the string that opens at `start`.
pub(crate) fn quoted(line: &str, start: usize) -> Option<Range<usize>> {
    let first = OPENING.end_of_match(line, start)?;
    let quote = *line.as_bytes().get(first - 1)?;
    let mut value = unquoted(line, first, |byte| byte == quote)?;
    let after = part(line, value.end..).strip_prefix(char::from(quote))?;
    // A word that follows at once shows that this quote opens a string, and the first closed one.
    if after.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let interpolates = part(line, ..first - 1).ends_with(['f', 'F', '$']);
    if interpolates && part(line, value.clone()).contains('{') {
        return None;
    }
    let is_escaped = part(line, start..first).contains('\\');
    if is_escaped && part(line, value.clone()).ends_with('\\') {
        value.end -= 1;
    }
    Some(value)
}

/// The text from `start` to the first byte that ends it, or to the end of the line.
pub(crate) fn unquoted(
    line: &str,
    start: usize,
    ends: impl Fn(u8) -> bool,
) -> Option<Range<usize>> {
    let is_encoded = |byte: u8| byte.is_ascii_alphanumeric() || b"+/_.%-".contains(&byte);
    let encoded_end = end_of_run(line, start, |byte| is_encoded(byte) && !ends(byte));
    let rest = line.as_bytes().get(encoded_end..)?;
    let mut near = rest.iter().take(LONGEST_PASSWORD);
    match near.position(|byte| ends(*byte)) {
        Some(length) => Some(start..encoded_end + length),
        None => (rest.len() <= LONGEST_PASSWORD).then_some(start..line.len()),
    }
}

/// Whether a literal under a name of this strength should be hidden.
pub(crate) fn is_secret(value: &str, strength: Strength) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    // Translations of the word "password" are labels.
    let is_translation =
        !value.is_ascii() && !has_digit && !value.starts_with(|c: char| c.is_ascii_lowercase());
    if value.len() < 4 || value.contains(MASK) || is_translation {
        return false;
    }
    let fits = match strength {
        _ if strength >= Strength::Likely && is_generated(value) => true,
        _ if value.contains(char::is_whitespace) => {
            strength >= Strength::Secret && is_passphrase(value)
        }
        Strength::Faint => value.len() >= 16 && is_random(value),
        Strength::Likely => {
            value.len() >= 7 && (is_random(value) || is_mixed(value) || is_run_together(value))
        }
        Strength::Secret => value.len() >= 6,
        Strength::Password => true,
    };
    fits && !is_code(value) && !STAND_IN.is_match(value) && !is_reference(value)
}

/// Names joined into a path, such as `keys/id_rsa` or `config.adminKey`. One of them has to be
/// written as only a program's names are, since a passphrase may have dots too.
fn is_reference(value: &str) -> bool {
    static PATH: Expression =
        Expression::new(r"^ [a-z][A-Za-z_]*[0-9]? (?: [./] [A-Za-z_]+[0-9]? )+ $");
    static COMPOUND: Expression = Expression::new(r"[a-z]_[a-z] | [a-z]{2}[A-Z][a-z]{2}");
    PATH.is_match(value) && COMPOUND.is_match(value) && is_wordy(value) && !is_generated(value)
}

pub(crate) fn is_code(value: &str) -> bool {
    CODE.is_match(value) && !is_generated(value)
}

/// Plain words that make no sentence and no command line.
fn is_passphrase(value: &str) -> bool {
    let is_plain = |word: &str| {
        let word = word.trim_end_matches(['!', '#', '?']);
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '@')
    };
    let is_long = value.split(' ').count() >= 3 || is_mixed(value);
    is_long && value.split(' ').all(is_plain) && !PROSE.is_match(value)
}

/// Letters with digits or symbols, as in a password that someone chose, and unlike `utf8_name`.
pub(crate) fn is_mixed(value: &str) -> bool {
    static TERM: Expression = Expression::new(
        r"(?i) (?: base | sha | utf | int | float | bytes | aes | md | oauth | pkcs | [^a-z][uivb] )
        -? (?: [12458] | 16 | 32 | 64 | 128 | 256 | 512 ) (?: [^0-9] | $ )
        | (?: password | passwd | pwd | pass | token | secret | key | value | arg | param )
          [0-9] $",
    );
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    let has_more = value.contains(|c: char| c.is_ascii_digit() || "@#".contains(c));
    has_letter && has_more && !TERM.is_match(value)
}

/// A password as policies ask for it: one word with both cases and a digit.
pub(crate) fn meets_policy(value: &str) -> bool {
    let is_one_word = !value.contains(['_', '.', '/', ':', '=', '-', ',', ' ']);
    value.len() >= 8 && has_both_cases(value) && is_one_word && is_mixed(value)
}

pub(crate) fn has_both_cases(value: &str) -> bool {
    value.contains(char::is_uppercase) && value.contains(char::is_lowercase)
}

/// So many lower-case letters in a row that a name would have marked its words.
pub(crate) fn is_run_together(value: &str) -> bool {
    value.len() >= 15 && value.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Whether a generator made it: letters and digits, or the two cases, alternate as in no name.
pub(crate) fn is_random(value: &str) -> bool {
    let mut digit_changes = 0;
    let mut case_changes = 0;
    for (left, right) in value.bytes().zip(value.bytes().skip(1)) {
        if !left.is_ascii_alphanumeric() || !right.is_ascii_alphanumeric() {
            continue;
        }
        if left.is_ascii_digit() != right.is_ascii_digit() {
            digit_changes += 1;
        } else if left.is_ascii_lowercase() != right.is_ascii_lowercase() {
            case_changes += 1;
        }
    }
    if digit_changes >= 4 && digit_changes * 6 >= value.len() {
        return true;
    }
    let changes = digit_changes + case_changes;
    changes >= 6 && changes * 5 >= value.len() && !is_wordy(value)
}

/// Whether words make up half of it: runs of three or more lower-case letters with a vowel.
pub(crate) fn is_wordy(value: &str) -> bool {
    let in_words: usize = value
        .split(|c: char| !c.is_ascii_lowercase())
        .filter(|run| run.len() >= 3 && run.contains(['a', 'e', 'i', 'o', 'u', 'y']))
        .map(str::len)
        .sum();
    in_words * 2 >= value.len()
}
