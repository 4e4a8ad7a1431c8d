//! All that a review of a pull request needs, gathered before anything is written or spent.

use aicr_agent::Wiring;
use aicr_forge::{Forge, Publisher, PullRequest, State};
use aicr_inherit::Effective;
use aicr_pull::PullChange;
use aicr_render::Style;
use aicr_results::{CheckIdentifier, CommitSha, Subject};
use anyhow::{Result, ensure};

use super::outdated::end_outdated_passes;
use super::reader::Reader;
use crate::commands::review;
use crate::config::{variable, wire};
use crate::output;

pub struct Prepared<'a> {
    pub forge: &'a dyn Forge,
    pub reader: &'a Reader<'a>,
    pub pull: PullRequest,
    pub read: PullChange,
    /// The tip of the target branch when it was fetched.
    pub base_tip: CommitSha,
    pub effective: Effective,
    pub subject: Subject,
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
        ensure!(
            matches!(pull.state, State::Open | State::Queued) || is_dry_run,
            "this pull request is closed; `--dry-run` reviews it without publishing"
        );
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
        let forge = reader.forge;
        let fetched = reader.fetch(&pull).await?;
        let base = fetched.base.clone();
        let mut read = aicr_pull::read(forge, &pull, fetched).await?;
        let loaded = reader.settings(&read.change, &base.tip).await?;
        let effective = loaded.effective()?;
        read.change.notices.extend(loaded.notices);

        let mut subject = aicr_pull::subject(&pull, &effective);
        subject.merge_base = Some(base.merge_base);
        // In Actions, only someone with write access can start a second attempt.
        let is_second_attempt = variable("GITHUB_RUN_ATTEMPT").is_some_and(|it| it != "1");
        subject.is_trusted = options.trust_author
            || is_second_attempt
            || aicr_pull::is_trusted(forge, &pull, &effective).await?;
        Ok(Self {
            wiring: wire(&effective)?,
            style: options.style(forge.kind()),
            forge,
            reader,
            pull,
            read,
            base_tip: base.tip,
            effective,
            subject,
        })
    }

    pub fn publisher(&self) -> Publisher<'_> {
        Publisher {
            forge: self.forge,
            pull: &self.pull,
        }
    }

    /// Whether it is a merge-queue commit, which has checks and no comments.
    pub fn is_queued(&self) -> bool {
        self.pull.state == State::Queued
    }

    pub fn check_names(&self) -> Vec<CheckIdentifier> {
        self.effective.check_identifiers()
    }
}
