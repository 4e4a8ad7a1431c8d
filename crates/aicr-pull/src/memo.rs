//! The record of a pull request where there is no service: packed into our summary comment.

use std::io::{BufReader, Read, Write};

use aicr_agent::Standing;
use aicr_render::Memo;
use aicr_results::Fact;
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use serde::{Deserialize, Serialize};

/// Far more than a memo that we wrote can unpack to.
const MAX_UNPACKED_BYTES: u64 = 16 << 20;

/// What one run leaves for the next. Its JSON is stored, so a later version must still read it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Remembered {
    #[serde(default)]
    pub facts: Vec<Fact>,
    #[serde(default)]
    pub standing: Standing,
}

impl Remembered {
    /// A memo of at most `max_bytes`. The facts may take half of that, and the standing findings
    /// shrink until they fit in the rest.
    pub fn into_memo(mut self, max_bytes: usize) -> Option<Memo> {
        if pack(&self.facts)?.len() > max_bytes / 2 {
            // Others can then still tell whether the pull request has moved, but not its results.
            let subject = self.facts.iter().rev().find_map(Fact::subject).cloned();
            let began = subject.map(|subject| Fact::Began {
                subject,
                is_afresh: false,
            });
            self.facts = Vec::from_iter(began);
        }
        loop {
            let packed = pack(&self)?;
            if packed.len() <= max_bytes {
                return Memo::new(&packed);
            }
            if !self.standing.shrink() {
                return None;
            }
        }
    }

    /// `None` for a memo that is damaged.
    pub fn from_memo(memo: &Memo) -> Option<Self> {
        let packed = BASE64_STANDARD.decode(memo.as_str()).ok()?;
        let json = DeflateDecoder::new(packed.as_slice()).take(MAX_UNPACKED_BYTES);
        serde_json::from_reader(BufReader::new(json)).ok()
    }
}

fn pack(value: &impl Serialize) -> Option<String> {
    let mut encoder = DeflateEncoder::new(vec![], Compression::default());
    encoder.write_all(&serde_json::to_vec(value).ok()?).ok()?;
    Some(BASE64_STANDARD.encode(encoder.finish().ok()?))
}

#[cfg(test)]
mod tests {
    use aicr_results::{Digest, Effective, Review, Reviewed, Subject, Trail};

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
            standing: Standing::default(),
        }
    }

    #[test]
    fn facts_are_read_back() {
        let memo = with_facts(3).into_memo(2_000).unwrap();
        assert_eq!(
            Remembered::from_memo(&memo).unwrap().facts,
            with_facts(3).facts
        );
    }

    #[test]
    fn of_facts_that_would_crowd_out_the_findings_only_the_subject_is_kept() {
        let memo = with_facts(15).into_memo(1_000).unwrap();
        let began = Fact::Began {
            subject: subject(15),
            is_afresh: false,
        };
        assert_eq!(Remembered::from_memo(&memo).unwrap().facts, [began]);
    }

    #[test]
    fn a_damaged_memo_is_not_read_in_part() {
        let memo = with_facts(3).into_memo(2_000).unwrap();
        let cut = Memo::new(memo.as_str().get(..100).unwrap()).unwrap();
        assert!(Remembered::from_memo(&cut).is_none());
    }
}
