//! Which scope a repository is, when nobody said.

use aicr_inherit::{Scope, Settings};
use aicr_settings::RepoPath;
use anyhow::{Result, bail};

use super::paths::last_segment;
use super::{Place, is_repo};

const MAX_CANDIDATES_LISTED: usize = 5;

/// The files' only repository, else the one that the pull request or `origin` names, else their
/// deepest scope.
pub(super) async fn infer(settings: &Settings, place: &Place<'_>) -> Result<Scope> {
    let repos = scopes_where(settings, is_repo);
    if repos.len() == 1 {
        return only_one(&repos);
    }
    let depth = |scope: &Scope| scope.ancestors().count();
    let max_depth = settings.iter().map(|setting| depth(&setting.scope)).max();
    let deepest = scopes_where(settings, |scope| Some(depth(scope)) == max_depth);

    let Some(named) = named_path(place).await?.map(Scope::Repo) else {
        return only_one(&deepest);
    };
    if settings.get(&named).is_some() {
        return Ok(named);
    }

    // A forge knows `owner/name`, and the settings may put orgs and projects between the two.
    let name = last_segment(named.path());
    let namesakes = scopes_where(settings, |scope| {
        is_repo(scope) && last_segment(scope.path()).eq_ignore_ascii_case(name)
    });
    if !namesakes.is_empty() {
        return only_one(&namesakes);
    }

    let inherits = named
        .ancestors()
        .any(|space| settings.get(&space.into()).is_some());
    let has_one_deepest_space = repos.is_empty() && deepest.len() == 1;
    if inherits && !has_one_deepest_space {
        return Ok(named);
    }
    only_one(&deepest)
}

fn scopes_where(settings: &Settings, is_wanted: impl Fn(&Scope) -> bool) -> Vec<&Scope> {
    let scopes = settings.iter().map(|setting| &setting.scope);
    scopes.filter(|scope| is_wanted(scope)).collect()
}

fn only_one(candidates: &[&Scope]) -> Result<Scope> {
    match candidates {
        [only] => Ok((*only).clone()),
        [] => bail!("the settings files hold no setting"),
        several => {
            let listed = several.iter().take(MAX_CANDIDATES_LISTED);
            let listed: Vec<String> = listed.map(ToString::to_string).collect();
            bail!(
                "this could be {}; say which repository it is with `--repo-path`",
                listed.join(" or ")
            )
        }
    }
}

/// The path that the pull request or `origin` names, else one made from the folder's name.
pub async fn own_repo_path(place: &Place<'_>) -> Result<RepoPath> {
    if let Some(path) = named_path(place).await? {
        return Ok(path);
    }
    let folder = place
        .work_tree()
        .and_then(|root| root.file_name()?.to_str());
    if let Some(folder) = folder
        && let Ok(path) = format!("local/{folder}").parse()
    {
        return Ok(path);
    }
    Ok("local/repository".parse()?)
}

async fn named_path(place: &Place<'_>) -> Result<Option<RepoPath>> {
    let name = place.forge_name().await?;
    Ok(name.and_then(|name| name.parse().ok()))
}
