//! `aicr settings`.

mod sync;

use aicr_inherit::{Effective, Scope, Sourced, Text, read_plain, resolve};
use aicr_settings::SpacePath;
use anyhow::{Result, anyhow};

use crate::output::{self, BOLD, DIM, clean, wrap};
use crate::settings::{self, Place};
use crate::{Exit, args::Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a scope's settings, and where each value comes from
    Show(Show),
    /// Print a service's settings for a space and all beneath it, as a settings file
    Export(sync::Export),
    /// Make a service's settings match those in files
    Apply(sync::Apply),
}

#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    settings: settings::Args,
    /// An account, org or project to show instead of a repository
    #[arg(long, value_name = "PATH", conflicts_with = "repo_path")]
    space_path: Option<SpacePath>,
    /// Include what the scope inherits
    #[arg(long)]
    recursive: bool,
    /// How to print the settings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Show(args) => show(args).await?,
        Command::Export(args) => sync::export(args).await?,
        Command::Apply(args) => sync::apply(args).await?,
    }
    Ok(Exit::Passed)
}

async fn show(args: Show) -> Result<()> {
    let repo = super::current_repo().await.ok();
    let wanted =
        args.space_path
            .map(Scope::Space)
            .or(args.settings.repo_path.clone().map(Scope::Repo));
    let loaded = args
        .settings
        .load_for(
            wanted,
            &Place {
                repo: repo.as_ref(),
                ..Place::default()
            },
        )
        .await?;
    let effective = match args.recursive {
        true => resolve(&loaded.settings, &loaded.scope),
        false => read_plain(&loaded.settings, &loaded.scope)
            .map_err(|error| anyhow!("{error}; `--recursive` shows what it inherits"))?,
    };
    match args.format {
        Format::Json => output::print_json(&effective),
        Format::Text => output::print(&describe(&effective)),
    }
}

fn describe(effective: &Effective) -> String {
    let from = |scope: &Scope| format!("{DIM}from {}{DIM:#}", clean(scope.path()));
    let field = |name: &str, value: &Option<Sourced<Text>>| {
        value.as_ref().map(|text| {
            format!(
                "{BOLD}{name}{BOLD:#} {}\n{}",
                from(&text.scope),
                wrap(text, 2)
            )
        })
    };
    let mut blocks = vec![format!(
        "Settings of {}",
        clean(&effective.scope.to_string())
    )];
    blocks.extend(field("connector_path", &effective.connector_path));
    blocks.extend(field("system_prompt", &effective.system_prompt));
    for (name, server) in &effective.mcp_servers {
        let tools = server
            .tools
            .iter()
            .map(Text::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        let details = format!(
            "connector: {}\ntools: {}",
            server.connector_path,
            if tools.is_empty() {
                "the connector's"
            } else {
                &tools
            }
        );
        blocks.push(format!(
            "{BOLD}MCP server {}{BOLD:#} {}\n{}",
            clean(name),
            from(&server.scope),
            wrap(&details, 2)
        ));
    }
    for criterion in &effective.criteria {
        let flags = [
            (!criterion.enabled, " (disabled)"),
            (criterion.bypassable, " (bypassable)"),
        ];
        let flags: String = flags
            .into_iter()
            .filter_map(|(is_set, flag)| is_set.then_some(flag))
            .collect();
        let mut details = format!(
            "{}\ncheck: {}",
            criterion.description.trim(),
            criterion.check_identifier()
        );
        if !criterion.paths.is_empty() {
            details += &format!(
                "\npaths: {}",
                criterion
                    .paths
                    .iter()
                    .map(Text::as_str)
                    .collect::<Vec<_>>()
                    .join("  ")
            );
        }
        details.extend(
            criterion
                .pattern
                .iter()
                .map(|pattern| format!("\npattern: {}", pattern.as_str())),
        );
        blocks.push(format!(
            "{BOLD}{}{BOLD:#}{flags} {}\n{}",
            clean(&criterion.title),
            from(&criterion.scope),
            wrap(&details, 2)
        ));
    }
    blocks.join("\n\n")
}
