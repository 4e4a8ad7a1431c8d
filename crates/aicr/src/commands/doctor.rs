//! `aicr doctor`.

use aicr_agent::{Change, Connectors, Options, Wiring};
use aicr_inherit::Effective;
use aicr_mcp::{McpTools, Server};
use aicr_model::Model;
use aicr_results::{Status, count};
use anyhow::{Context, Result, anyhow, bail};

use crate::output::{self, BOLD, Bar, mark, wrap};
use crate::settings::{self, Loaded};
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

/// A model that answers in the right form can still be useless, so it is given one change with a
/// fault and one without.
async fn try_model(model: &Model, effective: &Effective) -> Result<String> {
    let scope = effective.scope.clone();
    let loaded = Loaded::from_catalogue(scope, |entry| entry.name == "personal-data")?;
    let effective = loaded.effective()?;

    let bar = Bar::new("Asking the model");
    bar.show(0, 2);
    let name = model.identity();
    let (on_leak, on_clean_code) = tokio::try_join!(
        judge_logging_of("user.email", model, &effective),
        judge_logging_of("user.id", model, &effective),
    )
    .with_context(|| name.clone())?;

    if on_leak == Status::Success {
        bail!("{name} missed an e-mail address being logged; use a stronger model");
    }
    if on_clean_code == Status::Failure {
        bail!("{name} took a clean change for a leak; use a stronger model");
    }
    let caveat = if model.has_tools() {
        ""
    } else {
        ", without tools"
    };
    Ok(format!(
        "{name} tells a known violation from clean code{caveat}"
    ))
}

async fn judge_logging_of(value: &str, model: &Model, effective: &Effective) -> Result<Status> {
    let patch = format!(
        "--- /dev/null\n\
         +++ b/signup.py\n\
         @@ -0,0 +1,2 @@\n\
         +def welcome(user):\n\
         +    log.info(\"signed up: %s\", {value})\n"
    );
    let change = Change::new(aicr_diff::parse(patch.as_bytes())?, None).await?;
    let connectors = Connectors {
        model,
        mcp_servers: vec![],
    };
    let review = aicr_agent::review(&change, effective, &Options::new(Ok(connectors))).await;
    let result = review.criteria.first().context("no result")?;
    if result.status == Status::Error {
        bail!("{}", result.summary);
    }
    Ok(result.status)
}
