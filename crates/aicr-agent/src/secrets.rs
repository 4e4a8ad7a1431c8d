//! Hides credentials before text reaches a model, a cache or a report.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::cache::digest;

/// Credentials that their form gives away, which is precise enough to fail a check on.
pub const CREDENTIAL_PATTERN: &str = concat!(
    r"-----BEGIN [A-Z ]*PRIVATE KEY|(?-u:\b)(?:",
    // Not the ids in AWS's documentation, which end in EXAMPLE.
    r"A[KS]IA[A-Z2-7]{13}(?:[A-OQ-Z2-7][A-Z2-7]{2}|P[A-KM-Z2-7][A-Z2-7]|PL[A-DF-Z2-7])",
    r"|gh[pousr]_[A-Za-z0-9_.-]{36,}",
    r"|github_pat_[A-Za-z0-9_]{40,}|glpat-[A-Za-z0-9_-]{20,}|xox[abprs]-[0-9]+-[A-Za-z0-9-]{10,}",
    r"|[sr]k_live_[A-Za-z0-9]{20,}|sk-(?:ant|proj|svcacct)-[A-Za-z0-9_-]{30,}|AIza[A-Za-z0-9_-]{35}|npm_[A-Za-z0-9]{36})",
);

/// Likely credentials, which are worth hiding although they may be none. A group is the part to hide.
const LIKELY: [&str; 7] = [
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+|\bsk-[A-Za-z0-9]{32,}|\b[a-z]{2,10}_(?:live|prod|secret|sk)_[A-Za-z0-9]{16,}",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"://[^\s:/@]*:([^\s@/${}<>%][^\s@/{}]{2,})@",
    r"\b(?:Bearer|Basic) ([\w.~+/=-]{20,})",
    r#"(?i:secret|passw(?:or)?d|token|(?:api|access|private|account)[_-]?key)(?i:_?key)?["']?\s*(?::=|=>|[:=])\s*["']([^\s"'${}<>][^\s"'{}]{7,})["']"#,
    r"(?i:secret|passw(?:or)?d|token|(?:api|access|private|account)[_-]?key)(?i:_?key)?(?:=|: | = )([A-Za-z_+/!@#-]*[0-9][\w+/=!@#-]{7,}|[A-Za-z_+/!@#-]{7,}[0-9][\w+/=!@#-]*)(?:;|\s*$)",
    // The body of a private key, where the diff does not show its first line.
    r#"^[\s"']*([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)(?:\\n)?["',+\s]*$"#,
];

pub(crate) const MASK: &str = "[masked:";

#[expect(
    clippy::expect_used,
    reason = "the expression is a constant, which the tests compile"
)]
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    // A key that is written on one line goes whole.
    let key_on_one_line = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{20,})";
    let rules = [key_on_one_line, CREDENTIAL_PATTERN]
        .into_iter()
        .chain(LIKELY)
        .collect::<Vec<_>>()
        .join("|");
    RegexBuilder::new(&rules)
        .unicode(false)
        .build()
        .expect("a valid expression")
});

/// One line with its credentials hidden.
pub fn mask(line: &str) -> Cow<'_, str> {
    if !SECRET.is_match(line.as_bytes()) {
        return line.into();
    }
    let secrets = SECRET
        .captures_iter(line.as_bytes())
        .filter_map(|found| found.iter().flatten().last());
    hide(
        line,
        secrets
            .filter(|secret| !secret.as_bytes().starts_with(b"-----BEGIN"))
            .map(|secret| secret.range()),
    )
    .into()
}

/// Lines in a row with their credentials hidden, private keys that span lines among them.
pub fn mask_lines<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Cow<'a, str>> {
    let mut in_key = false;
    lines.map(move |line| {
        if line.contains("PRIVATE KEY") {
            in_key = line.contains("BEGIN") && !line.contains("END");
        } else if in_key {
            // Only what can be part of a key, or a comment that mentions one could hide the code after it.
            let body = line
                .trim_end_matches(['"', '\'', ',', '+', ' '])
                .trim_end_matches("\\n");
            let key = body.trim_start_matches(['"', '\'', ' ', '\t']);
            in_key = key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
            if in_key && !key.is_empty() {
                return hide(line, std::iter::once(body.len() - key.len()..body.len())).into();
            }
        }
        mask(line)
    })
}

/// Puts a mask in place of each range. Its tag tells one secret from another and is too short to give either away.
pub(crate) fn hide(line: &str, secrets: impl Iterator<Item = Range<usize>>) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for secret in secrets {
        let (Some(before), Some(text)) = (line.get(done..secret.start), line.get(secret.clone()))
        else {
            continue;
        };
        masked.extend([before, MASK, digest(text).split_at(3).0, "]"]);
        done = secret.end;
    }
    masked + line.get(done..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_hidden() {
        let secret = "Zx9Qm2Lp7Rt4Vw8Yb3Nc6Kd5Hf2Js7Ga4Ue9T";
        let forms = [
            "t = 'ghp_@'",
            "url = postgres://app:@@db/app",
            "  \"apiKey\": \"@\",",
            "DB_PASSWORD=@",
            "aws_secret_access_key = @",
            "Authorization: Bearer @",
            "k = \"-----BEGIN PRIVATE KEY-----\\n@\\n\"",
            "-----BEGIN RSA PRIVATE KEY-----\n  @==\n-----END RSA PRIVATE KEY-----",
        ];
        for form in forms {
            let masked: String = mask_lines(form.replacen('@', secret, 1).lines()).collect();
            assert!(
                masked.contains(MASK) && !masked.contains(secret),
                "{masked}"
            );
        }
    }

    #[test]
    fn code_about_credentials_stays_readable() {
        let code = "password = request.form['password']\ntoken = next_token(lexer)\nsecret: ${{ secrets.X }}\n\
                    url = f'postgres://{user}:{password}@db'\n# -----BEGIN PRIVATE KEY-----\nos.system(command)\nexit";
        assert!(mask_lines(code.lines()).eq(code.lines()));
    }
}
