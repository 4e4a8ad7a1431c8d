//! `cargo xtask real`: the tests against real servers, and against the oldest supported git.

mod gitea;
mod ollama;

use std::{fs, process::Command};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::tools::{cargo, conda, npm, path_with, pip, run};

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    OldGit,
    Mcp,
    Ollama,
    Gitea,
    GithubSchema,
    Workflows,
    PreCommit,
    Postgres,
    Faults,
    Schemathesis,
    Browser,
}

pub fn test(suites: &[Suite]) -> Result<()> {
    let real = |module: &str| cargo(&format!("test --workspace --test real -- {module}::"));
    for suite in if suites.is_empty() {
        Suite::value_variants()
    } else {
        suites
    } {
        match suite {
            Suite::OldGit => run(cargo("test --workspace --test cli --test agent")
                .env("PATH", path_with(&conda("git=2.34.1")?)?))?,
            Suite::Mcp => {
                let modules = npm("@modelcontextprotocol/server-everything@2026.8.31")?;
                run(real("mcp").env(
                    "MCP_EVERYTHING",
                    modules.join("@modelcontextprotocol/server-everything/dist/index.js"),
                ))?;
            }
            Suite::Gitea => {
                let server = gitea::start()?;
                run(cargo(
                    "test --workspace --test real -- gitea:: gitea_service:: gitea_webhooks::",
                )
                .env("GITEA_URL", &server.url))?;
            }
            Suite::GithubSchema => {
                let description = npm("@octokit/openapi@24.0.0")?
                    .join("@octokit/openapi/generated/api.github.com.json");
                let webhooks = npm("@octokit/webhooks-examples@7.6.1")?
                    .join("@octokit/webhooks-examples/api.github.com/index.json");
                run(real("github_schema")
                    .env("GITHUB_OPENAPI", description)
                    .env("GITHUB_WEBHOOKS", webhooks))?;
            }
            Suite::Postgres => run(cargo("test --workspace --test service --test store")
                .env("POSTGRES_BIN", postgres()?))?,
            Suite::Faults => {
                run(&mut real("faults"))?;
                run(real("faults").env("POSTGRES_BIN", postgres()?))?;
            }
            Suite::Schemathesis => run(real("schemathesis").env(
                "SCHEMATHESIS",
                pip("schemathesis==4.32.5")?.join("bin/schemathesis"),
            ))?,
            Suite::PreCommit => run(real("pre_commit").env(
                "PRE_COMMIT",
                pip("pre-commit==4.3.0")?.join("bin/pre-commit"),
            ))?,
            Suite::Browser => run(&mut real("browser"))?,
            Suite::Workflows => {
                lint_workflows()?;
                run(&mut real("action"))?;
            }
            Suite::Ollama => {
                let (url, _server) = ollama::start()?;
                run(real("ollama").env("OLLAMA_URL", url))?;
            }
        }
    }
    Ok(())
}

/// The `bin` folder of Debian's package.
fn postgres() -> Result<std::path::PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"));
    versions
        .filter(|bin| bin.join("initdb").exists())
        .max()
        .context("install the package postgresql")
}

/// The release workflow, and the one in the docs, with its inputs checked against our action.
fn lint_workflows() -> Result<()> {
    let (actionlint, folder) = (
        conda("actionlint=1.7.12")?.join("actionlint"),
        tempfile::tempdir()?,
    );
    let page = fs::read_to_string(crate::root().join("docs/pull-requests.md"))?;
    let workflow = page
        .split("```yaml\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .context("the page has no workflow")?;
    let workflows = folder.path().join(".github/workflows");
    fs::create_dir_all(&workflows)?;
    fs::create_dir(folder.path().join(".git"))?;
    fs::write(
        workflows.join("docs.yml"),
        workflow.replace("OWNER/aicr@v0.1.0", "./"),
    )?;
    for (from, to) in [
        (
            ".github/workflows/release.yml",
            workflows.join("release.yml"),
        ),
        ("action.yml", folder.path().join("action.yml")),
    ] {
        fs::copy(crate::root().join(from), to)?;
    }
    run(Command::new(actionlint).current_dir(&folder))
}
