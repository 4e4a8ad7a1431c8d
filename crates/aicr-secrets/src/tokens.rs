//! Tokens that their form gives away, wherever they stand.

use std::ops::Range;

use crate::expression::{Expression, end_of_run, part};
use crate::values::{has_both_cases, is_random, is_wordy};

/// Credentials that their form gives away, which is precise enough to fail a check on.
pub const CREDENTIAL_PATTERN: &str = include_str!("credentials.regex");

/// Its groups leave out what only stands beside a token.
static CERTAIN: Expression = Expression::new(CREDENTIAL_PATTERN);

/// Worth hiding, but too often harmless to fail a check on.
static LIKELY: Expression = Expression::new(
    r"
      \b eyJ[\w-]{8,} \. [\w-]{8,} \. [\w-]{8,}                # JSON Web Tokens
    | \b A[KS]IA[A-Z0-9]{16} \b
    | \b (?: sk-(?:ant-)? | secret_ | [a-z]{2,10}_(?:live|test|prod|secret|sk|pat|key)_ )
      [A-Za-z]*[0-9][A-Za-z0-9]{12,}
    | \$ (?:2[abxy]?|apr1|[156y]) \$ [\w./$=]{20,}             # password hashes
    | \$ argon2[id]+ \$ v=[0-9]+ \$ [mtp=0-9,]+ \$ [\w+/$]{20,}
    | \{S?SHA\} [\w+/]{26,}=*
    | django-insecure- [a-z0-9!@\#$%^&*()_=+-]{30,50}
    ",
);

/// Tokens with no prefix to speak of, which count only if they are random.
static FAINT: Expression = Expression::new(
    r"
      \b (?: SK[0-9a-f]{32} | [sb]\.[A-Za-z0-9]{24} ) \b       # Twilio, older Vault
    | \b [MNO][\w-]{23,25} \. [\w-]{6} \. [\w-]{27,}           # Discord
    | (?: \\[nrt] | \b )                                       # any vendor's
      ( [a-z]{2,8} [_-] (?:[a-z0-9]{1,10}[_-])? [0-9a-f]*[G-Zg-z] [A-Za-z0-9]{27,} ) \b
    | \b eyJrIjoi [A-Za-z0-9]{40,} =*                          # older Grafana
    | \b 00D \w{12} ! [\w.]{60,}                               # Salesforce
    | \b EAA [A-Za-z0-9]{120,}                                 # Meta
    | \b (?: 1//0 | APA91b | sk- | re_ | github_pat_ | LTAI | oy2 ) [\w-]{20,}
    ",
);

/// A vendor's prefix before the wrong length, as in a token that is cut short or of a new kind.
/// It too counts only if it is random.
static PREFIXED: Expression = Expression::new(
    r"(?: \b | _ | \\[nrt] | %[[:xdigit:]]{2} ) (
      (?: (?: gh[pousr] | github_pat | npm | rubygems | CLOJARS | hf | gsk | r8 | do[opr]_v1 | sbp
            | nf[pcou] | shp[a-z]{2} | whsec | lin_api | ntn | sq[apu] | sntryu | bkua | dckr
            | [sr]k_(?:live|prod) | glsa | pscale | figd ) _
        | (?: gl(?:pat|dt|rt|ptt|ft|cbt|oas|agent|soat) | xai | pplx | pul | NRAK | xox[a-z] | xapp
            | GOCSPX | sq0[a-z]{3} | pypi | HRKU | tskey | AGE-SECRET-KEY ) -
        | (?: ya29 | hv[sbr] | SG\.[\w-]+ | \w+\.atlasv1 | dp\.[a-z]{2}(?:\.[\w-]+)? ) \.
        | AIza | AKCp | cmVmdGtu | dapi | AT[AC]TT3 | [0-9]{8,10}:AA
      ) [\w-]{18,} )
    | (?: ^ | [^\w/-] ) ( key-[0-9a-f]{32} | [0-9a-f]{32}-us[0-9]{1,2} ) \b  # Mailgun, Mailchimp
    ",
);

/// A string of letters and digits alone. Digests are hex or have base64's symbols.
static LONE_STRING: Expression = Expression::new(r#"["'] ([A-Za-z0-9]{32,56}) ["']"#);

pub(crate) fn find(line: &str) -> Vec<Range<usize>> {
    if !has_long_word(line) {
        return Vec::new();
    }
    let mut found = matches(&CERTAIN, line);
    for token in matches(&LIKELY, line) {
        if !is_wordy(part(line, token.clone())) {
            found.push(token);
        }
    }
    for expression in [&FAINT, &PREFIXED] {
        for token in matches(expression, line) {
            if is_random(part(line, token.clone())) {
                found.push(token);
            }
        }
    }
    for string in LONE_STRING.groups(line) {
        let text = part(line, string.clone());
        if has_both_cases(text) && is_random(text) && text.contains(|c: char| c > 'f') {
            found.push(string);
        }
    }
    // A function is code, whatever it is named after.
    found.retain(|token| !part(line, token.end..).starts_with('('));
    found
}

pub(crate) fn holds_token(text: &str) -> bool {
    CERTAIN.is_match(text)
}

fn matches(expression: &Expression, line: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut position = 0;
    while let Some(token) = expression.group_at(line, position) {
        // A search may read to the end of a word, so a second one within it would be quadratic.
        position = end_of_run(line, token.end, is_word_byte);
        found.push(token);
    }
    found
}

/// Every token has a long run that is more than lower-case words, and most lines have none.
/// A small review then never compiles the expressions.
fn has_long_word(line: &str) -> bool {
    line.as_bytes()
        .split(|byte| !is_word_byte(*byte) && !b"+/.$~!@#%^&*=".contains(byte))
        .filter(|word| word.len() >= 16)
        .any(|word| {
            word.iter()
                .any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
        })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}
