//! Runs git.

use std::{ffi::OsStr, path::Path, process::Stdio};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::GitError;

/// Configuration that even plumbing commands obey.
const OVERRIDES: [&str; 6] = [
    "core.quotePath=true",
    "core.attributesFile=/dev/null",
    "core.hooksPath=/dev/null",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "i18n.logOutputEncoding=UTF-8",
];
const IGNORED_VARIABLES: [&str; 6] = [
    "GIT_DIFF_OPTS",
    "GIT_ATTR_SOURCE",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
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
    name: String,
    input: Vec<u8>,
    is_strict: bool,
}

impl Git {
    pub fn new<'a>(folder: &Path, args: impl IntoIterator<Item = &'a str>) -> Self {
        let args: Vec<&str> = args.into_iter().collect();
        let name = args
            .iter()
            .find(|arg| !arg.starts_with('-') && !arg.contains('='))
            .unwrap_or(&"")
            .to_string();
        let mut command = Command::new("git");
        command
            .args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .current_dir(folder);
        command
            .env("LC_ALL", "C")
            .envs(["GIT_ATTR_NOSYSTEM", "GIT_NO_REPLACE_OBJECTS"].map(|name| (name, "1")));
        command.env("GIT_TERMINAL_PROMPT", "0").kill_on_drop(true);
        for variable in IGNORED_VARIABLES {
            command.env_remove(variable);
        }
        Self {
            command,
            name,
            input: vec![],
            is_strict: false,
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

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    /// For a command whose exit code 1 is a failure even in silence.
    pub fn strict(self) -> Self {
        Self {
            is_strict: true,
            ..self
        }
    }

    fn spawn(&mut self) -> Result<Child, GitError> {
        let piped = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        piped.spawn().map_err(GitError::Missing)
    }

    /// The output, trimmed.
    pub async fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes().await?)
            .trim()
            .to_owned())
    }

    pub async fn bytes(self) -> Result<Vec<u8>, GitError> {
        self.at_most(usize::MAX).await
    }

    /// The output; git is stopped once it has written `limit` bytes. Exit code 1 with nothing on
    /// standard error is git's plain "no" or "they differ", and is not a failure.
    pub fn at_most(mut self, limit: usize) -> BoxFuture<'static, Result<Vec<u8>, GitError>> {
        Box::pin(async move {
            let mut child = self.spawn()?;
            let (stdin, stdout, stderr) =
                (child.stdin.take(), child.stdout.take(), child.stderr.take());
            let (mut output, mut message) = (vec![], vec![]);
            let feed = async {
                // A git that stops reading says why through its exit code.
                let _ = stdin?.write_all(&self.input).await;
                Some(())
            };
            let read = async {
                let length = stdout?
                    .take(limit as u64)
                    .read_to_end(&mut output)
                    .await
                    .ok()?;
                if length == limit {
                    child.start_kill().ok()
                } else {
                    Some(())
                }
            };
            let listen = async { stderr?.read_to_end(&mut message).await.ok() };
            let (_, read, _) = tokio::join!(feed, read, listen);
            let status = child.wait().await?;
            let answered = status.success()
                || (status.code() == Some(1) && message.is_empty() && !self.is_strict);
            if output.len() == limit || (answered && read.is_some()) {
                return Ok(output);
            }
            let message = String::from_utf8_lossy(&message)
                .trim()
                .trim_start_matches("fatal: ")
                .to_owned();
            Err(GitError::Failed {
                command: self.name,
                message,
            })
        })
    }
}
