//! Serves fetches, and never a push.

use std::{io::Write, process::Stdio};

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use base64::{Engine, prelude::BASE64_STANDARD};

use super::fake::{Shared, error};
use super::world::{ACTIONS_TOKEN, APP_TOKEN, READ_TOKEN, TOKEN};

pub(super) fn serve(shared: &Shared, path: &str, headers: &HeaderMap, body: &[u8]) -> Response {
    let header = |name| {
        headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    };
    let login = BASE64_STANDARD
        .decode(header("authorization").trim_start_matches("Basic "))
        .unwrap_or_default();
    if ![TOKEN, READ_TOKEN, ACTIONS_TOKEN, APP_TOKEN]
        .iter()
        .any(|token| login.ends_with(format!(":{token}").as_bytes()))
    {
        return error(401, "sign in");
    }
    let (name, service) = path
        .trim_start_matches("/git/")
        .trim_start_matches('/')
        .split_once(".git/")
        .unwrap();
    let Some(git_dir) = shared
        .repositories
        .lock()
        .unwrap()
        .get(name)
        .map(|repository| repository.git_dir.clone())
    else {
        return error(404, "no such repository");
    };
    let mut git = crate::hermetic("git", &git_dir);
    git.args(["upload-pack", "--stateless-rpc"])
        .args((service == "info/refs").then_some("--advertise-refs"))
        .arg(&git_dir);
    let mut child = git
        .env("GIT_PROTOCOL", header("git-protocol"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut plain = vec![];
    let body = match header("content-encoding") {
        "gzip" => std::io::Read::read_to_end(&mut flate2::read::GzDecoder::new(body), &mut plain)
            .map(|_| plain.as_slice())
            .unwrap(),
        _ => body,
    };
    child
        .stdin
        .take()
        .unwrap()
        .write_all(body)
        .unwrap_or_default();
    let kind = if service == "info/refs" {
        "advertisement"
    } else {
        "result"
    };
    (
        [(
            "content-type",
            format!("application/x-git-upload-pack-{kind}"),
        )],
        child.wait_with_output().unwrap().stdout,
    )
        .into_response()
}
