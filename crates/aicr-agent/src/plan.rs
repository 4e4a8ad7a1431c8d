//! Crosses the changed files with the enabled criteria, and decides all that needs no model.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use aicr_diff::{Content, FileChange, Kind};
use aicr_git::{Object, Version};
use aicr_results::{Criterion, CriterionId, Effective, Text};

use crate::document::Document;
use crate::documents::Documents;
use crate::ledger::Ledger;
use crate::packing::{BATCH_BYTES, BYTES_PER_TOKEN, MAX_CRITERIA};
use crate::{Change, paths::PathFilter, patterns::Scans};

pub(crate) struct Plan<'a> {
    pub change: &'a Change,
    pub effective: &'a Effective,
    pub criteria: BTreeMap<CriterionId, &'a Criterion>,
    /// What the model must read.
    pub documents: Documents<'a>,
    /// Pattern findings, and files that cannot be read.
    pub decided: Ledger,
    /// For each criterion, how many files it reads and how many policy leaves out.
    pub counts: BTreeMap<CriterionId, (usize, usize)>,
    /// Files that are not read by design, and why.
    pub skipped: BTreeMap<&'a str, String>,
    pub notices: Vec<String>,
    scans: Scans<'a>,
}

/// Criteria that share their `paths`.
struct Group<'a> {
    filter: PathFilter,
    criteria: Vec<&'a Criterion>,
}

impl<'a> Plan<'a> {
    pub async fn new(change: &'a Change, effective: &'a Effective) -> Self {
        let mut plan = Self::outline(change, effective).await;
        std::mem::take(&mut plan.scans).run(&mut plan.decided).await;
        plan.note_idle_paths().await;
        plan
    }

    /// Only who reads what, which is enough for an estimate.
    pub async fn outline(change: &'a Change, effective: &'a Effective) -> Self {
        let mut plan = Self {
            change,
            effective,
            criteria: effective
                .enabled_criteria()
                .map(|criterion| (criterion.id, &criterion.value))
                .collect(),
            documents: Documents::default(),
            decided: Ledger::default(),
            counts: BTreeMap::new(),
            skipped: BTreeMap::new(),
            notices: change.notices.clone(),
            scans: Scans::default(),
        };
        let groups = plan.groups();
        for file in &change.files {
            plan.add(file, &groups).await;
        }
        plan
    }

    fn groups(&mut self) -> Vec<Group<'a>> {
        let mut by_paths: BTreeMap<&[Text], Vec<&Criterion>> = BTreeMap::new();
        for criterion in self.criteria.values() {
            by_paths
                .entry(&criterion.paths)
                .or_default()
                .push(criterion);
        }
        let mut groups = vec![];
        for (paths, criteria) in by_paths {
            match PathFilter::new(paths) {
                Ok(filter) => groups.push(Group { filter, criteria }),
                Err(cause) => criteria
                    .iter()
                    .for_each(|criterion| self.decided.gap(criterion.id, &cause, None)),
            }
        }
        groups
    }

    async fn add(&mut self, file: &'a FileChange, groups: &[Group<'a>]) {
        let left_out = self.change.left_out(&file.path);
        let old_path = file.old_path().unwrap_or(&file.path);
        let was_left_out = self.change.left_out(old_path).is_some();
        // A file that moves into a criterion's reach has never been judged by it, so all of it is new.
        let (mut by_diff, mut whole, mut withheld) = (vec![], vec![], false);
        for Group { filter, criteria } in groups {
            let covers = filter.covers(&file.path);
            let covered = if old_path == file.path {
                covers
            } else {
                filter.covers(old_path)
            };
            for criterion in criteria.iter().filter(|_| covers || covered) {
                let reaches = |left_out: bool| {
                    !left_out || criterion.pattern.is_some() || filter.is_explicit()
                };
                let (reads, read) = (
                    covers && reaches(left_out.is_some()),
                    covered && reaches(was_left_out),
                );
                let counts = self.counts.entry(criterion.id).or_default();
                let is_read = (reads || read) && file.content != Content::Binary;
                *if is_read {
                    &mut counts.0
                } else {
                    &mut counts.1
                } += 1;
                match (reads, read && !matches!(file.kind, Kind::Copied { .. })) {
                    (true, false) => whole.push(*criterion),
                    (_, true) => by_diff.push(*criterion),
                    (false, false) => withheld = true,
                }
            }
        }
        let reason = match &file.content {
            Content::Binary => Some("binary".to_owned()),
            _ if withheld => left_out,
            _ => (by_diff.is_empty() && whole.is_empty())
                .then(|| "no criterion covers it".to_owned()),
        };
        self.skipped
            .extend(reason.map(|reason| (file.path.as_str(), reason)));
        self.assign(Cow::Borrowed(file), &by_diff);
        if !whole.is_empty() {
            let file = self.as_added(file).await;
            self.assign(Cow::Owned(file), &whole);
        }
    }

    async fn as_added(&self, file: &FileChange) -> FileChange {
        let read = match &self.change.snapshot {
            Some(snapshot) => snapshot.read(Version::Head, &file.path).await.ok(),
            None => None,
        };
        let content = match read {
            Some(Object::File(bytes))
                if !bytes.contains(&0) || aicr_diff::looks_like_text(&file.path, &bytes) =>
            {
                return file.as_added(&String::from_utf8_lossy(&bytes));
            }
            Some(Object::File(_)) => Content::Binary,
            _ => Content::Unreadable(
                "it moves into this criterion's reach, and its content is not at hand".into(),
            ),
        };
        FileChange {
            content,
            ..file.clone()
        }
    }

    fn assign(&mut self, file: Cow<'a, FileChange>, criteria: &[&'a Criterion]) {
        if let Content::Unreadable(cause) = &file.content {
            return criteria
                .iter()
                .for_each(|criterion| self.decided.gap(criterion.id, cause, Some(&file.path)));
        }
        let mut judged: Vec<_> = criteria
            .iter()
            .filter(|c| c.pattern.is_none())
            .map(|c| c.id)
            .collect();
        judged.sort();
        self.scans.add(&file, criteria);
        self.documents.push(Document::new(file, judged));
    }

    /// An entry that matches nothing would otherwise pass for ever unseen.
    async fn note_idle_paths(&mut self) {
        let Some(snapshot) = &self.change.snapshot else {
            return;
        };
        let entries: BTreeSet<&Text> = self
            .criteria
            .values()
            .flat_map(|criterion| &criterion.paths)
            .collect();
        let filters = entries
            .into_iter()
            .filter_map(|entry| Some((entry, PathFilter::new(std::slice::from_ref(entry)).ok()?)));
        let mut idle: HashMap<_, _> = filters.filter(|(_, filter)| filter.is_explicit()).collect();
        idle.retain(|_, filter| {
            !self
                .change
                .files
                .iter()
                .any(|file| filter.covers(&file.path))
        });
        if idle.is_empty() {
            return;
        }
        let Ok(paths) = snapshot.paths().await else {
            return;
        };
        idle.retain(|_, filter| !paths.iter().any(|path| filter.covers(path)));
        for criterion in self.criteria.values() {
            let entries: Vec<_> = criterion
                .paths
                .iter()
                .filter(|entry| idle.contains_key(entry))
                .map(Text::as_str)
                .collect();
            if !entries.is_empty() {
                let (entries, title) = (entries.join("` or `"), &criterion.title);
                self.notices.push(format!(
                    "No file in the repository matches `{entries}`, in the paths of \"{title}\"."
                ));
            }
        }
    }

    pub fn estimated_tokens(&self) -> u64 {
        const INSTRUCTION_BYTES: usize = 6_000;
        let readings = self
            .documents
            .to_judge()
            .map(|d| (d.bytes(d.all()) + 100) * d.criteria.len().div_ceil(MAX_CRITERIA));
        let diff: usize = readings.sum();
        let judged = self
            .criteria
            .values()
            .filter(|criterion| criterion.pattern.is_none());
        let criteria: usize = judged
            .take(MAX_CRITERIA)
            .map(|c| c.title.len() + c.description.len())
            .sum();
        ((diff + diff.div_ceil(BATCH_BYTES) * (INSTRUCTION_BYTES + criteria)) / BYTES_PER_TOKEN)
            as u64
    }
}
