//! Reads a project's merge requests. What was last read also tells where checks and comments go,
//! which saves asking again.

use std::sync::{Mutex, MutexGuard, PoisonError};

use aicr_results::CommitSha;

use super::wire::{MergeRequest, Pipeline};
use crate::api::Client;
use crate::{ForgeError, Merged, PullRequest, Result};

#[derive(Default)]
pub(super) struct MergeRequests(Mutex<LastRead>);

#[derive(Default)]
struct LastRead {
    one: Option<MergeRequest>,
    /// Set only if the list was read after `one`.
    open: Option<Vec<MergeRequest>>,
}

impl MergeRequests {
    pub async fn read(&self, client: &Client<'_>, number: u64) -> Result<MergeRequest> {
        let one = get(client, number).await?;
        *self.last_read() = LastRead {
            one: Some(one.clone()),
            open: None,
        };
        Ok(one)
    }

    pub async fn open(&self, client: &Client<'_>) -> Result<Vec<MergeRequest>> {
        let mut open: Vec<MergeRequest> = client.list("merge_requests?state=opened").await?;
        open.retain(|it| it.sha.is_some());
        self.last_read().open = Some(open.clone());
        Ok(open)
    }

    /// As it was last read, if it had its diff by then.
    pub async fn with_diff(&self, client: &Client<'_>, number: u64) -> Result<MergeRequest> {
        let known = self.last_read().one.clone();
        match known.filter(|it| it.iid == number && it.diff_refs.is_some()) {
            Some(known) => Ok(known),
            None => get(client, number).await,
        }
    }

    /// The open ones whose head is `commit`, or if there is none the one that was last read.
    pub async fn on(&self, client: &Client<'_>, commit: &CommitSha) -> Result<Vec<MergeRequest>> {
        let is_on_it = |it: &MergeRequest| it.sha.as_deref() == Some(commit.as_str());
        let own = self.last_read().one.clone().filter(is_on_it);
        let known = self.last_read().open.clone();
        let candidates = match known {
            Some(open) => open,
            None => {
                let path = format!("repository/commits/{commit}/merge_requests");
                client.list(&path).await?
            }
        };
        let own_number = own.as_ref().map(|it| it.iid);
        let mut found = Vec::from_iter(own);
        for other in candidates {
            if other.is_open() && is_on_it(&other) && Some(other.iid) != own_number {
                // A list does not name pipelines.
                found.push(get(client, other.iid).await?);
            }
        }
        found.retain(is_on_it);
        // The commit's checks are those of the open ones, which a closed one must not take on.
        if found.iter().any(MergeRequest::is_open) {
            found.retain(MergeRequest::is_open);
        }
        Ok(found)
    }

    fn last_read(&self) -> MutexGuard<'_, LastRead> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) async fn get(client: &Client<'_>, number: u64) -> Result<MergeRequest> {
    client.get(&format!("merge_requests/{number}")).await
}

pub(super) async fn merged_since(client: &Client<'_>, time: i64) -> Result<Vec<Merged>> {
    let since = jiff::Timestamp::from_millisecond(time);
    let since = since.map_err(|error| ForgeError::Setup(error.to_string()))?;
    let path = format!("merge_requests?state=merged&updated_after={since}");
    let listed: Vec<MergeRequest> = client.list(&path).await?;
    let merged = listed.iter().filter_map(MergeRequest::merged);
    Ok(merged.filter(|it| it.merged_at >= time).collect())
}

/// Goes by the project's newest pipelines, and chooses among them as GitLab does.
pub(super) async fn add_pipelines(client: &Client<'_>, pulls: &mut [PullRequest]) -> Result<()> {
    if pulls.is_empty() {
        return Ok(());
    }
    let path = "pipelines?order_by=id&sort=desc&per_page=100";
    let newest: Vec<Pipeline> = match client.get(path).await {
        // Its CI is switched off, or hidden from us.
        Err(ForgeError::Denied(_)) => return Ok(()),
        newest => newest?,
    };
    for pull in pulls {
        let own = newest.iter().find(|it| it.is_for(pull));
        let of_branch = || newest.iter().find(|it| it.is_for_branch_of(pull));
        pull.pipeline_id = own
            .or_else(of_branch)
            .filter(|it| it.has_begun())
            .map(|it| it.id);
    }
    Ok(())
}
