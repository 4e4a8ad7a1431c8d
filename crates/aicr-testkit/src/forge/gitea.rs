//! One fresh repository on a real Gitea.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::request::{items, text};
use super::view::Line;
use super::world::LABELS;
use super::{Identity, Scene, Shown, ShownCheck, View};
use crate::{Http, Reply, TestRepo, eventually};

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
        let own_name = unique_name(&local);
        let repository = json!({"name": own_name, "private": true});
        api(url, "owner").post("/user/repos", repository).ok();
        let token = json!({
            "name": own_name,
            "scopes": ["write:repository", "write:issue", "read:user"],
        });
        let token = api(url, "bot").post("/users/bot/tokens", token).ok();
        let scene = Self {
            url: url.to_owned(),
            name: format!("owner/{own_name}"),
            token: text(&token["sha1"]).to_owned(),
            local,
        };

        let owner = scene.repository("owner");
        // Statuses take write access, and webhooks an administrator's.
        for (user, permission) in [("author", "write"), ("bot", "admin"), ("visitor", "read")] {
            let path = format!("/collaborators/{user}");
            owner
                .send("PUT", &path, json!({"permission": permission}))
                .ok();
        }
        for label in LABELS {
            owner
                .post("/labels", json!({"name": label, "color": "#336699"}))
                .ok();
        }
        scene
    }

    /// A client for the whole API, signed in as `login`.
    pub fn api(&self, login: &str) -> Http {
        api(&self.url, login)
    }

    /// A client for this repository's part of the API.
    pub fn repository(&self, login: &str) -> Http {
        let mut client = self.api(login);
        client.root += &format!("/repos/{}", self.name);
        client
    }

    /// As the author. Gitea refuses while it checks for conflicts, and if a branch rule forbids it.
    pub fn try_to_merge(&self) -> Reply {
        let author = self.repository("author");
        author.post("/pulls/1/merge", json!({"Do": "merge"}))
    }

    fn get(&self, path: &str) -> Value {
        self.repository("owner").get(path).ok()
    }

    fn remote(&self) -> String {
        let with_login = format!("://author:{GITEA_PASSWORD}@");
        format!("{}/{}.git", self.url.replace("://", &with_login), self.name)
    }

    fn checks(&self, commit: &str) -> BTreeMap<String, ShownCheck> {
        let mut checks = BTreeMap::new();
        for status in items(&self.get(&format!("/commits/{commit}/status"))["statuses"]) {
            let check = ShownCheck {
                state: text(&status["status"]).to_owned(),
                summary: text(&status["description"]).to_owned(),
            };
            checks.insert(text(&status["context"]).to_owned(), check);
        }
        checks
    }

    /// Oldest first.
    fn comments(&self) -> Vec<Shown> {
        let mut by_id = BTreeMap::new();
        for comment in items(&self.get("/issues/1/comments")) {
            let author = text(&comment["user"]["login"]);
            let shown = Shown::in_conversation(author, text(&comment["body"]));
            by_id.insert(comment["id"].as_u64(), shown);
        }
        for review in items(&self.get("/pulls/1/reviews")) {
            let path = format!("/pulls/1/reviews/{}/comments", review["id"]);
            for comment in items(&self.get(&path)) {
                by_id.insert(comment["id"].as_u64(), line_comment(review, comment));
            }
        }
        by_id.into_values().collect()
    }
}

impl Scene for GiteaScene {
    fn local(&self) -> &TestRepo {
        &self.local
    }

    fn identity(&self) -> Identity {
        Identity {
            kind: "gitea",
            url: self.url.clone(),
            repository: self.name.clone(),
        }
    }

    fn pull_url(&self) -> String {
        format!("{}/{}/pulls/1", self.url, self.name)
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("GITEA_TOKEN", self.token.clone())]
    }

    fn open(&self) {
        self.push();
        let pull = json!({"head": "topic", "base": "main", "title": "A change"});
        eventually(
            || self.repository("author").post("/pulls", pull.clone()),
            |reply| reply.status == 201,
        );
    }

    /// Gitea takes in a push in the background, so this waits until it has.
    fn push(&self) {
        let remote = self.remote();
        self.local.git(&format!("push -qf {remote} main topic"));
        let author = self.repository("author");
        eventually(
            || author.get("/branches/topic"),
            |reply| reply.status == 200,
        );
        if author.get("/pulls/1").status == 200 {
            let head = self.local.git("rev-parse topic");
            eventually(
                || {
                    self.local
                        .git(&format!("ls-remote {remote} refs/pull/1/head"))
                },
                |listing| listing.starts_with(&head),
            );
        }
    }

    fn set_open(&self, is_open: bool) {
        let state = json!({"state": if is_open { "open" } else { "closed" }});
        self.repository("author")
            .send("PATCH", "/pulls/1", state)
            .ok();
    }

    fn comment_as(&self, login: &str, body: &str) {
        let comment = json!({"body": body});
        self.repository(login)
            .post("/issues/1/comments", comment)
            .ok();
    }

    /// The API has no replies, so this is a review with a comment on the same line.
    fn reply_as(&self, login: &str, place: &str, body: &str) {
        let (path, line) = place.split_once(':').unwrap();
        let line: u64 = line.parse().unwrap();
        let comment = json!({"path": path, "new_position": line, "body": body});
        let review = json!({"event": "COMMENT", "comments": [comment]});
        self.repository(login).post("/pulls/1/reviews", review).ok();
    }

    fn edit_comment(&self, old: &str, body: &str) {
        // Gitea keeps times in whole seconds.
        std::thread::sleep(std::time::Duration::from_millis(1_100));
        let comments = self.get("/issues/1/comments");
        let comment = items(&comments).iter().find(|it| it["body"] == old);
        let path = format!("/issues/comments/{}", comment.unwrap()["id"]);
        let owner = self.repository("owner");
        owner.send("PATCH", &path, json!({"body": body})).ok();
    }

    fn set_draft(&self, is_draft: bool) {
        let title = if is_draft {
            "WIP: A change"
        } else {
            "A change"
        };
        let author = self.repository("author");
        author
            .send("PATCH", "/pulls/1", json!({"title": title}))
            .ok();
    }

    fn merge(&self) {
        eventually(|| self.try_to_merge(), |reply| reply.status == 200);
    }

    fn view(&self, commit: &str) -> View {
        let comments = self.comments();
        let pull = self.get("/pulls/1");
        let labels = items(&pull["labels"]).iter();
        let reviewers = items(&pull["requested_reviewers"]).iter();
        View {
            checks: self.checks(commit),
            comments,
            labels: labels.map(|label| text(&label["name"]).into()).collect(),
            // Gitea also lists whoever has posted a review.
            reviewers: reviewers
                .map(|user| text(&user["login"]).into())
                .filter(|login| login != "bot")
                .collect(),
        }
    }
}

fn api(url: &str, login: &str) -> Http {
    let basic = BASE64_STANDARD.encode(format!("{login}:{GITEA_PASSWORD}"));
    Http::new(&format!("{url}/api/v1")).with("authorization", &format!("Basic {basic}"))
}

/// All tests share the server, so each repository is named after its clone's temporary folder.
fn unique_name(local: &TestRepo) -> String {
    let path = local.path();
    let folder = path.parent().unwrap().file_name().unwrap();
    folder.to_string_lossy().replace('.', "")
}

fn line_comment(review: &Value, comment: &Value) -> Shown {
    // Gitea accepts a comment on a line that is not there, and gives it no hunk.
    assert_ne!(comment["diff_hunk"], "", "{comment}");
    // The side that it is not on has the number 0.
    let old = comment["original_position"].as_u64().unwrap();
    let new = comment["position"].as_u64().unwrap();
    let line = Line {
        commit: text(&review["commit_id"]),
        path: text(&comment["path"]),
        number: old.max(new),
        is_removed: old > 0,
    };
    let author = text(&comment["user"]["login"]);
    Shown::on_line(author, text(&comment["body"]), &line)
}
