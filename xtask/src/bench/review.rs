//! The cost of one review: beside the peers, and then in ways that only aicr is measured.

use std::{fs, path::Path, time::Duration};

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, Exchange, FakeModel, Prompt, Request, scripted};
use anyhow::{Context, Result};
use serde_json::json;

use super::measure::{self, median_of};
use super::models;
use super::peers::{Reviewer, aicr};
use super::table::{print_header, print_row};
use super::workload::{Workload, git, last_change};

/// How long the slow model takes over each call.
const SLOW: Duration = Duration::from_secs(2);
const RUNS: usize = 5;
const BYTES_PER_TOKEN: f64 = 3.5;

pub fn beside_peers(workloads: &[Workload], reviewers: &[Reviewer]) -> Result<()> {
    print_header(&[
        "Change",
        "Reviewer",
        "Added lines read",
        "Prompt kB",
        "÷ diff",
        "CPU ms",
        "Peak MiB",
        "Waits",
        "Wall s, 2 s model",
    ]);
    for Workload { name, repo } in workloads {
        let diff = last_change(repo)?;
        let files = diff.matches("\ndiff --git").count() + 1;
        let label = format!("{name}: {files} files, {} kB", diff.len() / 1_000);
        for reviewer in reviewers {
            let cost = Cost::measure(reviewer, repo)?;
            let prompt_bytes = prompt_bytes(&cost.exchanges);
            print_row([
                label.clone(),
                reviewer.name().to_owned(),
                format!("{}%", percent_read(&diff, &cost.exchanges)),
                format!("{:.1}", prompt_bytes / 1e3),
                format!("{:.2}", prompt_bytes / diff.len() as f64),
                cost.cpu.as_millis().to_string(),
                cost.peak_mib.to_string(),
                waits(&cost.exchanges).to_string(),
                format!("{:.2}", cost.wall.as_secs_f64()),
            ]);
        }
    }
    Ok(())
}

/// What one review takes. All but the CPU time are measured with the slow model.
struct Cost {
    cpu: Duration,
    wall: Duration,
    peak_mib: u64,
    exchanges: Vec<Exchange>,
}

impl Cost {
    fn measure(reviewer: &Reviewer, repo: &Path) -> Result<Self> {
        let instant = models::logged(Duration::ZERO, reviewer.finding_nothing())?;
        let slow = models::logged(SLOW, reviewer.finding_nothing())?;
        // Each run has a new home, and so no cache.
        let homes = tempfile::tempdir()?;
        let review_by = |model: &FakeModel| {
            let home = tempfile::tempdir_in(&homes)?.keep();
            reviewer.command(repo, &home, &model.server.url())
        };

        let cpu = median_of(RUNS, |_| Ok(measure::time(&mut review_by(&instant)?)?.cpu))?;
        let wall = measure::time(&mut review_by(&slow)?)?.wall;
        let exchanges = slow.take();
        let peak_mib = measure::peak_mib(&mut review_by(&slow)?)?;
        Ok(Self {
            cpu,
            wall,
            peak_mib,
            exchanges,
        })
    }
}

/// The time that aicr does not spend waiting, and what it saves on a change that it has seen.
pub fn time_and_reuse(workloads: &[Workload], history: Option<&Path>) -> Result<()> {
    print_header(&[
        "Change",
        "Own time s, with reviewers",
        "Same change again, calls",
        "One-line push, share of bytes",
    ]);
    for workload in workloads {
        print_time_and_reuse(workload.name, &workload.repo, "HEAD~1")?;
    }
    if let Some(repo) = history {
        print_time_and_reuse("100 commits", repo, "HEAD~100")?;
    }
    Ok(())
}

fn print_time_and_reuse(name: &str, source: &Path, base: &str) -> Result<()> {
    let home = tempfile::tempdir()?;
    let model = models::logged(SLOW, |request| scripted(request, None))?;
    git(home.path(), &format!("clone -q {} repo", source.display()))?;
    let repo = home.path().join("repo");
    let base = git(&repo, &format!("rev-parse {base}"))?;
    let base = base.trim();
    let review = || measure::time(aicr(&repo, home.path(), base).envs(model.variables()));

    let wall = review()?.wall;
    let first = model.take();
    review()?;
    let again = model.take();
    push_one_line(&repo, base)?;
    review()?;
    let after_push = model.take();

    let own_time = wall.saturating_sub(SLOW * waits(&first));
    let share = prompt_bytes(&after_push) / prompt_bytes(&first);
    print_row([
        name.to_owned(),
        format!("{:.2}", own_time.as_secs_f64()),
        again.len().to_string(),
        format!("{:.1}%", 100.0 * share),
    ]);
    Ok(())
}

/// Adds it to the middle one of the files that were modified since `base`.
fn push_one_line(repo: &Path, base: &str) -> Result<()> {
    let modified = git(
        repo,
        &format!("diff --name-only --diff-filter=M {base} HEAD"),
    )?;
    let modified: Vec<&str> = modified.lines().collect();
    let middle = modified.get(modified.len() / 2);
    let path = repo.join(middle.context("no file was modified")?);
    fs::write(&path, fs::read_to_string(&path)? + "pushed = True\n")?;
    git(repo, "commit -qam Push")?;
    Ok(())
}

/// What a provider would bill for a model that looks things up and finds faults.
pub fn billed_tokens(workloads: &[Workload]) -> Result<()> {
    print_header(&[
        "Change",
        "Calls",
        "Input",
        "Cache writes",
        "Cache reads",
        "Output",
        "Billed input",
        "÷ diff tokens",
    ]);
    for Workload { name, repo } in workloads {
        let home = tempfile::tempdir()?;
        let model = models::logged(Duration::from_millis(200), busy)?;
        review_something_else(home.path(), &model)?;
        measure::time(aicr(repo, home.path(), "HEAD~1").envs(model.variables()))?;

        let exchanges = model.take();
        let bills = || exchanges.iter().map(|exchange| &exchange.billed);
        let input: u64 = bills().map(|bill| bill.input).sum();
        let cache_writes: u64 = bills().map(|bill| bill.cache_write).sum();
        let cache_reads: u64 = bills().map(|bill| bill.cache_read).sum();
        let output: u64 = bills().map(|bill| bill.output).sum();
        // A write to the cache costs a quarter more than plain input, and a read a tenth of it.
        let billed_input = input + cache_writes * 5 / 4 + cache_reads / 10;
        let diff_tokens = last_change(repo)?.len() as f64 / BYTES_PER_TOKEN;
        print_row([
            name.to_string(),
            exchanges.len().to_string(),
            input.to_string(),
            cache_writes.to_string(),
            cache_reads.to_string(),
            output.to_string(),
            billed_input.to_string(),
            format!("{:.1}", billed_input as f64 / diff_tokens),
        ]);
    }
    Ok(())
}

/// From this, aicr learns that the model looks things up.
fn review_something_else(home: &Path, model: &FakeModel) -> Result<()> {
    let repo = TestRepo::with_base(&[]);
    repo.commit(&[("a.py", "x = 1\n")]);
    measure::time(aicr(&repo.path(), home, "HEAD~1").envs(model.variables()))?;
    model.take();
    Ok(())
}

/// Reads a file and searches before every answer, and finds a fault in one added line of each 200.
fn busy(request: &Request) -> Answer {
    let prompt = Prompt::read(request);
    if let Some(line) = prompt.added.first()
        && request.tool_results().is_empty()
    {
        let around_line = json!({
            "path": line.path,
            "start": line.number.saturating_sub(50),
            "end": line.number + 50,
        });
        return Answer::Tools(vec![
            ("read_file".into(), around_line),
            ("search".into(), json!({"regex": "def (start|stop)\\("})),
        ]);
    }
    if prompt.is_verifying {
        return scripted(request, None);
    }
    let quotable = prompt.added.iter().filter(|line| line.text.len() > 20);
    let findings = quotable.step_by(200).map(|line| line.finding(1)).collect();
    Answer::json(prompt.answer(findings))
}

fn prompt_bytes(exchanges: &[Exchange]) -> f64 {
    let bytes = exchanges.iter().map(|exchange| exchange.request.bytes);
    bytes.sum::<usize>() as f64
}

/// The longest run of calls of which each began after the last had ended.
fn waits(exchanges: &[Exchange]) -> u32 {
    let mut by_end: Vec<&Exchange> = exchanges.iter().collect();
    by_end.sort_by_key(|exchange| (exchange.ended, exchange.started));
    let mut waits = 0;
    let mut last_end = None;
    for exchange in by_end {
        if last_end.is_none_or(|last_end| exchange.started >= last_end) {
            waits += 1;
            last_end = Some(exchange.ended);
        }
    }
    waits
}

/// How many of the added lines were sent to the model.
///
/// Each reviewer numbers lines its own way, so a line is known by its text, and one with a masked
/// credential by its start.
fn percent_read(diff: &str, exchanges: &[Exchange]) -> usize {
    let sent: String = exchanges
        .iter()
        .flat_map(|exchange| &exchange.request.turns)
        .map(|turn| turn.text())
        .collect();
    let masked_starts: Vec<&str> = sent.lines().filter_map(code_before_mask).collect();
    let was_sent = |line: &str| {
        sent.contains(line) || masked_starts.iter().any(|start| line.starts_with(start))
    };
    let added: Vec<&str> = diff
        .lines()
        .filter(|line| !line.starts_with("+++"))
        .filter_map(|line| line.strip_prefix('+'))
        .map(str::trim)
        .collect();
    let read = added.iter().filter(|line| was_sent(line)).count();
    100 * read / added.len().max(1)
}

fn code_before_mask(numbered_line: &str) -> Option<&str> {
    let (start, _) = numbered_line.split_once("[masked:")?;
    let (_number, code) = start.split_once(' ')?;
    Some(code.trim())
}
