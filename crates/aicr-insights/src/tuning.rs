//! A new wording for a criterion, and how it did on labelled examples.

use aicr_results::{CriterionId, Usage, count};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::example::Verdict;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tuning {
    pub criterion_id: CriterionId,
    /// The description as it was.
    pub current: String,
    pub proposed: String,
    /// The model's account of what it changed.
    pub rationale: String,
    pub trials: Vec<Trial>,
    pub usage: Usage,
}

/// One example, reviewed under both wordings.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub name: String,
    pub expected: Verdict,
    /// Whether the model saw it when it wrote the new wording.
    pub was_shown: bool,
    pub before: Seen,
    pub after: Seen,
}

/// What a review made of an example.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    Flagged,
    Clear,
    NoVerdict { cause: String },
}

/// What the new wording does to one example.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    AlarmGoes,
    AlarmStays,
    AlarmComes,
    /// Neither wording raises it on the example, so it shows nothing.
    AlarmNotRepeated,
    CatchStays,
    CatchLost,
    /// Neither wording finds it in the example, so it shows nothing.
    CatchNotRepeated,
    Unknown,
}

impl Trial {
    pub fn effect(&self) -> Effect {
        use Seen::{Clear, Flagged, NoVerdict};
        match (self.expected, &self.before, &self.after) {
            (_, NoVerdict { .. }, _) | (_, _, NoVerdict { .. }) => Effect::Unknown,
            (Verdict::Pass, Flagged, Clear) => Effect::AlarmGoes,
            (Verdict::Pass, Flagged, Flagged) => Effect::AlarmStays,
            (Verdict::Pass, Clear, Flagged) => Effect::AlarmComes,
            (Verdict::Pass, Clear, Clear) => Effect::AlarmNotRepeated,
            (Verdict::Fail, _, Flagged) => Effect::CatchStays,
            (Verdict::Fail, Flagged, Clear) => Effect::CatchLost,
            (Verdict::Fail, Clear, Clear) => Effect::CatchNotRepeated,
        }
    }

    /// Why one of its reviews gave no verdict.
    pub fn cause(&self) -> Option<&str> {
        [&self.before, &self.after]
            .into_iter()
            .find_map(|seen| match seen {
                Seen::NoVerdict { cause } => Some(cause.as_str()),
                _ => None,
            })
    }
}

impl Effect {
    pub fn words(self) -> &'static str {
        match self {
            Self::AlarmGoes => "false alarm goes",
            Self::AlarmStays => "false alarm stays",
            Self::AlarmComes => "new false alarm",
            Self::AlarmNotRepeated => "passes under both",
            Self::CatchStays => "catch stays",
            Self::CatchLost => "catch is lost",
            Self::CatchNotRepeated => "missed under both",
            Self::Unknown => "no verdict",
        }
    }
}

impl Tuning {
    /// Whether it removes a false alarm that it was not shown, is known to keep a past catch, and
    /// makes nothing worse.
    pub fn is_better(&self) -> bool {
        let harms = [Effect::CatchLost, Effect::AlarmComes, Effect::Unknown];
        self.unseen(Effect::AlarmGoes) > 0
            && self.all(Effect::CatchStays) > 0
            && harms.into_iter().all(|harm| self.all(harm) == 0)
    }

    pub fn lacks_verdicts(&self) -> bool {
        self.all(Effect::Unknown) > 0
    }

    /// What the trials show, in sentences.
    pub fn conclusions(&self) -> Vec<String> {
        let mut sentences = vec![self.on_false_alarms(), self.on_catches()];
        let remarks = [
            (
                Effect::AlarmComes,
                "It fails",
                "that today's wording passes",
            ),
            (
                Effect::CatchNotRepeated,
                "It is not known to keep",
                "that today's wording misses too, perhaps for want of the code around",
            ),
            (Effect::Unknown, "There is no verdict on", "of them all"),
        ];
        for (effect, start, end) in remarks {
            if self.all(effect) > 0 {
                let examples = count(self.all(effect), "example");
                sentences.push(format!("{start} {examples} {end}."));
            }
        }
        sentences.push(if self.is_better() {
            "On this evidence the new wording is better.".to_owned()
        } else {
            "This evidence does not show that the new wording is better.".to_owned()
        });
        sentences
    }

    fn on_false_alarms(&self) -> String {
        let gone = self.unseen(Effect::AlarmGoes);
        match gone + self.unseen(Effect::AlarmStays) {
            0 => "No false alarm that it had not seen was repeated, so none is known to go.".into(),
            alarms => format!(
                "Of {} that it had not seen, it removes {gone}.",
                count(alarms, "false alarm")
            ),
        }
    }

    fn on_catches(&self) -> String {
        let kept = self.all(Effect::CatchStays);
        let unseen = self.unseen(Effect::CatchStays);
        match self.all(Effect::CatchLost) {
            0 if kept == 0 => "No past catch was repeated, so none is known to stay.".into(),
            0 => format!(
                "It loses no past catch and keeps {kept}, of which it had not seen {unseen}."
            ),
            lost => format!("Of the past catches, it loses {lost} and keeps {kept}."),
        }
    }

    fn all(&self, effect: Effect) -> usize {
        let trials = self.trials.iter();
        trials.filter(|trial| trial.effect() == effect).count()
    }

    fn unseen(&self, effect: Effect) -> usize {
        let trials = self.trials.iter().filter(|trial| !trial.was_shown);
        trials.filter(|trial| trial.effect() == effect).count()
    }
}
