//! How the record's own types are stored.

use std::collections::BTreeSet;

use aicr_insights::{Check, Merge, Raised, Sketch};
use aicr_results::{
    CheckIdentifier, CommitSha, CriterionId, Fact, Fingerprint, Request, Risk, Status, Subject,
};
use serde_json::Value;

use crate::Trouble;
use crate::column::{FromColumn, ToColumn};

/// Stores a type as its JSON.
macro_rules! json_column {
    ($name:ty) => {
        impl ToColumn for $name {
            type Raw = String;

            fn to_column(&self) -> String {
                // These types have no map with keys that JSON lacks, so this cannot fail.
                serde_json::to_string(self).unwrap_or_default()
            }
        }

        impl FromColumn for $name {
            type Raw = String;

            fn from_column(raw: String) -> Option<Self> {
                serde_json::from_str(&raw).ok()
            }
        }
    };
}

/// Stores an enum as the word that it is in JSON.
macro_rules! word_column {
    ($name:ty) => {
        impl ToColumn for $name {
            type Raw = String;

            fn to_column(&self) -> String {
                self.to_string()
            }
        }

        impl FromColumn for $name {
            type Raw = String;

            fn from_column(raw: String) -> Option<Self> {
                serde_json::from_value(Value::String(raw)).ok()
            }
        }
    };
}

json_column!(Subject);
json_column!(Fact);
json_column!(Check);
json_column!(Raised);
json_column!(Sketch);
json_column!(Merge);
json_column!(Trouble);
word_column!(Risk);
word_column!(Status);

impl ToColumn for CriterionId {
    type Raw = i64;

    fn to_column(&self) -> i64 {
        self.get().to_column()
    }
}

impl FromColumn for CriterionId {
    type Raw = i64;

    fn from_column(raw: i64) -> Option<Self> {
        Self::new(u64::from_column(raw)?).ok()
    }
}

impl ToColumn for Fingerprint {
    type Raw = String;

    fn to_column(&self) -> String {
        self.to_string()
    }
}

impl ToColumn for CommitSha {
    type Raw = String;

    fn to_column(&self) -> String {
        self.to_string()
    }
}

impl FromColumn for CommitSha {
    type Raw = String;

    fn from_column(raw: String) -> Option<Self> {
        raw.try_into().ok()
    }
}

impl ToColumn for Vec<CommitSha> {
    type Raw = String;

    fn to_column(&self) -> String {
        let commits: Vec<&str> = self.iter().map(CommitSha::as_str).collect();
        commits.join(" ")
    }
}

impl FromColumn for Vec<CommitSha> {
    type Raw = String;

    fn from_column(raw: String) -> Option<Self> {
        raw.split_whitespace().map(|it| it.parse().ok()).collect()
    }
}

impl ToColumn for BTreeSet<CheckIdentifier> {
    type Raw = String;

    fn to_column(&self) -> String {
        let names: Vec<&str> = self.iter().map(CheckIdentifier::as_str).collect();
        names.join(" ")
    }
}

impl FromColumn for BTreeSet<CheckIdentifier> {
    type Raw = String;

    fn from_column(raw: String) -> Option<Self> {
        let names = raw.split_whitespace();
        names.map(|name| name.to_owned().try_into().ok()).collect()
    }
}

/// In the order of their numbers, which SQL compares.
const REQUESTS: [Request; 5] = [
    Request::Look,
    Request::Publish,
    Request::Review,
    Request::Retry,
    Request::Afresh,
];

impl ToColumn for Request {
    type Raw = i64;

    fn to_column(&self) -> i64 {
        REQUESTS.iter().filter(|lesser| *lesser < self).count() as i64
    }
}

impl FromColumn for Request {
    type Raw = i64;

    fn from_column(raw: i64) -> Option<Self> {
        REQUESTS.get(usize::try_from(raw).ok()?).copied()
    }
}
