//! One repository on a fake forge.

use super::{Dialect, FakeForge, Scene, TOKEN, View};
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

    pub fn github_app() -> Self {
        Self {
            is_app: true,
            ..Self::github()
        }
    }

    pub fn harness(is_hosted: bool) -> Self {
        Self::new(
            if is_hosted {
                Dialect::HostedHarness
            } else {
                Dialect::Harness
            },
            "acme/org/project/api",
        )
    }

    fn new(dialect: Dialect, name: &'static str) -> Self {
        let (forge, local) = (FakeForge::start(dialect), TestRepo::default());
        forge.add_repository(name, &local.path().join(".git"));
        Self {
            forge,
            name,
            local,
            dialect,
            is_app: false,
        }
    }

    pub fn edit(&self, number: u64, edit: impl FnOnce(&mut super::world::Pull)) {
        edit(
            self.forge
                .repositories()
                .get_mut(self.name)
                .unwrap()
                .pulls
                .get_mut(&number)
                .unwrap(),
        );
    }
}

impl Scene for FakeScene {
    fn local(&self) -> &TestRepo {
        &self.local
    }

    fn identity(&self) -> (&'static str, String, String) {
        let url = self.forge.server.url()
            + if self.dialect == Dialect::HostedHarness {
                "/ng"
            } else {
                ""
            };
        (
            if self.dialect == Dialect::GitHub {
                "github"
            } else {
                "harness_code"
            },
            url,
            self.name.to_owned(),
        )
    }

    fn pull_url(&self) -> String {
        self.forge.server.url()
            + match self.dialect {
                Dialect::GitHub => "/acme/api/pull/1",
                Dialect::Harness => "/acme/org/project/api/pulls/1",
                Dialect::HostedHarness => {
                    "/ng/account/acme/module/code/orgs/org/projects/project/repos/api/pulls/1"
                }
            }
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        match self.dialect {
            Dialect::GitHub if self.is_app => {
                vec![
                    ("GITHUB_APP_ID", "1".into()),
                    ("GITHUB_APP_PRIVATE_KEY", self.forge.app_pem()),
                ]
            }
            Dialect::GitHub => vec![("GITHUB_TOKEN", TOKEN.into())],
            _ => vec![("HARNESS_API_KEY", TOKEN.into())],
        }
    }

    fn open(&self) {
        self.forge.sync(self.name, 1, "topic");
        self.forge.announce(self.name, 1, "opened");
    }

    fn push(&self) {
        if self.forge.repositories()[self.name].pulls.contains_key(&1) {
            self.forge.sync(self.name, 1, "topic");
            self.forge.announce(self.name, 1, "synchronize");
        }
    }

    fn set_open(&self, is_open: bool) {
        self.edit(1, |pull| pull.is_open = is_open);
        self.forge
            .announce(self.name, 1, if is_open { "reopened" } else { "closed" });
    }

    fn comment_as(&self, login: &str, body: &str) {
        self.forge.comment(self.name, 1, login, body);
    }

    fn view(&self, commit: &str) -> View {
        self.forge.view(self.name, 1, commit)
    }
}
