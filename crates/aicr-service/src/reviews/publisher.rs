//! Writing on a commit, one at a time.

use std::ops::Deref;

use aicr_forge::{Publisher, PullRequest};
use aicr_render::Style;

use super::Reviews;
use crate::forge_repo::ForgeRepo;
use crate::links::results_path;
use crate::slots::Slot;

impl Reviews {
    /// Waits for whoever else on this node is writing on the same commit.
    pub(crate) async fn publisher<'a>(
        &self,
        reach: &'a ForgeRepo,
        pull: &'a PullRequest,
    ) -> Turn<'a> {
        let link = format!(
            "{}{}",
            self.config.base_url,
            results_path(&reach.path, pull.number)
        )
        .parse()
        .ok()
        .filter(|_| pull.number > 0);
        let style = Style {
            name: self.config.name.clone(),
            link,
            forge: reach.client.kind.limits(),
        };
        Turn {
            publisher: Publisher {
                forge: &*reach.forge,
                pull,
                style,
            },
            _slot: self
                .commit_slots
                .acquire(&format!("{} {}", reach.row.id, pull.head))
                .await,
        }
    }
}

/// A publisher that has its commit to itself.
pub(crate) struct Turn<'a> {
    publisher: Publisher<'a>,
    _slot: Slot,
}

impl<'a> Deref for Turn<'a> {
    type Target = Publisher<'a>;

    fn deref(&self) -> &Publisher<'a> {
        &self.publisher
    }
}
