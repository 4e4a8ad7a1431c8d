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
    Ok(vec![
        Workload::between_releases("small", "locust", ["2.32.0", "2.32.1"])?,
        Workload::between_releases("medium", "locust", ["2.32.1", "2.32.2"])?,
        Workload::between_releases("large", "mitmproxy", ["9.0.1", "10.1.0"])?,
        Workload::between_releases("huge", "sphinx", ["7.2.6", "7.3.0"])?,
    ])
}

impl Workload {
    fn between_releases(name: &'static str, package: &str, versions: [&str; 2]) -> Result<Self> {
        let folder = once(&format!("{package}-{}", versions.join("-")), |folder| {
            let repo = folder.join("repo");
            fs::create_dir(&repo)?;
            git(&repo, "init -q -b main")?;
            for version in versions {
                commit_release(&repo, &format!("{package}=={version}"))?;
            }
            Ok(())
        })?;
        let repo = folder.join("repo");
        Ok(Self { name, repo })
    }
}

fn commit_release(repo: &Path, requirement: &str) -> Result<()> {
    let downloads = tempfile::tempdir()?;
    let mut download = python("pip download --no-deps --only-binary=:all:");
    download.args(["--ignore-requires-python", "-d"]);
    output(download.arg(downloads.path()).arg(requirement))?;
    let wheel = fs::read_dir(&downloads)?.next();
    let wheel = wheel.context("pip downloaded nothing")??.path();

    git(repo, "rm -rq --ignore-unmatch .")?;
    output(python("zipfile -e").arg(wheel).arg(repo))?;
    git(repo, "add -f *.py")?;
    git(repo, "commit -qm Release")?;
    git(repo, "clean -qfdx")?;
    Ok(())
}

fn python(module_and_args: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg("-m").args(module_and_args.split(' '));
    command
}

/// The diff of the last commit.
pub fn last_change(repo: &Path) -> Result<String> {
    git(repo, "diff -M HEAD~1 HEAD")
}

pub fn git(repo: &Path, args: &str) -> Result<String> {
    let mut command = aicr_testkit::hermetic("git", repo);
    command
        .args(["-c", "user.name=Release"])
        .args(["-c", "user.email=release@example.com"])
        .args(args.split(' '))
        .current_dir(repo);
    output(&mut command)
}
