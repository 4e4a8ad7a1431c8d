//! What a fake forge tells its webhooks. Each method that sends gives the status of each reply.

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use super::gitlab::events;
use super::request::{items, text};
use super::{Dialect, FakeForge, Hook, Shown, github};
use crate::Http;

impl FakeForge {
    pub fn install_app_hook(&self, url: &str) {
        *self.state.app_hook.lock().unwrap() = Some(Hook {
            url: url.to_owned(),
            secret: github::APP_HOOK_SECRET.to_owned(),
        });
    }

    /// Sends deliveries to `origin`, whatever origin their webhooks name.
    pub fn route_hooks_to(&self, origin: &str) {
        *self.state.hook_origin.lock().unwrap() = Some(origin.to_owned());
    }

    /// Each webhook that hears of a repository.
    pub fn hooks(&self, name: &str) -> Vec<Hook> {
        self.hooks_for(name, None)
    }

    /// Tells of `action` on a pull request. It is named in GitHub's words, whatever the dialect.
    pub fn announce(&self, name: &str, number: u64, action: &str) -> Vec<u16> {
        if self.state.dialect == Dialect::GitHub {
            let payload = json!({"action": action, "pull_request": {"number": number}});
            return self.send(name, Some("pull_request"), payload);
        }
        if self.state.dialect == Dialect::GitLab {
            let repositories = self.repositories();
            let event =
                events::of_merge_request(number, &repositories[name].pulls[&number], action);
            drop(repositories);
            return self.deliver(name, event);
        }
        let trigger = match action {
            "opened" => "created",
            "synchronize" => "branch_updated",
            "edited" => "updated",
            "closed" if self.repositories()[name].pulls[&number].merged_at.is_some() => "merged",
            other => other,
        };
        let trigger = format!("pullreq_{trigger}");
        self.deliver(
            name,
            json!({"trigger": trigger, "pull_req": {"number": number}}),
        )
    }

    /// Tells of a push to `branch`, and changes no pull request.
    pub fn announce_push(&self, name: &str, branch: &str) -> Vec<u16> {
        let reference = format!("refs/heads/{branch}");
        let tip = self
            .state
            .git(name)
            .unwrap()
            .run(&["rev-parse", &reference]);
        if self.state.dialect == Dialect::GitHub {
            return self.send(name, Some("push"), json!({"ref": reference, "after": tip}));
        }
        if self.state.dialect == Dialect::GitLab {
            return self.deliver(name, events::of_push(&reference, &tip));
        }
        let payload = json!({"trigger": "branch_updated", "ref": {"name": reference}, "sha": tip});
        self.deliver(name, payload)
    }

    /// Tells of the pipeline that GitLab names for a merge request.
    pub fn announce_pipeline(&self, name: &str, number: u64) -> Vec<u16> {
        let event = self.state.with_repository(name, |repository| {
            repository.start_pipelines();
            Ok(repository.head_pipeline(number).unwrap().event())
        });
        self.deliver(name, event.unwrap())
    }

    /// Adds a comment to a pull request's conversation, and tells of it.
    pub fn comment(&self, name: &str, number: u64, login: &str, body: &str) -> Vec<u16> {
        let added = self.state.with_repository(name, |repository| {
            repository.add_comment(&number.to_string(), Shown::in_conversation(login, body))
        });
        self.announce_comment(name, number, added.unwrap())
    }

    /// Replies in the thread of the newest comment that starts one at `place`, and tells of it.
    pub fn reply(&self, name: &str, number: u64, place: &str, login: &str, body: &str) -> Vec<u16> {
        let added = self.state.with_repository(name, |repository| {
            let mut comments = repository.pulls[&number].comments.iter();
            let starts_it = |it: &Shown| it.parent.is_none() && it.place.as_deref() == Some(place);
            let (parent, _) = comments.rfind(|(_, comment)| starts_it(comment)).unwrap();
            repository.add_reply(&number.to_string(), *parent, login, body)
        });
        self.announce_comment(name, number, added.unwrap())
    }

    /// Gives the comment that says `old` another body, and tells of it.
    pub fn edit_comment(&self, name: &str, number: u64, old: &str, body: &str) -> Vec<u16> {
        let edited = self.state.with_repository(name, |repository| {
            let mut comments = repository
                .pull_mut(&number.to_string())?
                .comments
                .iter_mut();
            let (id, comment) = comments.find(|(_, comment)| comment.body == old).unwrap();
            comment.edit(body);
            Ok(*id)
        });
        self.announce_comment(name, number, edited.unwrap())
    }

    fn announce_comment(&self, name: &str, number: u64, id: u64) -> Vec<u16> {
        let comment = self.repositories()[name].pulls[&number].comments[&id].clone();
        if self.state.dialect == Dialect::GitLab {
            return self.deliver(name, events::of_note(number, id, &comment));
        }
        if self.state.dialect != Dialect::GitHub {
            let action = if comment.is_edited {
                "updated"
            } else {
                "created"
            };
            let payload = json!({
                "trigger": format!("pullreq_comment_{action}"),
                "pull_req": {"number": number},
                "principal": {"uid": comment.author},
                "comment": {"id": id, "text": comment.body},
            });
            return self.deliver(name, payload);
        }
        let mut payload = json!({
            "action": if comment.is_edited { "edited" } else { "created" },
            "comment": {"id": id, "body": comment.body, "user": {"login": comment.author}},
        });
        if comment.is_on_line() {
            payload["pull_request"] = json!({"number": number});
            self.send(name, Some("pull_request_review_comment"), payload)
        } else {
            payload["issue"] = json!({"number": number, "pull_request": {}});
            self.send(name, Some("issue_comment"), payload)
        }
    }

    /// Sends any payload. One that names its event goes to subscribers alone.
    pub fn deliver(&self, name: &str, payload: Value) -> Vec<u16> {
        let trigger = payload["trigger"].as_str().map(str::to_owned);
        let trigger = trigger.or_else(|| events::subscription(&payload));
        self.send(name, trigger.as_deref(), payload)
    }

    fn send(&self, name: &str, event: Option<&str>, mut payload: Value) -> Vec<u16> {
        payload["repository"] = json!({"full_name": name});
        self.hooks_for(name, event)
            .iter()
            .map(|hook| self.send_to(hook, &payload.to_string()))
            .collect()
    }

    /// Those that subscribed to `event`, or all if there is none.
    fn hooks_for(&self, name: &str, event: Option<&str>) -> Vec<Hook> {
        let mut hooks = vec![];
        for hook in self.repositories()[name].hooks.values() {
            let (config, secret) = match self.state.dialect {
                Dialect::GitHub => (&hook["config"], "secret"),
                Dialect::GitLab => (hook, "token"),
                Dialect::Harness | Dialect::HostedHarness => (hook, "secret"),
            };
            let is_subscribed = |event: &str| match self.state.dialect {
                Dialect::GitHub => items(&hook["events"]).contains(&json!(event)),
                Dialect::GitLab => hook[event] == true,
                _ => items(&hook["triggers"]).contains(&json!(event)),
            };
            if event.is_none_or(is_subscribed) {
                hooks.push(Hook {
                    url: text(&config["url"]).to_owned(),
                    secret: text(&config[secret]).to_owned(),
                });
            }
        }
        hooks.extend(self.state.app_hook.lock().unwrap().clone());
        hooks
    }

    fn send_to(&self, hook: &Hook, body: &str) -> u16 {
        let url = match &*self.state.hook_origin.lock().unwrap() {
            Some(origin) => format!("{origin}/aicr/{}", hook.url.split_once("/aicr/").unwrap().1),
            None => hook.url.clone(),
        };
        let key = hmac::Key::new(hmac::HMAC_SHA256, hook.secret.as_bytes());
        let signature = hex::encode(hmac::sign(&key, body.as_bytes()));
        let client = Http::new(&url);
        let client = match self.state.dialect {
            Dialect::GitHub => client.with("x-hub-signature-256", &format!("sha256={signature}")),
            Dialect::GitLab => client.with("x-gitlab-token", &hook.secret),
            Dialect::Harness | Dialect::HostedHarness => {
                client.with("x-gitness-signature", &signature)
            }
        };
        client.raw("POST", "", "application/json", body).status
    }
}
