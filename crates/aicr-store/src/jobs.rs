//! The queue. Requests for one task merge into its one job.

use aicr_results::Request;

use crate::column::{FromColumn, ToColumn, args};
use crate::db::Db;
use crate::{error::Result, repos::RepoId};

/// What a job works on, within one repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Task {
    /// The pull request with this number.
    Pull(u64),
    /// A merge-queue commit, as JSON.
    Queued(String),
    /// Finding out whether any open pull request has a new merge base.
    Bases,
}

/// The part of a task that its number does not tell.
pub(crate) enum Detail {
    OfPull,
    Queued(String),
    Bases,
}

impl Task {
    pub(crate) fn new(number: u64, detail: Detail) -> Self {
        match detail {
            Detail::OfPull => Self::Pull(number),
            Detail::Queued(commit) => Self::Queued(commit),
            Detail::Bases => Self::Bases,
        }
    }

    /// That of its pull request, or 0.
    pub fn number(&self) -> u64 {
        match self {
            Self::Pull(number) => *number,
            Self::Queued(_) | Self::Bases => 0,
        }
    }
}

/// A task is stored in two columns: its number, and this.
impl ToColumn for Task {
    type Raw = String;

    fn to_column(&self) -> String {
        match self {
            Self::Pull(_) => String::new(),
            Self::Queued(commit) => commit.clone(),
            Self::Bases => "bases".to_owned(),
        }
    }
}

impl FromColumn for Detail {
    type Raw = String;

    fn from_column(raw: String) -> Option<Self> {
        Some(match raw.as_str() {
            "" => Self::OfPull,
            "bases" => Self::Bases,
            _ => Self::Queued(raw),
        })
    }
}

/// Some open pull requests.
#[derive(Debug, Clone, Copy)]
pub enum Pulls<'a> {
    /// Those of the repository with this key.
    OfRepo(&'a str),
    /// Those of all repositories beneath the space with this key.
    Beneath(&'a str),
}

const INSERT: &str = "
    INSERT INTO jobs (repo_id, number, queued, waiting, not_before,
        taken, generation, attempts, owner, lease, lease_until, was_taken_over)";
const NEVER_LEASED: &str = "0, 0, 0, '', 0, 0, 0";

/// The greater request and the earlier time count. A job that waits for a slot is looked at again
/// at once, since the request may mean that a pass no longer holds.
const MERGE: &str = "
    ON CONFLICT (repo_id, number, queued) DO UPDATE
    SET generation = jobs.generation + 1, attempts = 0, needs_slot = 0,
        waiting = CASE WHEN jobs.waiting > $1 THEN jobs.waiting ELSE $1 END,
        not_before = CASE WHEN jobs.not_before < $2 THEN jobs.not_before ELSE $2 END";

impl Db {
    /// Asks for work now.
    pub async fn request_job(
        &mut self,
        repo_id: RepoId,
        task: &Task,
        request: Request,
        now: i64,
    ) -> Result<()> {
        let sql = format!("{INSERT} VALUES ($3, $4, $5, $1, $2, {NEVER_LEASED}) {MERGE}");
        let args = args![request, now, repo_id, task.number(), task];
        self.run(&sql, args).await.map(drop)
    }

    /// Asks for work on each of `pulls` whose repository is active, and says how many those are.
    /// An untouched one is included only if the request would review it.
    pub async fn request_jobs(
        &mut self,
        pulls: Pulls<'_>,
        request: Request,
        now: i64,
    ) -> Result<usize> {
        let (first_key, last_key) = match pulls {
            Pulls::OfRepo(key) => (key.to_owned(), key.to_owned()),
            Pulls::Beneath(space) => (format!("{space}/"), format!("{space}/\u{10FFFF}")),
        };
        let sql = format!(
            "{INSERT} SELECT repo_id, number, '', $1, $2, {NEVER_LEASED}
             FROM pulls JOIN repos ON repos.id = repo_id
             WHERE repo_key >= $3 AND repo_key <= $4 AND state = 'open' AND is_active = 1
             AND ($5 = 1 OR is_left_alone = 0 OR base_tip <> '') {MERGE} RETURNING id"
        );
        let args = args![
            request,
            now,
            first_key,
            last_key,
            request >= Request::Review
        ];
        self.lock_queue().await?;
        Ok(self.values::<i64>(&sql, args).await?.len())
    }

    /// Asks for a look, but leaves alone a job that is there already, and so its backing off.
    pub async fn ensure_job(&mut self, repo_id: RepoId, number: u64, now: i64) -> Result<()> {
        let sql = format!(
            "{INSERT} VALUES ($1, $2, '', 0, $3, {NEVER_LEASED})
             ON CONFLICT (repo_id, number, queued) DO NOTHING"
        );
        self.run(&sql, args![repo_id, number, now]).await.map(drop)
    }

    /// Whether a worker has this pull request, or is about to.
    pub async fn has_job(&mut self, repo_id: RepoId, number: u64, now: i64) -> Result<bool> {
        let sql = "
            SELECT COUNT(*) FROM jobs WHERE repo_id = $1 AND number = $2 AND not_before <= $3";
        Ok(self.number(sql, args![repo_id, number, now]).await? > 0)
    }

    pub async fn count_jobs(&mut self) -> Result<i64> {
        self.number("SELECT COUNT(*) FROM jobs", args![]).await
    }

    /// Statements that change many jobs take turns, or two of them could deadlock.
    pub(crate) async fn lock_queue(&mut self) -> Result<()> {
        let sql = "UPDATE counters SET value = value WHERE name = 'jobs'";
        self.run(sql, args![]).await.map(drop)
    }
}
