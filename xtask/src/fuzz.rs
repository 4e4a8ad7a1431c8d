//! `cargo xtask fuzz`: libFuzzer on each target of the `fuzz` crate, with the stable compiler.

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use anyhow::{Context, Result};

use crate::tools::{self, cargo, output, run};

const COVERAGE_FLAGS: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Copt-level=1 -Cdebug-assertions";

#[derive(clap::Args)]
pub struct Args {
    /// Folders of fuzz/seeds [default: all]
    targets: Vec<String>,
    /// How long to try each
    #[arg(long, default_value_t = 120)]
    seconds: u32,
}

pub fn fuzz(args: &Args) -> Result<()> {
    let folder = tools::folder().join("fuzz");
    let fuzzer = build(&folder)?;
    for seeds in fs::read_dir(crate::root().join("fuzz/seeds"))? {
        let seeds = seeds?;
        let target = seeds.file_name().to_string_lossy().into_owned();
        if !args.targets.is_empty() && !args.targets.contains(&target) {
            continue;
        }
        let corpus = folder.join("corpus").join(&target);
        fs::create_dir_all(&corpus)?;
        let mut command = Command::new(&fuzzer);
        command
            .arg(format!("-max_total_time={}", args.seconds))
            .args(["-timeout=10", "-rss_limit_mb=1024"])
            .args(["-verbosity=0", "-print_funcs=0", "-print_final_stats=1"])
            .args([corpus, seeds.path()])
            .env("FUZZ_TARGET", &target)
            .current_dir(&folder);
        run(&mut command).with_context(|| {
            let folder = folder.display();
            format!("the input is in {folder}; once it is fixed, make it a test")
        })?;
    }
    Ok(())
}

/// Builds the fuzzer under `folder`, and gives its path.
fn build(folder: &Path) -> Result<PathBuf> {
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let host = host.trim();
    let mut build = cargo("build --package aicr-fuzz --features libfuzzer-sys");
    // With a named target, build scripts are left without the flags.
    build
        .args(["--target", host, "--target-dir"])
        .arg(folder)
        .env("RUSTFLAGS", COVERAGE_FLAGS);
    run(&mut build)?;
    Ok(folder.join(host).join("debug/aicr-fuzz"))
}
