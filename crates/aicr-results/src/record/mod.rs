//! The record of a pull request. Facts are stored, and all that is shown is derived from them.

mod action;
mod carrying;
mod fact;
mod reviewed;
mod stage;
mod view;

pub use action::{Action, Circumstances, NextAction, Request, next_action};
pub use carrying::Precedent;
pub use fact::{Fact, Reported};
pub use reviewed::Reviewed;
pub use stage::Stage;
pub use view::View;
