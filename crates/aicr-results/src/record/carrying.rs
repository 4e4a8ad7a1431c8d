//! Decisions about one pull request that also hold for another, or for a merge-queue commit.

use std::collections::BTreeMap;

use super::fact::Fact;
use super::view::View;
use crate::subject::Subject;
use crate::trail::{Flagged, Site};

/// A dismissal, or a try that a finding has used, from some pull request of the same repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Precedent {
    /// The number of that pull request.
    pub number: u64,
    /// One that has a [site](Fact::site).
    pub fact: Fact,
}

impl Fact {
    /// Set if it also holds for the same code in the repository's later pull requests.
    pub fn site(&self) -> Option<&Site> {
        match self {
            Self::Dismissed(dismissed) => dismissed.site(),
            Self::Questioned { site, .. } => site.as_ref(),
            _ => None,
        }
    }

    /// What this fact about `pull` means for the merge-queue commit that merges it. It is the same
    /// change, so what was bypassed unread there is so here too.
    pub fn carried_to_queue(&self, pull: &Subject, queued: &Subject) -> Option<Self> {
        match self {
            Self::Bypassed(bypassed) => Some(Self::Bypassed(bypassed.in_queue(pull, queued))),
            Self::Dismissed(_) | Self::Undismissed { .. } => Some(self.clone()),
            _ => None,
        }
    }
}

impl View {
    /// The facts by which `precedents` come to hold for this pull request, which is `author`'s.
    pub fn inherit(&self, precedents: Vec<Precedent>, author: &str) -> Vec<Fact> {
        let flagged = self.trail.flagged();
        let by_site: BTreeMap<Site, Flagged> = flagged
            .filter_map(|flagged| Some((flagged.site.clone()?, flagged)))
            .collect();
        let inherited = |precedent: Precedent| {
            let own = by_site.get(precedent.fact.site()?)?;
            self.inherit_one(precedent, own, author)
        };
        precedents.into_iter().filter_map(inherited).collect()
    }

    fn inherit_one(&self, precedent: Precedent, own: &Flagged, author: &str) -> Option<Fact> {
        match precedent.fact {
            Fact::Dismissed(mut dismissed) if !own.is_worse_than(&dismissed.flagged) => {
                let mut given = self.dismissals_of(own.id).iter();
                let is_dismissed = given.any(|it| it.flagged.covers(own));
                let is_by_author = dismissed.forge_login.eq_ignore_ascii_case(author);
                dismissed.flagged = own.clone();
                dismissed.dismissal.pull_request = Some(precedent.number);
                (!is_dismissed && !is_by_author).then_some(Fact::Dismissed(dismissed))
            }
            Fact::Questioned { .. } if !self.was_questioned(own.id) => Some(self.used_try(own.id)),
            _ => None,
        }
    }
}
