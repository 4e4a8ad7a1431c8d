//! Ollama with a tiny real model, called `smol`.

use std::{fs, path::Path, process::Command};

use anyhow::Result;

use crate::tools::{conda, once, output, run};
use aicr_testkit::{Daemon, free_port};

const MODEL: &str = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main";
const FILES: [&str; 5] = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
];

pub fn start() -> Result<(String, Daemon)> {
    let (program, port) = (conda("ollama=0.24.0=cpu*")?.join("ollama"), free_port());
    let ollama = |home: &Path| {
        let mut command = aicr_testkit::hermetic(&program, home);
        command
            .env("OLLAMA_HOST", format!("127.0.0.1:{port}"))
            .env("OLLAMA_NO_CLOUD", "1")
            .current_dir(home);
        command.env("OLLAMA_CONTEXT_LENGTH", "2048");
        command
    };
    let home = once("smol", |home| {
        for file in FILES {
            let mut download = Command::new("curl");
            run(download
                .args([
                    "-fsSL",
                    "--retry",
                    "3",
                    "--create-dirs",
                    &format!("{MODEL}/{file}"),
                    "-o",
                ])
                .arg(home.join("weights").join(file)))?;
        }
        // Greedy and brief, so that a run repeats and a babble ends.
        fs::write(
            home.join("Modelfile"),
            "FROM ./weights\nPARAMETER top_k 1\nPARAMETER stop \".\"\nPARAMETER stop \"}\"\n",
        )?;
        let _server = Daemon::start(ollama(home).arg("serve"), port);
        output(ollama(home).args(["create", "smol"])).map(drop)
    })?;
    Ok((
        format!("http://127.0.0.1:{port}"),
        Daemon::start(ollama(&home).arg("serve"), port),
    ))
}
