//! What the record says of a criterion's worth. Like the record itself, all of it is pure.
//!
//! A pull request's [`History`] follows its view, and gives the [`Counts`] from which [`Advice`] is
//! drawn. Its findings become [`Example`]s, on which a [`Tuning`] tries a new wording. A [`Merge`] is
//! what held when it was merged.

mod advice;
mod counts;
mod example;
mod fate;
mod history;
mod merge;
mod moment;
mod tuning;

pub use advice::{Advice, Remedy};
pub use counts::{Counts, Measure};
pub use example::{Example, ExampleFile, Label, Location, Named, Sketch, Verdict};
pub use fate::{Decision, Fate, Raised};
pub use history::{Check, DAY, History, Tallies};
pub use merge::{DismissedFinding, Held, Merge, Outcome};
pub use moment::{InvalidMoment, Moment, iso_time};
pub use tuning::{Effect, Seen, Trial, Tuning};
