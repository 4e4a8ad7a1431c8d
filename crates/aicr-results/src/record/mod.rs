//! The record of a pull request. Facts are stored, and all that is shown is derived from them.

mod action;
mod fact;
mod subject;
mod view;

pub use action::{Action, Circumstances, NextAction, Request, next_action};
pub use fact::{Fact, Reported, Reviewed};
pub use subject::{Digest, Subject};
pub use view::View;
