//! What the stages that ask the model have in common: prompts, tools, the budget, and the evidence
//! that an answer rests on.
//!
//! The entry point is [`session::Session::ask`].

pub(crate) mod answer;
pub(crate) mod budget;
mod code;
pub(crate) mod consultation;
pub(crate) mod evidence;
pub(crate) mod grounds;
pub(crate) mod intent;
pub(crate) mod lookups;
pub(crate) mod prompt;
pub(crate) mod schema;
pub(crate) mod session;
pub(crate) mod shared;
pub(crate) mod tools;
