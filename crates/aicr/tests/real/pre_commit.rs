//! Our hook definition, run by pre-commit itself.

use std::{env, fs, path::Path};

use aicr_testkit::TestRepo;

use crate::{given, stage::BINARY, support::*};

#[test]
fn a_commit_is_judged_by_what_it_holds() {
    let definition = fs::read_to_string(root().join(".pre-commit-hooks.yaml")).unwrap();
    let hooks = TestRepo::with_base(&[(".pre-commit-hooks.yaml", &definition)]);
    let config = format!(
        "repos: [{{repo: {}, rev: {}, hooks: [{{id: aicr}}]}}]",
        hooks.path().display(),
        hooks.git("rev-parse HEAD")
    );
    let settings = SETTINGS.replace("\"Be good.\", enabled = true", "\"Be good.\"");
    let repo = TestRepo::with_base(&[
        ("aicr.toml", &settings),
        (".pre-commit-config.yaml", &config),
        ("a.py", "old\n"),
    ]);
    assert_eq!(
        run(repo.command(given("PRE_COMMIT")).arg("install")).code,
        0
    );

    let others = env::var_os("PATH").unwrap();
    let path = env::join_paths(
        Path::new(BINARY)
            .parent()
            .map(Path::to_owned)
            .into_iter()
            .chain(env::split_paths(&others)),
    )
    .unwrap();
    let commit = |args: &str| {
        let identity = "-c user.name=Author -c user.email=author@example.com commit -m Change";
        run(repo
            .command("git")
            .args(identity.split(' ').chain(args.split_whitespace()))
            .env("PATH", &path))
    };
    repo.write("a.py", "fine\n");
    repo.git("add a.py");
    repo.write("a.py", "fine\nBAD\n");
    let refused = commit("--all");
    assert!(
        refused.code == 1 && refused.err.contains("a.py:2"),
        "{}",
        refused.err
    );
    assert_eq!(
        (commit("").code, repo.git("show HEAD:a.py")),
        (0, "fine".to_owned())
    );
}
