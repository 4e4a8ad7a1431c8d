//! `aicr doctor`.

use aicr_agent::{Change, Connectors, Options};
use aicr_inherit::Effective;
use aicr_mcp::McpTools;
use aicr_model::Model;
use aicr_results::{Status, count};
use anyhow::{Context, Result, anyhow, bail};

use crate::output::{self, BOLD, Bar, mark, wrap};
use crate::settings::{self, Loaded, Place};
use crate::{Exit, config::Wiring};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    settings: settings::Args,
}

pub async fn run(args: Args) -> Result<Exit> {
    let mut is_well = report("git", aicr_git::version().await.map_err(Into::into))?;
    let repo = super::current_repo().await.ok();
    let effective = args
        .settings
        .load(&Place {
            repo: repo.as_ref(),
            ..Place::default()
        })
        .await
        .and_then(|loaded| loaded.effective());
    let effective = match effective {
        Ok(effective) => effective,
        Err(error) => return report("settings", Err(error)).map(|_| Exit::Failed),
    };
    report(
        "settings",
        Ok(format!(
            "{} for {}",
            count(effective.enabled_criteria().count(), "check"),
            effective.scope
        )),
    )?;

    let Wiring { model, mcp_servers } = Wiring::new(&effective)?;
    if !effective.mcp_servers.is_empty() {
        let tools = async {
            anyhow::Ok(McpTools::connect(&mcp_servers.map_err(|cause| anyhow!(cause))?).await?)
        }
        .await;
        is_well &= report("MCP", tools.map(|tools| tools.names()))?;
    }
    is_well &= match model {
        Ok(model) => report("model", try_model(&model, &effective).await)?,
        Err(_)
            if effective
                .enabled_criteria()
                .all(|criterion| criterion.pattern.is_some()) =>
        {
            report("model", Ok("none is needed".into()))?
        }
        Err(cause) => report("model", Err(anyhow!(cause)))?,
    };
    Ok(if is_well { Exit::Passed } else { Exit::Failed })
}

fn report(subject: &str, outcome: Result<String>) -> Result<bool> {
    let status = if outcome.is_ok() {
        Status::Success
    } else {
        Status::Failure
    };
    let text = wrap(&outcome.unwrap_or_else(|error| format!("{error:#}")), 12);
    output::print(&format!(
        "{} {BOLD}{subject:<10}{BOLD:#}{}",
        mark(status),
        text.trim_start()
    ))?;
    Ok(status == Status::Success)
}

/// A model that answers in the right form can still be useless, so it gets one fault and one clean change.
async fn try_model(model: &Model, effective: &Effective) -> Result<String> {
    let effective = Loaded::from_catalogue(effective.scope.clone(), |entry| {
        entry.name == "personal-data"
    })?
    .effective()?;
    let judge = async |logged: &str| {
        let patch = format!(
            "--- /dev/null\n+++ b/signup.py\n@@ -0,0 +1,2 @@\n+def welcome(user):\n+    log.info(\"signed up: %s\", {logged})\n"
        );
        let change = Change::new(aicr_diff::parse(patch.as_bytes())?, None).await?;
        let review = aicr_agent::review(
            &change,
            &effective,
            &Options::new(Ok(Connectors {
                model,
                mcp_servers: vec![],
            })),
        )
        .await;
        let result = review.criteria.into_iter().next().context("no result")?;
        if result.status == Status::Error {
            bail!(result.summary)
        } else {
            Ok(result.status)
        }
    };
    let bar = Bar::new("Asking the model");
    bar.show(0, 2);
    let name = model.identity();
    match tokio::try_join!(judge("user.email"), judge("user.id")).with_context(|| name.clone())? {
        (Status::Success, _) => {
            bail!("{name} missed an e-mail address being logged; use a stronger model")
        }
        (_, Status::Failure) => {
            bail!("{name} took a clean change for a leak; use a stronger model")
        }
        _ => Ok(format!(
            "{name} tells a known violation from clean code{}",
            if model.has_tools() {
                ""
            } else {
                ", without tools"
            }
        )),
    }
}
