//! Other reviewers, and the replies with which each finishes soonest.

use std::path::{Path, PathBuf};
use std::process::Command;

use aicr_testkit::hermetic;
use aicr_testkit::model::{Answer, Request, Turn, scripted};
use anyhow::Result;
use serde_json::{Value, json};

use super::workload::git;
use crate::tools::{npm, pip};

pub enum Reviewer {
    Aicr,
    /// With its binary.
    OpenCodeReview(PathBuf),
    /// With its Python environment.
    PrAgent(PathBuf),
}

pub fn install() -> Result<Vec<Reviewer>> {
    let binary = npm("@alibaba-group/open-code-review@1.12.4")?
        .join("@alibaba-group/ocr-linux-x64/bin/opencodereview");
    Ok(vec![
        Reviewer::Aicr,
        Reviewer::OpenCodeReview(binary),
        Reviewer::PrAgent(pip("pr-agent==0.49.0")?),
    ])
}

impl Reviewer {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Aicr => "aicr",
            Self::OpenCodeReview(_) => "open-code-review",
            Self::PrAgent(_) => "PR-Agent",
        }
    }

    /// Reviews the last commit of `repo`, with the model at `url`.
    pub fn command(&self, repo: &Path, home: &Path, url: &str) -> Result<Command> {
        let mut command;
        match self {
            Self::Aicr => {
                command = aicr(repo, home, "HEAD~1");
                command
                    .arg("--no-reviewers")
                    .env("AICR_BASE_URL", format!("{url}/v1"));
                command.envs([("AICR_MODEL", "openai/gpt-4.1"), ("OPENAI_API_KEY", "x")]);
            }
            Self::OpenCodeReview(binary) => {
                command = hermetic(binary, home);
                command
                    .args(["review", "--from", "HEAD~1", "--to", "HEAD"])
                    .env("OCR_LLM_URL", format!("{url}/v1/chat/completions"));
                command.envs([
                    ("OCR_NO_UPDATE", "1"),
                    ("OCR_USE_ANTHROPIC", "false"),
                    ("OCR_LLM_TOKEN", "x"),
                    ("OCR_LLM_MODEL", "gpt-4.1"),
                ]);
            }
            Self::PrAgent(environment) => {
                std::fs::write(home.join("change.diff"), git(repo, "diff -M HEAD~1 HEAD")?)?;
                command = hermetic(environment.join("bin/pr-agent"), home);
                command
                    .arg("--diff-file")
                    .arg(home.join("change.diff"))
                    .arg("review")
                    .env("OPENAI__API_BASE", format!("{url}/v1"));
                command.envs([
                    ("OPENAI__KEY", "x"),
                    ("CONFIG__MODEL", "gpt-4.1"),
                    ("CONFIG__FALLBACK_MODELS", "[]"),
                ]);
                command.envs(
                    [
                        "LITELLM_LOCAL_MODEL_COST_MAP",
                        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS",
                    ]
                    .map(|name| (name, "True")),
                );
                command.env(
                    "TIKTOKEN_CACHE_DIR",
                    environment
                        .join("lib/python3.12/site-packages/litellm/litellm_core_utils/tokenizers"),
                );
            }
        }
        command.current_dir(repo);
        Ok(command)
    }

    pub fn finding_nothing(&self) -> fn(&Request) -> Answer {
        match self {
            Self::Aicr => |request| scripted(request, None),
            Self::OpenCodeReview(_) => open_code_review,
            Self::PrAgent(_) => |_| Answer::Text("review:\n  key_issues_to_review: []\n".into()),
        }
    }
}

/// With ten criteria and an empty cache in `home`.
pub fn aicr(repo: &Path, home: &Path, base: &str) -> Command {
    let mut command = hermetic(super::release("aicr"), home);
    command
        .args(["review", "--base", base, "--settings"])
        .arg(crate::root().join("fixtures/bench/aicr.toml"))
        .current_dir(repo);
    command
}

fn open_code_review(request: &Request) -> Answer {
    if !request.tools.is_empty() {
        return Answer::tool("task_done", json!({"state": "DONE"}));
    } else if !request.system.contains("file grouping assistant") {
        return Answer::Text("Nothing to note.".into());
    }
    let lines = request
        .turns
        .iter()
        .flat_map(|turn| Turn::text(turn).lines());
    let indexes: Vec<u32> = lines
        .filter_map(|line| {
            line.trim()
                .strip_prefix('[')?
                .split_once(']')?
                .0
                .parse()
                .ok()
        })
        .collect();
    Answer::json(
        indexes
            .chunks(10)
            .map(|files| json!({"label": format!("group {files:?}"), "files": files}))
            .collect::<Value>(),
    )
}
