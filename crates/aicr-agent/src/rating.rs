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

/// A word that is missing or unknown counts as the default, so that an unrated finding is `medium`
/// and never `low`.
pub(crate) fn severity(trigger: &str, consequence: &str, origin: &str) -> Severity {
    of_rating(
        parse_word(trigger).unwrap_or_default(),
        parse_word(consequence).unwrap_or_default(),
        parse_word(origin).unwrap_or_default(),
    )
}

/// `None` unless `text` starts with the three words of a rating, in their order.
pub(crate) fn severity_stated_in(text: &str) -> Option<Severity> {
    let words = text.split(|c: char| !c.is_alphabetic());
    let mut words = words.filter(|word| !word.is_empty());
    Some(of_rating(
        parse_word(words.next()?)?,
        parse_word(words.next()?)?,
        parse_word(words.next()?)?,
    ))
}

fn of_rating(trigger: Trigger, consequence: Consequence, origin: Origin) -> Severity {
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
    fn other_words_are_no_rating() {
        assert_eq!(
            severity_stated_in(": usual, grave, new. It leaks."),
            Some(High)
        );
        assert_eq!(severity_stated_in(": this is real"), None);
        assert_eq!(severity_stated_in(": grave usual new"), None);
    }

    #[test]
    fn a_finding_that_is_not_rated_is_medium() {
        assert_eq!(severity("", "terrible", ""), Medium);
    }
}
