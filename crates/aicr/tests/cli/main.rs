#![cfg(test)]

mod commands;
mod mcp;
mod reading;
mod settings;
mod support;
mod trials;
