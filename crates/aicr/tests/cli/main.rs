#![cfg(test)]

mod commands;
mod conformance;
mod credentials;
mod findings;
mod github;
mod mcp;
mod providers;
mod reading;
mod settings;
mod support;
mod trials;

conformance::suite!(on_github, aicr_testkit::forge::FakeScene::github());
conformance::suite!(
    on_github_as_an_app,
    aicr_testkit::forge::FakeScene::github_app()
);
conformance::suite!(
    on_harness_code,
    aicr_testkit::forge::FakeScene::harness(false)
);
conformance::suite!(
    on_hosted_harness_code,
    aicr_testkit::forge::FakeScene::harness(true)
);
