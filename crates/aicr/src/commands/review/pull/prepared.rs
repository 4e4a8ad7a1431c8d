//! All that a review of a pull request needs, gathered before anything is written or spent.

use std::path::Path;

use aicr_agent::Wiring;
use aicr_forge::{Forge, Publisher, PullRequest, State};
use aicr_git::Mirror;
use aicr_inherit::Effective;
use aicr_pull::PullChange;
use aicr_render::Style;
use aicr_results::{CheckIdentifier, CommitSha, Subject};
use anyhow::{Result, ensure};

use super::target::Target;
use crate::commands::{current_repo, review};
use crate::config::{variable, wire};
use crate::settings::{Base, Place};

pub struct Prepared<'a> {
    pub forge: &'a dyn Forge,
    pub mirror: Mirror,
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
    pub async fn new(args: &review::Args, target: &'a Target, scratch: &Path) -> Result<Self> {
        let options = &args.publishing;
        let forge = &*target.forge;
        let pull = target.pull().await?;
        ensure!(
            matches!(pull.state, State::Open | State::Queued) || options.dry_run,
            "this pull request is closed; `--dry-run` reviews it without publishing"
        );
        let checkout = current_repo().await.ok();
        let may_keep = args.spending.cache().is_some();
        let mirror = target.mirror(checkout.as_ref(), scratch, may_keep).await;
        let fetched = aicr_pull::fetch(forge, &pull, &mirror).await?;
        let base = fetched.base.clone();
        let mut read = aicr_pull::read(forge, &pull, fetched).await?;

        let place = Place {
            repo: checkout.as_ref(),
            name: Some(target.address.repository.clone()),
            base: Some(Base {
                change: &read.change,
                branch_tip: Some(base.tip.as_str()),
            }),
        };
        let loaded = args.settings.load(&place).await?;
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
            mirror,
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
        let criteria = self.effective.enabled_criteria();
        criteria.map(|it| it.check_identifier()).collect()
    }
}
