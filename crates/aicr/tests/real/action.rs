//! The script with which the GitHub Action installs aicr, with a folder standing in for GitHub.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use aicr_testkit::TestRepo;

use crate::support::*;

/// Stands in for `gh release download`, and serves only those who show the token.
const GH: &str = "#!/bin/sh\n[ \"$GH_TOKEN\" = secret ] && cp \"$HOME\"/release/* .\n";

/// A runner, whose home folder holds a private release.
fn runner() -> TestRepo {
    let runner = TestRepo::default();
    runner.write("../home/bin/gh", GH);
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(runner.home().join("bin/gh"), executable).unwrap();
    runner.write("../home/release/aicr", "released");
    let pack = "cd \"$HOME/release\"; archive=aicr-$(uname -s)-$(uname -m).tar.gz; \
                tar -czf $archive aicr && rm aicr && shasum -a 256 $archive >$archive.sha256";
    assert_eq!(run(runner.command("sh").args(["-c", pack])).code, 0);
    runner
}

fn download(runner: &TestRepo) -> Command {
    let home = runner.home();
    let path = format!("{}/bin:{}", home.display(), std::env::var("PATH").unwrap());
    let mut command = runner.command(root().join(".github/install.sh"));
    command
        .arg("download")
        .env("PATH", path)
        .env("SOURCE", "acme/aicr")
        .env("GITHUB_SERVER_URL", "http://127.0.0.1")
        .env("AICR_RELEASES", format!("file://{}/none", home.display()))
        .env("RUNNER_TEMP", &home)
        .env("GITHUB_PATH", home.join("path"))
        .env("GITHUB_OUTPUT", home.join("output"));
    command
}

#[test]
fn a_private_release_is_downloaded_with_its_token() {
    let runner = runner();
    let run = run(download(&runner).env("RELEASE_TOKEN", "secret"));
    assert_eq!(run.code, 0, "{}", run.err);

    let installed = runner.home().join("aicr-install/bin/aicr");
    assert_eq!(fs::read_to_string(installed).unwrap(), "released");
    assert!(!runner.home().join("output").exists(), "nothing is built");
}

#[test]
fn with_no_release_every_job_asks_the_cache_for_the_same_build() {
    let key = || {
        let runner = runner();
        assert_eq!(run(&mut download(&runner)).code, 0);
        fs::read_to_string(runner.home().join("output")).unwrap()
    };
    let first = key();
    assert!(first.starts_with("build-key=build-of-aicr-"), "{first}");
    assert_eq!(key(), first);
}
