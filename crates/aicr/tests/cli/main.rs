#![cfg(test)]

mod commands;
mod conformance;
mod cost;
mod credentials;
mod decisions;
mod encodings;
mod findings;
mod github;
mod gitlab;
mod guides;
mod mcp;
mod mirrors;
mod patches;
mod private_ca;
mod providers;
mod reading;
mod repositories;
mod reviewing;
mod settings;
mod support;
mod trials;

conformance::suite!(on_github, aicr_testkit::forge::FakeScene::github());
conformance::suite!(
    on_github_as_an_app,
    aicr_testkit::forge::FakeScene::github_app()
);
conformance::suite!(on_gitlab, aicr_testkit::forge::FakeScene::gitlab());
conformance::suite!(
    on_harness_code,
    aicr_testkit::forge::FakeScene::harness(false)
);
conformance::suite!(
    on_hosted_harness_code,
    aicr_testkit::forge::FakeScene::harness(true)
);
