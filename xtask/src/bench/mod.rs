//! `cargo xtask bench`: prints the tables of `docs/performance.md`.

mod copies;
mod forge;
mod installation;
mod measure;
mod models;
mod peers;
mod repos;
mod requests;
mod review;
mod scaling;
mod service;
mod table;
mod workload;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::tools::{cargo, release, run};

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// Also review the last 100 commits of this repository, to time blame on a long history
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// Set once everything is installed and the network is gone.
    #[arg(long, hide = true)]
    offline: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Review,
    Forge,
    Service,
    Scaling,
}

pub fn bench(args: &Args) -> Result<()> {
    let is_wanted = |part| args.parts.is_empty() || args.parts.contains(&part);
    let mut workloads = vec![];
    let mut reviewers = vec![];
    if is_wanted(Part::Review) {
        workloads = workload::all()?;
        reviewers = peers::install()?;
    }
    if !args.offline {
        run(&mut cargo("build --release --package aicr --package xtask"))?;
        return run_again_offline();
    }
    if is_wanted(Part::Review) {
        review::beside_peers(&workloads, &reviewers)?;
        review::time_and_reuse(&workloads, args.history.as_deref())?;
        review::billed_tokens(&workloads)?;
    }
    if is_wanted(Part::Forge) {
        forge::count_requests()?;
    }
    if is_wanted(Part::Service) {
        service::measure()?;
    }
    if is_wanted(Part::Scaling) {
        scaling::measure()?;
    }
    Ok(())
}

/// With loopback alone, no peer can call home.
fn run_again_offline() -> Result<()> {
    let mut isolated = Command::new("unshare");
    if !nix::unistd::geteuid().is_root() {
        isolated.arg("--map-root-user");
    }
    let with_loopback = ["sh", "-c", "ip link set lo up && exec \"$@\"", "sh"];
    isolated
        .arg("--net")
        .args(with_loopback)
        .arg(release("xtask"))
        .args(std::env::args_os().skip(1))
        .arg("--offline");
    run(&mut isolated)
}
