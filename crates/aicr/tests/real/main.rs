//! Against real servers, whose addresses `cargo xtask real` passes in.
#![cfg(test)]

mod action;
mod browser;
#[path = "../cli/conformance.rs"]
mod conformance;
mod description;
mod faults;
#[path = "../service/gate/mod.rs"]
mod gate;
mod gitea_gate;
mod gitea_service;
mod gitea_webhooks;
mod github_schema;
mod gitlab_job;
mod gitlab_schema;
mod mcp;
mod ollama;
mod pre_commit;
mod schemathesis;
#[expect(dead_code, reason = "shared with the other suite")]
#[path = "../service/stage.rs"]
mod stage;
#[path = "../service/steps.rs"]
mod steps;
#[expect(dead_code, reason = "shared with the other suite")]
#[path = "../cli/support.rs"]
mod support;
mod webdriver;

conformance::suite!(
    gitea,
    aicr_testkit::forge::GiteaScene::new(&crate::given("GITEA_URL"))
);

fn given(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run these with `cargo xtask real`"))
}
