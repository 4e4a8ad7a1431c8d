//! Real changes that anyone can rebuild: the Python sources of two releases of a package.

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use anyhow::{Context, Result};

use crate::tools::{once, output};

/// A repository whose last commit is the change.
pub struct Workload {
    pub name: &'static str,
    pub repo: PathBuf,
}

pub fn all() -> Result<Vec<Workload>> {
    let releases = [
        ("small", "locust", ["2.32.0", "2.32.1"]),
        ("medium", "locust", ["2.32.1", "2.32.2"]),
        ("large", "mitmproxy", ["9.0.1", "10.1.0"]),
        ("huge", "sphinx", ["7.2.6", "7.3.0"]),
    ];
    let build = |(name, package, versions): (_, &str, [&str; 2])| {
        let folder = once(&format!("{package}-{}", versions.join("-")), |folder| {
            fs::create_dir(folder.join("repo"))?;
            git(&folder.join("repo"), "init -q -b main")?;
            versions.iter().try_for_each(|version| {
                commit_release(&folder.join("repo"), &format!("{package}=={version}"))
            })
        })?;
        Ok(Workload {
            name,
            repo: folder.join("repo"),
        })
    };
    releases.into_iter().map(build).collect()
}

fn commit_release(repo: &Path, requirement: &str) -> Result<()> {
    let downloads = tempfile::tempdir()?;
    let pip = "-m pip download --no-deps --only-binary=:all: --ignore-requires-python -d";
    output(
        Command::new("python3")
            .args(pip.split(' '))
            .arg(downloads.path())
            .arg(requirement),
    )?;
    let wheel = fs::read_dir(&downloads)?
        .next()
        .context("pip downloaded nothing")??
        .path();
    git(repo, "rm -rq --ignore-unmatch .")?;
    output(
        Command::new("python3")
            .args(["-m", "zipfile", "-e"])
            .arg(wheel)
            .arg(repo),
    )?;
    ["add -f *.py", "commit -qm Release", "clean -qfdx"]
        .iter()
        .try_for_each(|args| git(repo, args).map(drop))
}

pub fn git(repo: &Path, args: &str) -> Result<String> {
    let identity = [
        "-c",
        "user.name=Release",
        "-c",
        "user.email=release@example.com",
    ];
    output(
        aicr_testkit::hermetic("git", repo)
            .args(identity)
            .args(args.split(' '))
            .current_dir(repo),
    )
}
