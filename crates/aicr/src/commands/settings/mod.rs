//! `aicr settings`.

mod sync;

use aicr_inherit::{Criterion, Effective, McpServer, Scope, Sourced, Text};
use aicr_settings::SpacePath;
use anyhow::{Result, anyhow};

use crate::Exit;
use crate::output::{self, BOLD, DIM, Format, clean, wrap};
use crate::settings::{self, Place};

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
    let place = Place::of_checkout(repo.as_ref());
    let loaded = match args.space_path {
        Some(space) => args.settings.load_for(Some(space.into()), &place).await?,
        None => args.settings.load(&place).await?,
    };
    loaded.print_notices();
    let effective = if args.recursive || args.settings.from_service {
        loaded.resolve()
    } else {
        loaded
            .own
            .map_err(|error| anyhow!("{error}; `--recursive` shows what it inherits"))?
    };
    match args.format {
        Format::Json => output::print_json(&effective),
        Format::Text => output::print(&describe(&effective)),
    }
}

fn describe(effective: &Effective) -> String {
    let scope = clean(&effective.scope.to_string());
    let mut blocks = vec![format!("Settings of {scope}")];
    if let Some(text) = &effective.connector_path {
        blocks.push(block(&bold("connector_path"), &text.scope, text));
    }
    if let Some(text) = &effective.system_prompt {
        blocks.push(block(&bold("system_prompt"), &text.scope, text));
    }
    if let Some(flag) = &effective.overall_check {
        let details = if flag.value {
            "true\ncheck: aicr"
        } else {
            "false"
        };
        blocks.push(block(&bold("overall_check"), &flag.scope, details));
    }
    if let Some(flag) = &effective.skip_drafts {
        blocks.push(block(&bold("skip_drafts"), &flag.scope, &flag.to_string()));
    }
    for (name, server) in &effective.mcp_servers {
        blocks.push(describe_server(name, server));
    }
    for criterion in &effective.criteria {
        blocks.push(describe_criterion(criterion));
    }
    blocks.join("\n\n")
}

fn describe_server(name: &Text, server: &Sourced<McpServer>) -> String {
    let tools = if server.tools.is_empty() {
        "the connector's".to_owned()
    } else {
        join(&server.tools, ", ")
    };
    let heading = bold(&format!("MCP server {}", clean(name)));
    let details = format!("connector: {}\ntools: {tools}", server.connector_path);
    block(&heading, &server.scope, &details)
}

fn describe_criterion(criterion: &Sourced<Criterion>) -> String {
    let mut heading = bold(&clean(&criterion.title));
    if !criterion.enabled {
        heading += " (disabled)";
    }
    if criterion.bypassable {
        heading += " (bypassable)";
    }
    if criterion.advisory {
        heading += " (advisory)";
    }
    let mut details = vec![
        criterion.description.trim().to_owned(),
        format!("check: {}", criterion.check_identifier()),
    ];
    if let Some(severity) = criterion.fail_at {
        details.push(format!("fail_at: {severity}"));
    }
    if !criterion.paths.is_empty() {
        details.push(format!("paths: {}", join(&criterion.paths, "  ")));
    }
    if let Some(pattern) = &criterion.pattern {
        details.push(format!("pattern: {}", pattern.as_str()));
    }
    block(&heading, &criterion.scope, &details.join("\n"))
}

fn block(heading: &str, source: &Scope, details: &str) -> String {
    let source = clean(source.path());
    format!("{heading} {DIM}from {source}{DIM:#}\n{}", wrap(details, 2))
}

fn bold(text: &str) -> String {
    format!("{BOLD}{text}{BOLD:#}")
}

fn join(texts: &[Text], separator: &str) -> String {
    let texts: Vec<&str> = texts.iter().map(Text::as_str).collect();
    texts.join(separator)
}
