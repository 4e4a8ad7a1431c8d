//! Prices, and the forecast of a month.

use std::time::SystemTime;

use aicr_testkit::TestRepo;
use aicr_testkit::model::FakeModel;
use serde_json::Value;

use crate::support::*;

const DAY: u64 = 24 * 3_600;

fn commit_dated(repo: &TestRepo, days_ago: u64, path: &str, text: &str) {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    repo.write(path, text);
    repo.git("add -A");
    let mut git = repo.command("git");
    git.args(["commit", "-qm", &format!("Add {path}")]);
    git.env(
        "GIT_COMMITTER_DATE",
        format!("{} +0000", now - days_ago * DAY),
    );
    assert!(git.status().unwrap().success());
}

/// It began 100 days ago, and has had a change every other day for the last 20. One is large.
fn history() -> TestRepo {
    let repo = TestRepo::default();
    let commit = |days_ago, path: &str, text: &str| commit_dated(&repo, days_ago, path, text);
    commit(100, "aicr.toml", SETTINGS);
    for days_ago in (1..20).rev().step_by(2) {
        let lines = if days_ago == 5 { 3_000 } else { 3 };
        commit(
            days_ago,
            &format!("day{days_ago}.py"),
            &"call(it)\n".repeat(lines),
        );
    }
    repo
}

fn tokens(usage: &Value) -> f64 {
    let kinds = [
        "input_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "output_tokens",
    ];
    kinds.iter().map(|kind| usage[kind].as_f64().unwrap()).sum()
}

#[track_caller]
fn assert_near(number: f64, expected: f64) {
    assert!(
        (number / expected - 1.0).abs() < 0.01,
        "{number} is not {expected}"
    );
}

#[test]
fn a_review_shows_its_cost_where_the_model_has_prices() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    repo.write("a.py", "fine\n");
    let model = FakeModel::flagging("WRONG");
    let review = |args: &str, name: &str, value: &str| {
        run(aicr(&repo, args).envs(model.variables()).env(name, value))
    };
    let priced = review(
        "review --no-cache --format json",
        "AICR_PRICES",
        "input=3, output=15",
    );
    let usage = &priced.json()["usage"];
    let output = usage["output_tokens"].as_f64().unwrap();
    let dollars = (3.0 * (tokens(usage) - output) + 15.0 * output) / 1e6;
    assert_near(usage["cost_usd"].as_f64().unwrap(), dollars);

    let built_in = review(
        "review --no-cache",
        "AICR_MODEL",
        "anthropic/claude-sonnet-5-6",
    );
    assert_contains(&built_in.out, " tokens, $0.00");
    assert_lacks(&review("review --no-cache", "AICR_PRICES", "").out, "$");
    assert_contains(
        &review("review", "AICR_PRICES", "3,15").out,
        "prices are dollars",
    );
}

#[test]
fn a_month_is_forecast_with_no_model_and_its_costliest_commit_is_named() {
    let repo = history();
    let forecast = |args: &str| run(&mut aicr(&repo, &format!("backtest --estimate {args}")));
    let json = forecast("--since 10d --pushes 2 --format json").json();
    assert_eq!(json["forecast"]["commits"], 5);
    assert_eq!(json["forecast"]["costliest"][0]["subject"], "Add day5.py");
    let once = json["estimated_tokens"].as_f64().unwrap();
    assert_near(tokens(&json["forecast"]["month"]), once * 2.0 * 3.0);

    let text = forecast("--since 30d").out;
    assert_contains(
        &text,
        "A month at the pace of these 30 days, with 3 reviews of each change",
    );
    assert_contains(&text, "No model is set up");
    // It has no more history than that.
    assert_contains(&forecast("--since 2y").out, "these 100 days");
    forecast("--since 12h").refuses("no commit was made since");
    forecast("--since 30").refuses("such as `30d`");
}

#[test]
fn the_period_ends_at_a_named_head_and_one_wrong_date_does_not_cut_it() {
    let repo = history();
    commit_dated(&repo, 400, "odd.py", "call(it)\n");
    commit_dated(&repo, 0, "last.py", "call(it)\n");
    let forecast = |args: &str| {
        let args = format!("backtest --estimate --format json {args}");
        run(&mut aicr(&repo, &args)).json()["forecast"].clone()
    };
    assert_eq!(forecast("--since 10d")["commits"], 7);
    assert_near(forecast("--last 1")["days"].as_f64().unwrap(), 1.0);
    let until_day_5 = forecast("--since 10d --head HEAD~4");
    assert_near(until_day_5["days"].as_f64().unwrap(), 5.0);
}

#[test]
fn the_forecast_learns_from_reviews_that_were_paid_for_in_full() {
    let repo = history();
    let model = FakeModel::flagging("WRONG");
    let backtest = |args: &str| {
        let mut command = aicr(&repo, &format!("backtest --format json{args}"));
        run(command.envs(model.variables()).env("AICR_CONCURRENCY", "1")).json()
    };
    let spent = tokens(&backtest("")["criteria"][1]["usage"]);
    // This one reuses every judgement, and so says nothing of what a review takes.
    backtest("");

    let forecast = backtest(" --estimate");
    assert_eq!(forecast["forecast"]["learnt_from_reviews"], 10);
    assert_near(forecast["estimated_tokens"].as_f64().unwrap(), spent);
}
