//! The service at two sizes, and under load.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use aicr_testkit::eventually;
use aicr_testkit::forge::Scene;
use aicr_testkit::model::{Answer, FakeModel, scripted};
use anyhow::{Result, ensure};

use super::installation::{Installation, LIVE_REPOS, stored_repo};
use super::measure::status_kib;
use super::requests::time_all;
use super::{print_growth, print_header, print_row};

const REPOS: u64 = 10_000;

pub fn measure() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let model = FakeModel::on(listener, Duration::ZERO, false, |request| {
        scripted(request, Some("WRONG"))
    });
    let usual = time_all(&Installation::start(&model, REPOS / 10)?, 1)?;
    let installation = Installation::start(&model, REPOS)?;
    print_growth("Request", usual, time_all(&installation, 10)?);

    print_header(&["Under load", "Measured"]);
    print_row([
        "Recursive settings reads a second".into(),
        format!("{:.0}", reads_per_second(&installation)?),
    ]);
    review_many(&installation, 100, 650)?;
    review_many(&installation, 150, 3_000)?;
    wait_on_model(&installation);
    Ok(())
}

fn reads_per_second(installation: &Installation) -> Result<f64> {
    let (started, reads, failures) = (Instant::now(), AtomicU64::new(0), AtomicU64::new(0));
    thread::scope(|scope| {
        for api in [(); 8].map(|()| installation.node.admin()) {
            let (reads, failures) = (&reads, &failures);
            scope.spawn(move || {
                while started.elapsed() < Duration::from_secs(5) {
                    let repo = stored_repo(reads.fetch_add(1, SeqCst) % (REPOS - LIVE_REPOS));
                    let status = api
                        .get(&format!("settings?repo_path={repo}&recursive=true"))
                        .status;
                    failures.fetch_add(u64::from(status != 200), SeqCst);
                }
            });
        }
    });
    ensure!(failures.into_inner() == 0, "a read failed");
    Ok(reads.into_inner() as f64 / started.elapsed().as_secs_f64())
}

/// Opens `count` pull requests, spread over the repositories.
fn open_many(installation: &Installation, first: u64, count: u64) -> Vec<(u64, u64)> {
    let pulls: Vec<_> = (0..count)
        .map(|n| (n % LIVE_REPOS, first + n / LIVE_REPOS))
        .collect();
    pulls
        .iter()
        .for_each(|&(repo, number)| installation.open(repo, number, "value = compute()\n"));
    pulls
}

fn review_many(installation: &Installation, first: u64, offered_a_minute: u32) -> Result<()> {
    let (pulls, started, mut waits) = (open_many(installation, first, 400), Instant::now(), vec![]);
    for &(repo, number) in &pulls {
        let sent = Instant::now();
        ensure!(
            installation
                .announce(repo, number)
                .iter()
                .all(|status| *status < 300),
            "a webhook was refused"
        );
        waits.push(sent.elapsed());
        thread::sleep((Duration::from_secs(60) / offered_a_minute).saturating_sub(sent.elapsed()));
    }
    installation.node.wait_until_idle();
    let per_minute = pulls.len() as f64 * 60.0 / started.elapsed().as_secs_f64();
    for (repo, number) in pulls {
        let forge = &installation.scene.forge;
        let head = installation
            .scene
            .local()
            .git(&format!("rev-parse pr-{repo}-{number}"));
        ensure!(
            forge.view(&format!("acme/r{repo}"), number, &head).states() == ["success"; 3],
            "a review failed"
        );
    }
    waits.sort();
    let p99 = waits
        .get(waits.len() * 99 / 100)
        .copied()
        .unwrap_or_default();
    print_row([
        format!("Small reviews a minute, of {offered_a_minute} offered"),
        format!("{per_minute:.0}"),
    ]);
    print_row([
        "Webhook acknowledged meanwhile, p99".into(),
        format!("{p99:.1?}"),
    ]);
    Ok(())
}

fn wait_on_model(installation: &Installation) {
    let waiting = Arc::new(AtomicU64::new(0));
    let counter = waiting.clone();
    let model = FakeModel::start(move |_| {
        counter.fetch_add(1, SeqCst);
        Answer::Hang
    });
    installation.use_model(&model);
    for (repo, number) in open_many(installation, 200, 200) {
        installation.announce(repo, number);
    }
    eventually(|| waiting.load(SeqCst), |count| *count >= 200);
    let mib = status_kib(installation.node.daemon.id(), "VmRSS:") / 1_024;
    print_row([
        "Memory with 200 reviews waiting on the model".into(),
        format!("{mib} MiB"),
    ]);
}
