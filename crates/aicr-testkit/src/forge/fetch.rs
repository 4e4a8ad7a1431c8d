//! Git's fetches from a fake forge, over HTTP. It takes no push.

use std::io::{Read, Write};
use std::process::Stdio;

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::GzDecoder;

use super::request::{Refusal, header, require};
use super::state::State;
use super::world::{ACTIONS_TOKEN, APP_TOKEN, READ_TOKEN, TOKEN};

/// Answers either request of git's smart protocol for a fetch.
pub(super) fn serve(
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
