//! Connectors, and the repositories that were onboarded through them.

use crate::column::{args, id, row};
use crate::{Db, Result, beneath};

id! { pub struct ConnectorId; }
id! { pub struct RepoId; }

row! {
    #[derive(Debug, Clone, PartialEq, Eq)]
    pub struct ConnectorRow {
        pub id: ConnectorId,
        pub space: String,
        pub name: String,
        pub spec: String,
        pub sealed_secrets: String,
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct RepoRow {
        pub id: RepoId,
        pub key: String,
        pub path: String,
        pub connector_id: ConnectorId,
        pub identifier: String,
        pub forge_key: String,
        pub hook: String,
        pub is_active: bool,
        pub has_trigger: bool,
        pub next_sweep: i64,
    }
}

impl Db {
    pub async fn save_connector(&mut self, row: &ConnectorRow) -> Result<()> {
        let sql =
            "INSERT INTO connectors (space, name, spec, sealed_secrets) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (space, name) DO UPDATE SET spec = $3, sealed_secrets = $4";
        self.run(
            sql,
            args![&row.space, &row.name, &row.spec, &row.sealed_secrets],
        )
        .await
        .map(drop)
    }

    pub async fn connector(&mut self, id: ConnectorId) -> Result<Option<ConnectorRow>> {
        self.first("SELECT * FROM connectors WHERE id = $1", args![id])
            .await
    }

    pub async fn all_connectors(&mut self) -> Result<Vec<ConnectorRow>> {
        self.all("SELECT * FROM connectors", args![]).await
    }

    /// Those of up to three spaces, the deepest first.
    pub async fn connectors(&mut self, spaces: &[String]) -> Result<Vec<ConnectorRow>> {
        let space = |index| spaces.get(index).map_or("", String::as_str);
        self.all(
            "SELECT * FROM connectors WHERE space IN ($1, $2, $3) ORDER BY space DESC, name",
            args![space(0), space(1), space(2)],
        )
        .await
    }

    /// False if a repository still uses it.
    pub async fn delete_connector(&mut self, id: ConnectorId) -> Result<bool> {
        let sql = "DELETE FROM connectors WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM repos WHERE connector_id = $1 AND is_active = 1)";
        self.run(sql, args![id]).await
    }

    /// Fails as a duplicate if another active repository has the `forge_key`.
    pub async fn save_repo(&mut self, r: &RepoRow) -> Result<RepoRow> {
        let sql = "INSERT INTO repos (key, path, connector_id, identifier, forge_key, hook, is_active, has_trigger, next_sweep)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (key) DO UPDATE
                   SET connector_id = $3, identifier = $4, forge_key = $5, is_active = $7, has_trigger = $8, next_sweep = $9 RETURNING *";
        self.one(
            sql,
            args![
                &r.key,
                &r.path,
                r.connector_id,
                &r.identifier,
                &r.forge_key,
                &r.hook,
                r.is_active,
                r.has_trigger,
                r.next_sweep
            ],
        )
        .await
    }

    /// Makes a repository inactive, unless it has a webhook by now.
    pub async fn release_repo(&mut self, id: RepoId) -> Result<bool> {
        self.run(
            "UPDATE repos SET is_active = 0 WHERE id = $1 AND is_active = 1 AND has_trigger = 0",
            args![id],
        )
        .await
    }

    pub async fn repo(&mut self, id: RepoId) -> Result<RepoRow> {
        self.one("SELECT * FROM repos WHERE id = $1", args![id])
            .await
    }

    pub async fn repo_at(&mut self, key: &str) -> Result<Option<RepoRow>> {
        self.first("SELECT * FROM repos WHERE key = $1", args![key])
            .await
    }

    pub async fn active_repo_by_hook(&mut self, hook: &str) -> Result<Option<RepoRow>> {
        self.first(
            "SELECT * FROM repos WHERE hook = $1 AND is_active = 1",
            args![hook],
        )
        .await
    }

    pub async fn active_repo_on_forge(&mut self, forge_key: &str) -> Result<Option<RepoRow>> {
        self.first(
            "SELECT * FROM repos WHERE forge_key = $1 AND is_active = 1",
            args![forge_key],
        )
        .await
    }

    pub async fn count_active_repos(&mut self, space: &str) -> Result<i64> {
        let (low, high) = beneath(space);
        self.number(
            "SELECT COUNT(*) FROM repos WHERE key > $1 AND key < $2 AND is_active = 1",
            args![&low, &high],
        )
        .await
    }

    /// Claims repositories whose sweep is due, by moving it on to `next`.
    pub async fn claim_sweeps(&mut self, now: i64, next: i64, most: i64) -> Result<Vec<RepoRow>> {
        let sql = "UPDATE repos SET next_sweep = $2 WHERE next_sweep <= $1
                   AND id IN (SELECT id FROM repos WHERE is_active = 1 AND next_sweep <= $1 ORDER BY next_sweep LIMIT $3) RETURNING *";
        self.all(sql, args![now, next, most]).await
    }

    /// The first path after everything in the account `after`, by which accounts are listed without a scan.
    pub async fn next_path(&mut self, after: &str) -> Result<Option<String>> {
        let sql = "SELECT path FROM (SELECT MIN(path) AS path FROM settings WHERE path > $1
                   UNION ALL SELECT MIN(space) FROM connectors WHERE space > $1) AS firsts WHERE path IS NOT NULL ORDER BY path LIMIT 1";
        self.text(sql, args![after]).await
    }
}
