//! Our hook definition, run by pre-commit itself.

use std::ffi::OsString;
use std::{env, fs, path::Path};

use aicr_testkit::TestRepo;

use crate::given;
use crate::stage::BINARY;
use crate::support::{Run, SETTINGS, root, run};

#[test]
fn a_commit_is_judged_by_what_it_holds() {
    let definition = fs::read_to_string(root().join(".pre-commit-hooks.yaml")).unwrap();
    let hooks = TestRepo::with_base(&[(".pre-commit-hooks.yaml", &definition)]);
    let config = format!(
        "repos: [{{repo: {}, rev: {}, hooks: [{{id: aicr}}]}}]",
        hooks.path().display(),
        hooks.git("rev-parse HEAD")
    );
    // Only the pattern is enabled, so no model is needed.
    let settings = SETTINGS.replace("\"Be good.\", enabled = true", "\"Be good.\"");
    let repo = TestRepo::with_base(&[
        ("aicr.toml", &settings),
        (".pre-commit-config.yaml", &config),
        ("a.py", "old\n"),
    ]);
    let installed = run(repo.command(given("PRE_COMMIT")).arg("install"));
    assert_eq!(installed.code, 0, "{}", installed.err);
    repo.write("a.py", "fine\n");
    repo.git("add a.py");
    repo.write("a.py", "fine\nBAD\n");

    let of_everything = commit(&repo, &["--all"]);
    assert_eq!(of_everything.code, 1, "{}", of_everything.err);
    assert!(
        of_everything.err.contains("a.py:2"),
        "{}",
        of_everything.err
    );

    let of_the_index = commit(&repo, &[]);
    assert_eq!(of_the_index.code, 0, "{}", of_the_index.err);
    assert_eq!(repo.git("show HEAD:a.py"), "fine");
}

fn commit(repo: &TestRepo, options: &[&str]) -> Run {
    let mut git = repo.command("git");
    git.args([
        "-c",
        "user.name=Author",
        "-c",
        "user.email=author@example.com",
    ])
    .args(["commit", "-m", "Change"])
    .args(options)
    .env("PATH", path_with_aicr());
    run(&mut git)
}

fn path_with_aicr() -> OsString {
    let mut folders = vec![Path::new(BINARY).parent().unwrap().to_owned()];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    env::join_paths(folders).unwrap()
}
