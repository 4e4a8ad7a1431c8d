//! `cargo xtask fuzz`: libFuzzer on each target of the `fuzz` crate, with the stable compiler.

use std::{fs, process::Command};

use anyhow::{Context, Result};

use crate::tools::{self, cargo, output, run};

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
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
    let (seeds, folder) = (
        crate::root().join("fuzz/seeds"),
        tools::folder().join("fuzz"),
    );
    // With a named target, build scripts are left without the flags.
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let build = format!(
        "build --package aicr-fuzz --features libfuzzer-sys --target {} --target-dir",
        host.trim()
    );
    run(cargo(&build).arg(&folder).env("RUSTFLAGS", COVERAGE))?;
    for entry in fs::read_dir(seeds)? {
        let (name, seeds) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        if args.targets.is_empty() || args.targets.iter().any(|target| name == target.as_str()) {
            let corpus = folder.join("corpus").join(&name);
            fs::create_dir_all(&corpus)?;
            let mut fuzzer = Command::new(folder.join(host.trim()).join("debug/aicr-fuzz"));
            fuzzer.args([
                &format!("-max_total_time={}", args.seconds),
                "-timeout=10",
                "-rss_limit_mb=1024",
                "-verbosity=0",
                "-print_funcs=0",
                "-print_final_stats=1",
            ]);
            run(fuzzer
                .args([corpus, seeds])
                .env("FUZZ_TARGET", &name)
                .current_dir(&folder))
            .with_context(|| {
                format!(
                    "the input is in {}; once it is fixed, make it a test",
                    folder.display()
                )
            })?;
        }
    }
    Ok(())
}
