//! A fake forge, as a test sets it up and reads it back.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, MutexGuard};

use super::state::State;
use super::{Dialect, Fault, Logged, Pull, Repository, Shown, ShownCheck, View, server};
use crate::Server;

pub struct FakeForge {
    pub server: Server,
    pub(super) state: Arc<State>,
}

impl FakeForge {
    pub fn start(dialect: Dialect) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(State::new(dialect, url));
        let router = axum::Router::new()
            .fallback(server::handle)
            .with_state(state.clone());
        Self {
            server: Server::on(listener, router),
            state,
        }
    }

    /// The forge answers nothing while this is held.
    pub fn repositories(&self) -> MutexGuard<'_, BTreeMap<String, Repository>> {
        self.state.repositories()
    }

    /// Replaces any repository of this name.
    pub fn add_repository(&self, name: &str, git_dir: &Path) {
        let repository = Repository {
            git_dir: git_dir.to_owned(),
            ..Repository::default()
        };
        self.repositories().insert(name.to_owned(), repository);
    }

    /// Forgets its pull requests, checks and webhooks, and leaves its git folder alone.
    pub fn remove_repository(&self, name: &str) {
        self.repositories().remove(name);
    }

    /// The private key of the GitHub App.
    pub fn app_pem(&self) -> String {
        self.state.app_key.pem()
    }

    /// `faults` sees each request, and says how it is to fail.
    pub fn set_faults(&self, faults: impl FnMut(&Logged) -> Option<Fault> + Send + 'static) {
        *self.state.faults.lock().unwrap() = Box::new(faults);
    }

    /// The requests since the last call, git's among them.
    pub fn take_requests(&self) -> Vec<Logged> {
        let log = self.state.log.lock().unwrap().as_mut().map(std::mem::take);
        log.unwrap_or_else(|| panic!("the log of requests is switched off"))
    }

    /// For a long run, whose requests would fill the memory.
    pub fn stop_logging(&self) {
        *self.state.log.lock().unwrap() = None;
    }

    /// Opens a pull request from the branch `source`, or brings it up to date with its branches.
    pub fn sync(&self, name: &str, number: u64, source: &str) {
        let target = match self.repositories()[name].pulls.get(&number) {
            Some(pull) => pull.target.clone(),
            None => "main".to_owned(),
        };
        let git = self.state.git(name).unwrap();
        let tips = git.run(&["rev-parse", source, &target]);
        let (head, base) = tips.split_once('\n').unwrap();
        let merge_base = git.run(&["merge-base", head, base]);

        let mut repositories = self.repositories();
        let repository = repositories.get_mut(name).unwrap();
        let pulls = &mut repository.pulls;
        let pull = pulls.entry(number).or_insert_with(|| Pull::new(source));
        pull.head = head.to_owned();
        pull.base = base.to_owned();
        pull.merge_base = merge_base;
        if self.state.dialect == Dialect::GitLab {
            repository.start_pipelines();
        }
    }

    /// Changes a pull request, and tells nobody.
    pub fn edit(&self, name: &str, number: u64, edit: impl FnOnce(&mut Pull)) {
        let mut repositories = self.repositories();
        let repository = repositories.get_mut(name).unwrap();
        edit(repository.pulls.get_mut(&number).unwrap());
    }

    /// The latest check of each name on `commit`.
    pub fn checks(&self, name: &str, commit: &str) -> BTreeMap<String, ShownCheck> {
        shown_checks(&self.repositories()[name], None, commit)
    }

    /// A pull request, with the checks of `commit`.
    pub fn view(&self, name: &str, number: u64, commit: &str) -> View {
        let repositories = self.repositories();
        let repository = &repositories[name];
        let pull = &repository.pulls[&number];
        View {
            checks: shown_checks(repository, Some(number), commit),
            comments: pull.comments.values().map(timeless).collect(),
            labels: pull.labels.clone(),
            reviewers: pull.reviewers.clone(),
        }
    }
}

/// So that the views of two runs can be compared.
fn timeless(comment: &Shown) -> Shown {
    Shown {
        created: 0,
        ..comment.clone()
    }
}

fn shown_checks(
    repository: &Repository,
    number: Option<u64>,
    commit: &str,
) -> BTreeMap<String, ShownCheck> {
    repository
        .latest_checks(&repository.checks_key(number, commit))
        .map(|check| (check.name.clone(), check.shown()))
        .collect()
}
