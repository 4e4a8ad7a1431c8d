//! Against real servers, whose addresses `cargo xtask real` passes in.
#![cfg(test)]

mod mcp;
mod ollama;
#[expect(dead_code, reason = "shared with the other suite")]
#[path = "../cli/support.rs"]
mod support;

fn given(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run these with `cargo xtask real`"))
}
