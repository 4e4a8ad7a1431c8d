//! The time and memory of a command and all that it starts.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const SAMPLE_INTERVAL: Duration = Duration::from_micros(300);

/// How long some work usually takes.
pub struct Timing {
    pub name: String,
    pub median: Duration,
}

impl Timing {
    /// `attempt` is given its number, from 0, and says how long it took.
    pub fn of(
        name: impl Into<String>,
        attempts: usize,
        attempt: impl FnMut(usize) -> Result<Duration>,
    ) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            median: median_of(attempts, attempt)?,
        })
    }
}

pub fn median_of(
    attempts: usize,
    attempt: impl FnMut(usize) -> Result<Duration>,
) -> Result<Duration> {
    let mut times = (0..attempts).map(attempt).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times.get(times.len() / 2).copied().unwrap_or_default())
}

pub struct Time {
    pub wall: Duration,
    pub cpu: Duration,
}

pub fn time(command: &mut Command) -> Result<Time> {
    let started = Instant::now();
    let cpu_before = children_cpu()?;
    let child = spawn(command)?;
    wait_for_verdict(child, command)?;
    Ok(Time {
        wall: started.elapsed(),
        cpu: children_cpu()? - cpu_before,
    })
}

/// The most that the processes held together.
///
/// Sampling takes a core, so it is kept apart from the runs that are timed.
pub fn peak_mib(command: &mut Command) -> Result<u64> {
    let mut child = spawn(command)?;
    let mut peak_kib = 0;
    while child.try_wait()?.is_none() {
        let own_peak_kib = status_kib(child.id(), "VmHWM:");
        peak_kib = peak_kib.max(own_peak_kib).max(tree_kib(child.id()));
        thread::sleep(SAMPLE_INTERVAL);
    }
    wait_for_verdict(child, command)?;
    Ok(peak_kib / 1_024)
}

/// What one running process holds now.
pub fn resident_mib(pid: u32) -> u64 {
    status_kib(pid, "VmRSS:") / 1_024
}

fn spawn(command: &mut Command) -> Result<Child> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Ok(command.spawn()?)
}

/// A review that fails a criterion has still done its work.
fn wait_for_verdict(mut child: Child, command: &Command) -> Result<()> {
    let status = child.wait()?;
    ensure!(
        matches!(status.code(), Some(0 | 1)),
        "{command:?} ended with {status}"
    );
    Ok(())
}

fn children_cpu() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let microseconds = (usage.user_time() + usage.system_time()).num_microseconds();
    Ok(Duration::from_micros(microseconds.try_into()?))
}

fn tree_kib(pid: u32) -> u64 {
    let program = |pid: u32| fs::read_link(format!("/proc/{pid}/exe")).ok();
    let mut kib = status_kib(pid, "VmRSS:");
    for child in children(pid) {
        // Until a child has started its program, it shows its parent's memory as its own.
        if program(child) != program(pid) {
            kib += tree_kib(child);
        }
    }
    kib
}

/// A process or thread that has ended meanwhile has none.
fn children(pid: u32) -> Vec<u32> {
    let Ok(threads) = fs::read_dir(format!("/proc/{pid}/task")) else {
        return vec![];
    };
    let mut children = vec![];
    for thread in threads.flatten() {
        let pids = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children.extend(pids.split_whitespace().flat_map(str::parse::<u32>));
    }
    children
}

/// Zero for a process that has ended.
fn status_kib(pid: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let value = status.lines().find_map(|line| line.strip_prefix(field));
    let number = value.and_then(|value| value.split_whitespace().next());
    number.and_then(|number| number.parse().ok()).unwrap_or(0)
}
