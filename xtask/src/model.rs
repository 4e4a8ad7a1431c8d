//! `cargo xtask model`.

use std::{net::TcpListener, path::PathBuf, time::Duration};

use aicr_testkit::model::{FakeModel, relay, scripted};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen, such as 127.0.0.1:8399
    #[arg(long, value_name = "ADDR")]
    listen: String,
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

pub fn serve(
    Args {
        listen,
        delay_ms,
        flag,
        relay: folder,
    }: Args,
) -> Result<()> {
    folder.as_ref().map(std::fs::create_dir_all).transpose()?;
    let listener =
        TcpListener::bind(&listen).with_context(|| format!("could not listen on {listen}"))?;
    let model = FakeModel::on(
        listener,
        Duration::from_millis(delay_ms),
        false,
        move |request| match &folder {
            Some(folder) => relay(request, folder),
            None => scripted(request, flag.as_deref()),
        },
    );
    println!(
        "{}",
        model
            .variables()
            .map(|(name, value)| format!("{name}={value}"))
            .join(" ")
    );
    loop {
        std::thread::park();
    }
}
