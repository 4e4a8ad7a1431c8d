//! Other reviewers, and the replies with which each finishes soonest.

use std::path::{Path, PathBuf};
use std::process::Command;

use aicr_testkit::hermetic;
use aicr_testkit::model::{Answer, Request, scripted};
use anyhow::Result;
use serde_json::{Value, json};

use super::workload::last_change;
use crate::tools::{npm, pip};

pub enum Reviewer {
    Aicr,
    /// With its binary.
    OpenCodeReview(PathBuf),
    /// With its Python environment.
    PrAgent(PathBuf),
}

pub fn install() -> Result<Vec<Reviewer>> {
    let modules = npm("@alibaba-group/open-code-review@1.12.4")?;
    let binary = modules.join("@alibaba-group/ocr-linux-x64/bin/opencodereview");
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
        let mut command = match self {
            Self::Aicr => {
                let mut command = aicr(repo, home, "HEAD~1");
                command
                    .arg("--no-reviewers")
                    .env("AICR_BASE_URL", format!("{url}/v1"))
                    .env("AICR_MODEL", "openai/gpt-4.1")
                    .env("OPENAI_API_KEY", "x");
                command
            }
            Self::OpenCodeReview(binary) => open_code_review(binary, home, url),
            Self::PrAgent(environment) => {
                let diff = home.join("change.diff");
                std::fs::write(&diff, last_change(repo)?)?;
                pr_agent(environment, &diff, home, url)
            }
        };
        command.current_dir(repo);
        Ok(command)
    }

    /// A model that finds nothing, and says so in this reviewer's format.
    pub fn finding_nothing(&self) -> fn(&Request) -> Answer {
        match self {
            Self::Aicr => |request| scripted(request, None),
            Self::OpenCodeReview(_) => answer_open_code_review,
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

fn open_code_review(binary: &Path, home: &Path, url: &str) -> Command {
    let mut command = hermetic(binary, home);
    command
        .args(["review", "--from", "HEAD~1", "--to", "HEAD"])
        .env("OCR_LLM_URL", format!("{url}/v1/chat/completions"))
        .env("OCR_NO_UPDATE", "1")
        .env("OCR_USE_ANTHROPIC", "false")
        .env("OCR_LLM_TOKEN", "x")
        .env("OCR_LLM_MODEL", "gpt-4.1");
    command
}

fn pr_agent(environment: &Path, diff: &Path, home: &Path, url: &str) -> Command {
    let tokenizers = "lib/python3.12/site-packages/litellm/litellm_core_utils/tokenizers";
    let mut command = hermetic(environment.join("bin/pr-agent"), home);
    command
        .arg("--diff-file")
        .arg(diff)
        .arg("review")
        .env("OPENAI__API_BASE", format!("{url}/v1"))
        .env("OPENAI__KEY", "x")
        .env("CONFIG__MODEL", "gpt-4.1")
        .env("CONFIG__FALLBACK_MODELS", "[]")
        .env("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        .env("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
        .env("TIKTOKEN_CACHE_DIR", environment.join(tokenizers));
    command
}

fn answer_open_code_review(request: &Request) -> Answer {
    if !request.tools.is_empty() {
        return Answer::tool("task_done", json!({"state": "DONE"}));
    }
    if !request.system.contains("file grouping assistant") {
        return Answer::Text("Nothing to note.".into());
    }
    let lines = request.turns.iter().flat_map(|turn| turn.text().lines());
    let files: Vec<u32> = lines.filter_map(file_number).collect();
    let group = |files| json!({"label": format!("group {files:?}"), "files": files});
    Answer::json(files.chunks(10).map(group).collect::<Value>())
}

/// It lists the files to be grouped as `[3] path`.
fn file_number(line: &str) -> Option<u32> {
    let (number, _) = line.trim().strip_prefix('[')?.split_once(']')?;
    number.parse().ok()
}
