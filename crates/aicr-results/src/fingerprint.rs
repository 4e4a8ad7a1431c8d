//! The lasting name of a finding.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, str::FromStr};

use aicr_settings::{CriterionId, stable_hash};
use serde::{Deserialize, Serialize};

/// Names a finding across commits. It is made at the finding's first sight, from its criterion,
/// path and code, and is written as `7:00c0ffee00c0ffee`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Fingerprint {
    /// The finding's criterion.
    pub criterion_id: CriterionId,
    /// A hash of the rest.
    pub hash: u64,
}

impl Fingerprint {
    /// Six hexadecimal digits, by which people name the finding in a command.
    pub fn short(self) -> String {
        format!("{:06x}", (self.hash ^ (self.hash >> 32)) & 0xff_ffff)
    }
}

/// The text is not a fingerprint.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not the id of a finding")]
pub struct InvalidFingerprint(String);

/// Gives out fingerprints that differ from each other, and from those that were taken before.
#[derive(Default)]
pub(crate) struct Namer {
    taken: BTreeSet<Fingerprint>,
    occurrences: BTreeMap<String, usize>,
}

impl Namer {
    pub fn avoiding(taken: BTreeSet<Fingerprint>) -> Self {
        Self {
            taken,
            ..Self::default()
        }
    }

    /// `place` tells where and what the finding is, but not its line. Equal places are counted.
    pub fn name(&mut self, criterion_id: CriterionId, place: &str) -> Fingerprint {
        let place = format!("{criterion_id}\0{place}");
        let occurrence = self.occurrences.entry(place.clone()).or_default();
        loop {
            *occurrence += 1;
            let hash = stable_hash(&format!("{place}\0{occurrence}"));
            let fingerprint = Fingerprint { criterion_id, hash };
            if self.taken.insert(fingerprint) {
                return fingerprint;
            }
        }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:016x}", self.criterion_id, self.hash)
    }
}

impl FromStr for Fingerprint {
    type Err = InvalidFingerprint;

    fn from_str(text: &str) -> Result<Self, InvalidFingerprint> {
        parse(text).ok_or_else(|| InvalidFingerprint(text.to_owned()))
    }
}

fn parse(text: &str) -> Option<Fingerprint> {
    let (id, hash) = text.split_once(':')?;
    Some(Fingerprint {
        criterion_id: CriterionId::new(id.parse().ok()?).ok()?,
        hash: u64::from_str_radix(hash, 16).ok()?,
    })
}

impl TryFrom<String> for Fingerprint {
    type Error = InvalidFingerprint;

    fn try_from(text: String) -> Result<Self, InvalidFingerprint> {
        text.parse()
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}
