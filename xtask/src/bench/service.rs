//! The service at two sizes, and under load.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use aicr_testkit::eventually;
use aicr_testkit::forge::Scene;
use aicr_testkit::model::{Answer, FakeModel, scripted};
use anyhow::{Result, ensure};

use super::installation::{Installation, LIVE_REPOS, stored_repo};
use super::measure::resident_mib;
use super::models;
use super::requests::time_all;
use super::table::{print_growth, print_header, print_row};

const REPOS: u64 = 10_000;
const READERS: usize = 8;
const READING_TIME: Duration = Duration::from_secs(5);
const REVIEWS_OFFERED: u64 = 400;
const REVIEWS_WAITING: u64 = 200;

pub fn measure() -> Result<()> {
    let model = models::unlogged(|request| scripted(request, Some("WRONG")))?;
    let usual = time_all(&Installation::start(&model, REPOS / 10)?, 1)?;
    let installation = Installation::start(&model, REPOS)?;
    print_growth("Request", &usual, &time_all(&installation, 10)?);

    print_header(&["Under load", "Measured"]);
    print_row([
        "Recursive settings reads a second".into(),
        format!("{:.0}", reads_per_second(&installation)?),
    ]);
    let mut opener = Opener {
        installation: &installation,
        opened: 0,
    };
    for offered_a_minute in [650, 3_000] {
        review_many(
            &installation,
            &opener.open(REVIEWS_OFFERED),
            offered_a_minute,
        )?;
    }
    wait_on_model(&installation, &opener.open(REVIEWS_WAITING));
    Ok(())
}

fn reads_per_second(installation: &Installation) -> Result<f64> {
    let started = Instant::now();
    let reads = &AtomicU64::new(0);
    let failures = &AtomicU64::new(0);
    thread::scope(|scope| {
        for _ in 0..READERS {
            let api = installation.node.admin();
            scope.spawn(move || {
                while started.elapsed() < READING_TIME {
                    let repo = stored_repo(reads.fetch_add(1, SeqCst) % (REPOS - LIVE_REPOS));
                    let reply = api.get(&format!("settings?repo_path={repo}&recursive=true"));
                    if reply.status != 200 {
                        failures.fetch_add(1, SeqCst);
                    }
                }
            });
        }
    });
    ensure!(failures.load(SeqCst) == 0, "a read failed");
    Ok(reads.load(SeqCst) as f64 / started.elapsed().as_secs_f64())
}

struct Pull {
    repo: u64,
    number: u64,
}

/// Opens pull requests in each repository by turns, and tells nobody.
struct Opener<'a> {
    installation: &'a Installation,
    opened: u64,
}

impl Opener<'_> {
    /// Above those that the other measurements use.
    const FIRST_NUMBER: u64 = 100;

    fn open(&mut self, count: u64) -> Vec<Pull> {
        let mut pulls = vec![];
        for _ in 0..count {
            let repo = self.opened % LIVE_REPOS;
            let number = Self::FIRST_NUMBER + self.opened / LIVE_REPOS;
            self.installation.open(repo, number, "value = compute()\n");
            self.opened += 1;
            pulls.push(Pull { repo, number });
        }
        pulls
    }
}

fn review_many(installation: &Installation, pulls: &[Pull], offered_a_minute: u32) -> Result<()> {
    let interval = Duration::from_secs(60) / offered_a_minute;
    let started = Instant::now();
    let mut waits = vec![];
    for pull in pulls {
        let sent = Instant::now();
        let statuses = installation.announce(pull.repo, pull.number);
        ensure!(
            statuses.iter().all(|status| *status < 300),
            "a webhook was refused"
        );
        waits.push(sent.elapsed());
        thread::sleep(interval.saturating_sub(sent.elapsed()));
    }
    installation.node.wait_until_idle();
    let done_a_minute = pulls.len() as f64 * 60.0 / started.elapsed().as_secs_f64();

    let scene = &installation.scene;
    for &Pull { repo, number } in pulls {
        let head = scene.local().git(&format!("rev-parse pr-{repo}-{number}"));
        let view = scene.forge.view(&format!("acme/r{repo}"), number, &head);
        ensure!(view.states() == ["success"; 3], "a review failed");
    }

    waits.sort();
    let p99 = waits
        .get(waits.len() * 99 / 100)
        .copied()
        .unwrap_or_default();
    print_row([
        format!("Small reviews a minute, of {offered_a_minute} offered"),
        format!("{done_a_minute:.0}"),
    ]);
    print_row([
        "Webhook acknowledged meanwhile, p99".into(),
        format!("{p99:.1?}"),
    ]);
    Ok(())
}

fn wait_on_model(installation: &Installation, pulls: &[Pull]) {
    let waiting = Arc::new(AtomicU64::new(0));
    let counter = waiting.clone();
    let model = FakeModel::start(move |_| {
        counter.fetch_add(1, SeqCst);
        Answer::Hang
    });
    installation.use_model(&model);
    for pull in pulls {
        installation.announce(pull.repo, pull.number);
    }
    eventually(
        || waiting.load(SeqCst),
        |count| *count >= pulls.len() as u64,
    );
    print_row([
        format!("Memory with {} reviews waiting on the model", pulls.len()),
        format!("{} MiB", resident_mib(installation.node.daemon.id())),
    ]);
}
