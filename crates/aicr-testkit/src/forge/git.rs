//! The git repository behind a fake one: questions to it, and fetches over HTTP. It takes no push.

use std::io::{Read, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::GzDecoder;

use super::request::{Refusal, require};
use super::server::{State, header};
use super::world::{ACTIONS_TOKEN, APP_TOKEN, READ_TOKEN, TOKEN};

/// It borrows nothing, so that git runs while no lock is held.
pub(super) struct Git {
    pub folder: PathBuf,
}

/// The lines that one hunk shows on each side.
pub(super) struct Hunk {
    pub old: Range<u64>,
    pub new: Range<u64>,
}

impl Git {
    /// Gives what git printed, whether it succeeded or not.
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn hunks(&self, from: &str, to: &str, path: &str) -> Vec<Hunk> {
        let diff = self.run(&["diff", "-U3", from, to, "--", path]);
        diff.lines().filter_map(read_hunk_header).collect()
    }

    fn command(&self) -> Command {
        let mut command = crate::hermetic("git", &self.folder);
        command.arg("-C").arg(&self.folder);
        command
    }
}

/// Reads `@@ -1,3 +1,4 @@`.
fn read_hunk_header(line: &str) -> Option<Hunk> {
    let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let (new, _) = rest.split_once(' ')?;
    Some(Hunk {
        old: read_range(old)?,
        new: read_range(new)?,
    })
}

fn read_range(text: &str) -> Option<Range<u64>> {
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    let start: u64 = start.parse().ok()?;
    let length: u64 = length.parse().ok()?;
    Some(start..start + length)
}

/// Answers either request of git's smart protocol for a fetch.
pub(super) fn serve_fetch(
    state: &State,
    path: &str,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Response, Refusal> {
    require(has_known_token(headers), 401, "sign in")?;
    let path = path.trim_start_matches("/git/").trim_start_matches('/');
    let (name, service) = path.split_once(".git/").unwrap();

    let mut command = state.git(name)?.command();
    command.args(["upload-pack", "--stateless-rpc"]);
    let content_type = if service == "info/refs" {
        command.arg("--advertise-refs");
        "application/x-git-upload-pack-advertisement"
    } else {
        "application/x-git-upload-pack-result"
    };
    let mut child = command
        .arg(".")
        .env("GIT_PROTOCOL", header(headers, "git-protocol"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Git may end without reading it.
    _ = child
        .stdin
        .take()
        .unwrap()
        .write_all(&decoded(headers, body));
    let output = child.wait_with_output().unwrap();
    Ok(([("content-type", content_type)], output.stdout).into_response())
}

fn has_known_token(headers: &HeaderMap) -> bool {
    let encoded = header(headers, "authorization").trim_start_matches("Basic ");
    let login = BASE64_STANDARD.decode(encoded).unwrap_or_default();
    [TOKEN, READ_TOKEN, ACTIONS_TOKEN, APP_TOKEN]
        .iter()
        .any(|token| login.ends_with(format!(":{token}").as_bytes()))
}

fn decoded(headers: &HeaderMap, body: &[u8]) -> Vec<u8> {
    if header(headers, "content-encoding") != "gzip" {
        return body.to_vec();
    }
    let mut plain = vec![];
    GzDecoder::new(body).read_to_end(&mut plain).unwrap();
    plain
}
