//! What the server of a fake forge shares with its [`FakeForge`](super::FakeForge).

use std::collections::BTreeMap;
use std::sync::{Arc, Barrier, Mutex, MutexGuard};

use super::app_key::AppKey;
use super::git::Git;
use super::request::Refusal;
use super::{Logged, Repository};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    GitHub,
    GitLab,
    Harness,
    HostedHarness,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hook {
    pub url: String,
    pub secret: String,
}

#[derive(Clone)]
pub enum Fault {
    /// The request is not carried out, and its reply has this status and these headers.
    Refuse(u16, Vec<(&'static str, &'static str)>),
    /// The request is carried out, and its reply is an error with this status.
    LoseReply(u16),
    /// The request meets the test at this barrier twice: when it arrives, and to be carried out.
    Hold(Arc<Barrier>),
}

type Faults = Box<dyn FnMut(&Logged) -> Option<Fault> + Send>;

pub(super) struct State {
    pub dialect: Dialect,
    pub url: String,
    pub app_key: AppKey,
    /// The GitHub App's webhook, which hears of every repository.
    pub app_hook: Mutex<Option<Hook>>,
    /// Where deliveries go instead, as through a load balancer.
    pub hook_origin: Mutex<Option<String>>,
    /// `None` while it is switched off.
    pub log: Mutex<Option<Vec<Logged>>>,
    pub faults: Mutex<Faults>,
    repositories: Mutex<BTreeMap<String, Repository>>,
}

impl State {
    pub fn new(dialect: Dialect, url: String) -> Self {
        Self {
            dialect,
            url,
            app_key: AppKey::default(),
            app_hook: Mutex::default(),
            hook_origin: Mutex::default(),
            log: Mutex::new(Some(vec![])),
            faults: Mutex::new(Box::new(|_| None)),
            repositories: Mutex::default(),
        }
    }

    /// Every request waits for this lock, so nothing slow may be done under it.
    pub fn repositories(&self) -> MutexGuard<'_, BTreeMap<String, Repository>> {
        self.repositories.lock().unwrap()
    }

    /// Does `work` under that lock.
    pub fn with_repository<T>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Repository) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut repositories = self.repositories();
        work(repositories.get_mut(name).ok_or_else(Refusal::not_found)?)
    }

    pub fn git(&self, name: &str) -> Result<Git, Refusal> {
        let folder = self.with_repository(name, |repository| Ok(repository.git_dir.clone()))?;
        Ok(Git { folder })
    }
}
