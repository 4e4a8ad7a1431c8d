//! What the insights and the merges must say once every open pull request has been merged. Like the
//! oracle's, it is worked out from the world alone.
//!
//! Which of a pull request's heads were reviewed depends on timing, so some counts have only bounds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::oracle::{self, Verdict};
use super::source::{Line, Spot};
use super::world::{Criterion, Pull, World};

const FATES: [&str; 8] = [
    "open",
    "fixed",
    "dismissed",
    "bypassed",
    "merged_unfixed",
    "refuted",
    "withdrawn",
    "abandoned",
];

/// `get` reads a route of the API for this repository. `ids` are those of [`Criterion::ALL`].
pub fn faults(world: &World, ids: [u64; 3], get: impl Fn(&str) -> Value) -> Vec<String> {
    let insights = get("insights?days=30");
    let merges = get("merges?limit=100");
    let mut faults = vec![];
    if items(&merges).count() != world.open_pulls().count() {
        faults.push(format!("the merges are {merges}"));
    }
    for (criterion, id) in Criterion::ALL.into_iter().zip(ids) {
        let findings = get(&format!("insights/findings?criterion_id={id}&limit=100"));
        let judged = get(&format!("insights/pulls?criterion_id={id}"));
        if let Some(insight) = items(&insights).find(|it| it["id"] == id) {
            faults.extend(fault_of_sums(insight, &findings, &judged));
        }
        for (source, pull) in &world.pulls {
            let is_own = |item: &&Value| item["number"] == source.number();
            let account = Account {
                world,
                pull,
                criterion,
                fates: items(&findings)
                    .filter(is_own)
                    .map(|it| &it["fate"])
                    .collect(),
                is_judged: items(&judged).any(|it| is_own(&it)),
                held: items(&merges)
                    .filter(is_own)
                    .flat_map(|merge| items(&merge["criteria"]))
                    .find(|held| held["id"] == id),
            };
            let found = account.faults().into_iter();
            faults.extend(found.map(|fault| format!("{source:?}, {criterion:?}: {fault}")));
        }
    }
    faults
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// Each number must be the length of the list behind it.
fn fault_of_sums(insight: &Value, findings: &Value, judged: &Value) -> Option<String> {
    let adds_up = |fate: &str| {
        insight["findings"][fate] == items(findings).filter(|it| it["fate"] == fate).count()
    };
    let is_right = FATES.into_iter().all(adds_up) && insight["reviews"] == items(judged).count();
    (!is_right).then(|| format!("{insight} is not the sum of {findings} and {judged}"))
}

/// What the service says of one criterion on one pull request.
struct Account<'a> {
    world: &'a World,
    pull: &'a Pull,
    criterion: Criterion,
    /// That of each finding.
    fates: Vec<&'a Value>,
    is_judged: bool,
    /// At the merge.
    held: Option<&'a Value>,
}

impl Account<'_> {
    fn faults(&self) -> Vec<String> {
        let mut faults = vec![];
        let mut require = |what: &str, count: usize, range: RangeInclusive<usize>| {
            if !range.contains(&count) {
                faults.push(format!("{count} are {what}, and {range:?} should be"));
            }
        };
        let (came, went) = self.turnover();
        require("raised", self.fates.len(), 0..=came);
        require("fixed", self.count(&["fixed"]), 0..=went);
        // A draft or a closed one may have had no review of its last head.
        let is_settled = self.pull.is_open && !self.pull.is_draft;
        if !is_settled || !self.world.settings.enables(self.criterion) {
            return faults;
        }
        require("judged", self.is_judged.into(), 1..=1);
        if oracle::reported_pass(self.pull, self.criterion).is_none() {
            let standing = oracle::findings_now(self.world, self.pull, self.criterion);
            let from = |least| standing.iter().filter(|(_, it)| *it >= least).count();
            let unfixed = self.count(&["merged_unfixed", "bypassed"]);
            require(
                "unfixed",
                unfixed,
                from(Verdict::Fails)..=from(Verdict::Either),
            );
            require("undecided", self.count(&["open", "abandoned"]), 0..=0);
        }
        let dismissals = self.pull.dismissals.iter();
        let given = dismissals.filter(|it| it.finding.criterion == self.criterion);
        require("dismissed", self.count(&["dismissed"]), 0..=given.count());
        faults.extend(self.fault_of_merge());
        faults
    }

    fn count(&self, wanted: &[&str]) -> usize {
        let is_wanted = |fate: &&&Value| wanted.iter().any(|name| **fate == name);
        self.fates.iter().filter(is_wanted).count()
    }

    /// How many findings ever appeared, and how many disappeared, from one subject to the next.
    fn turnover(&self) -> (usize, usize) {
        let mut came = 0;
        let mut went = 0;
        let mut before = BTreeMap::new();
        for subject in &self.pull.subjects {
            let now = oracle::findings(self.world, *subject, self.criterion);
            came += now
                .iter()
                .filter(|(spot, line)| !has(&before, spot, line))
                .count();
            went += before
                .iter()
                .filter(|(spot, line)| !has(&now, spot, line))
                .count();
            before = now;
        }
        (came, went)
    }

    fn fault_of_merge(&self) -> Option<String> {
        // If its target took in its head, what held before counts, provided that was reviewed.
        let now = self.pull.subject();
        let mut earlier = self.pull.subjects.iter().filter(|it| it.head == now.head);
        if now.merge_base == now.head && earlier.any(|it| it.merge_base != it.head) {
            return None;
        }
        let outcome = self.held.and_then(|held| held["outcome"].as_str());
        let expected = oracle::verdict(self.world, self.pull, self.criterion);
        let is_advisory = oracle::is_advisory(self.world, self.criterion);
        let mut bypasses = self.pull.bypasses.iter();
        let was_bypassed = bypasses.any(|it| it.criterion == self.criterion);
        let is_right = match outcome {
            Some("passed") => expected != Verdict::Fails,
            Some("bypassed") => expected != Verdict::Fails && was_bypassed,
            Some("failed") => expected != Verdict::Passes || is_advisory,
            _ => false,
        };
        (!is_right).then(|| format!("it was merged as {outcome:?}, and should be {expected:?}"))
    }
}

fn has(findings: &BTreeMap<Spot, Line>, spot: &Spot, line: &Line) -> bool {
    findings.get(spot) == Some(line)
}
