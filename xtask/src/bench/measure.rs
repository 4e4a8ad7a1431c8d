//! The time and memory of a command and all that it starts.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    /// The most that the processes held together, in KiB; zero unless it was sampled.
    pub peak_kib: u64,
}

/// Sampling takes a core, so it is kept apart from the runs that are timed.
pub fn measure(command: &mut Command, sample_memory: bool) -> Result<Cost> {
    let (started, cpu_before, mut peak_kib) = (Instant::now(), children_cpu()?, 0);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    while sample_memory && child.try_wait()?.is_none() {
        peak_kib = peak_kib
            .max(tree_kib(child.id()))
            .max(status_kib(child.id(), "VmHWM:"));
        thread::sleep(Duration::from_micros(300));
    }
    let status = child.wait()?;
    ensure!(
        matches!(status.code(), Some(0 | 1)),
        "{command:?} ended with {status}"
    );
    Ok(Cost {
        wall: started.elapsed(),
        cpu: children_cpu()? - cpu_before,
        peak_kib,
    })
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

fn children_cpu() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok(Duration::from_micros(
        (usage.user_time() + usage.system_time())
            .num_microseconds()
            .try_into()?,
    ))
}

fn tree_kib(pid: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    // Until a child has started its program, it shows its parent's memory as its own.
    let program = |pid: u32| fs::read_link(format!("/proc/{pid}/exe")).ok();
    let started = children
        .split_whitespace()
        .filter_map(|child| child.parse().ok())
        .filter(|child| program(*child) != program(pid));
    status_kib(pid, "VmRSS:") + started.map(tree_kib).sum::<u64>()
}

pub fn status_kib(pid: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix(field)?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        })
        .unwrap_or(0)
}
