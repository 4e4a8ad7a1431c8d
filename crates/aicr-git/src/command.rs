//! Runs git.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use futures_util::future::BoxFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::GitError;

/// Configuration that even plumbing commands obey. Git hands it on to the programs that it starts.
const OVERRIDES: [&str; 10] = [
    "core.quotePath=true",
    "core.attributesFile=/dev/null",
    "core.hooksPath=/dev/null",
    // Empty, since git 2.34 would take `false` for a program's name.
    "core.fsmonitor=",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "i18n.logOutputEncoding=UTF-8",
    "maintenance.auto=false",
];
const VARIABLES: [(&str, &str); 5] = [
    ("LC_ALL", "C"),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    // Or else `git add` would rewrite the index of each submodule.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
const IGNORED_VARIABLES: [&str; 7] = [
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_ATTR_SOURCE",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
];
/// In a hook, these point into the user's repository.
const LOCATION_VARIABLES: [&str; 8] = [
    "GIT_COMMON_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// The installed version, such as `git version 2.39.5`, if it is new enough.
pub async fn version() -> Result<String, GitError> {
    let version = Git::new(Path::new("."), ["version"]).text().await?;
    let numbers: Vec<u32> = version
        .split([' ', '.'])
        .filter_map(|part| part.parse().ok())
        .collect();
    if numbers < vec![2, 34] {
        Err(GitError::TooOld(version))
    } else {
        Ok(version)
    }
}

pub(crate) struct Git {
    command: Command,
    folder: PathBuf,
    name: String,
    input: Vec<u8>,
    is_strict: bool,
    failure_mark: Option<PathBuf>,
}

/// How a command ended.
pub(crate) struct Ended {
    pub output: Vec<u8>,
    pub message: String,
    pub code: Option<i32>,
    /// Git was stopped, because its output reached the limit.
    pub is_cut: bool,
    name: String,
    failure_mark: Option<PathBuf>,
}

impl Git {
    pub fn new<'a>(folder: &Path, args: impl IntoIterator<Item = &'a str>) -> Self {
        let args: Vec<&str> = args.into_iter().collect();
        let is_name = |arg: &&str| !arg.starts_with('-') && !arg.contains('=');
        let name = args.iter().copied().find(is_name).unwrap_or_default();
        let mut command = Command::new("git");
        for setting in OVERRIDES {
            command.args(["-c", setting]);
        }
        for variable in IGNORED_VARIABLES {
            command.env_remove(variable);
        }
        command
            .args(&args)
            .envs(VARIABLES)
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        Self {
            command,
            folder: folder.to_owned(),
            name: name.to_owned(),
            input: vec![],
            is_strict: false,
            failure_mark: None,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs in a repository that we made, and touches no part of another.
    pub fn in_our_repository(mut self, git_dir: &Path) -> Self {
        for variable in LOCATION_VARIABLES {
            self.command.env_remove(variable);
        }
        self.env("GIT_DIR", git_dir)
    }

    /// Ignores the configuration that is given through the environment.
    pub fn without_inherited_settings(mut self) -> Self {
        self.command.env_remove("GIT_CONFIG_PARAMETERS");
        self.command.env_remove("GIT_CONFIG_COUNT");
        self
    }

    /// Keeps a partial clone from fetching what it lacks. That would start a whole `git fetch`,
    /// which prunes and maintains as the user has configured it to.
    pub fn offline(self) -> Self {
        // Older versions know only the second.
        self.env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "")
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// For a command whose exit code 1 is a failure even in silence.
    pub fn strict(mut self) -> Self {
        self.is_strict = true;
        self
    }

    /// Creates this file if the command fails.
    pub fn marking_failure(mut self, mark: Option<PathBuf>) -> Self {
        self.failure_mark = mark;
        self
    }

    /// The output, trimmed.
    pub async fn text(self) -> Result<String, GitError> {
        let output = self.bytes().await?;
        Ok(String::from_utf8_lossy(&output).trim().to_owned())
    }

    pub async fn bytes(self) -> Result<Vec<u8>, GitError> {
        self.at_most(usize::MAX).await
    }

    /// The output; git is stopped once it has written `limit` bytes. Exit code 1 with nothing on
    /// standard error is git's plain "no" or "they differ", and is not a failure.
    pub async fn at_most(self, limit: usize) -> Result<Vec<u8>, GitError> {
        let is_strict = self.is_strict;
        let ended = self.run(limit).await?;
        let says_no = ended.code == Some(1) && ended.message.is_empty() && !is_strict;
        if ended.code == Some(0) || ended.is_cut || says_no {
            Ok(ended.output)
        } else {
            Err(ended.into_error())
        }
    }

    /// Leaves it to the caller to say whether git succeeded.
    pub fn run(mut self, limit: usize) -> BoxFuture<'static, Result<Ended, GitError>> {
        Box::pin(async move {
            let mut child = match self.command.spawn() {
                Ok(child) => child,
                Err(_) if !self.folder.exists() => {
                    return Err(GitError::Failed {
                        command: self.name,
                        message: "the repository's folder is gone".to_owned(),
                    });
                }
                Err(error) => return Err(GitError::Missing(error)),
            };
            let no_pipe = || GitError::Missing(std::io::ErrorKind::BrokenPipe.into());
            let mut stdin = child.stdin.take().ok_or_else(no_pipe)?;
            let stdout = child.stdout.take().ok_or_else(no_pipe)?;
            let mut stderr = child.stderr.take().ok_or_else(no_pipe)?;
            let mut output = vec![];
            let mut message = vec![];
            let feed = async move {
                // A git that stops reading says why through its exit code.
                let _ = stdin.write_all(&self.input).await;
            };
            let read = async {
                if stdout.take(limit as u64).read_to_end(&mut output).await? == limit {
                    child.start_kill()?;
                }
                std::io::Result::Ok(())
            };
            let ((), read, listened) = tokio::join!(feed, read, stderr.read_to_end(&mut message));
            read?;
            listened?;
            let message = String::from_utf8_lossy(&message);
            Ok(Ended {
                code: child.wait().await?.code(),
                is_cut: output.len() == limit,
                output,
                message: message.trim().trim_start_matches("fatal: ").to_owned(),
                name: self.name,
                failure_mark: self.failure_mark,
            })
        })
    }
}

impl Ended {
    pub fn into_error(self) -> GitError {
        if let Some(mark) = self.failure_mark {
            // A mirror that is gone needs no mark.
            let _ = std::fs::write(mark, "");
        }
        GitError::Failed {
            command: self.name,
            message: self.message,
        }
    }
}
