//! One repository on a fake forge.

use super::{Dialect, FakeForge, Identity, Pull, Repository, Scene, TOKEN, View};
use crate::TestRepo;

pub struct FakeScene {
    pub forge: FakeForge,
    pub name: &'static str,
    local: TestRepo,
    dialect: Dialect,
    is_app: bool,
}

impl FakeScene {
    pub fn github() -> Self {
        Self::new(Dialect::GitHub, "acme/api")
    }

    /// The reviewer signs in as a GitHub App.
    pub fn github_app() -> Self {
        Self {
            is_app: true,
            ..Self::github()
        }
    }

    /// Its groups nest deeper than spaces can.
    pub fn gitlab() -> Self {
        Self::new(Dialect::GitLab, "acme/org/team/squad/api")
    }

    pub fn harness(is_hosted: bool) -> Self {
        let dialect = if is_hosted {
            Dialect::HostedHarness
        } else {
            Dialect::Harness
        };
        Self::new(dialect, "acme/org/project/api")
    }

    fn new(dialect: Dialect, name: &'static str) -> Self {
        let forge = FakeForge::start(dialect);
        let local = TestRepo::default();
        forge.add_repository(name, &local.path().join(".git"));
        Self {
            forge,
            name,
            local,
            dialect,
            is_app: false,
        }
    }

    /// The forge answers nothing during `work`.
    pub fn with_repository<T>(&self, work: impl FnOnce(&mut Repository) -> T) -> T {
        work(self.forge.repositories().get_mut(self.name).unwrap())
    }

    /// Changes a pull request, and tells nobody.
    pub fn edit(&self, number: u64, edit: impl FnOnce(&mut Pull)) {
        self.forge.edit(self.name, number, edit);
    }
}

impl Scene for FakeScene {
    fn local(&self) -> &TestRepo {
        &self.local
    }

    fn identity(&self) -> Identity {
        let (kind, root) = match self.dialect {
            Dialect::GitHub => ("github", ""),
            Dialect::GitLab => ("gitlab", ""),
            Dialect::Harness => ("harness_code", ""),
            Dialect::HostedHarness => ("harness_code", "/ng"),
        };
        Identity {
            kind,
            url: self.forge.server.url() + root,
            repository: self.name.to_owned(),
        }
    }

    fn pull_url(&self) -> String {
        let path = match self.dialect {
            Dialect::GitHub => "/acme/api/pull/1",
            Dialect::GitLab => "/acme/org/team/squad/api/-/merge_requests/1",
            Dialect::Harness => "/acme/org/project/api/pulls/1",
            Dialect::HostedHarness => {
                "/ng/account/acme/module/code/orgs/org/projects/project/repos/api/pulls/1"
            }
        };
        self.forge.server.url() + path
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        match self.dialect {
            Dialect::GitHub if self.is_app => vec![
                ("GITHUB_APP_ID", "1".into()),
                ("GITHUB_APP_PRIVATE_KEY", self.forge.app_pem()),
            ],
            Dialect::GitHub => vec![("GITHUB_TOKEN", TOKEN.into())],
            Dialect::GitLab => vec![("GITLAB_TOKEN", TOKEN.into())],
            Dialect::Harness | Dialect::HostedHarness => vec![("HARNESS_API_KEY", TOKEN.into())],
        }
    }

    fn open(&self) {
        self.forge.sync(self.name, 1, "topic");
        self.forge.announce(self.name, 1, "opened");
    }

    fn push(&self) {
        let has_pull = self.forge.repositories()[self.name].pulls.contains_key(&1);
        if has_pull {
            self.forge.sync(self.name, 1, "topic");
            self.forge.announce(self.name, 1, "synchronize");
        }
    }

    fn set_open(&self, is_open: bool) {
        self.edit(1, |pull| pull.is_open = is_open);
        let action = if is_open { "reopened" } else { "closed" };
        self.forge.announce(self.name, 1, action);
    }

    fn comment_as(&self, login: &str, body: &str) {
        self.forge.comment(self.name, 1, login, body);
    }

    fn reply_as(&self, login: &str, place: &str, body: &str) {
        self.forge.reply(self.name, 1, place, login, body);
    }

    fn edit_comment(&self, old: &str, body: &str) {
        self.forge.edit_comment(self.name, 1, old, body);
    }

    /// Harness Code sends no event for this.
    fn set_draft(&self, is_draft: bool) {
        self.edit(1, |pull| pull.is_draft = is_draft);
        let action = if is_draft {
            "converted_to_draft"
        } else {
            "ready_for_review"
        };
        self.forge.announce(self.name, 1, action);
    }

    fn merge(&self) {
        self.local.git("update-ref refs/heads/main topic");
        self.edit(1, |pull| pull.merge());
        self.set_open(false);
    }

    fn view(&self, commit: &str) -> View {
        self.forge.view(self.name, 1, commit)
    }
}
