//! Follows each finding of a pull request from one review to the next.

mod moves;
mod pairing;
mod thread;

use std::collections::{BTreeMap, BTreeSet};

use aicr_settings::{CriterionId, Severity};
use serde::{Deserialize, Serialize};

pub use self::moves::{Edit, FileEdits, Moves};
pub use self::thread::{Ending, Site};
use self::thread::{Moved, Newcomers, Origin, Thread};
use crate::commit::CommitSha;
use crate::finding::Finding;
use crate::fingerprint::{Fingerprint, Namer};
use crate::review::Review;

/// Past this many, findings that ended in earlier reviews are forgotten.
const MAX_ENDED: usize = 1_000;

/// Every finding that a pull request has had, each where it is in one head.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail {
    head: Option<CommitSha>,
    threads: Vec<Thread>,
}

/// The code that one finding was on at some time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Flagged {
    pub id: Fingerprint,
    severity: Severity,
    origin: Origin,
    pub site: Option<Site>,
}

impl Flagged {
    /// Whether `later` is the same finding, no more severe, and on the same code: untouched in the
    /// same enclosure, or alike with its surroundings.
    pub fn covers(&self, later: &Self) -> bool {
        let has_same_site = self.site.is_some() && self.site == later.site;
        let has_same_enclosure = self.site.is_none() || self.enclosure() == later.enclosure();
        let is_untouched = self.origin == later.origin && has_same_enclosure;
        self.id == later.id && !later.is_worse_than(self) && (is_untouched || has_same_site)
    }

    pub fn is_worse_than(&self, other: &Self) -> bool {
        self.severity > other.severity
    }

    fn enclosure(&self) -> Option<&str> {
        self.site.as_ref().map(|site| site.enclosure.as_str())
    }
}

impl Trail {
    /// The head from which the next review's [`Moves`] start; `None` if there is nothing to follow.
    pub fn head(&self) -> Option<&CommitSha> {
        self.head.as_ref().filter(|_| !self.threads.is_empty())
    }

    /// The files whose moves matter.
    pub fn paths(&self) -> BTreeSet<&str> {
        self.threads.iter().map(|it| it.path.as_str()).collect()
    }

    /// The criteria that have a finding which has not ended.
    pub fn criteria_with_findings(&self) -> BTreeSet<CriterionId> {
        let standing = self.threads.iter().filter(|it| it.ending.is_none());
        standing.map(|it| it.id.criterion_id).collect()
    }

    /// Each finding that it remembers, with its ending if it has one.
    pub fn endings(&self) -> BTreeMap<Fingerprint, Option<Ending>> {
        self.threads.iter().map(|it| (it.id, it.ending)).collect()
    }

    /// Gives each finding of `review` its id, and returns the trail as of that review.
    pub(crate) fn follow(&self, review: &mut Review, moves: &Moves) -> Self {
        let mut earlier: Vec<Moved> = self.threads.iter().map(|it| it.moved(moves)).collect();
        earlier.sort_by_key(|moved| moved.thread.lines);
        let pairs = pairing::pair(&review.findings, &earlier);

        let mut namer = Namer::avoiding(self.threads.iter().map(|it| it.id).collect());
        let mut unfound: BTreeMap<usize, Moved> = earlier.into_iter().enumerate().collect();
        let head = review.commit_sha.clone();
        let mut threads = vec![];
        let mut newcomers = Newcomers::default();
        for (finding, pair) in review.0.findings.iter_mut().zip(pairs) {
            let continued = pair.and_then(|index| unfound.remove(&index));
            if continued.is_none() {
                newcomers.add(finding);
            }
            finding.id = continued.as_ref().map(|moved| moved.thread.id);
            let id = finding.fingerprint(&mut namer);
            finding.id = Some(id);
            threads.push(Thread::found(
                id,
                finding,
                head.as_ref(),
                continued.as_ref(),
            ));
        }

        let complete = review.criteria.iter().filter(|result| result.complete);
        let complete: BTreeSet<_> = complete.map(|result| result.id).collect();
        let mut long_ended = vec![];
        for Moved { mut thread, .. } in unfound.into_values() {
            if thread.ending.is_some() {
                long_ended.push(thread);
                continue;
            }
            if complete.contains(&thread.id.criterion_id) {
                thread.end(&mut newcomers);
            }
            threads.push(thread);
        }
        threads.extend(long_ended.into_iter().take(MAX_ENDED));
        Self { head, threads }
    }

    /// A site that two findings have would tell neither from the other, so they get none.
    pub(crate) fn set_sites(
        &mut self,
        review: &Review,
        site_of: impl Fn(&Finding) -> Option<Site>,
    ) {
        let mut sites = BTreeMap::new();
        let mut counts: BTreeMap<Site, usize> = BTreeMap::new();
        for (finding, id) in review.fingerprinted() {
            if let Some(site) = site_of(finding) {
                *counts.entry(site.clone()).or_default() += 1;
                sites.insert(id, site);
            }
        }
        for thread in &mut self.threads {
            if let Some(site) = sites.remove(&thread.id) {
                thread.site = Some(site).filter(|site| counts.get(site) == Some(&1));
            }
        }
    }

    /// The code of each finding that has not ended.
    pub(crate) fn flagged(&self) -> impl Iterator<Item = Flagged> {
        let open = self.threads.iter().filter(|it| it.ending.is_none());
        open.map(|thread| Flagged {
            id: thread.id,
            severity: thread.severity,
            origin: thread.origin.clone(),
            site: thread.site.clone(),
        })
    }

    pub(crate) fn refute(&mut self, id: Fingerprint) {
        if let Some(thread) = self.threads.iter_mut().find(|thread| thread.id == id) {
            thread.ending = Some(Ending::Refuted);
        }
    }

    /// `None` while it stands. Of one that it has forgotten, no change of code is known.
    pub(crate) fn ending(&self, id: Fingerprint) -> Option<Ending> {
        match self.thread(id) {
            Some(thread) => thread.ending,
            None => Some(Ending::Withdrawn),
        }
    }

    pub(crate) fn is_edited(&self, id: Fingerprint) -> bool {
        self.thread(id).is_some_and(|thread| thread.is_edited)
    }

    pub(crate) fn retain(&mut self, ids: &BTreeSet<Fingerprint>) {
        self.threads.retain(|thread| ids.contains(&thread.id));
    }

    fn thread(&self, id: Fingerprint) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.id == id)
    }
}
