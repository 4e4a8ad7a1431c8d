//! The cost of one review: beside the peers, and then in ways that only aicr is measured.

use std::net::TcpListener;
use std::{fs, path::Path, time::Duration};

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, Billed, Exchange, FakeModel, Prompt, Request, scripted};
use anyhow::{Context, Result};
use serde_json::json;

use super::measure::{measure, median};
use super::peers::{Reviewer, aicr};
use super::workload::{Workload, git};
use super::{print_header, print_row};

const SLOW: Duration = Duration::from_secs(2);
const RUNS: usize = 5;

fn server(delay: Duration, respond: fn(&Request) -> Answer) -> Result<FakeModel> {
    Ok(FakeModel::on(
        TcpListener::bind("127.0.0.1:0")?,
        delay,
        true,
        respond,
    ))
}

pub fn compare(workloads: &[Workload], reviewers: &[Reviewer]) -> Result<()> {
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
        let diff = git(repo, "diff -M HEAD~1 HEAD")?;
        let label = format!(
            "{name}: {} files, {} kB",
            diff.matches("\ndiff --git").count() + 1,
            diff.len() / 1_000
        );
        for reviewer in reviewers {
            let (instant, slow) = (
                server(Duration::ZERO, reviewer.finding_nothing())?,
                server(SLOW, reviewer.finding_nothing())?,
            );
            let run = |model: &FakeModel, sample| {
                let home = tempfile::tempdir()?;
                measure(
                    &mut reviewer.command(repo, home.path(), &model.server.url())?,
                    sample,
                )
            };
            let cpu = median(
                (0..RUNS)
                    .map(|_| Ok(run(&instant, false)?.cpu))
                    .collect::<Result<_>>()?,
            );
            let (wall, exchanges, peak_kib) = (
                run(&slow, false)?.wall,
                slow.take(),
                run(&slow, true)?.peak_kib,
            );
            print_row([
                label.clone(),
                reviewer.name().to_owned(),
                format!("{}%", percent_read(&diff, &exchanges)),
                format!("{:.1}", bytes(&exchanges) / 1e3),
                format!("{:.2}", bytes(&exchanges) / diff.len() as f64),
                cpu.as_millis().to_string(),
                (peak_kib / 1_024).to_string(),
                waits(&exchanges).to_string(),
                format!("{:.2}", wall.as_secs_f64()),
            ]);
        }
    }
    Ok(())
}

pub fn alone(workloads: &[Workload], history: Option<&Path>) -> Result<()> {
    print_header(&[
        "Change",
        "Own time s, with reviewers",
        "Same change again, calls",
        "One-line push, share of bytes",
    ]);
    let all = workloads
        .iter()
        .map(|workload| (workload.name, workload.repo.as_path(), "HEAD~1"));
    for (name, source, base) in all.chain(history.map(|repo| ("100 commits", repo, "HEAD~100"))) {
        let (home, model) = (
            tempfile::tempdir()?,
            server(SLOW, |request| scripted(request, None))?,
        );
        git(home.path(), &format!("clone -q {} repo", source.display()))?;
        let repo = home.path().join("repo");
        let base = git(&repo, &format!("rev-parse {base}"))?;
        let review = || {
            anyhow::Ok((
                measure(
                    aicr(&repo, home.path(), base.trim()).envs(model.variables()),
                    false,
                )?
                .wall,
                model.take(),
            ))
        };
        let ((wall, first), (_, again)) = (review()?, review()?);
        let changed = git(
            &repo,
            &format!("diff --name-only --diff-filter=M {} HEAD", base.trim()),
        )?;
        let edited = repo.join(
            changed
                .lines()
                .nth(changed.lines().count() / 2)
                .context("no file was modified")?,
        );
        fs::write(&edited, fs::read_to_string(&edited)? + "pushed = True\n")?;
        git(&repo, "commit -qam Push")?;
        let own = wall.saturating_sub(SLOW * waits(&first)).as_secs_f64();
        print_row([
            name.into(),
            format!("{own:.2}"),
            again.len().to_string(),
            format!("{:.1}%", 100.0 * bytes(&review()?.1) / bytes(&first)),
        ]);
    }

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
        let (home, model) = (
            tempfile::tempdir()?,
            server(Duration::from_millis(200), busy)?,
        );
        review_something_else(home.path(), &model)?;
        measure(
            aicr(repo, home.path(), "HEAD~1").envs(model.variables()),
            false,
        )?;
        let exchanges = model.take();
        let sum = |part: fn(&Billed) -> u64| {
            exchanges
                .iter()
                .map(|exchange| part(&exchange.billed))
                .sum::<u64>()
        };
        let tokens @ [input, writes, reads, _] = [
            sum(|b| b.input),
            sum(|b| b.cache_write),
            sum(|b| b.cache_read),
            sum(|b| b.output),
        ];
        let billed = input + writes * 5 / 4 + reads / 10;
        let ratio = format!(
            "{:.1}",
            billed as f64 * 3.5 / git(repo, "diff -M HEAD~1 HEAD")?.len() as f64
        );
        let counts = [exchanges.len() as u64]
            .into_iter()
            .chain(tokens)
            .chain([billed])
            .map(|count| count.to_string());
        print_row([name.to_string()].into_iter().chain(counts).chain([ratio]));
    }
    Ok(())
}

/// From this, aicr learns that the model looks things up.
fn review_something_else(home: &Path, model: &FakeModel) -> Result<()> {
    let repo = TestRepo::with_base(&[]);
    repo.commit(&[("a.py", "x = 1\n")]);
    measure(
        aicr(&repo.path(), home, "HEAD~1").envs(model.variables()),
        false,
    )?;
    model.take();
    Ok(())
}

/// Reads a file and searches before every answer, and finds a fault in one added line of each 200.
fn busy(request: &Request) -> Answer {
    let prompt = Prompt::read(request);
    match prompt.added.first() {
        Some(line) if request.tool_results().is_empty() => {
            let read = json!({"path": line.path, "start": line.number.saturating_sub(50), "end": line.number + 50});
            Answer::Tools(vec![
                ("read_file".into(), read),
                ("search".into(), json!({"regex": "def (start|stop)\\("})),
            ])
        }
        _ if prompt.is_verifying => scripted(request, None),
        _ => Answer::json(
            prompt.answer(
                prompt
                    .added
                    .iter()
                    .filter(|line| line.text.len() > 20)
                    .step_by(200)
                    .map(|line| line.finding(1))
                    .collect(),
            ),
        ),
    }
}

fn bytes(exchanges: &[Exchange]) -> f64 {
    exchanges
        .iter()
        .map(|exchange| exchange.request.bytes)
        .sum::<usize>() as f64
}

/// The longest run of calls of which each began after the last had ended.
fn waits(exchanges: &[Exchange]) -> u32 {
    let mut by_end: Vec<_> = exchanges
        .iter()
        .map(|exchange| (exchange.ended, exchange.started))
        .collect();
    by_end.sort();
    by_end
        .into_iter()
        .fold((0, None), |(count, last), (ended, started)| {
            if Some(started) >= last {
                (count + 1, Some(ended))
            } else {
                (count, last)
            }
        })
        .0
}

/// By text, since each reviewer numbers lines its own way; of a line with a masked credential, by its start.
fn percent_read(diff: &str, exchanges: &[Exchange]) -> usize {
    let sent: String = exchanges
        .iter()
        .flat_map(|exchange| &exchange.request.turns)
        .map(|turn| turn.text())
        .collect();
    let added: Vec<&str> = diff
        .lines()
        .filter(|line| !line.starts_with("+++"))
        .filter_map(|line| line.strip_prefix('+'))
        .map(str::trim)
        .collect();
    let masked: Vec<&str> = sent
        .lines()
        .filter_map(|line| line.split_once("[masked:")?.0.split_once(' '))
        .map(|(_, start)| start.trim())
        .collect();
    100 * added
        .iter()
        .filter(|line| sent.contains(**line) || masked.iter().any(|start| line.starts_with(start)))
        .count()
        / added.len().max(1)
}
