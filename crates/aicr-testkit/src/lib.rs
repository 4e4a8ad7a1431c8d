//! What aicr's tests and benchmarks run against. Never part of the shipped binary.
#![expect(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test rig should stop loudly at the first surprise"
)]

pub mod echoing_mcp;
pub mod forge;
mod http;
pub mod mcp;
pub mod model;
pub mod oidc;
mod process;
mod repo;
mod server;
pub mod service;
pub mod simulation;

pub use http::{Http, Reply};
pub use process::{Daemon, eventually, free_port, unprivileged};
pub use repo::{TestRepo, hermetic};
pub use server::Server;

/// Runs the README's example.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
