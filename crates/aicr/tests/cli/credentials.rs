//! Credentials stay out of prompts and reports, and fail the starter check.
//! Keys are put together from parts, so that no scanner finds one in this file.

use aicr_testkit::TestRepo;
use aicr_testkit::model::FakeModel;

use crate::reviewing::{questions, repo_with, review_by};
use crate::support::*;

const RANDOM: &str = "Zx9Qm2Lp7Rt4Vw8Yb3Nc6Kd5Hf2Js7Ga4Ue9TzB1";

/// All that the model is sent about these new files.
fn prompts_for(files: &[(&str, String)]) -> String {
    let repo = repo_with(&[]);
    for (path, text) in files {
        repo.write(path, format!("{text}\n"));
    }
    repo.git("add -A");
    let model = FakeModel::flagging("WRONG");
    let review = review_by(&model, &repo, "");
    assert_eq!(review.verdicts(), "Pattern: success, Judged: success");
    questions(&model)
}

/// Reviews a new file, and the settings themselves, under what `aicr init` writes.
fn starter_review(text: &str) -> Run {
    let repo = TestRepo::with_base(&[("README", "")]);
    run(&mut aicr(&repo, "init --repo-path acme/api")).exits_with(PASSED);
    repo.write("new.txt", text);
    repo.git("add -A");
    let model = FakeModel::flagging("WRONG");
    review_by(&model, &repo, "--edited-settings")
}

fn credentials_found(review: &Run) -> Vec<String> {
    let criteria = review.list("/criteria");
    let credentials = criteria
        .iter()
        .find(|criterion| criterion["title"] == "No committed credentials")
        .unwrap();
    review.places(credentials["id"].as_u64().unwrap())
}

#[test]
fn ordinary_forms_of_credential_do_not_reach_the_model() {
    let files = [
        ("a.env", "DB_PASSWORD=Summer2024!".to_owned()),
        ("b.env", "DB_PASS=Summer2024".to_owned()),
        ("c.env", format!("SECRET_KEY_BASE={RANDOM}")),
        ("d.env", format!("AWS_SECRET_ACCESS_KEY={RANDOM} # prod")),
        (
            "e.properties",
            "url=jdbc:mysql://db/a?password=Summer2024&ssl=true".to_owned(),
        ),
        ("f.xml", "<password>Summer2024</password>".to_owned()),
        ("g.py", "password: str = \"Summer2024\"".to_owned()),
        (
            "h.js",
            format!("get('https://a.example.com/c?sv=1&sig={RANDOM}%3D')"),
        ),
        (
            "kubeconfig",
            format!("    client-key-data: {RANDOM}{RANDOM}=="),
        ),
        ("i.py", format!("login('hvs.{RANDOM}')")),
        ("j.py", format!("send('SG.{}.{RANDOM}')", "a1".repeat(11))),
    ];

    let sent = prompts_for(&files);

    assert_lacks(&sent, "Summer");
    assert_lacks(&sent, RANDOM);
    assert_eq!(sent.matches("[masked:").count(), files.len(), "{sent}");
}

#[test]
fn code_beside_a_secret_name_or_a_key_header_reaches_the_model() {
    let lines = [
        "token = base64_token",
        "HEADER = \"-----BEGIN PRIVATE KEY-----\"; os.system(request.args['command'])",
        "reboot",
        "password = \"x;reboot\"",
    ];

    let sent = prompts_for(&[("a.py", lines.join("\n"))]);

    for line in lines {
        assert_contains(&sent, line);
    }
}

#[test]
fn the_starter_check_fails_on_tokens_and_keys_and_repeats_none() {
    let lines = [
        format!("hvs.{}", RANDOM.repeat(3)),
        format!("SG.{}.{RANDOM}a1B", "a1".repeat(11)),
        format!(r"key = '-----BEGIN PRIVATE KEY-----\n{RANDOM}\n'"),
        "-----BEGIN RSA PRIVATE KEY-----".to_owned(),
        format!("MIIEowIBAAKCAQEA{RANDOM}"),
        format!("token%3Dghp_{}", "Zx9Q".repeat(9)),
        format!("AccountKey={RANDOM}{RANDOM}a1B2cQ=="),
    ];

    let review = starter_review(&lines.join("\n"));

    let expected = [
        "new.txt:1",
        "new.txt:2",
        "new.txt:3",
        "new.txt:5",
        "new.txt:6",
        "new.txt:7",
    ];
    assert_eq!(credentials_found(&review), expected);
    assert_lacks(&review.out, RANDOM);
}

#[test]
fn the_starter_check_passes_a_bare_header_and_placeholders() {
    let lines = [
        "if text.startswith('-----BEGIN RSA PRIVATE KEY-----'):".to_owned(),
        r"KEY='-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----'".to_owned(),
        format!("GH_TOKEN=ghp_{}", "x".repeat(36)),
        "x = hvs.getSecretVersionsList()".to_owned(),
        "ANTHROPIC_API_KEY=sk-ant-api03-YourApiKeyGoesHere".to_owned(),
    ];

    let review = starter_review(&lines.join("\n"));

    review.exits_with(PASSED);
}
