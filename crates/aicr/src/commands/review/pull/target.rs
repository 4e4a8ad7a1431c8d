//! Finds the pull request that `--pr` means, its forge, and a mirror for its commits.

use std::path::Path;

use aicr_forge::webhook::{self, Event};
use aicr_forge::{Forge, Host, Kind, PullAddress, PullRequest};
use aicr_git::{Mirror, Repo};
use aicr_results::stable_hash;
use anyhow::{Context, Result, bail};
use serde_json::Value;
use url::Url;

use crate::config::{cache_folder, variable};
use crate::settings::read_text;

pub struct Target {
    pub address: PullAddress,
    pub forge: Box<dyn Forge>,
    /// Set if it is a merge-queue commit, which only its event describes.
    queued: Option<PullRequest>,
    pub cause: Cause,
}

/// Why this job runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Someone named the pull request, and so may want it reviewed again.
    Address,
    /// Its event tells of a comment.
    Comment,
    /// It is in a pipeline that can let the merge through, wherever the checks have gone. So it
    /// succeeds only with a pass.
    Pipeline,
    OtherEvent,
}

impl Target {
    /// `text` is an address, or `event`. `kind` settles a doubt about the forge.
    pub fn find(text: &str, kind: Option<Kind>) -> Result<Self> {
        if text == "event" {
            return Self::of_event();
        }
        Self::new(read_address(text, kind)?, None)
    }

    fn new(address: PullAddress, queued: Option<PullRequest>) -> Result<Self> {
        let credentials = address.kind.credentials(variable)?;
        let host = Host::new(address.kind, &address.host, credentials)?;
        Ok(Self {
            forge: host.repository(&address.repository)?,
            address,
            queued,
            cause: Cause::Address,
        })
    }

    /// The event names the pull request. Its head comes from the forge, since `GITHUB_SHA` is a
    /// merge commit.
    fn of_event() -> Result<Self> {
        if let Some(address) = PullAddress::in_job(variable)? {
            return Ok(Self {
                cause: Cause::Pipeline,
                ..Self::new(address, None)?
            });
        }
        let given = |name| {
            let cause = || format!("`--pr event` needs {name}, which GitHub Actions sets");
            variable(name).with_context(cause)
        };
        let text = read_text(Path::new(&given("GITHUB_EVENT_PATH")?))?;
        let payload: Value = serde_json::from_str(&text)?;
        let queued = match webhook::event(Kind::GitHub, &payload) {
            Some(Event::Queued(commit)) => Some(*commit),
            _ => None,
        };
        let number = number_in(&payload).or(queued.as_ref().map(|commit| commit.number));
        let number = number.context(
            "this event has no pull request; use `pull_request`, `pull_request_target`, \
             `merge_group`, or a comment on a pull request",
        )?;
        let address = PullAddress {
            kind: Kind::GitHub,
            host: given("GITHUB_SERVER_URL")?.parse()?,
            repository: given("GITHUB_REPOSITORY")?,
            number,
        };
        let cause = match payload.get("comment") {
            Some(_) => Cause::Comment,
            None => Cause::OtherEvent,
        };
        Ok(Self {
            cause,
            ..Self::new(address, queued)?
        })
    }

    /// The pull request as it is now.
    pub async fn pull(&self) -> Result<PullRequest> {
        match &self.queued {
            Some(commit) => Ok(commit.clone()),
            None => Ok(self.forge.pull(self.address.number).await?),
        }
    }

    /// A checkout of the repository lends its objects and is not written to.
    pub async fn mirror(&self, checkout: Option<&Repo>, scratch: &Path, may_keep: bool) -> Mirror {
        let PullAddress {
            host, repository, ..
        } = &self.address;
        if let Some(checkout) = checkout
            && let Ok(Some(origin)) = checkout.origin_path().await
            && origin.eq_ignore_ascii_case(repository)
            && let Some(mirror) = Mirror::beside(checkout, scratch)
        {
            return mirror;
        }
        let name = stable_hash(&format!("{host} {repository}").to_lowercase());
        match cache_folder().filter(|_| may_keep) {
            Some(cache) => Mirror::new(cache.join(format!("mirrors/{name:016x}"))),
            None => Mirror::new(scratch),
        }
    }
}

fn number_in(payload: &Value) -> Option<u64> {
    let is_comment_on_pull = payload.pointer("/issue/pull_request").is_some();
    let place = if is_comment_on_pull {
        "/issue/number"
    } else {
        "/pull_request/number"
    };
    payload.pointer(place)?.as_u64()
}

/// Some forges shape their addresses alike, and then the token that is set tells which it is.
fn read_address(text: &str, kind: Option<Kind>) -> Result<PullAddress> {
    let url: Url = text
        .parse()
        .context("`--pr` takes the address of a pull request")?;
    let all = PullAddress::readings(&url)?;
    let mut readings = all.clone();
    match kind {
        Some(kind) => readings.retain(|reading| reading.kind == kind),
        None if all.len() > 1 => readings.retain(|it| variable(it.kind.token_variable()).is_some()),
        None => {}
    }
    let either = |name: fn(Kind) -> &'static str| {
        let names: Vec<&str> = all.iter().map(|reading| name(reading.kind)).collect();
        names.join(" or ")
    };
    match readings.as_slice() {
        [address] => Ok(address.clone()),
        _ if kind.is_some() => bail!("that forge has no such addresses"),
        [] => bail!(
            "set {}, whichever this forge takes",
            either(Kind::token_variable)
        ),
        _ => bail!(
            "this could be {}, and both tokens are set; say which with `--forge`",
            either(Kind::title)
        ),
    }
}
