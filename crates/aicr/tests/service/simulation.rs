//! A few seeds of the simulation. `cargo xtask simulate` plays many, and plays one again.

use std::ops::Range;
use std::path::Path;

use aicr_testkit::forge::Dialect;
use aicr_testkit::simulation::{Mode, simulate};

use crate::stage::BINARY;

#[track_caller]
fn assert_all_come_out_right(mode: Mode, dialect: Dialect, seeds: Range<u64>) {
    let failures = simulate(Path::new(BINARY), mode, dialect, seeds);
    let report: String = failures.iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{report}");
}

#[test]
fn histories_under_the_service_on_github() {
    assert_all_come_out_right(Mode::Service, Dialect::GitHub, 0..12);
}

#[test]
fn histories_with_jobs_on_github() {
    assert_all_come_out_right(Mode::Jobs, Dialect::GitHub, 250..262);
}

#[test]
fn histories_under_the_service_on_harness_code() {
    assert_all_come_out_right(Mode::Service, Dialect::Harness, 500..508);
}

#[test]
fn histories_with_jobs_on_harness_code() {
    assert_all_come_out_right(Mode::Jobs, Dialect::Harness, 750..758);
}

#[test]
fn histories_under_the_service_on_gitlab() {
    assert_all_come_out_right(Mode::Service, Dialect::GitLab, 1_000..1_008);
}

#[test]
fn histories_with_jobs_on_gitlab() {
    assert_all_come_out_right(Mode::Jobs, Dialect::GitLab, 1_250..1_258);
}
