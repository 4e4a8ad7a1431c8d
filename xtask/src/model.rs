//! `cargo xtask model`.

use std::{net::TcpListener, path::PathBuf, time::Duration};

use aicr_testkit::model::{FakeModel, PROVIDERS, relay, scripted};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen, such as 127.0.0.1:8399
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// Print the variables for this provider. The server speaks every provider's format
    #[arg(long, default_value = "anthropic", value_parser = PROVIDERS)]
    provider: String,
    /// Wait this long before each reply
    #[arg(long, value_name = "N", default_value_t = 0)]
    delay_ms: u64,
    /// Report added lines that contain this, under every criterion
    #[arg(long, value_name = "TEXT")]
    flag: Option<String>,
    /// Write each request to this folder, and wait for its reply file
    #[arg(long, value_name = "DIR", conflicts_with = "flag")]
    relay: Option<PathBuf>,
}

pub fn serve(args: Args) -> Result<()> {
    if let Some(folder) = &args.relay {
        std::fs::create_dir_all(folder)?;
    }
    let listener = TcpListener::bind(&args.listen)
        .with_context(|| format!("could not listen on {}", args.listen))?;
    let delay = Duration::from_millis(args.delay_ms);
    let keep_log = false;
    let model = FakeModel::on(listener, delay, keep_log, move |request| {
        match &args.relay {
            Some(folder) => relay(request, folder),
            None => scripted(request, args.flag.as_deref()),
        }
    });
    let variables = model.variables_for(&args.provider);
    let assignments = variables.map(|(name, value)| format!("{name}={value}"));
    println!("{}", assignments.join(" "));
    loop {
        std::thread::park();
    }
}
