//! The repositories that were onboarded.
//!
//! A row stands for one forge repository at one path, for good. When another one comes to that
//! path, the row is retired: it moves to a key that lies beneath no space, so that nothing finds it
//! or its pull requests by path.

use crate::column::{args, id, row};
use crate::connectors::ConnectorId;
use crate::search::{Beneath, account_of};
use crate::{Db, Result, Trouble};

id! { pub struct RepoId; }

row! {
    #[derive(Debug, Clone)]
    pub struct RepoRow {
        pub id: RepoId,
        /// The path in lower case, unless the row is retired.
        pub key: String,
        pub path: String,
        pub connector_id: ConnectorId,
        /// The forge's `owner/repo`.
        pub identifier: String,
        /// The forge's host and the identifier, in lower case.
        pub forge_key: String,
        /// Names its webhook, whose secret is derived from it.
        pub hook: String,
        pub is_active: bool,
        pub has_trigger: bool,
        /// Every merge between its onboarding and this time is on record.
        pub merges_known_until: i64,
        /// The address that the service had when it added the webhook.
        pub hook_base_url: String,
        /// Why its last sweep failed.
        pub trouble: Option<Trouble>,
    }
}

/// A repository to make active. The fields are those of [`RepoRow`].
pub struct NewRepo<'a> {
    pub key: &'a str,
    pub path: &'a str,
    pub connector_id: ConnectorId,
    pub identifier: &'a str,
    pub forge_key: &'a str,
    pub hook: &'a str,
    pub next_sweep: i64,
    /// It holds only for a repository that is not active already.
    pub merges_known_until: i64,
}

impl Db {
    /// The repository at `key` as it is now. Until the transaction ends, nobody else onboards or
    /// offboards there.
    pub async fn lock_repo_at(&mut self, key: &str) -> Result<Option<RepoRow>> {
        self.lock(&format!("repository at {key}")).await?;
        self.repo_at(key).await
    }

    /// Makes `new` the active repository at its key, and retires any other that is there. One that
    /// was there before gets its row back, with its path, its hook and its pull requests.
    ///
    /// Fails as a duplicate if it is active at another key.
    pub async fn activate_repo(&mut self, new: &NewRepo<'_>) -> Result<RepoRow> {
        if let Some(other) = self.lock_repo_at(new.key).await?
            && other.forge_key != new.forge_key
        {
            self.deactivate_repo(other.id).await?;
            self.move_repo(&other, &retired_key(new.key, &other.forge_key))
                .await?;
            if let Some(returning) = self.repo_at(&retired_key(new.key, new.forge_key)).await? {
                self.move_repo(&returning, new.key).await?;
            }
        }
        let sql = "
            INSERT INTO repos (key, path, connector_id, identifier, forge_key, hook, next_sweep,
                               merges_known_until, is_active, has_trigger)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 1, 0)
            ON CONFLICT (key) DO UPDATE
            SET connector_id = $3, identifier = $4, next_sweep = $7, is_active = 1, trouble = '',
                merges_known_until =
                    CASE WHEN repos.is_active = 1 THEN repos.merges_known_until ELSE $8 END,
                has_trigger = CASE WHEN repos.connector_id = $3 THEN repos.has_trigger ELSE 0 END
            RETURNING *";
        let args = args![
            new.key,
            new.path,
            new.connector_id,
            new.identifier,
            new.forge_key,
            new.hook,
            new.next_sweep,
            new.merges_known_until
        ];
        self.one(sql, args).await
    }

    /// Changes a repository's key, and every copy of it that lists and insights go by. Its merges
    /// stay at the path under which they were made.
    async fn move_repo(&mut self, repo: &RepoRow, key: &str) -> Result<()> {
        self.run(
            "UPDATE repos SET key = $2 WHERE id = $1",
            args![repo.id, key],
        )
        .await?;
        let pulls = "UPDATE pulls SET repo_key = $2, account = $3 WHERE repo_id = $1";
        self.run(pulls, args![repo.id, key, account_of(key)])
            .await?;
        for table in ["checks", "findings"] {
            let sql = format!(
                "UPDATE {table} SET repo_key = $2
                 WHERE pull_id IN (SELECT id FROM pulls WHERE repo_id = $1)"
            );
            self.run(&sql, args![repo.id, key]).await?;
        }
        self.move_tallies(&repo.key, key).await
    }

    pub async fn deactivate_repo(&mut self, id: RepoId) -> Result<()> {
        let sql = "UPDATE repos SET is_active = 0, has_trigger = 0 WHERE id = $1";
        self.run(sql, args![id]).await.map(drop)
    }

    /// Makes a repository inactive, unless it has a webhook by now. Says whether it did.
    pub async fn release_repo(&mut self, id: RepoId) -> Result<bool> {
        let sql = "
            UPDATE repos SET is_active = 0 WHERE id = $1 AND is_active = 1 AND has_trigger = 0";
        self.run(sql, args![id]).await
    }

    /// Notes that a repository has its webhook, unless it was offboarded meanwhile.
    pub async fn note_trigger(&mut self, id: RepoId, base_url: &str) -> Result<RepoRow> {
        let sql = "
            UPDATE repos SET has_trigger = is_active, hook_base_url = $2 WHERE id = $1 RETURNING *";
        self.one(sql, args![id, base_url]).await
    }

    /// Notes that its webhook for the service at `base_url` is gone.
    pub async fn note_lost_trigger(&mut self, id: RepoId, base_url: &str) -> Result<()> {
        let sql = "UPDATE repos SET has_trigger = 0 WHERE id = $1 AND hook_base_url = $2";
        self.run(sql, args![id, base_url]).await.map(drop)
    }

    /// For a format that did not store it.
    pub async fn assume_hooks_at(&mut self, base_url: &str) -> Result<()> {
        let sql = "UPDATE repos SET hook_base_url = $1";
        self.run(sql, args![base_url]).await.map(drop)
    }

    pub async fn repo(&mut self, id: RepoId) -> Result<RepoRow> {
        self.one("SELECT * FROM repos WHERE id = $1", args![id])
            .await
    }

    pub async fn repo_at(&mut self, key: &str) -> Result<Option<RepoRow>> {
        self.first("SELECT * FROM repos WHERE key = $1", args![key])
            .await
    }

    /// The hook that this forge repository has at `key`, or had before it was retired.
    pub async fn hook_of(&mut self, key: &str, forge_key: &str) -> Result<Option<String>> {
        let sql = "SELECT hook FROM repos WHERE key IN ($1, $2) AND forge_key = $3";
        self.value(sql, args![key, retired_key(key, forge_key), forge_key])
            .await
    }

    pub async fn active_repo_by_hook(&mut self, hook: &str) -> Result<Option<RepoRow>> {
        let sql = "SELECT * FROM repos WHERE hook = $1 AND is_active = 1";
        self.first(sql, args![hook]).await
    }

    pub async fn active_repo_on_forge(&mut self, forge_key: &str) -> Result<Option<RepoRow>> {
        let sql = "SELECT * FROM repos WHERE forge_key = $1 AND is_active = 1";
        self.first(sql, args![forge_key]).await
    }

    /// On any forge, whatever the case.
    pub async fn active_repos_named(&mut self, identifier: &str) -> Result<Vec<RepoRow>> {
        let sql = "SELECT * FROM repos WHERE LOWER(identifier) = $1 AND is_active = 1 ORDER BY key";
        self.all(sql, args![identifier.to_lowercase()]).await
    }

    pub async fn count_active_repos(&mut self, space: &str) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM repos WHERE key > $1 AND key < $2 AND is_active = 1";
        let Beneath { low, high } = Beneath::space(space);
        self.number(sql, args![low, high]).await
    }

    /// Their paths, in order.
    pub async fn active_repos_beneath(&mut self, space: &str) -> Result<Vec<String>> {
        let sql =
            "SELECT path FROM repos WHERE key > $1 AND key < $2 AND is_active = 1 ORDER BY key";
        let Beneath { low, high } = Beneath::space(space);
        self.values(sql, args![low, high]).await
    }

    /// The identifiers of those that use this connector. Those in trouble come first.
    pub async fn active_repos_using(&mut self, connector: ConnectorId) -> Result<Vec<String>> {
        let sql = "
            SELECT identifier FROM repos WHERE connector_id = $1 AND is_active = 1
            ORDER BY trouble DESC, id";
        self.values(sql, args![connector]).await
    }

    /// Claims repositories whose sweep is due, by moving it on to `next`.
    pub async fn claim_sweeps(&mut self, now: i64, next: i64, most: i64) -> Result<Vec<RepoRow>> {
        let sql = "
            UPDATE repos SET next_sweep = $2
            WHERE next_sweep <= $1 AND id IN (
                SELECT id FROM repos
                WHERE is_active = 1 AND next_sweep <= $1
                ORDER BY next_sweep
                LIMIT $3)
            RETURNING *";
        self.all(sql, args![now, next, most]).await
    }

    /// Deletes a batch of the retired repositories' pull requests, open ones too, on which nothing
    /// has happened since `before`. Says whether there may be more.
    pub(crate) async fn expire_retired_pulls(&mut self, before: i64) -> Result<bool> {
        let sql = "
            DELETE FROM pulls WHERE id IN (
                SELECT id FROM pulls
                WHERE repo_key > $1 AND repo_key < $2 AND updated < $3
                  AND NOT EXISTS (SELECT 1 FROM runs WHERE pull_id = pulls.id AND started >= $3)
                LIMIT 500)";
        let Beneath { low, high } = Beneath::space(RETIRED);
        self.run(sql, args![low, high, before]).await
    }
}

/// Where retired rows lie. No real space is empty.
const RETIRED: &str = "";

/// No key has an empty segment, so the two parts cannot run together.
fn retired_key(key: &str, forge_key: &str) -> String {
    format!("{RETIRED}/{key}//{forge_key}")
}
