//! `aicr doctor`.

use aicr_agent::Wiring;
use aicr_inherit::Effective;
use aicr_mcp::{McpTools, Server};
use aicr_model::Model;
use aicr_results::{Status, count};
use anyhow::{Result, anyhow, ensure};

use crate::output::{self, BOLD, Bar, mark, wrap};
use crate::settings;
use crate::{Exit, config::wire};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    settings: settings::Args,
}

pub async fn run(args: Args) -> Result<Exit> {
    let mut checkup = Checkup { is_well: true };
    checkup.report("git", aicr_git::version().await.map_err(Into::into))?;

    let effective = match load_settings(&args).await {
        Ok(effective) => effective,
        Err(error) => {
            checkup.report("settings", Err(error))?;
            return Ok(Exit::Failed);
        }
    };
    let checks = count(effective.enabled_criteria().count(), "check");
    checkup.report("settings", Ok(format!("{checks} for {}", effective.scope)))?;

    let Wiring { model, mcp_servers } = wire(&effective)?;
    if !effective.mcp_servers.is_empty() {
        let outcome = match mcp_servers {
            Ok(servers) => tool_names(&servers).await,
            Err(cause) => Err(anyhow!(cause)),
        };
        checkup.report("MCP", outcome)?;
    }

    let needs_model = effective
        .enabled_criteria()
        .any(|criterion| criterion.pattern.is_none());
    let outcome = match model {
        Ok(model) => try_model(&model, &effective).await,
        Err(cause) if needs_model => Err(anyhow!(cause)),
        Err(_) => Ok("none is needed".to_owned()),
    };
    checkup.report("model", outcome)?;

    if checkup.is_well {
        Ok(Exit::Passed)
    } else {
        Ok(Exit::Failed)
    }
}

/// Prints each outcome as soon as it is known, and remembers whether all were good.
struct Checkup {
    is_well: bool,
}

impl Checkup {
    fn report(&mut self, subject: &str, outcome: Result<String>) -> Result<()> {
        self.is_well &= outcome.is_ok();
        let (mark, text) = match outcome {
            Ok(text) => (mark(Status::Success), text),
            Err(error) => (mark(Status::Failure), format!("{error:#}")),
        };
        // The mark and the subject take the place of the first line's indent.
        let text = wrap(&text, 12);
        let text = text.trim_start();
        output::print(&format!("{mark} {BOLD}{subject:<10}{BOLD:#}{text}"))
    }
}

async fn load_settings(args: &Args) -> Result<Effective> {
    let repo = super::current_repo().await.ok();
    let loaded = args.settings.load_and_note(repo.as_ref()).await?;
    loaded.effective()
}

async fn tool_names(servers: &[Server]) -> Result<String> {
    Ok(McpTools::connect(servers).await?.names())
}

async fn try_model(model: &Model, effective: &Effective) -> Result<String> {
    let bar = Bar::new("Asking the model");
    bar.show(0, 2);
    let outcome = aicr_agent::try_model(model, effective).await;
    let fitness = outcome.map_err(|cause| anyhow!(cause))?;
    ensure!(fitness.was_right, fitness.message);
    Ok(fitness.message)
}
