//! What people ask for, in a comment or through an API, and whether the rules allow it.

mod decider;
mod hearing;
mod naming;
mod question;
mod refused;
mod said;

pub use decider::Decider;
pub use hearing::{Choices, CommandOutcome, Heard, Hearing};
pub use naming::{Checks, check_named, finding_named};
pub use question::{Explanation, Ground, Question, Ruling};
pub use refused::Refused;
pub use said::{Command, Said};
