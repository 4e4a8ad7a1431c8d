//! What every conversation draws on.

use std::sync::OnceLock;

use aicr_model::{Model, ModelError};

use crate::conversation::budget::Budget;
use crate::conversation::tools::Tools;
use crate::plan::Plan;
use crate::plan::sizes::Sizes;

/// What the conversations of one attempt at a review share.
pub(crate) struct Shared<'a> {
    pub plan: &'a Plan<'a>,
    pub model: &'a Model,
    pub tools: &'a Tools<'a>,
    pub budget: &'a Budget,
    pub sizes: Sizes,
    /// Whether this model usually looks things up under these criteria.
    pub expects_lookups: bool,
    /// Set once no further call is worth making.
    pub halted: OnceLock<ModelError>,
}
