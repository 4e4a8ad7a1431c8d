//! What is masked, and what stays readable. Keys are put together here from parts, so that no
//! scanner finds one in this file.
#![cfg(test)]

use std::sync::LazyLock;

use aicr_secrets::{CREDENTIAL_PATTERN, MASK, mask, mask_lines_in};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex::{Captures, Regex};

const LETTERS: &str = "Zx9Qm2Lp7Rt4Vw8Yb3Nc6Kd5Hf2Js7Ga4Ue9";
const HEX: &str = "9f3c1a7e5b2d8f4c6a0e9b3d7f1c5a28";
const BASE64: &str = "q7Lm/2Xc9Rt+4Vw8Yb3Nc6Kd5Hf2Js7Ga4Ue9TzB";

/// `«»` marks the key in each line. `%36` is that many random letters and digits.
const TOKENS: &[&str] = &[
    "«ghp_%36»",
    "«github_pat_%22_%59»",
    "«ghs_12_eyJ%A.%A.%A»",
    "«glpat-%20»",
    "«glpat-%36.01.1a2b3c4d5»",
    "«npm_%36»",
    "«hf_%34»",
    "«hvs.%24»",
    "«hvs.%95»",
    "«SG.%22.%43»",
    "«sk_live_%24»",
    "«sk_live_51%97»",
    "«sk-ant-api03-%93AA»",
    "«sk-proj-%74T3BlbkFJ%74»",
    "«xoxb-1234567890-1234567890-%24»",
    "«AIza%35»",
    "«dop_v1_%H%H»",
    "«dapi%H-2»",
    "«123456789:AA%33»",
    "MAILGUN_KEY «key-%H»",
    "AccountKey=«%86==»",
    r"a\n«ghp_%36»",
    "TOKEN_«ghp_%36»",
    "token%3D«ghp_%36»",
    "«ghp_%36» «npm_%36»",
    "«MIIEowIBAAKCAQEA%B»",
    "«MIIEvQIBADAN%B»",
    "«MHcCAQEEI%B»",
    "«b3BlbnNzaC1rZXktdjE%B»",
    "«LS0tLS1CRUdJTiBSU0EgUFJJ%B»",
    r"-----BEGIN PRIVATE KEY-----\n«%B»\n«%B»\n«Zx9Qm2L=»\n-----END PRIVATE KEY-----",
    "-----BEGIN EC PRIVATE KEY----- «%B» «%B» -----END EC PRIVATE KEY-----",
];

static ANY_MASK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[masked:...\]").unwrap());

fn filled(template: &str) -> String {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new("%([0-9]{2})").unwrap());
    let letters = |count: &Captures| -> String {
        let count = count[1].parse().unwrap();
        LETTERS.chars().cycle().take(count).collect()
    };
    COUNT
        .replace_all(template, letters)
        .replace('⏎', "\n")
        .replace("%P", "Summer2024!")
        .replace("%A", LETTERS)
        .replace("%H", HEX)
        .replace("%B", BASE64)
}

fn masked(path: &str, text: &str) -> String {
    let lines: Vec<_> = mask_lines_in(path, text.lines()).collect();
    lines.join("\n")
}

/// Describes how masking differs from what the marks in `template` ask for.
fn mistake(path: &str, template: &str) -> Option<String> {
    let marked = filled(template);
    let actual = masked(path, &marked.replace(['«', '»'], ""));
    let mut expected = String::new();
    for (index, piece) in marked.split(['«', '»']).enumerate() {
        if index % 2 == 0 {
            expected += piece;
        } else {
            expected += "[masked:TAG]";
        }
    }
    let is_right = ANY_MASK.replace_all(&actual, "[masked:TAG]") == expected
        && masked(path, &actual) == actual;
    if is_right {
        return None;
    }
    Some(format!("{path}: {template}\n    gave {actual}"))
}

#[track_caller]
fn check_cases(cases: &str) {
    let mut path = "";
    let mut mistakes = Vec::new();
    for line in cases.lines().skip_while(|line| line.starts_with('#')) {
        match line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            Some(name) => path = name,
            None => mistakes.extend(mistake(path, line)),
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn literal_secrets_are_masked_and_nothing_around_them() {
    check_cases(include_str!("secrets.txt"));
}

#[test]
fn code_stays_readable() {
    check_cases(include_str!("code.txt"));
}

#[test]
fn a_token_is_masked_and_fails_the_check() {
    let pattern = Regex::new(CREDENTIAL_PATTERN).unwrap();
    for token in TOKENS {
        let line = format!("send('{token}')");
        assert_eq!(mistake("a.py", &line), None);
        assert!(
            pattern.is_match(&filled(&line).replace(['«', '»'], "")),
            "{token}"
        );
    }
}

#[test]
fn headers_placeholders_and_public_keys_pass_the_check() {
    let pattern = Regex::new(CREDENTIAL_PATTERN).unwrap();
    let filler = "x".repeat(40);
    let lines = [
        "-----BEGIN RSA PRIVATE KEY-----".to_owned(),
        r"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----".to_owned(),
        format!(r"-----BEGIN PRIVATE KEY-----\n{filler}"),
        format!("ghp_{filler} glpat-{filler} sk_live_{filler} xoxb-1-2-{filler}"),
        format!("AKIA{0} AIza{0}", "X".repeat(16)),
        format!("AKIA{}", "IOSFODNN7EXAMPLE"),
        "sk-ant-api03-put-your-own-key-here-before-you-start".to_owned(),
        format!("MIIDdzCCAl+gAwIBAgIE{BASE64}"),
        format!("MIIBIjANBgkqhkiG9w0BAQEFAAOC{BASE64}"),
    ];
    for line in lines {
        assert!(!pattern.is_match(&line), "{line}");
    }
}

#[test]
fn code_and_words_after_a_vendors_prefix_pass_the_check() {
    let pattern = Regex::new(CREDENTIAL_PATTERN).unwrap();
    let lines = [
        "x = hvs.getSecretVersionsList()",
        "x = hvs.getSecretVersionsListAll()",
        "hvb.setBackgroundColor(c)",
        "npm_packageManagerInstallationDirectory = 1",
        "dapiStainIntensityThresholdValue = 3",
        "cache-key-%H s3://%H-us1",
        "sk-ant-api03-YourApiKeyGoesHere",
        "glpat-YourTokenHere1234 glpat-YOUR_TOKEN_GOES_HERE",
        "AIzaSyYOUR_API_KEY_HERE",
        "ghp_yourPersonalAccessTokenGoesHere",
        "npm_%35 npm_%37 ghp_%32xxxx ghp_%320000",
        "AccountKey=Eby%83==",
        "data:image/png;base64,%B/lQabBF%B",
    ];
    for line in lines {
        assert!(!pattern.is_match(&filled(line)), "{line}");
    }
}

/// Makes values of `length` characters from a `class` of a regular expression.
#[derive(Clone, Copy)]
struct Generator {
    class: &'static str,
    length: usize,
}

/// How many of 1,000 generated values are not masked whole where `§` stands.
fn leaks(path: &str, template: &str, generator: Generator) -> usize {
    let Generator { class, length } = generator;
    let class = Regex::new(class).unwrap();
    let mut alphabet: Vec<char> = (' '..='~').collect();
    alphabet.retain(|c| class.is_match(&c.to_string()));
    let values = proptest::collection::vec(proptest::sample::select(alphabet), length);
    let mut runner = TestRunner::deterministic();
    let mut leaks = 0;
    for _ in 0..1000 {
        let value = String::from_iter(values.new_tree(&mut runner).unwrap().current());
        let actual = masked(path, &template.replace('§', &value));
        if ANY_MASK.replace_all(&actual, "§") != template {
            println!("{value} gave {actual}");
            leaks += 1;
        }
    }
    leaks
}

#[test]
fn nearly_all_generated_secrets_are_masked_whatever_their_symbols() {
    let django = Generator {
        class: "[a-z0-9!@#$%^&*()_=+-]",
        length: 50,
    };
    let manager = Generator {
        class: "[A-Za-z0-9!@#$%^&*]",
        length: 16,
    };
    let terraform = Generator {
        class: r"[A-Za-z0-9!@#$%&*()_=+\[\]{}<>:?-]",
        length: 20,
    };
    let wordpress = Generator {
        class: r#"[ -~&&[^"'\\]]"#,
        length: 64,
    };
    let cases = [
        ("settings.py", "SECRET_KEY = '§'", django),
        (".env", "SECRET_KEY=§", django),
        ("a.py", r#"password = "§""#, manager),
        (".env", "DB_PASSWORD=§", manager),
        ("a.yml", "password: §", manager),
        ("a.json", r#""password": "§","#, terraform),
        ("wp-config.php", "define('AUTH_KEY', '§');", wordpress),
        ("wp-config.php", "define('NONCE_SALT', '§');", wordpress),
    ];
    for (path, template, generator) in cases {
        let count = leaks(path, template, generator);
        assert!(count <= 10, "{count} leaks from {template} in {path}");
    }
}

#[test]
fn the_body_of_a_key_is_masked_and_the_code_after_it_is_not() {
    let blocks = [
        "-----BEGIN PRIVATE KEY-----⏎«%B»⏎«Zx9Qm2L=»⏎-----END PRIVATE KEY-----⏎reboot",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----⏎Version: 2⏎⏎«%B»⏎exit",
        r#"k = "-----BEGIN PRIVATE KEY-----\n" +⏎  "«%B»\n" +⏎  "«%B»\n" + run(it)"#,
        "  «%BZx9Qm2Lp7Rt4Vw8Yb3Nc6Kd5»⏎  «Zx9Qm2L=»",
    ];
    for block in blocks {
        assert_eq!(mistake("a.py", block), None);
    }
}

#[test]
fn a_tag_tells_keys_apart_and_says_nothing_of_a_password() {
    let of = |value: &str| mask(&format!("password = '{value}'")).into_owned();
    assert_eq!(of("hunter2"), of("correct horse battery staple"));
    assert_ne!(of(LETTERS), of(HEX));
}

#[test]
fn an_enormous_line_is_masked_to_its_end() {
    let starts = [
        "token=",
        "pw:'",
        "eyJ-",
        "://a:b",
        "mysql ",
        "auth(a,",
        "BEGIN PRIVATE KEY ",
    ];
    for start in starts {
        let line = format!("{} ghp_{LETTERS}", start.repeat(30_000 / start.len()));
        assert!(!mask(&line).contains(LETTERS), "{start}");
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_name_or_header_hides_a_call_or_a_variable(
        before in "(password|API_KEY|token)( = |=|: | == )|'-----BEGIN PRIVATE KEY-----'(;|\n)",
        name in "[a-z]{3,8}[0-9]{0,2}(_[a-z]{2,8}[0-9]?){0,2}",
        after in r"|\(\)|\(arg2\)|\.[a-z]{4}2|\[0\]",
    ) {
        let code = format!("{before}{name}{after}");
        prop_assert!(!masked("a.py", &code).contains(MASK));
    }

    #[test]
    fn no_text_before_a_token_keeps_it_readable(before in r#"(pw|key|[ ="':<>$\\{é]|\PC){0,12}"#) {
        let line = format!("{before} ghp_{LETTERS}");
        prop_assert!(!mask(&line).contains(LETTERS));
    }
}

#[test]
fn a_token_with_a_sure_prefix_fails_the_check_at_any_length() {
    let check = Regex::new(CREDENTIAL_PATTERN).unwrap();
    for prefix in [
        "ghp_",
        "github_pat_",
        "glpat-",
        "sk-ant-api03-",
        "sk-proj-",
        "xoxb-12-",
    ] {
        let line = format!("token = '{prefix}{LETTERS}Ab5'");
        assert!(check.is_match(&line), "{line}");
    }
}
