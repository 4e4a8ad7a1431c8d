//! Hides credentials before text reaches a model, a cache or a report.

pub use aicr_secrets::{CREDENTIAL_PATTERN, mask, mask_lines};
pub(crate) use aicr_secrets::{MASK, hide};
