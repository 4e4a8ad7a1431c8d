//! Histories with no service. Each event on a pull request cancels its running job and starts
//! `aicr review --pr` anew, with no cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use tempfile::TempDir;

use super::oracle;
use super::repository::Repository;
use super::reviewer::{Reviewer, inspect};
use super::step::{Decision, Step};
use super::world::{Branch, World};
use crate::forge::{Dialect, TOKEN};
use crate::hermetic;

const IDS: [u64; 3] = [1, 2, 3];

pub struct Jobs<'a> {
    binary: &'a Path,
    repository: &'a Repository<'a>,
    running: BTreeMap<Branch, Job>,
    /// Whether something has happened that no job was there to see, or that one could not show.
    may_be_outdated: bool,
}

struct Job {
    process: Child,
    _home: TempDir,
}

impl<'a> Jobs<'a> {
    pub fn new(binary: &'a Path, repository: &'a Repository<'a>) -> Self {
        Self {
            binary,
            repository,
            running: BTreeMap::new(),
            may_be_outdated: false,
        }
    }

    fn start(&mut self, source: Branch, world: &World) {
        if let Some(job) = self.running.remove(&source) {
            job.stop(Signal::SIGINT);
        }
        let home = tempfile::tempdir().unwrap();
        let mut settings = world.settings.json(Some(IDS));
        settings["space_path"] = json!("acme");
        fs::write(home.path().join("settings.json"), settings.to_string()).unwrap();

        let Repository {
            surroundings, name, ..
        } = self.repository;
        let (token_name, pulls) = match surroundings.dialect {
            Dialect::GitHub => ("GITHUB_TOKEN", "pull"),
            Dialect::GitLab => ("GITLAB_TOKEN", "-/merge_requests"),
            Dialect::Harness | Dialect::HostedHarness => ("HARNESS_API_KEY", "pulls"),
        };
        let url = format!(
            "{}/{name}/{pulls}/{}",
            surroundings.forge.server.url(),
            source.number()
        );
        let process = hermetic(self.binary, home.path())
            .current_dir(home.path())
            .args(["review", "--pr", &url, "--settings", "settings.json"])
            .envs(surroundings.model.variables())
            .env("AICR_RETRY_SECONDS", "1")
            .env("TMPDIR", home.path())
            .env(token_name, TOKEN)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        self.running.insert(
            source,
            Job {
                process,
                _home: home,
            },
        );
    }

    fn decide(
        &mut self,
        source: Branch,
        decision: Decision,
        world: &World,
    ) -> Result<(), Vec<String>> {
        // A draft on the same commit can hide that this one's review is outdated.
        self.start(source, world);
        self.wait_for_all();
        let due = self.repository.comment(source, decision, world);
        self.start(source, world);
        self.wait_for_all();
        let answers = self.repository.answers(source);
        if due != Some(answers.len()) {
            return Err(vec![format!("{due:?} answers are due: {answers:?}")]);
        }
        Ok(())
    }

    fn wait_for_all(&mut self) {
        while let Some((_, mut job)) = self.running.pop_first() {
            self.may_be_outdated |= !job.process.wait().unwrap().success();
        }
    }
}

impl Job {
    fn stop(mut self, signal: Signal) {
        kill(Pid::from_raw(self.process.id().cast_signed()), signal).unwrap();
        self.process.wait().unwrap();
    }
}

impl Reviewer for Jobs<'_> {
    const IS_SERVICE: bool = false;

    fn follow(&mut self, step: &Step, world: &World) -> Result<(), Vec<String>> {
        match step {
            Step::OnForge { change, is_told } => match change.event(world) {
                Some((_, "closed")) => {}
                Some((source, _)) if *is_told => self.start(source, world),
                _ => self.may_be_outdated = true,
            },
            Step::Kill => {
                while let Some((_, job)) = self.running.pop_first() {
                    job.stop(Signal::SIGKILL);
                }
                self.may_be_outdated = true;
            }
            Step::ChangeSettings(_) => self.may_be_outdated = true,
            Step::Decide(source, decision) => return self.decide(*source, *decision, world),
            Step::Outage(_) | Step::Settle => {}
        }
        Ok(())
    }

    /// Jobs cannot review a pull request of which no event told them. So what they leave must only
    /// have no false green, and all must be right once people have run each job again.
    fn settle(&mut self, world: &World) -> Result<(), Vec<String>> {
        self.wait_for_all();
        self.repository.with_conditions(|it| it.outage = None);
        if !self.may_be_outdated {
            inspect(self.repository, world, IDS, oracle::false_greens)?;
            if inspect(self.repository, world, IDS, oracle::faults).is_ok() {
                return Ok(());
            }
        }
        for (source, _) in world.open_pulls() {
            self.start(source, world);
        }
        self.wait_for_all();
        // A closed one was not run again, but it will be when it is reopened.
        self.may_be_outdated = false;
        inspect(self.repository, world, IDS, oracle::faults)
    }
}
