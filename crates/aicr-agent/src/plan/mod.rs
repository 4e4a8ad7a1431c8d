//! The plan stage: crosses the changed files with the enabled criteria, and decides all that needs
//! no model.
//!
//! The entry point is [`Plan::new`]. Once the size of the model's context is known,
//! [`packing::batches`] packs what is left into tasks.

pub(crate) mod bulk;
mod functions;
pub(crate) mod gaps;
mod idle_paths;
pub(crate) mod packing;
pub(crate) mod paths;
mod patterns;
mod readers;
pub(crate) mod sizes;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use aicr_diff::{Content, FileChange, Kind, LEGACY_CURE};
use aicr_results::{Criterion, CriterionId, Effective, Finding, Text};

use crate::change::Change;
use crate::change::document::Document;
use crate::change::documents::Documents;
use crate::plan::bulk::{Abridged, Interest, abridge};
use crate::plan::gaps::Gaps;
use crate::plan::paths::PathFilter;
use crate::plan::patterns::Scans;
use crate::plan::readers::{Readers, SamePaths};
use crate::plan::sizes::{BATCH_BYTES, BYTES_PER_TOKEN, MAX_CRITERIA};
use crate::text::masked_and_clipped;

const NOT_AT_HAND: &str = "it moves into this criterion's reach, and its content is not at hand";
const DELETED_UNREAD: &str = "deleted, and its old content is not at hand";

pub(crate) struct Plan<'a> {
    pub change: &'a Change,
    pub effective: &'a Effective,
    pub criteria: BTreeMap<CriterionId, &'a Criterion>,
    /// Every changed file as the model would see it, with the criteria that it must be judged by.
    pub documents: Documents<'a>,
    pub pattern_findings: Vec<Finding>,
    /// What is known to go unread before the model is asked.
    pub gaps: Gaps,
    pub counts: BTreeMap<CriterionId, FileCounts>,
    /// Files that are not read by design, and why.
    pub skipped: BTreeMap<&'a str, String>,
    /// Files that are read without their bulk, and what that is.
    pub abridged: BTreeMap<String, Vec<&'static str>>,
    pub notices: Vec<String>,
    scans: Scans<'a>,
    masked_description: OnceLock<String>,
}

/// How many changed files a criterion covers.
#[derive(Clone, Copy, Default)]
pub(crate) struct FileCounts {
    /// It must read these to pass.
    pub to_read: usize,
    /// Policy keeps these from it.
    pub left_out: usize,
}

impl<'a> Plan<'a> {
    pub async fn new(change: &'a Change, effective: &'a Effective) -> Self {
        let mut plan = Self::outline(change, effective).await;
        let scans = std::mem::take(&mut plan.scans);
        plan.pattern_findings = scans.run(&mut plan.gaps).await;
        plan.notices
            .extend(idle_paths::notices(change, &plan.criteria).await);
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
            pattern_findings: vec![],
            gaps: Gaps::default(),
            counts: BTreeMap::new(),
            skipped: BTreeMap::new(),
            abridged: BTreeMap::new(),
            notices: change.notices.clone(),
            scans: Scans::default(),
            masked_description: OnceLock::new(),
        };
        let groups = plan.groups();
        let mut widened = HashMap::new();
        if plan.criteria.values().any(|it| it.pattern.is_none()) {
            widened = functions::widened(change).await;
        }
        for file in &change.files {
            let diff = widened.remove(file.path.as_str());
            let diff = diff.map_or(Cow::Borrowed(file), Cow::Owned);
            plan.add(file, diff, &groups).await;
        }
        plan
    }

    /// What the model calls a criterion. An id may have nine digits, which invite slips.
    pub fn number_of(&self, id: CriterionId) -> usize {
        self.criteria.range(..=id).count()
    }

    pub fn criterion_numbered(&self, number: usize) -> Option<CriterionId> {
        self.criteria.keys().nth(number.checked_sub(1)?).copied()
    }

    /// The author's title and description, with credentials masked.
    pub fn masked_description(&self) -> &str {
        self.masked_description.get_or_init(|| {
            let text = format!("{}\n{}", self.change.title, self.change.description);
            masked_and_clipped(&text, usize::MAX)
        })
    }

    fn groups(&mut self) -> Vec<SamePaths<'a>> {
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
                Ok(filter) => groups.push(SamePaths { filter, criteria }),
                Err(cause) => {
                    for criterion in criteria {
                        self.gaps.add(criterion.id, &cause, None);
                    }
                }
            }
        }
        groups
    }

    /// `diff` is the file with any further context.
    async fn add(
        &mut self,
        file: &'a FileChange,
        diff: Cow<'a, FileChange>,
        groups: &[SamePaths<'a>],
    ) {
        let readers = Readers::of(file, self.change, groups);
        let mut all_readers = readers.of_diff.iter().chain(&readers.of_whole_file);
        let is_judged = all_readers.any(|criterion| criterion.pattern.is_none());
        if !readers.left_out.is_empty() && !is_judged {
            let old_path = file.old_path().unwrap_or(&file.path);
            let reason = self.change.left_out(&file.path);
            let reason = reason.or_else(|| self.change.left_out(old_path));
            self.skipped.insert(&file.path, reason.unwrap_or_default());
        } else if readers.of_diff.is_empty() && readers.of_whole_file.is_empty() {
            self.skipped
                .insert(&file.path, "no criterion covers it".to_owned());
        }
        for criterion in &readers.left_out {
            self.count_left_out(criterion);
        }

        let judges = self.assign(&file.path, &diff, &readers.of_diff);
        self.add_documents(diff, judges, &readers.naming_its_type)
            .await;
        if !readers.of_whole_file.is_empty() {
            let whole = self.whole_file(file).await;
            let judges = self.assign(&file.path, &whole, &readers.of_whole_file);
            self.add_documents(whole, judges, &readers.naming_its_type)
                .await;
        }
    }

    /// The file as if all of it were new.
    async fn whole_file(&self, file: &'a FileChange) -> Cow<'a, FileChange> {
        if file.content != Content::Text {
            return Cow::Borrowed(file);
        }
        let read = match &self.change.snapshot {
            Some(snapshot) => snapshot.read_as_added(file).await,
            None => Ok(None),
        };
        let cause = match read {
            Ok(Some(whole)) => return Cow::Owned(whole),
            Ok(None) => NOT_AT_HAND.to_owned(),
            Err(error) => error.to_string(),
        };
        Cow::Owned(file.with_content(Content::Unreadable(cause)))
    }

    /// Counts the file for `criteria`, and gives those for which the model must read it.
    fn assign(
        &mut self,
        path: &'a str,
        file: &FileChange,
        criteria: &[&'a Criterion],
    ) -> Vec<CriterionId> {
        match &file.content {
            Content::Text => {}
            Content::Binary => {
                self.skipped.insert(path, "binary".to_owned());
            }
            // A deletion adds nothing, so it is enough that the model is told of it.
            Content::Unreadable(_) if file.kind == Kind::Deleted => {
                self.skipped.insert(path, DELETED_UNREAD.to_owned());
            }
            Content::Unreadable(cause) => {
                self.skipped.entry(path).or_insert_with(|| cause.clone());
                for criterion in criteria {
                    self.count_to_read(criterion);
                    self.gaps.add(criterion.id, cause, Some(path));
                }
                return vec![];
            }
        }

        let mut judged = vec![];
        for criterion in criteria {
            if file.content == Content::Text {
                self.count_to_read(criterion);
            } else {
                self.count_left_out(criterion);
            }
            if criterion.pattern.is_none() {
                judged.push(criterion.id);
            }
        }
        judged.sort();
        // The model still reads such a file, since it may find a fault in the rest.
        if let Some(line) = file.legacy.lost.first() {
            let cause = format!("line {line} has words that are not UTF-8; {LEGACY_CURE}");
            for criterion in &judged {
                self.gaps.add(*criterion, &cause, Some(path));
            }
        }
        self.scans.add(file, criteria);
        judged
    }

    /// The file without its bulk. It gets a second document for criteria that name its type.
    async fn add_documents(
        &mut self,
        file: Cow<'a, FileChange>,
        judges: Vec<CriterionId>,
        naming_its_type: &BTreeSet<CriterionId>,
    ) {
        let snapshot = self.change.snapshot.as_ref();
        let usual = abridge(file.clone(), snapshot, Interest::Usual).await;
        let (naming_judges, usual_judges): (Vec<_>, Vec<_>) =
            judges.iter().partition(|id| naming_its_type.contains(id));
        if usual.parts.is_empty() || naming_judges.is_empty() {
            return self.add_document(usual, judges);
        }
        if !usual_judges.is_empty() {
            self.add_document(usual, usual_judges);
        }
        self.add_document(
            abridge(file, snapshot, Interest::NamesType).await,
            naming_judges,
        );
    }

    fn add_document(&mut self, abridged: Abridged<'a>, judges: Vec<CriterionId>) {
        let Abridged { file, parts } = abridged;
        if !parts.is_empty() && !judges.is_empty() {
            self.abridged.entry(file.path.clone()).or_insert(parts);
        }
        self.documents.push(Document::new(file, judges));
    }

    fn count_to_read(&mut self, criterion: &Criterion) {
        self.counts.entry(criterion.id).or_default().to_read += 1;
    }

    fn count_left_out(&mut self, criterion: &Criterion) {
        self.counts.entry(criterion.id).or_default().left_out += 1;
    }

    pub fn estimated_tokens(&self) -> u64 {
        const INSTRUCTION_BYTES: usize = 6_000;
        const HEADING_BYTES: usize = 100;
        let mut diff_bytes = 0;
        for document in self.documents.to_judge() {
            let readings = document.criteria.len().div_ceil(MAX_CRITERIA);
            diff_bytes += readings * (HEADING_BYTES + document.bytes(document.all()));
        }
        let criteria_bytes: usize = self
            .criteria
            .values()
            .filter(|criterion| criterion.pattern.is_none())
            .take(MAX_CRITERIA)
            .map(|criterion| criterion.title.len() + criterion.description.len())
            .sum();
        let batches = diff_bytes.div_ceil(BATCH_BYTES);
        let bytes = diff_bytes + batches * (INSTRUCTION_BYTES + criteria_bytes);
        (bytes / BYTES_PER_TOKEN) as u64
    }
}
