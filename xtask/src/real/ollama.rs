//! Ollama with a tiny real model, called `smol`.

use std::{fs, path::Path, process::Command};

use aicr_testkit::{Daemon, free_port};
use anyhow::Result;

use crate::tools::{conda, once, output, run};

const MODEL: &str = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main";
const FILES: [&str; 5] = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
];
/// Greedy and brief, so that a run repeats and a babble ends.
const MODELFILE: &str = r#"FROM ./weights
PARAMETER top_k 1
PARAMETER stop "."
PARAMETER stop "}"
"#;

pub struct Ollama {
    pub url: String,
    _daemon: Daemon,
}

pub fn start() -> Result<Ollama> {
    let program = conda("ollama=0.24.0=cpu*")?.join("ollama");
    let port = free_port();
    let ollama = |home: &Path| {
        let mut command = aicr_testkit::hermetic(&program, home);
        command
            .env("OLLAMA_HOST", format!("127.0.0.1:{port}"))
            .env("OLLAMA_NO_CLOUD", "1")
            .env("OLLAMA_CONTEXT_LENGTH", "2048")
            .current_dir(home);
        command
    };
    let home = once("smol", |home| {
        download_weights(&home.join("weights"))?;
        fs::write(home.join("Modelfile"), MODELFILE)?;
        let _server = Daemon::start(ollama(home).arg("serve"), port);
        output(ollama(home).args(["create", "smol"]))?;
        Ok(())
    })?;
    Ok(Ollama {
        url: format!("http://127.0.0.1:{port}"),
        _daemon: Daemon::start(ollama(&home).arg("serve"), port),
    })
}

fn download_weights(folder: &Path) -> Result<()> {
    for file in FILES {
        let mut curl = Command::new("curl");
        curl.args(["-fsSL", "--retry", "3", "--create-dirs"])
            .arg(format!("{MODEL}/{file}"))
            .arg("-o")
            .arg(folder.join(file));
        run(&mut curl)?;
    }
    Ok(())
}
