//! The record of a pull request where there is no service: packed into our summary comment.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, BufWriter, Cursor, Read};

use aicr_agent::Standing;
use aicr_render::Memo;
use aicr_render::plan::{Answer, CommandKey};
use aicr_results::{CheckIdentifier, Fact, Fingerprint, Subject, View};
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use serde::{Deserialize, Serialize};

/// Far more than a memo that we wrote can unpack to.
const MAX_UNPACKED_BYTES: u64 = 16 << 20;

/// The ways to make the facts smaller, from the one that loses least.
const CUTS: [fn(&mut Remembered, &BTreeSet<Fingerprint>); 3] = [
    Remembered::abridge_review,
    Remembered::abridge_bypasses,
    Remembered::forget_results,
];

/// What one run leaves for the next. Its JSON is stored, so a later version must still read it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    /// People's decisions, and then the last review.
    pub facts: Vec<Fact>,
    /// The target branch at the last review.
    pub target: Option<String>,
    pub standing: Standing,
    /// The comments whose decisions are not to be obeyed again, even if their answers are deleted.
    pub heard: BTreeSet<CommandKey>,
    /// Those that may not have been posted yet.
    pub answers: Vec<Answer>,
    /// The checks that each job has written, since several jobs may review one pull request.
    pub checks: BTreeMap<String, BTreeSet<CheckIdentifier>>,
}

impl Remembered {
    /// What the last review was of. A memo that had no room for the results still says that.
    pub fn subject(&self) -> Option<&Subject> {
        match self.facts.last()? {
            Fact::Began { subject, .. } => Some(subject),
            fact => fact.subject(),
        }
    }

    /// Whether it has the last review with its findings, so that this can be published again.
    pub fn is_whole(&self) -> bool {
        Fact::newest_review(&self.facts).is_some_and(|it| !it.is_abridged())
    }

    pub fn decisions(&self) -> Vec<Fact> {
        let decisions = self.facts.iter().filter(|fact| fact.is_decision());
        decisions.cloned().collect()
    }

    /// A memo of at most `max_bytes`. If not all fits, the answers go first. Then the facts are cut
    /// to half of that size, and the standing findings shrink until they fit in the rest. The trail
    /// of the `wanted` ones is kept.
    pub fn into_memo(mut self, max_bytes: usize, wanted: &BTreeSet<Fingerprint>) -> Option<Memo> {
        let mut cuts = CUTS.iter();
        loop {
            if let Some(packed) = pack(&self, max_bytes) {
                return Memo::new(&packed);
            }
            if !self.answers.is_empty() {
                self.answers.clear();
            } else if pack(&self.facts, max_bytes / 2).is_none()
                && let Some(cut) = cuts.next()
            {
                cut(&mut self, wanted);
            } else if !self.standing.shrink() && !self.forget_old_decisions() {
                return None;
            }
        }
    }

    fn abridge_review(&mut self, wanted: &BTreeSet<Fingerprint>) {
        let view = self.subject().map(|it| View::new(it, &self.facts));
        if let Some(decided) = view.and_then(|view| view.results)
            && let Some(Fact::Reviewed(reviewed)) = self.facts.last_mut()
        {
            **reviewed = reviewed.clone().abridged(&decided, wanted);
        }
    }

    fn abridge_bypasses(&mut self, _: &BTreeSet<Fingerprint>) {
        for fact in &mut self.facts {
            if let Fact::Bypassed(bypassed) = fact {
                bypassed.forget_findings();
            }
        }
    }

    /// Others can then still tell whether the pull request has moved, but not its results.
    fn forget_results(&mut self, _: &BTreeSet<Fingerprint>) {
        let began = self.subject().cloned().map(|subject| Fact::Began {
            subject,
            is_afresh: false,
        });
        self.facts = self.decisions();
        self.facts.extend(began);
    }

    /// The older half goes, so that a dismissed finding counts again and a questioned one may be
    /// questioned anew.
    fn forget_old_decisions(&mut self) -> bool {
        let count = self.decisions().len().div_ceil(2);
        self.facts.drain(..count);
        count > 0
    }

    /// `None` for a memo that is damaged.
    pub fn from_memo(memo: &Memo) -> Option<Self> {
        let packed = BASE64_STANDARD.decode(memo.as_str()).ok()?;
        let json = DeflateDecoder::new(packed.as_slice()).take(MAX_UNPACKED_BYTES);
        serde_json::from_reader(BufReader::new(json)).ok()
    }
}

/// `None` as soon as it outgrows `max_bytes`, so that a huge review is never compressed whole.
fn pack(value: &impl Serialize, max_bytes: usize) -> Option<String> {
    // Base64 makes four bytes of three.
    let mut room = vec![0; max_bytes / 4 * 3];
    let encoder = DeflateEncoder::new(Cursor::new(room.as_mut_slice()), Compression::default());
    let mut json = BufWriter::new(encoder);
    serde_json::to_writer(&mut json, value).ok()?;
    let encoder = json.into_inner().ok()?;
    let length = encoder.finish().ok()?.position();
    room.truncate(length as usize);
    Some(BASE64_STANDARD.encode(room))
}

#[cfg(test)]
mod tests {
    use aicr_results::{Digest, Effective, Review, Reviewed, Trail};

    use super::*;

    fn subject(number: u64) -> Subject {
        let head = aicr_agent::digest(&number.to_string())
            .repeat(2)
            .parse()
            .unwrap();
        Subject::new(head, Digest::UNKNOWN, Digest::UNKNOWN)
    }

    fn with_facts(count: u64) -> Remembered {
        let effective =
            Effective::empty("acme".parse::<aicr_settings::SpacePath>().unwrap().into());
        let fact = |number| {
            let review = Review::unfinished(&effective, None, "no reason");
            Reviewed::unfinished(subject(number), review, &Trail::default()).into()
        };
        Remembered {
            facts: (1..=count).map(fact).collect(),
            ..Remembered::default()
        }
    }

    #[test]
    fn facts_are_read_back() {
        let memo = with_facts(3).into_memo(2_000, &BTreeSet::new()).unwrap();
        assert_eq!(
            Remembered::from_memo(&memo).unwrap().facts,
            with_facts(3).facts
        );
    }

    #[test]
    fn packing_succeeds_exactly_when_there_is_room() {
        let remembered = with_facts(1_000);
        let packed = pack(&remembered, 1_000_000).unwrap();
        assert_eq!(pack(&remembered, packed.len()).as_ref(), Some(&packed));
        assert_eq!(pack(&remembered, packed.len() - 1), None);
        assert_eq!(pack(&remembered, 100), None);
    }

    #[test]
    fn of_facts_that_would_crowd_out_the_findings_only_the_subject_is_kept() {
        let memo = with_facts(15).into_memo(500, &BTreeSet::new()).unwrap();
        let began = Fact::Began {
            subject: subject(15),
            is_afresh: false,
        };
        assert_eq!(Remembered::from_memo(&memo).unwrap().facts, [began]);
    }

    #[test]
    fn a_damaged_memo_is_not_read_in_part() {
        let memo = with_facts(3).into_memo(2_000, &BTreeSet::new()).unwrap();
        let cut = Memo::new(memo.as_str().get(..100).unwrap()).unwrap();
        assert!(Remembered::from_memo(&cut).is_none());
    }
}
