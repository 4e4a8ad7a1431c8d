//! `cargo xtask real`: the tests against real servers, and against the oldest supported git.

mod gitea;
mod ollama;

use std::{fs, path::PathBuf, process::Command};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::tools::{cargo, conda, npm, path_with, pip, run};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    OldGit,
    Mcp,
    Ollama,
    Gitea,
    GithubSchema,
    /// Only when named, since no registry has the description. GITLAB_OPENAPI is its path, as JSON
    GitlabSchema,
    Workflows,
    PreCommit,
    Postgres,
    Faults,
    Schemathesis,
    Browser,
}

pub fn test(suites: &[Suite]) -> Result<()> {
    let mut suites = suites.to_vec();
    if suites.is_empty() {
        suites = Suite::value_variants().to_vec();
        suites.retain(|suite| *suite != Suite::GitlabSchema);
    }
    for suite in suites {
        match suite {
            Suite::OldGit => old_git()?,
            Suite::Mcp => mcp()?,
            Suite::Ollama => {
                let server = ollama::start()?;
                run(real_tests("ollama").env("OLLAMA_URL", &server.url))?;
            }
            Suite::Gitea => {
                let server = gitea::start()?;
                let mut tests = real_tests("gitea");
                tests.args(["gitea_gate::", "gitea_service::", "gitea_webhooks::"]);
                run(tests.env("GITEA_URL", &server.url))?;
            }
            Suite::GithubSchema => github_schema()?,
            Suite::GitlabSchema => run(&mut real_tests("gitlab_schema"))?,
            Suite::Workflows => {
                lint_workflows()?;
                run(real_tests("action").arg("gitlab_job::"))?;
            }
            Suite::PreCommit => {
                let program = pip("pre-commit==4.3.0")?.join("bin/pre-commit");
                run(real_tests("pre_commit").env("PRE_COMMIT", program))?;
            }
            Suite::Postgres => {
                let mut tests = cargo("test --workspace --test service --test store");
                run(tests.env("POSTGRES_BIN", postgres_bin()?))?;
            }
            Suite::Faults => {
                run(&mut real_tests("faults"))?;
                run(real_tests("faults").env("POSTGRES_BIN", postgres_bin()?))?;
            }
            Suite::Schemathesis => {
                let program = pip("schemathesis==4.32.5")?.join("bin/schemathesis");
                run(real_tests("schemathesis").env("SCHEMATHESIS", program))?;
            }
            Suite::Browser => run(&mut real_tests("browser"))?,
        }
    }
    Ok(())
}

/// Runs one module of `crates/aicr/tests/real`.
fn real_tests(module: &str) -> Command {
    cargo(&format!("test --workspace --test real -- {module}::"))
}

fn old_git() -> Result<()> {
    let path = path_with(&conda("git=2.34.1")?)?;
    run(cargo("test --workspace --test cli --test agent").env("PATH", path))
}

fn mcp() -> Result<()> {
    let modules = npm("@modelcontextprotocol/server-everything@2026.8.31")?;
    let server = modules.join("@modelcontextprotocol/server-everything/dist/index.js");
    run(real_tests("mcp").env("MCP_EVERYTHING", server))
}

fn github_schema() -> Result<()> {
    let description =
        npm("@octokit/openapi@24.0.0")?.join("@octokit/openapi/generated/api.github.com.json");
    let webhooks = npm("@octokit/webhooks-examples@7.6.1")?
        .join("@octokit/webhooks-examples/api.github.com/index.json");
    run(real_tests("github_schema")
        .env("GITHUB_OPENAPI", description)
        .env("GITHUB_WEBHOOKS", webhooks))
}

/// The `bin` folder of the newest of Debian's packages.
fn postgres_bin() -> Result<PathBuf> {
    let advice = "install the package postgresql";
    let versions = fs::read_dir("/usr/lib/postgresql").context(advice)?;
    versions
        .flatten()
        .map(|version| version.path().join("bin"))
        .filter(|bin| bin.join("initdb").exists())
        .max()
        .context(advice)
}

/// The release workflow, and the one in the docs, with its inputs checked against our action.
fn lint_workflows() -> Result<()> {
    let actionlint = conda("actionlint=1.7.12")?.join("actionlint");
    let root = crate::root();
    let page = fs::read_to_string(root.join("docs/pull-requests.md"))?;
    let documented = first_yaml_block(&page).context("the page has no workflow")?;
    let documented = documented.replace("OWNER/aicr@v0.1.0", "./");

    let repo = tempfile::tempdir()?;
    let workflows = repo.path().join(".github/workflows");
    fs::create_dir_all(&workflows)?;
    fs::create_dir(repo.path().join(".git"))?;
    fs::write(workflows.join("docs.yml"), documented)?;
    for file in [".github/workflows/release.yml", "action.yml"] {
        fs::copy(root.join(file), repo.path().join(file))?;
    }
    run(Command::new(actionlint).current_dir(&repo))
}

fn first_yaml_block(markdown: &str) -> Option<&str> {
    let (_, rest) = markdown.split_once("```yaml\n")?;
    let (block, _) = rest.split_once("```")?;
    Some(block)
}
