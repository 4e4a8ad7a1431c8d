//! `aicr serve` from outside, on SQLite, or on PostgreSQL if `POSTGRES_BIN` is set.
#![cfg(test)]

mod access;
mod budgets;
mod connectors;
mod database;
mod desk;
mod dismissals;
mod edits;
mod format_3;
mod gate;
mod gate_on_fakes;
mod gitlab;
mod insights;
mod merges;
mod onboarding;
mod openapi;
mod operations;
mod pages;
mod people;
mod results;
mod runs;
mod secrets;
mod settings;
mod sign_in;
mod simulation;
mod stage;
mod steps;
mod subjects;
#[expect(dead_code, reason = "shared with the other suite")]
#[path = "../cli/support.rs"]
mod support;
mod troubles;
mod tuning;
mod upgrade;
