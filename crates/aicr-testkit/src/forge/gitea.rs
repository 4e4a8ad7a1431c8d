//! One fresh repository on a real Gitea.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::world::{LABELS, text};
use super::{Scene, Shown, View};
use crate::{Http, TestRepo};

pub const GITEA_USERS: [&str; 4] = ["author", "bot", "owner", "visitor"];
pub const GITEA_PASSWORD: &str = "Test-pass-123";

pub struct GiteaScene {
    url: String,
    name: String,
    token: String,
    local: TestRepo,
}

impl GiteaScene {
    pub fn new(url: &str) -> Self {
        let local = TestRepo::default();
        let own_name = local
            .path()
            .parent()
            .unwrap()
            .file_name()
            .unwrap()
            .to_string_lossy()
            .replace('.', "");
        let mut scene = Self {
            url: url.to_owned(),
            name: format!("owner/{own_name}"),
            token: String::new(),
            local,
        };
        scene
            .api("owner")
            .post("/user/repos", json!({"name": own_name, "private": true}))
            .ok();
        // Statuses take write access, and webhooks an administrator's.
        for (user, permission) in [("author", "write"), ("bot", "admin"), ("visitor", "read")] {
            scene
                .repository("owner")
                .send(
                    "PUT",
                    &format!("/collaborators/{user}"),
                    json!({"permission": permission}),
                )
                .ok();
        }
        for label in LABELS {
            scene
                .repository("owner")
                .post("/labels", json!({"name": label, "color": "#336699"}))
                .ok();
        }
        let token = scene.api("bot").post(
            "/users/bot/tokens",
            json!({"name": own_name, "scopes": ["write:repository", "write:issue", "read:user"]}),
        );
        scene.token = text(&token.ok()["sha1"]).to_owned();
        scene
    }

    pub fn api(&self, login: &str) -> Http {
        let basic = BASE64_STANDARD.encode(format!("{login}:{GITEA_PASSWORD}"));
        Http::new(&format!("{}/api/v1", self.url)).with("authorization", &format!("Basic {basic}"))
    }

    pub fn repository(&self, login: &str) -> Http {
        let mut client = self.api(login);
        client.root += &format!("/repos/{}", self.name);
        client
    }

    fn list(&self, path: &str) -> Vec<Value> {
        self.repository("owner")
            .get(path)
            .ok()
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    /// Gitea takes in a push in the background.
    fn wait(&self, is_done: impl Fn() -> bool) {
        crate::eventually(is_done, |is_done| *is_done);
    }

    fn remote(&self) -> String {
        format!(
            "{}/{}.git",
            self.url
                .replace("://", &format!("://author:{GITEA_PASSWORD}@")),
            self.name
        )
    }
}

impl Scene for GiteaScene {
    fn local(&self) -> &TestRepo {
        &self.local
    }

    fn identity(&self) -> (&'static str, String, String) {
        ("gitea", self.url.clone(), self.name.clone())
    }

    fn pull_url(&self) -> String {
        format!("{}/{}/pulls/1", self.url, self.name)
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("GITEA_TOKEN", self.token.clone())]
    }

    fn open(&self) {
        self.push();
        self.wait(|| {
            self.repository("author")
                .post(
                    "/pulls",
                    json!({"head": "topic", "base": "main", "title": "A change"}),
                )
                .status
                == 201
        });
    }

    fn push(&self) {
        self.local
            .git(&format!("push -qf {} main topic", self.remote()));
        self.wait(|| self.repository("author").get("/branches/topic").status == 200);
        if self.repository("author").get("/pulls/1").status == 200 {
            self.wait(|| {
                self.local
                    .git(&format!("ls-remote {} refs/pull/1/head", self.remote()))
                    .starts_with(&self.local.git("rev-parse topic"))
            });
        }
    }

    fn set_open(&self, is_open: bool) {
        self.repository("author")
            .send(
                "PATCH",
                "/pulls/1",
                json!({"state": if is_open { "open" } else { "closed" }}),
            )
            .ok();
    }

    fn comment_as(&self, login: &str, body: &str) {
        self.repository(login)
            .post("/issues/1/comments", json!({"body": body}))
            .ok();
    }

    fn view(&self, commit: &str) -> View {
        let on_lines = self
            .list("/pulls/1/reviews")
            .into_iter()
            .flat_map(|review| self.list(&format!("/pulls/1/reviews/{}/comments", review["id"])));
        let mut comments: Vec<Value> = self
            .list("/issues/1/comments")
            .into_iter()
            .chain(on_lines)
            .collect();
        comments.sort_by_key(|comment| comment["id"].as_u64());
        let shown = |comment: &Value| {
            let place = comment["path"].as_str().map(|path| {
                // Gitea accepts a comment on a line that is not there, and gives it no hunk.
                assert_ne!(comment["diff_hunk"], "", "{comment}");
                format!(
                    "{path}:{}",
                    comment["position"].as_i64().unwrap()
                        - comment["original_position"].as_i64().unwrap()
                )
            });
            Shown {
                author: text(&comment["user"]["login"]).into(),
                body: text(&comment["body"]).into(),
                is_unresolved: place.is_some(),
                place,
            }
        };
        let (pull, status) = (
            self.repository("owner").get("/pulls/1").ok(),
            self.repository("owner")
                .get(&format!("/commits/{commit}/status"))
                .ok(),
        );
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
        View {
            checks: items(&status["statuses"])
                .map(|s| {
                    (
                        text(&s["context"]).into(),
                        (text(&s["status"]).into(), text(&s["description"]).into()),
                    )
                })
                .collect(),
            comments: comments.iter().map(shown).collect(),
            labels: items(&pull["labels"])
                .map(|label| text(&label["name"]).into())
                .collect(),
            reviewers: items(&pull["requested_reviewers"])
                .map(|user| text(&user["login"]).into())
                .filter(|login| login != "bot")
                .collect(),
        }
    }
}
