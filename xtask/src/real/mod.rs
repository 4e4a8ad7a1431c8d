//! `cargo xtask real`: the tests against real servers, and against the oldest supported git.

mod ollama;

use anyhow::Result;
use clap::ValueEnum;

use crate::tools::{cargo, conda, npm, path_with, run};

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    OldGit,
    Mcp,
    Ollama,
}

pub fn test(suites: &[Suite]) -> Result<()> {
    let real = |module: &str| cargo(&format!("test --workspace --test real -- {module}::"));
    for suite in if suites.is_empty() { Suite::value_variants() } else { suites } {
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
            Suite::Ollama => {
                let (url, _server) = ollama::start()?;
                run(real("ollama").env("OLLAMA_URL", url))?;
            }
        }
    }
    Ok(())
}
