//! Who is suggested as a reviewer.

use crate::*;

/// A branch that edits one line of code which has since been formatted, moved and touched by a bot.
fn repo_with_a_noisy_history() -> TestRepo {
    let code: String = (0..30)
        .map(|n| format!("a_long_enough_statement_{n} = compute_the_value({n}, 'x')\n"))
        .collect();
    let repo = TestRepo::default();
    repo.commit_as(
        "Old Name <old@example.com>",
        &[("first.py", &format!("{code}{}", filler(60)))],
    );
    let code = code.replace('\'', "\"");
    let formatting = repo.commit_as(
        "Formatter <formatter@example.com>",
        &[("first.py", &format!("{code}{}", filler(60)))],
    );
    repo.commit_as(
        "Mover <mover@example.com>",
        &[("first.py", &filler(60)), ("a.py", &code)],
    );
    let code = code.replace(" = ", "   =   ");
    repo.commit_as("Spacer <spacer@example.com>", &[("a.py", &code)]);
    let code = code.replace("(9,", "(90,");
    repo.commit_as(
        "dependabot[bot] <1+dependabot[bot]@example.com>",
        &[("a.py", &code)],
    );
    let code = code.replace("(11,", "(110,");
    repo.commit_as("Neighbour <neighbour@example.com>", &[("a.py", &code)]);
    repo.commit_as("Locker <locker@example.com>", &[("Cargo.lock", "1\n")]);
    let code = code.replace("(12,", "(120,");
    let ignored = format!(
        "# Formatting\n{formatting}\nnot a commit\n{}\n",
        "1".repeat(40)
    );
    repo.commit(&[
        ("a.py", &code),
        (".git-blame-ignore-revs", &ignored),
        (".mailmap", "Owner <owner@example.com> <old@example.com>\n"),
    ]);
    repo.git("config blame.ignoreRevsFile missing");
    repo.git("checkout -q -b topic");
    repo.commit(&[
        ("a.py", &code.replace("(10,", "(100,")),
        ("Cargo.lock", "2\n"),
        (".mailmap", ""),
    ]);
    repo
}

#[tokio::test]
async fn blame_sees_through_noise_to_the_people_who_wrote_the_code() {
    let repo = repo_with_a_noisy_history();
    let options = Options {
        suggest_reviewers: true,
        ..Options::new(Err("no model".into()))
    };
    let review = aicr_agent::review(&change_of(&repo).await, &criteria(1), &options).await;
    let suggested: Vec<_> = review
        .suggested_reviewers
        .iter()
        .map(|r| format!("{} <{}> {}", r.name, r.email, r.reason))
        .collect();
    let expected = [
        "Owner <owner@example.com> wrote 1 of the changed lines and 9 near them, in `a.py`",
        "Neighbour <neighbour@example.com> wrote 1 line near the change, in `a.py`",
    ];
    assert_eq!(suggested, expected);
}
