//! A review with people's decisions, on its way to being published.

use std::collections::BTreeSet;

use aicr_agent::Standing;
use aicr_pull::{Remembered, Suggestions};
use aicr_render::Memo;
use aicr_render::plan::{Answer, CommandKey, Extras, OurComments, Write};
use aicr_render::plan::{comment_writes, commented_findings};
use aicr_results::{Fact, Reviewed, View};

use super::prepared::Prepared;

pub struct Results {
    pub reviewed: Reviewed,
    pub standing: Standing,
    pub decisions: Vec<Fact>,
    /// Whether it is the last run's review, published again.
    pub is_reused: bool,
    pub suggestions: Suggestions,
    /// The comments with decisions that have been obeyed or refused.
    pub heard: BTreeSet<CommandKey>,
    pub answers: Vec<Answer>,
}

impl Results {
    /// With the decisions of the `earlier` runs, and what those left unanswered.
    pub fn new(reviewed: Reviewed, standing: Standing, earlier: &Remembered) -> Self {
        Self {
            reviewed,
            standing,
            decisions: earlier.decisions(),
            is_reused: false,
            suggestions: Suggestions::default(),
            heard: earlier.heard.clone(),
            answers: earlier.answers.clone(),
        }
    }

    /// Takes the decisions from a memo that another run has written since this one began.
    pub fn catch_up_with(&mut self, newer: &Remembered) {
        self.decisions = newer.decisions();
        self.heard.clone_from(&newer.heard);
        self.answers.clone_from(&newer.answers);
    }

    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = self.decisions.clone();
        facts.push(self.reviewed.clone().into());
        facts
    }

    pub fn view(&self) -> View {
        View::new(self.reviewed.subject(), &self.facts())
    }

    /// The writes that make the comments show them, with the memo in the summary.
    pub fn plan_comments(
        &self,
        prepared: &Prepared<'_>,
        ours: &OurComments,
        lacks_checks: bool,
    ) -> Vec<Write> {
        let view = self.view();
        let review = view.results.as_ref().unwrap_or(self.reviewed.review());
        let commentable = aicr_pull::commentable(review, &prepared.read.change.files);
        let mut wanted = commented_findings(review, &commentable, ours);
        wanted.extend(view.dismissed());

        let is_public = prepared.pull.is_public;
        let mut facts = self.decisions.clone();
        facts.push(
            self.reviewed
                .clone()
                .for_a_comment(is_public, &wanted)
                .into(),
        );
        let mut remembered = Remembered {
            facts,
            target: Some(prepared.pull.target_branch.clone()),
            standing: self.standing.clone(),
            heard: self.heard.clone(),
            answers: self.answers.clone(),
            checks: prepared.earlier.checks.clone(),
        };
        if is_public {
            remembered.standing.withhold_confidential_text();
        }
        let own_checks = remembered.checks.entry(prepared.reader.job_name());
        own_checks
            .or_default()
            .extend(prepared.effective.check_identifiers());

        let extras = Extras {
            is_public,
            lacks_checks,
            commentable,
            labels: self.suggestions.labels.clone(),
            reviewers: self.suggestions.reviewers.clone(),
            earlier_checks: prepared.earlier_checks(),
            memo: remembered.into_memo(Memo::limit(prepared.style.forge), &wanted),
        };
        comment_writes(&view, &prepared.effective, &extras, ours, &prepared.style)
    }
}
