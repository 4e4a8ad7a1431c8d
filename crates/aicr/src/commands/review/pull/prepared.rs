//! All that a review of a pull request needs, gathered before anything is written or spent.

use std::collections::BTreeSet;

use aicr_agent::Wiring;
use aicr_forge::{Comments, Forge, Publisher, PullRequest, State};
use aicr_inherit::Effective;
use aicr_pull::{PullChange, Remembered};
use aicr_render::Style;
use aicr_render::plan::OurComments;
use aicr_results::{CheckIdentifier, CommitSha, Fact, Stage, Subject};
use anyhow::{Context, Result};

use super::memo::{remembered_in, remembered_of};
use super::outdated::end_outdated_passes;
use super::reader::Reader;
use super::unanswered::Unanswered;
use crate::commands::review;
use crate::config::{variable, wire};
use crate::output;

const DAMAGED: &str =
    "the findings kept in the summary comment cannot be read; delete it to start afresh";

pub struct Prepared<'a> {
    pub forge: &'a dyn Forge,
    pub reader: &'a Reader<'a>,
    pub pull: PullRequest,
    pub read: PullChange,
    /// The tip of the target branch when it was fetched.
    pub base_tip: CommitSha,
    pub effective: Effective,
    /// Whether the settings that it would leave behind are invalid.
    pub breaks_settings: bool,
    pub subject: Subject,
    pub stage: Stage,
    /// The comments as they were at the start, and what is in them.
    pub ours: OurComments,
    pub earlier: Remembered,
    pub unanswered: Vec<Unanswered>,
    pub wiring: Wiring,
    pub style: Style,
}

impl<'a> Prepared<'a> {
    /// If it fails, it leaves no pass that the pull request has outgrown.
    pub async fn new(
        args: &review::Args,
        pull: PullRequest,
        reader: &'a Reader<'a>,
    ) -> Result<Self> {
        let is_dry_run = args.publishing.dry_run;
        let prepared = Self::gather(args, pull.clone(), reader).await;
        if prepared.is_err()
            && !is_dry_run
            && pull.state == State::Open
            && let Err(error) = end_outdated_passes(reader, &pull).await
        {
            output::note(&format!("Its checks may be outdated: {error}"));
        }
        prepared
    }

    async fn gather(
        args: &review::Args,
        pull: PullRequest,
        reader: &'a Reader<'a>,
    ) -> Result<Self> {
        let options = &args.publishing;
        let is_dry_run = options.dry_run;
        let forge = reader.forge;
        let fetched = reader.fetch(&pull).await?;
        let base = fetched.base.clone();
        let mut read = aicr_pull::read(forge, &pull, fetched).await?;
        let loaded = reader.settings(&read.change, &base.tip).await?;
        let effective = loaded.resolve();
        let mut subject = aicr_pull::subject(&pull, &effective);
        subject.merge_base = Some(base.merge_base);

        let (ours, earlier) = match &read.merges {
            Some(merged) => {
                let remembered = remembered_of(forge, merged).await?;
                (
                    OurComments::default(),
                    for_queue(remembered, merged, &subject),
                )
            }
            None => read_comments(forge, &pull, &effective, is_dry_run).await?,
        };
        // With no criterion, there may still be checks that have to say so.
        if !effective.has_overall_check() && !earlier.checks.contains_key(&reader.job_name()) {
            loaded.effective()?;
        }
        let breaks_settings = loaded.would_be_broken();
        read.change.notices.extend(loaded.notices);

        let unanswered = Unanswered::among(forge, &ours, &earlier.heard, &earlier.answers).await?;
        subject.is_trusted = options.trust_author
            || is_vouched(&subject, &earlier, &unanswered)
            || aicr_pull::is_trusted(forge, &pull, &effective).await?;
        Ok(Self {
            wiring: wire(&effective)?,
            style: options.style(forge.kind()),
            stage: aicr_pull::stage(&pull, &effective),
            ours,
            earlier,
            unanswered,
            forge,
            reader,
            pull,
            read,
            base_tip: base.tip,
            effective,
            breaks_settings,
            subject,
        })
    }

    pub fn publisher(&self) -> Publisher<'_> {
        Publisher {
            forge: self.forge,
            pull: &self.pull,
        }
    }

    /// Whether it is open, and has no pipeline that could hold its checks.
    pub async fn lacks_checks(&self) -> Result<bool> {
        let is_open = matches!(self.stage, Stage::Open | Stage::Draft);
        Ok(is_open && !self.forge.has_place_for_checks(&self.pull.head).await?)
    }

    /// Whether it is a merge-queue commit, which has checks and no comments.
    pub fn is_queued(&self) -> bool {
        self.pull.state == State::Queued
    }

    /// The checks that this job has written on the pull request before.
    pub fn earlier_checks(&self) -> BTreeSet<CheckIdentifier> {
        let own = self.earlier.checks.get(&self.reader.job_name());
        own.cloned().unwrap_or_default()
    }

    /// The head that was reviewed before this one.
    pub fn left_head(&self) -> Option<&CommitSha> {
        let earlier = &self.earlier.subject()?.head;
        (*earlier != self.pull.head && !self.is_queued()).then_some(earlier)
    }

    pub fn knows_of(&self, comment: &Unanswered) -> bool {
        let key = comment.command.key();
        self.unanswered.iter().any(|it| it.command.key() == key)
    }

    pub fn asks_for_rerun(&self) -> bool {
        self.unanswered.iter().any(Unanswered::is_rerun)
    }
}

/// Those on lines take a further request, so after a push they wait until the review has ended.
async fn read_comments(
    forge: &dyn Forge,
    pull: &PullRequest,
    effective: &Effective,
    is_dry_run: bool,
) -> Result<(OurComments, Remembered)> {
    if pull.state == State::Queued {
        return Ok(Default::default());
    }
    let publisher = Publisher { forge, pull };
    let mut ours = publisher.our_comments(Comments::InConversation).await?;
    let mut earlier = remembered_in(&ours).context(DAMAGED)?;
    let is_new_head = earlier.subject().is_none_or(|it| it.head != pull.head);
    if is_dry_run || !is_new_head || aicr_pull::stage(pull, effective) != Stage::Open {
        ours = publisher.our_comments(Comments::All).await?;
        earlier = remembered_in(&ours).context(DAMAGED)?;
    }
    Ok((ours, earlier))
}

/// Whether someone with write access has asked for a review of this very head.
fn is_vouched(subject: &Subject, earlier: &Remembered, unanswered: &[Unanswered]) -> bool {
    // In Actions, only someone with write access can start a second attempt.
    if variable("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt != "1") {
        return true;
    }
    let Some(shown) = earlier.subject().filter(|it| it.head == subject.head) else {
        return false;
    };
    // A decision must not cost a review that has fewer tools than the last one.
    let is_about_trusted_review = shown == subject && !unanswered.is_empty();
    is_about_trusted_review || unanswered.iter().any(Unanswered::is_rerun)
}

/// What the record of the pull request that is `merged` means for the `queued` commit.
fn for_queue(remembered: Remembered, merged: &PullRequest, queued: &Subject) -> Remembered {
    let Some(own) = remembered.subject().filter(|it| it.head == merged.head) else {
        return Remembered::default();
    };
    let carry = |fact: &Fact| fact.carried_to_queue(own, queued);
    let mut facts: Vec<Fact> = remembered.facts.iter().filter_map(carry).collect();
    // Its findings keep their ids.
    facts.extend(
        Fact::newest_review(&remembered.facts)
            .cloned()
            .map(Fact::from),
    );
    Remembered {
        facts,
        standing: remembered.standing.withdrawn(),
        ..Remembered::default()
    }
}
