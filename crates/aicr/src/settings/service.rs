//! Takes the settings from a running service.

use aicr_inherit::{Effective, Scope};
use aicr_service::encode;
use aicr_settings::{RepoPath, SpacePath};
use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{Loaded, Place};
use crate::remote::{Call, Remote, Server};

/// For a command that works only with a service.
#[derive(clap::Args)]
pub struct OfService {
    /// An account, org or project, with all beneath it
    #[arg(long, value_name = "PATH", conflicts_with = "repo_path")]
    space_path: Option<SpacePath>,
    /// One repository [default: the one that `origin` names]
    #[arg(long, value_name = "PATH")]
    repo_path: Option<RepoPath>,
    #[command(flatten)]
    pub server: Server,
}

impl OfService {
    pub async fn load(&self, place: &Place<'_>) -> Result<Loaded> {
        let space = self.space_path.clone().map(Scope::Space);
        let scope = space.or(self.repo_path.clone().map(Scope::Repo));
        load(&self.server, scope, place).await
    }
}

/// Without a `scope`, it is where the service has the repository that `origin` names.
pub(super) async fn load(
    server: &Server,
    scope: Option<Scope>,
    place: &Place<'_>,
) -> Result<Loaded> {
    let remote = server.connect()?;
    let scope = match scope {
        Some(scope) => scope,
        None => onboarded_path(&remote, place).await?.into(),
    };
    let path = encode(scope.path());
    let call = Call::get(format!("settings?{}={path}&recursive=true", scope.key()));
    let reply = remote.call(call).await;
    let effective: Effective = serde_json::from_value(reply.context("the service's settings")?)?;
    Ok(Loaded {
        effective,
        own: Err("the service's settings are shown only with all that they inherit".to_owned()),
        notices: vec![],
    })
}

async fn onboarded_path(remote: &Remote, place: &Place<'_>) -> Result<RepoPath> {
    #[derive(Deserialize)]
    struct Found {
        repositories: Vec<Repository>,
    }
    #[derive(Deserialize)]
    struct Repository {
        repo_path: RepoPath,
    }
    let advice = "give its path in the service with `--repo-path`";
    let Some(name) = place.forge_name().await? else {
        bail!("no `origin` on a forge says which repository this is; {advice}");
    };
    let call = Call::get(format!("repos/find?repo_identifier={}", encode(&name)));
    let reply = remote.call(call).await;
    let found: Found = serde_json::from_value(reply.context("the service's settings")?)?;
    match found.repositories.as_slice() {
        [only] => Ok(only.repo_path.clone()),
        [] => bail!("the service reviews no `{name}` that this key may see; {advice}"),
        _ => bail!("the service reviews several repositories called `{name}`; {advice}"),
    }
}
