//! Which names announce a secret.

use std::ops::Range;

use crate::expression::{Expression, end_of_run, part};

/// How surely a name announces a secret, and so how little its value has to look like one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// `key` or `sig`. The value has to be random.
    Faint,
    /// `token`, which parsers have too. The value has to be more than words.
    Likely,
    /// `client_secret` or `api_key`.
    Secret,
    /// People choose these, so a short word will do.
    Password,
}

pub(crate) struct Name {
    pub range: Range<usize>,
    pub strength: Strength,
}

/// Every name that [`strength`] knows holds one of these.
static HINT: Expression = Expression::new(
    r"(?i) pass | pw | secret | token | key | auth | cred | sig | salt | pepper | sess | psk
    | mnemonic | phrase | bearer | _pat | pin | sid | hmac | jwt | dockerc | login | api",
);

/// Last words that say how a value is kept, and not what it is.
const FORMS: &[&str] = &[
    "value",
    "val",
    "string",
    "str",
    "text",
    "data",
    "base",
    "b",
    "hex",
    "bytes",
    "raw",
    "plain",
    "hash",
    "encoded",
    "prod",
    "production",
    "staging",
    "dev",
    "test",
    "live",
    "default",
    "old",
    "new",
    "v",
    "confirmation",
];

/// Last words of a name that is about a secret, and holds none.
const PROPERTIES: &[&str] = &[
    "file",
    "path",
    "dir",
    "name",
    "url",
    "uri",
    "endpoint",
    "id",
    "arn",
    "ref",
    "type",
    "version",
    "length",
    "size",
    "header",
    "field",
    "env",
    "var",
    "prefix",
    "pattern",
    "regex",
    "chars",
    "algorithm",
    "hasher",
    "encoding",
    "encryption",
    "method",
    "format",
    "ttl",
    "expiry",
    "lifetime",
    "timeout",
    "at",
    "address",
    "stdin",
    "email",
    "user",
    "username",
];

/// What a key is for, if it is a secret one.
const KEY_USES: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "priv",
    "account",
    "auth",
    "app",
    "application",
    "client",
    "consumer",
    "master",
    "encryption",
    "encrypt",
    "signing",
    "license",
    "licence",
    "subscription",
    "shared",
    "preshared",
    "admin",
    "service",
    "role",
    "deploy",
    "jwt",
    "hmac",
    "aes",
    "crypto",
    "webhook",
];

/// What a token is for, if it is no parser's.
const TOKEN_USES: &[&str] = &[
    "api", "access", "auth", "oauth", "refresh", "bearer", "bot", "secret", "private", "session",
    "security", "admin", "vault", "github", "gitlab", "slack", "deploy", "root",
];

/// Endings that always mean a password.
const PASSWORDS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pwd",
    "rootpw",
    "bindpw",
];

/// Words before `pass` that make it no password.
const OTHER_PASSES: &[&str] = &[
    "by", "com", "sur", "over", "under", "encom", "tres", "low", "high", "band", "render", "sub",
    "multi", "single", "first", "second", "proxy", "fastcgi", "uwsgi", "ask", "get",
];

/// The secret-sounding names in a line, from left to right.
pub(crate) fn find(line: &str) -> impl Iterator<Item = Name> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let hint = HINT.find_at(line, position)?;
            let before = part(line, position..hint.start).bytes().rev();
            let start = hint.start - before.take_while(|byte| is_name_byte(*byte)).count();
            position = end_of_run(line, hint.end, is_name_byte);
            if let Some(strength) = strength(part(line, start..position)) {
                return Some(Name {
                    range: start..position,
                    strength,
                });
            }
        }
    })
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

pub(crate) fn strength(name: &str) -> Option<Strength> {
    let name = name.trim_end_matches(".equals");
    strength_of_ending(name).or_else(|| strength_of_middle(name))
}

/// For names such as `DB_PASSWORD_READONLY`, which go on to say whose secret it is.
fn strength_of_middle(name: &str) -> Option<Strength> {
    let words = words(name);
    if PROPERTIES.contains(&words.last()?.as_str()) {
        return None;
    }
    let has = |word: &str| words.iter().any(|other| other == word);
    // In `password.strip` the last word is a method.
    let is_path = name.contains('.');
    if !is_path && (has("password") || has("passwd") || has("secret")) {
        return Some(Strength::Likely);
    }
    let has_key = has("key") && KEY_USES.iter().any(|word| has(word));
    let is_variable = is_variable_name(name) && (has("token") || has("api"));
    (has_key || is_variable || has("password") || has("apikey")).then_some(Strength::Faint)
}

fn strength_of_ending(name: &str) -> Option<Strength> {
    let mut words = words(name);
    while words.last().is_some_and(|word| FORMS.contains(&&**word)) {
        words.pop();
    }
    let last = words.pop()?;
    let previous = words.pop().unwrap_or_default();
    // `apikey` reads like `api_key`.
    let word_before = |ending: &str| match last.strip_suffix(ending)? {
        "" => Some(previous.as_str()),
        start => Some(start),
    };
    let is_constant = is_variable_name(name);

    if PASSWORDS.iter().any(|ending| last.ends_with(ending)) {
        return Some(Strength::Password);
    }
    if let Some(before) = word_before("pass") {
        return match before {
            "" if !is_constant => Some(Strength::Secret),
            _ if OTHER_PASSES.contains(&before) => None,
            _ => Some(Strength::Password),
        };
    }
    if let Some(before) = word_before("secret") {
        // Helm charts and Kubernetes refer to a stored secret by its name.
        let is_reference = ["existing", "pull", "tls"].contains(&before);
        return if is_reference {
            None
        } else {
            Some(Strength::Secret)
        };
    }
    if let Some(before) = word_before("token") {
        let is_secret = is_constant || TOKEN_USES.contains(&before);
        return Some(if is_secret {
            Strength::Secret
        } else {
            Strength::Likely
        });
    }
    if let Some(before) = word_before("key") {
        return match before {
            "public" | "pub" | "publishable" | "cache" | "idempotency" | "socket" => None,
            _ if KEY_USES.contains(&before) => Some(Strength::Secret),
            _ if is_constant => Some(Strength::Likely),
            _ => Some(Strength::Faint),
        };
    }
    strength_of_other_words(&previous, &last, is_constant)
}

/// For a name that ends in these two words, of which the `last` is none of the usual ones.
fn strength_of_other_words(previous: &str, last: &str, is_constant: bool) -> Option<Strength> {
    match (previous, last) {
        (purpose, "keys") if KEY_USES.contains(&purpose) => Some(Strength::Likely),
        (purpose, "tokens") if TOKEN_USES.contains(&purpose) => Some(Strength::Likely),
        (_, "pw" | "psk" | "mnemonic" | "masterauth" | "authtok") => Some(Strength::Password),
        ("seed" | "recovery" | "pass" | "secret", "phrase") => Some(Strength::Password),
        (_, "pin") if is_constant => Some(Strength::Password),
        (_, "auth" | "authorization" | "credential" | "credentials" | "creds" | "bearer")
        | (_, "passwords" | "secrets" | "pepper" | "salt" | "pat" | "jwt") => {
            Some(Strength::Likely)
        }
        (_, "sig" | "signature" | "signing" | "keys" | "tokens" | "hmac" | "dockerconfigjson")
        | (_, "session" | "sessionid" | "jsessionid" | "phpsessid" | "sid" | "login")
        | ("session" | "key", "id") => Some(Strength::Faint),
        _ => None,
    }
}

/// Whether a value names the secret again and is not the secret: `ACCESS_TOKEN = "access_token"`,
/// `"password": "password_hash"` or `password="form.password"`.
pub(crate) fn refers_to(value: &str, name: &str) -> bool {
    const STORED: &[&str] = &["hash", "hashed", "digest", "encrypted", "column"];
    if value.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let field = match value.split_once('.') {
        Some((_owner, field)) => field,
        None => value,
    };
    let mut field_words = words(field);
    field_words.retain(|word| !STORED.contains(&word.as_str()));
    !field_words.is_empty() && words(name).ends_with(&field_words)
}

/// Whether it is written like an environment variable.
pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.contains(|c: char| c.is_lowercase() || c == '.' || c == '-')
}

/// The words of a name in lower case, without digits and punctuation.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_alphabetic() {
            if !previous.is_alphabetic() || (previous.is_lowercase() && letter.is_uppercase()) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.push(letter.to_ascii_lowercase());
            }
        }
        previous = letter;
    }
    words
}
