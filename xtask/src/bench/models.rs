//! The fake models that the benchmarks call.

use std::net::TcpListener;
use std::time::Duration;

use aicr_testkit::model::{Answer, FakeModel, Request};
use anyhow::Result;

/// Answers after `delay`, and keeps each exchange.
pub fn logged(delay: Duration, respond: fn(&Request) -> Answer) -> Result<FakeModel> {
    let keep_log = true;
    Ok(FakeModel::on(listener()?, delay, keep_log, respond))
}

/// Answers at once, and keeps nothing, however many calls it gets.
pub fn unlogged(respond: fn(&Request) -> Answer) -> Result<FakeModel> {
    let keep_log = false;
    Ok(FakeModel::on(
        listener()?,
        Duration::ZERO,
        keep_log,
        respond,
    ))
}

fn listener() -> Result<TcpListener> {
    Ok(TcpListener::bind("127.0.0.1:0")?)
}
