//! Throwaway git repositories.

use std::path::{Path, PathBuf};
use std::{ffi::OsStr, fs, process::Command};

use tempfile::TempDir;

const GIT_CONFIG: &str = "\
[user]
name = Author
email = author@example.com
[protocol.file]
allow = always
[gc]
auto = 0
";

/// A command with a cleared environment, so that no real key, provider or configuration is used.
pub fn hermetic(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home)
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

/// A repository on branch `main`, with a home folder beside it.
pub struct TestRepo {
    folder: TempDir,
}

impl Default for TestRepo {
    fn default() -> Self {
        let repo = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        fs::create_dir(repo.path()).unwrap();
        fs::create_dir(repo.home()).unwrap();
        fs::write(repo.home().join(".gitconfig"), GIT_CONFIG).unwrap();
        repo.git("init -q -b main --template=");
        repo
    }
}

impl TestRepo {
    /// One commit with `files` on `main`, and then a new branch `topic`.
    pub fn with_base(files: &[(&str, &str)]) -> Self {
        let repo = Self::default();
        repo.commit(files);
        repo.git("checkout -q -b topic");
        repo
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("repo")
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes `files`, commits everything, and gives the commit's id.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        self.commit_as("Author <author@example.com>", files)
    }

    pub fn commit_as(&self, author: &str, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git("add -A");
        let author = format!("--author={author}");
        self.git_args(&["commit", "-q", "--allow-empty", "-m", "Change", &author]);
        self.git("rev-parse HEAD")
    }

    /// Runs git with arguments that hold no spaces.
    pub fn git(&self, args: &str) -> String {
        self.git_args(&args.split(' ').collect::<Vec<_>>())
    }

    pub fn git_args(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout)
            .trim_end_matches('\n')
            .to_owned()
    }

    /// A [`hermetic`] command that runs in this repository.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = hermetic(program, &self.home());
        command.current_dir(self.path());
        command
    }
}
