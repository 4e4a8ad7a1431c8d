//! Secrets that have no name, and are known by their place in an address, a header or a command.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;

use crate::expression::{Expression, part};
use crate::names::Strength;
use crate::values::is_secret;

struct Place {
    /// The expression is tried, and compiled, only for a line that holds one of these.
    hints: &'static [&'static str],
    /// The last group that matches is the value.
    expression: Expression,
    strength: Strength,
}

/// An expression for what leads up to an argument of a command, which may be in quotes.
macro_rules! argument_after {
    ($lead:literal) => {
        Expression::new(concat!(
            $lead,
            r#" (?: '([^']+)' | "([^"]+)" | ([^\s"'`;&|<>)\\-][^\s"'`;&|<>)\\]*) )"#
        ))
    };
}

static PLACES: [Place; 18] = [
    // `scheme://user:password@host`
    Place {
        hints: &["://"],
        expression: Expression::new(
            r#":// [^\s:/"'`\[]* : ([^\s/"'`]+ | [A-Za-z][\w+/=]+) @ [\w\[$\{%<(/]"#,
        ),
        strength: Strength::Password,
    },
    // `scheme://key@host`, and webhooks, whose address is their secret.
    Place {
        hints: &["://"],
        expression: Expression::new(
            r":// ([\w-]{16,}) (?::[\w-]*)? @
            | (?i: hooks? (?:\.[a-z.]+)? ) / (?:[\w-]{1,15}/)* ([\w-]{16,})
            | [?&] (?:code|appid) = ([\w%/+=-]{20,})",
        ),
        strength: Strength::Faint,
    },
    // Go's MySQL driver, and Oracle's.
    Place {
        hints: &["@tcp(", "@unix(", "oracle:", "sqlplus"],
        expression: Expression::new(
            r#"\w : ([^\s:"'`]+) @ (?:tcp|unix) \( | (?: thin: | sqlplus\s+ ) \w+ / ([^\s"'`]+) @"#,
        ),
        strength: Strength::Password,
    },
    // A line of `.pgpass`.
    Place {
        hints: &[":543", ":6432:", ":*:"],
        expression: Expression::new(
            r"^ [\w.*-]+ : (?:[0-9]+|\*) : [\w*-]+ : [\w.@*-]+ : (\S+) \s* $",
        ),
        strength: Strength::Password,
    },
    // An entry of `.netrc`.
    Place {
        hints: &[" login "],
        expression: argument_after!(
            r"\b (?:machine\s+\S+|default) \s+ login \s+ \S+ \s+ password \s+"
        ),
        strength: Strength::Password,
    },
    // `user:password` on its way into a header, and Java's way to pass a password.
    Place {
        hints: &["btoa(", "b64encode(", "Buffer.from(", ".toCharArray()"],
        expression: Expression::new(
            r#"(?: btoa | b64encode | Buffer\.from ) \( b? ["'] [\w.@-]+ : ([^\s"'/]+) ["']
            | , \s* " ([^\s"]+) " \.toCharArray\(\)"#,
        ),
        strength: Strength::Likely,
    },
    // HTTP's schemes of authorization.
    Place {
        hints: &["Bearer ", "bearer ", "Basic ", "uthorization"],
        expression: Expression::new(
            r#"(?i) (?: \b bearer | ["'=:] \s* basic
            | authorization \W{1,6} (?: basic | token | (?:api-?)?key | bot | ssws | splunk ) )
            \ ([\w.~+/:|!@\#-]{8,}=*) (?: $ | [\s"'`,;\\<] )"#,
        ),
        strength: Strength::Likely,
    },
    // The private part of a JSON Web Key.
    Place {
        hints: &[
            r#""d":"#, r#""k":"#, r#""p":"#, r#""q":"#, r#""dp":"#, r#""dq":"#, r#""qi":"#,
        ],
        expression: Expression::new(r#""(?:[dkpq]|d[pq]|qi)": \s* "([\w-]{40,})""#),
        strength: Strength::Faint,
    },
    // SQL.
    Place {
        hints: &["IDENTIFIED", "identified"],
        expression: Expression::new(
            r#"(?i: identified \s+ (?: with \s+ \w+ \s+ )? by ) \s+ (?: '([^']+)' | "([^"]+)" )
            | IDENTIFIED \ BY \s+ ([\w\#$]+)"#,
        ),
        strength: Strength::Password,
    },
    Place {
        hints: &["PASSWORD '", "password '"],
        expression: Expression::new(r"(?i) \b (?:user|role) \s [\w\s]* password \s '([^']+)'"),
        strength: Strength::Password,
    },
    // Commands.
    Place {
        hints: &["curl", "-u ", "--user"],
        expression: Expression::new(
            r#"(?: \b curl \b [^|;&]*? | ^ ) \s (?:-u|--user|--proxy-user) [\s=]*
            (?: ' [^\s:']* : ([^\s']+) | "? [^\s:]* : ([^\s"'`;&|<>\\]+) )"#,
        ),
        strength: Strength::Password,
    },
    Place {
        hints: &["mysql", "mariadb"],
        expression: argument_after!(r"\b (?:mysql|mariadb) \w* \s (?:[^|;&]*?\s)? -p"),
        strength: Strength::Password,
    },
    Place {
        hints: &["sshpass", " login ", "mongo"],
        expression: argument_after!(
            r"\b (?: sshpass | (?:docker|podman|az|oc|cf|registry) \s login
                   | mongo(?:sh|dump|restore)? )
            \s (?: [^|;&]*? \s )?? -p \s*"
        ),
        strength: Strength::Password,
    },
    Place {
        hints: &["redis-cli", "sqlcmd", "ldap", "htpasswd", "pass:"],
        expression: argument_after!(
            r"(?: \b redis-cli \s (?:[^|;&]*?\s)? -a \s+ | \b sqlcmd \s (?:[^|;&]*?\s)? -P \s*
                | \b ldap[a-z]+ \s (?:[^|;&]*?\s)? -w \s+ | -pass(?:in|out|word)? \s+ pass:
                | \b htpasswd \s+ -[a-zA-Z]*b[a-zA-Z]* \s+ [^\s|;&]+ \s+ [\w.@-]+ \s+ )"
        ),
        strength: Strength::Password,
    },
    Place {
        hints: &["chpasswd", "--password-stdin", "sudo -S"],
        expression: Expression::new(
            r#"\b echo \s+ ["']? (?:\w+:)? ([^\s"'|;&]+) ["']? \s* \| \s*
            (?: (?:sudo\s+)? chpasswd | sudo\ -S | \w+\ login )"#,
        ),
        strength: Strength::Password,
    },
    Place {
        hints: &["ConvertTo-SecureString"],
        expression: Expression::new(r#"SecureString \s+ (?:-String\s+)? ["'] ([^"']+) ["']"#),
        strength: Strength::Password,
    },
    // Calls that take a user and then a password.
    Place {
        hints: &[
            "Auth",
            "auth",
            "Credential",
            "ogin(",
            "onnect",
            "mysqli",
            "PDO(",
        ],
        expression: Expression::new(
            r#"(?: (?: (?:Basic|Digest|Password)Auth\w* | basic_?[aA]uth
                     | Credentials? | [lL]ogin ) \(
                 | \b auth \s* [=:] \s* [(\[]
                 | (?: getConnection | mysqli?_connect | mysqli | PDO ) \( [^,()]+ , \s* )
            [^,()]+ , \s* (?: "([^"]+)" | '([^']+)' )"#,
        ),
        strength: Strength::Password,
    },
    // The keys of ciphers and signatures.
    Place {
        hints: &["jwt.", "Hmac(", "hmac.", "Fernet(", "SecretKeySpec("],
        expression: Expression::new(
            r#"(?: (?: jwt\.(?:sign|verify|encode|decode) | createHmac ) \(
                   (?: \{[^{}]*\} | [^,(){}]+ ) , \s*
                 | (?: hmac\.new | Fernet | SecretKeySpec ) \( )
            b? ["'] ([^"']+) ["']"#,
        ),
        strength: Strength::Secret,
    },
];

/// One search that rules out nearly every line.
#[expect(clippy::expect_used, reason = "the hints are a few short constants")]
static ANY_HINT: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(PLACES.iter().flat_map(|place| place.hints)).expect("a small automaton")
});

pub(crate) fn find(line: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !ANY_HINT.is_match(line) {
        return found;
    }
    for place in &PLACES {
        if !place.hints.iter().any(|hint| line.contains(hint)) {
            continue;
        }
        for value in place.expression.groups(line) {
            if is_secret(part(line, value.clone()), place.strength) {
                found.push(value);
            }
        }
    }
    found
}
