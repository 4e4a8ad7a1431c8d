//! `cargo xtask bench`: prints the tables of `docs/performance.md`.

mod forge;
mod installation;
mod measure;
mod peers;
mod requests;
mod review;
mod scaling;
mod service;
mod workload;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;

use crate::tools::{cargo, run};

type Times = Vec<(String, Duration)>;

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
    let has = |part| args.parts.is_empty() || args.parts.contains(&part);
    let (workloads, peers) = if has(Part::Review) {
        (workload::all()?, peers::install()?)
    } else {
        Default::default()
    };
    if !args.offline {
        run(&mut cargo("build --release --package aicr --package xtask"))?;
        // With loopback alone, no peer can call home.
        let mut isolated = Command::new("unshare");
        isolated.args((!nix::unistd::geteuid().is_root()).then_some("--map-root-user"));
        isolated
            .args([
                "--net",
                "sh",
                "-c",
                "ip link set lo up && exec \"$@\"",
                "sh",
            ])
            .arg(release("xtask"));
        return run(isolated.args(std::env::args_os().skip(1)).arg("--offline"));
    }
    if has(Part::Review) {
        review::compare(&workloads, &peers)?;
        review::alone(&workloads, args.history.as_deref())?;
    }
    if has(Part::Forge) {
        forge::count_requests()?;
    }
    if has(Part::Service) {
        service::measure()?;
    }
    if has(Part::Scaling) {
        scaling::measure()?;
    }
    Ok(())
}

fn release(binary: &str) -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR")
        .map_or(crate::root().join("target"), PathBuf::from)
        .join("release")
        .join(binary)
}

fn print_row(cells: impl IntoIterator<Item = impl ToString>) {
    println!(
        "| {} |",
        cells
            .into_iter()
            .map(|cell| cell.to_string())
            .collect::<Vec<_>>()
            .join(" | ")
    );
}

fn print_growth(subject: &str, usual: Times, tenfold: Times) {
    print_header(&[subject, "Usual, ms", "Ten times, ms", "Ratio"]);
    for ((name, usual), (_, tenfold)) in usual.into_iter().zip(tenfold) {
        let [usual_ms, tenfold_ms] =
            [usual, tenfold].map(|time| format!("{:.2}", time.as_secs_f64() * 1e3));
        print_row([
            name,
            usual_ms,
            tenfold_ms,
            format!("{:.1}", tenfold.div_duration_f64(usual)),
        ]);
    }
}

fn print_header(names: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        names.join(" | "),
        "---|".repeat(names.len())
    );
}
