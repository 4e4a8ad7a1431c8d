//! One pull request's row and facts. Every change to them goes through [`Record`], which keeps the
//! row in step with the view.

use aicr_forge::PullRequest;
use aicr_pull::Base;
use aicr_render::RunState;
use aicr_results::{CommitSha, CriterionId, Fact, Review, Stage, Subject, Usage, View};
use aicr_store::{Db, FactId, FactRow, NewFact, PullId, PullRow, PullState, RunId};

use super::attachment::Attachment;
use crate::clock::now;
use crate::error::Result;

pub(crate) struct Record {
    pub row: PullRow,
    pub view: View,
    facts: Vec<Fact>,
    /// Where each of the facts is stored.
    places: Vec<Place>,
}

/// What someone was looking at: the facts as far as some results, and all decisions.
pub(crate) struct Shown {
    pub subject: Subject,
    pub facts: Vec<Fact>,
}

impl Shown {
    pub fn has_results_for(&self, head: &CommitSha) -> bool {
        let mut subjects = self.facts.iter().filter_map(Fact::subject);
        subjects.any(|subject| subject.head == *head)
    }
}

struct Place {
    id: FactId,
    run_id: Option<RunId>,
}

impl Record {
    pub async fn load(db: &mut Db, row: PullRow) -> Result<Self> {
        let facts = db.facts(row.id, &row.subject.head, None).await?;
        Ok(Self::new(row, facts))
    }

    /// The record as it is now, held against other writers until the transaction ends.
    pub async fn lock(db: &mut Db, id: PullId) -> Result<Self> {
        let row = db.lock_pull(id).await?;
        Self::load(db, row).await
    }

    /// The record as it stood from the end of a run until the next began. `None` for a run that
    /// gave no results.
    pub async fn after_run(db: &mut Db, mut row: PullRow, run: RunId) -> Result<Option<Self>> {
        let Some(results) = db.results_of_run(row.id, run).await? else {
            return Ok(None);
        };
        if let Some(subject) = results.body.subject() {
            row.subject = subject.clone();
        }
        let next = db.next_fact_of_a_run(row.id, results.id).await?;
        let facts = db.facts(row.id, &row.subject.head, next).await?;
        Ok(Some(Self::new(row, facts)))
    }

    /// The record as it stood before the fact `id` was added.
    pub async fn before(db: &mut Db, row: PullRow, id: FactId) -> Result<Self> {
        let facts = db.facts(row.id, &row.subject.head, Some(id)).await?;
        Ok(Self::new(row, facts))
    }

    /// The record as it stood before the target branch took in the head, if it has. A forge may move
    /// the branch before it tells of the merge, and what we see in between is a change of nothing.
    pub async fn before_branch_had_head(&self, db: &mut Db) -> Result<Option<Self>> {
        let head = &self.row.subject.head;
        let is_empty = |subject: &Subject| subject.merge_base.as_ref() == Some(head);
        if !is_empty(&self.row.subject) {
            return Ok(None);
        }
        let is_of_real_change = |fact: &Fact| match fact {
            Fact::Began { subject, .. } => subject.head == *head && !is_empty(subject),
            _ => false,
        };
        let Some(run) = self.newest(is_of_real_change).and_then(|it| it.run_id) else {
            return Ok(None);
        };
        let then = Self::after_run(db, self.row.clone(), run).await?;
        let unreviewed = || Self::new(self.row.clone(), vec![]);
        Ok(Some(then.unwrap_or_else(unreviewed)))
    }

    pub fn as_it_is(&self) -> Shown {
        Shown {
            subject: self.row.subject.clone(),
            facts: self.facts.clone(),
        }
    }

    /// What was shown while the results of `run` were the newest. With none, nothing was.
    pub async fn as_shown(&self, db: &mut Db, run: Option<RunId>) -> Result<Shown> {
        if run.is_some() && run == self.current_run() {
            return Ok(self.as_it_is());
        }
        let mut seen = Shown {
            subject: self.row.subject.clone(),
            facts: vec![],
        };
        if let Some(run) = run
            && let Some(then) = Self::after_run(db, self.row.clone(), run).await?
        {
            seen = then.as_it_is();
            seen.facts.retain(|fact| !fact.is_decision());
        }
        let decisions = self.facts.iter().filter(|fact| fact.is_decision());
        seen.facts.extend(decisions.cloned());
        Ok(seen)
    }

    fn new(row: PullRow, rows: Vec<FactRow>) -> Self {
        let mut facts = vec![];
        let mut places = vec![];
        for FactRow { id, run_id, body } in rows {
            facts.push(body);
            places.push(Place { id, run_id });
        }
        Self {
            view: View::new(&row.subject, &facts),
            row,
            facts,
            places,
        }
    }

    /// The pull request as it was last seen, without its description.
    pub fn pull(&self) -> Result<PullRequest> {
        Ok(serde_json::from_str(&self.row.data)?)
    }

    pub fn is_open(&self) -> bool {
        self.row.state == PullState::Open
    }

    /// Whether it has results that no running review is about to replace.
    pub fn has_ended(&self) -> bool {
        self.view.results.is_some() && !self.view.is_running
    }

    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    /// The newest run with results for the subject as it is now.
    pub fn current_run(&self) -> Option<RunId> {
        self.view.results.as_ref()?;
        let is_current = |fact: &Fact| fact.subject() == Some(&self.row.subject);
        self.newest(is_current)?.run_id
    }

    /// What is kept beside the newest review, whatever that was of.
    pub async fn attachment(&self, db: &mut Db) -> Result<Attachment> {
        let Some(place) = self.newest(|fact| matches!(fact, Fact::Reviewed(_))) else {
            return Ok(Attachment::default());
        };
        match db.attachment(place.id).await? {
            Some(json) => Ok(serde_json::from_str(&json)?),
            None => Ok(Attachment::default()),
        }
    }

    fn newest(&self, is_wanted: impl Fn(&Fact) -> bool) -> Option<&Place> {
        self.places.get(self.facts.iter().rposition(is_wanted)?)
    }
}

/// These need a record that was locked in the same transaction.
impl Record {
    pub async fn add(&mut self, db: &mut Db, fact: impl Into<NewFact>) -> Result<()> {
        self.add_at(db, fact.into(), now()).await
    }

    pub async fn add_at(&mut self, db: &mut Db, fact: NewFact, time: i64) -> Result<()> {
        let FactRow { id, run_id, body } = db.add_fact(self.row.id, fact, time).await?;
        let mut charges = vec![];
        if let Fact::Reviewed(reviewed) = &body {
            let results = reviewed.review().criteria.iter();
            charges.extend(results.map(|result| (result.id, result.usage)));
        }
        self.facts.push(body);
        self.places.push(Place { id, run_id });
        self.store(db, self.row.clone(), &charges, time).await
    }

    /// For tokens that no review on the record accounts for.
    pub async fn charge(&self, db: &mut Db, charges: &[(CriterionId, Usage)]) -> Result<()> {
        self.update_history(db, charges, now()).await
    }

    /// Notes that the forge has shown its results since `time`, unless it did before.
    pub async fn note_as_shown(&self, db: &mut Db, time: i64) -> Result<()> {
        if let Some(newest) = self.newest(|fact| fact.subject().is_some()) {
            db.note_as_shown(self.row.id, newest.id, time).await?;
        }
        Ok(())
    }

    pub async fn stop_leaving_alone(&mut self, db: &mut Db) -> Result<()> {
        if !self.row.is_left_alone {
            return Ok(());
        }
        let mut row = self.row.clone();
        row.is_left_alone = false;
        self.replace_row(db, row).await
    }

    /// `None` says that the change no longer has a base that we know of.
    pub async fn set_base(&mut self, db: &mut Db, base: Option<Base>) -> Result<()> {
        let mut row = self.row.clone();
        row.subject.merge_base = base.as_ref().map(|base| base.merge_base.clone());
        row.base_tip = base.map(|base| base.tip);
        self.replace_row(db, row).await
    }

    /// Stores `row`, with all that follows from it: the view, its risk and outcome, whether the
    /// forge has something new to show, and what it adds to the insights.
    pub async fn replace_row(&mut self, db: &mut Db, row: PullRow) -> Result<()> {
        self.store(db, row, &[], now()).await
    }

    async fn store(
        &mut self,
        db: &mut Db,
        mut row: PullRow,
        charges: &[(CriterionId, Usage)],
        time: i64,
    ) -> Result<()> {
        let old_head = &self.row.subject.head;
        if *old_head != row.subject.head {
            if !row.left_heads.contains(old_head) {
                row.left_heads.push(old_head.clone());
            }
            let Self { facts, places, .. } = Self::load(db, row.clone()).await?;
            self.facts = facts;
            self.places = places;
        }
        let view = view_with_vouch(&mut row.subject, &self.facts);
        if !looks_the_same(&self.row, &self.view, &row, &view) {
            row.revision += 1;
        }
        row.risk = view.risk();
        row.outcome = view
            .results
            .as_ref()
            .filter(|_| !view.is_running)
            .and_then(Review::outcome);
        db.update_record(&row).await?;
        let has_new_results = view.results.is_some() && view.results != self.view.results;
        let has_new_state = row.state != self.row.state;
        let has_new_dismissals = !view.dismissed().eq(self.view.dismissed());
        self.row = row;
        self.view = view;
        if has_new_results || has_new_dismissals || has_new_state || !charges.is_empty() {
            self.update_history(db, charges, time).await?;
        }
        Ok(())
    }

    async fn update_history(
        &self,
        db: &mut Db,
        charges: &[(CriterionId, Usage)],
        time: i64,
    ) -> Result<()> {
        let stage = match self.row.state {
            PullState::Open => Stage::Open,
            PullState::Merged => Stage::Merged,
            PullState::Closed => Stage::Closed,
        };
        let old = db.history(self.row.id).await?;
        let mut new = old.clone();
        new.follow(&self.view, stage, time);
        for (id, usage) in charges {
            new.charge(*id, *usage, time);
        }
        Ok(db.replace_history(&self.row, &old, &new).await?)
    }
}

/// A maintainer's vouch makes the author of that head a trusted one.
fn view_with_vouch(subject: &mut Subject, facts: &[Fact]) -> View {
    let view = View::new(subject, facts);
    if subject.is_trusted || !view.is_vouched {
        return view;
    }
    subject.is_trusted = true;
    View::new(subject, facts)
}

/// Whether the checks and comments of one record are those of the other.
fn looks_the_same(old_row: &PullRow, old: &View, new_row: &PullRow, new: &View) -> bool {
    old_row.state == new_row.state
        && old_row.is_left_alone == new_row.is_left_alone
        && old.subject.head == new.subject.head
        && old.subject.settings == new.subject.settings
        && old.results == new.results
        && RunState::of(old) == RunState::of(new)
        && (new.results.is_none() || old.is_running == new.is_running)
}
