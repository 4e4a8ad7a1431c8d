//! Keeps a service's settings in files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use aicr_service::encode;
use aicr_settings::{Changes, Draft, Saved, Setting, SpacePath};
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::output::{self, clean};
use crate::remote::{Remote, Server};
use crate::settings;

#[derive(clap::Args)]
pub struct Export {
    /// The space to export
    #[arg(long, value_name = "PATH")]
    space_path: SpacePath,
    /// How to print the settings
    #[arg(long, value_enum, default_value_t = Syntax::Toml)]
    format: Syntax,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Toml,
    Json,
}

#[derive(clap::Args)]
pub struct Apply {
    /// A settings file, or a folder of them. Scopes that they do not name are left alone
    #[arg(long = "settings", value_name = "PATH", default_value = settings::DEFAULT_FILE)]
    paths: Vec<PathBuf>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    server: Server,
}

pub async fn export(args: Export) -> Result<()> {
    #[derive(Serialize, Deserialize)]
    struct File {
        settings: Vec<Setting>,
    }
    let path = format!(
        "settings/export?space_path={}",
        encode(args.space_path.as_str())
    );
    let file: File = serde_json::from_value(
        args.server
            .connect()?
            .call(Method::GET, &path, Value::Null)
            .await?,
    )?;
    match args.format {
        Syntax::Json => output::print_json(&file),
        Syntax::Toml => output::print(toml::to_string(&file)?.trim_end()),
    }
}

/// Every setting is checked before any is written, and each is written only over the version that was shown.
pub async fn apply(args: Apply) -> Result<()> {
    let files = args
        .paths
        .iter()
        .map(|path| settings::on_disk(path))
        .collect::<Result<Vec<_>>>()?;
    let (remote, mut scopes, mut writes) = (args.server.connect()?, BTreeSet::new(), vec![]);
    for mut draft in settings::drafts(&files.into_iter().flatten().collect::<Vec<_>>())? {
        let scope = draft.scope.clone();
        ensure!(
            scopes.insert(scope.clone()),
            "{scope} has two settings; merge them"
        );
        let query = format!("settings?{}={}", scope.key(), encode(scope.path()));
        let stored = stored(&remote, &query)
            .await
            .with_context(|| scope.to_string())?;
        adopt_ids(&mut draft, stored.as_ref().map(|saved| &saved.setting));
        if stored
            .as_ref()
            .is_some_and(|saved| Draft::from(saved.setting.clone()) == draft)
        {
            output::print(&format!("{}: unchanged", clean(&scope.to_string())))?;
            continue;
        }
        let preview = remote
            .call(Method::POST, "settings/preview", json!(draft))
            .await
            .with_context(|| scope.to_string())?;
        let changes: Changes =
            serde_json::from_value(preview.get("changes").cloned().unwrap_or_default())?;
        let added = draft
            .criteria
            .iter()
            .filter(|criterion| criterion.id.is_none())
            .map(|criterion| format!("adds \"{}\"", criterion.title));
        let details: String = added
            .chain(changes.describe())
            .map(|line| format!("\n  {}", clean(&line)))
            .collect();
        let (verb, reach) = (
            if stored.is_some() {
                "changes"
            } else {
                "is new"
            },
            preview.get("repositories").cloned().unwrap_or_default(),
        );
        output::print(&format!(
            "{}: {verb}, reaching {reach} of the onboarded repositories{details}",
            clean(&scope.to_string())
        ))?;
        writes.push((query, draft, stored.map(|saved| saved.revision.version)));
    }
    ensure!(!scopes.is_empty(), "the files hold no setting");
    if args.dry_run {
        return output::print("This was a dry run; nothing was changed.");
    }
    for (done, (query, draft, version)) in writes.iter().enumerate() {
        let (method, path) = if version.is_some() {
            (Method::PUT, query.as_str())
        } else {
            (Method::POST, "settings")
        };
        if let Err((_, message)) = remote.call_if(method, path, json!(draft), *version).await? {
            bail!(
                "{}: {message}; {done} of {} were applied before it",
                draft.scope,
                writes.len()
            );
        }
    }
    output::print(&format!(
        "Applied {}.",
        aicr_results::count(writes.len(), "setting")
    ))
}

async fn stored(remote: &Remote, query: &str) -> Result<Option<Saved>> {
    match remote
        .call_if(Method::GET, query, Value::Null, None)
        .await?
    {
        Ok(json) => Ok(Some(serde_json::from_value(json)?)),
        Err((404, _)) => Ok(None),
        Err((_, message)) => bail!(message),
    }
}

/// The service hands out the ids, so a criterion is found by its title, and only then by its id. Applying
/// a file twice thus keeps its check names, even if its ids are missing or are its own.
fn adopt_ids(draft: &mut Draft, stored: Option<&Setting>) {
    let mut free: Vec<_> = stored
        .into_iter()
        .flat_map(|setting| &setting.criteria)
        .collect();
    let given: Vec<_> = draft
        .criteria
        .iter_mut()
        .map(|criterion| criterion.id.take())
        .collect();
    for (needs_title, needs_id) in [(true, true), (true, false), (false, true)] {
        for (criterion, id) in draft
            .criteria
            .iter_mut()
            .zip(&given)
            .filter(|(criterion, _)| criterion.id.is_none())
        {
            let found = free.iter().position(|old| {
                (!needs_title || old.title == criterion.title) && (!needs_id || Some(old.id) == *id)
            });
            criterion.id = found.map(|index| free.remove(index).id);
        }
    }
}
