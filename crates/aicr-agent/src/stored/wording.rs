//! Tells whether a criterion still asks what it asked.

use aicr_results::Criterion;
use serde_json::json;

use crate::digest::digest;

/// Of all in a criterion that bears on what breaks it.
pub(crate) fn criterion_digest(criterion: &Criterion) -> String {
    let Criterion {
        id,
        title,
        description,
        paths,
        pattern,
        ..
    } = criterion;
    digest(&json!([id, title, description, paths, pattern]).to_string())
}
