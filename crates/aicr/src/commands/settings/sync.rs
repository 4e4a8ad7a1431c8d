//! Keeps a service's settings in files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use aicr_results::count;
use aicr_service::encode;
use aicr_settings::{
    Changes, Criterion, CriterionId, Difference, Draft, Saved, Scope, Setting, SpacePath,
};
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::output::{self, clean};
use crate::remote::{Call, CallError, Remote, Server};
use crate::settings::{self, Place};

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
    /// [default: aicr.toml at the repository's root]
    #[arg(long = "settings", value_name = "PATH")]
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
    let space = encode(args.space_path.as_str());
    let call = Call::get(format!("settings/export?space_path={space}"));
    let file: File = serde_json::from_value(args.server.connect()?.call(call).await?)?;
    match args.format {
        Syntax::Json => output::print_json(&file),
        Syntax::Toml => output::print_toml(&file),
    }
}

/// A setting that differs from the service's.
struct Write {
    draft: Draft,
    /// The version that it was compared with; `None` if the scope has no setting yet.
    over_version: Option<i64>,
    differences: Vec<Difference>,
}

/// Every setting is checked before any is written, and each is written only over the version that
/// was shown.
pub async fn apply(mut args: Apply) -> Result<()> {
    if args.paths.is_empty() {
        let repo = crate::commands::current_repo().await.ok();
        args.paths = vec![Place::of_checkout(repo.as_ref()).default_file()];
    }
    let mut files = vec![];
    for path in &args.paths {
        files.extend(settings::on_disk(path)?);
    }
    let remote = args.server.connect()?;
    let drafts = settings::drafts(&files)?;
    ensure!(!drafts.is_empty(), "the files hold no setting");

    let mut scopes = BTreeSet::new();
    let mut writes = vec![];
    for draft in drafts {
        let scope = draft.scope.clone();
        ensure!(
            scopes.insert(scope.clone()),
            "{scope} has two settings; merge them"
        );
        let name = clean(&scope.to_string());
        let write = compare(&remote, draft).await;
        let Some(write) = write.with_context(|| scope.to_string())? else {
            output::print(&format!("{name}: unchanged"))?;
            continue;
        };
        let effect = write.preview(&remote).await;
        let effect = effect.with_context(|| scope.to_string())?;
        output::print(&format!("{name}: {effect}"))?;
        writes.push(write);
    }
    if args.dry_run {
        return output::print("This was a dry run; nothing was changed.");
    }

    let total = writes.len();
    for (done, write) in writes.iter().enumerate() {
        let result = remote.call(write.call()).await;
        if let Err(CallError::Refused { message, .. }) = result {
            let scope = &write.draft.scope;
            bail!("{scope}: {message}; {done} of {total} were applied before it");
        }
        result?;
    }
    output::print(&format!("Applied {}.", count(total, "setting")))
}

/// `None` if the service has just this setting already.
async fn compare(remote: &Remote, mut draft: Draft) -> Result<Option<Write>> {
    let Some(stored) = stored(remote, &draft.scope).await? else {
        adopt_ids(&mut draft, &[]);
        return Ok(Some(Write {
            differences: Difference::between(&Draft::empty(draft.scope.clone()), &draft),
            draft,
            over_version: None,
        }));
    };
    adopt_ids(&mut draft, &stored.setting.criteria);
    let before = Draft::from(stored.setting);
    if draft == before {
        return Ok(None);
    }
    Ok(Some(Write {
        differences: Difference::between(&before, &draft),
        draft,
        over_version: Some(stored.revision.version),
    }))
}

impl Write {
    /// Has the service check the setting, and says what saving it would do.
    async fn preview(&self, remote: &Remote) -> Result<String> {
        #[derive(Deserialize)]
        struct Preview {
            repositories: u64,
            changes: Changes,
        }
        let call = Call::post("settings/preview").body(json!(self.draft));
        let preview: Preview = serde_json::from_value(remote.call(call).await?)?;

        let verb = match self.over_version {
            Some(_) => "changes",
            None => "is new",
        };
        let reach = preview.repositories;
        let mut lines = vec![format!(
            "{verb}, reaching {reach} of the onboarded repositories"
        )];
        lines.extend(
            self.differences
                .iter()
                .map(|it| output::exact(&it.to_string())),
        );
        lines.extend(preview.changes.describe().map(|change| clean(&change)));
        Ok(lines.join("\n  "))
    }

    fn call(&self) -> Call {
        let call = match self.over_version {
            Some(version) => Call::put(setting_path(&self.draft.scope)).if_version(version),
            None => Call::post("settings"),
        };
        call.body(json!(self.draft))
    }
}

async fn stored(remote: &Remote, scope: &Scope) -> Result<Option<Saved>> {
    match remote.call(Call::get(setting_path(scope))).await {
        Ok(json) => Ok(Some(serde_json::from_value(json)?)),
        Err(CallError::Refused { status, .. }) if status == StatusCode::NOT_FOUND => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn setting_path(scope: &Scope) -> String {
    format!("settings?{}={}", scope.key(), encode(scope.path()))
}

/// How a criterion in a file is recognised among the stored ones, from the surest way down.
#[derive(Clone, Copy)]
enum MatchBy {
    TitleAndId,
    Title,
    Id,
}

/// Replaces the file's ids by those of the service, which is what hands them out.
///
/// Applying a file twice thus keeps its check names, even if its ids are missing or are its own.
fn adopt_ids(draft: &mut Draft, stored: &[Criterion]) {
    let ids_in_file: Vec<Option<CriterionId>> = draft
        .criteria
        .iter_mut()
        .map(|criterion| criterion.id.take())
        .collect();
    let mut unclaimed: Vec<&Criterion> = stored.iter().collect();
    for match_by in [MatchBy::TitleAndId, MatchBy::Title, MatchBy::Id] {
        for (criterion, id_in_file) in draft.criteria.iter_mut().zip(&ids_in_file) {
            if criterion.id.is_some() {
                continue;
            }
            let found = unclaimed.iter().position(|stored| {
                let same_title = stored.title == criterion.title;
                let same_id = Some(stored.id) == *id_in_file;
                match match_by {
                    MatchBy::TitleAndId => same_title && same_id,
                    MatchBy::Title => same_title,
                    MatchBy::Id => same_id,
                }
            });
            criterion.id = found.map(|index| unclaimed.remove(index).id);
        }
    }
}
