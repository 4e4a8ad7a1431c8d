//! How much a finding matters. Asked for a severity, a model calls nearly everything `medium`, so
//! it is asked three plainer things, and the severity follows from those.

use aicr_results::Severity;
use serde::Deserialize;

use crate::conversation::answer::parse_word;

/// What it takes for the harm to happen.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Trigger {
    Usual,
    #[default]
    Particular,
    Remote,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Consequence {
    Grave,
    #[default]
    Wrong,
    Slight,
}

/// Whether the change brought the fault in.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Origin {
    #[default]
    New,
    Old,
}

/// A word that is missing or unknown counts as the default, so that silence makes no note of a
/// fault.
pub(crate) fn severity(trigger: &str, consequence: &str, origin: &str) -> Severity {
    let trigger: Trigger = parse_word(trigger).unwrap_or_default();
    let consequence: Consequence = parse_word(consequence).unwrap_or_default();
    let origin: Origin = parse_word(origin).unwrap_or_default();
    match (origin, consequence, trigger) {
        (Origin::Old, _, _) | (_, Consequence::Slight, _) => Severity::Low,
        (_, Consequence::Wrong, Trigger::Remote) => Severity::Low,
        (_, Consequence::Wrong, Trigger::Particular) => Severity::Medium,
        (_, Consequence::Grave, Trigger::Remote) => Severity::Medium,
        (_, Consequence::Wrong, Trigger::Usual) | (_, Consequence::Grave, _) => Severity::High,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Severity::{High, Low, Medium};

    #[test]
    fn a_new_fault_is_as_severe_as_it_is_likely_and_harmful() {
        let by_trigger = |consequence| {
            ["usual", "particular", "remote"].map(|trigger| severity(trigger, consequence, "new"))
        };
        assert_eq!(by_trigger("grave"), [High, High, Medium]);
        assert_eq!(by_trigger("wrong"), [High, Medium, Low]);
        assert_eq!(by_trigger("slight"), [Low, Low, Low]);
    }

    #[test]
    fn a_fault_that_was_there_before_is_low() {
        assert_eq!(severity("usual", "grave", "Old"), Low);
    }

    #[test]
    fn a_finding_that_is_not_rated_is_medium() {
        assert_eq!(severity("", "terrible", ""), Medium);
    }
}
