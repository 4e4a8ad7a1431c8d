//! Which scope a repository is, when nobody said.

use aicr_inherit::{Scope, Settings};
use aicr_settings::RepoPath;
use anyhow::{Result, bail};

use super::Place;

/// The files' only repository, else the one that the pull request or `origin` names, else their deepest scope.
pub(super) async fn infer(settings: &Settings, place: &Place<'_>) -> Result<Scope> {
    let scopes: Vec<&Scope> = settings.iter().map(|setting| &setting.scope).collect();
    let repos: Vec<&Scope> = scopes
        .iter()
        .copied()
        .filter(|scope| matches!(scope, Scope::Repo(_)))
        .collect();
    if let [only] = repos.as_slice() {
        return Ok((*only).clone());
    }
    let depth = |scope: &Scope| scope.ancestors().count();
    let most = scopes.iter().map(|scope| depth(scope)).max();
    let mut candidates: Vec<&Scope> = scopes
        .iter()
        .copied()
        .filter(|scope| Some(depth(scope)) == most)
        .collect();

    if let Some(named) = named_path(place).await?.map(Scope::Repo) {
        // A forge knows `owner/name`, and the settings may put orgs and projects between the two.
        let name = |scope: &Scope| scope.path().rsplit('/').next().map(str::to_ascii_lowercase);
        let namesakes: Vec<&Scope> = repos
            .iter()
            .copied()
            .filter(|repo| name(repo) == name(&named))
            .collect();
        let inherits = named
            .ancestors()
            .any(|space| settings.get(&space.into()).is_some());
        if repos.contains(&&named)
            || (namesakes.is_empty() && inherits && (!repos.is_empty() || candidates.len() > 1))
        {
            return Ok(named);
        } else if !namesakes.is_empty() {
            candidates = namesakes;
        }
    }
    match candidates.as_slice() {
        [only] => Ok((*only).clone()),
        [] => bail!("the settings files hold no setting"),
        _ => {
            let list: Vec<String> = candidates.iter().take(5).map(ToString::to_string).collect();
            bail!(
                "this could be {}; say which repository it is with `--repo-path`",
                list.join(" or ")
            )
        }
    }
}

/// The path that the pull request or `origin` names, else one made from the folder's name.
pub async fn own_repo_path(place: &Place<'_>) -> Result<RepoPath> {
    let folder = place
        .repo
        .and_then(|repo| repo.work_tree()?.file_name()?.to_str());
    let local = || {
        format!("local/{}", folder.unwrap_or_default())
            .parse()
            .or_else(|_| "local/repository".parse())
    };
    Ok(named_path(place).await?.map_or_else(local, Ok)?)
}

async fn named_path(place: &Place<'_>) -> Result<Option<RepoPath>> {
    let name = match (&place.name, place.repo) {
        (None, Some(repo)) => repo.origin_path().await?,
        (name, _) => name.clone(),
    };
    Ok(name.and_then(|name| name.parse().ok()))
}
