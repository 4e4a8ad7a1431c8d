//! Settings, with every version.

use crate::column::{args, row, text_enum};
use crate::{Db, RepoRow, Result, Window, beneath, containing};

text_enum! {
    /// A space and a repository may have the same path.
    pub enum ScopeKind {
        Space = "space_path",
        Repo = "repo_path",
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct SettingRow {
        pub id: i64,
        pub version: i64,
        pub body: String,
    }
}

impl Db {
    /// Takes `count` numbers from a counter, and gives the first.
    pub async fn take_ids(&mut self, counter: &str, count: i64) -> Result<i64> {
        Ok(self
            .number(
                "UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value",
                args![counter, count],
            )
            .await?
            - count
            + 1)
    }

    /// Sets a value for good if it is the first, and gives the one that holds.
    pub async fn fix_value(&mut self, name: &str, value: i64) -> Result<i64> {
        self.number(
            "INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING value",
            args![name, value],
        )
        .await
    }

    /// The settings of one scope and of up to three spaces.
    pub async fn settings(
        &mut self,
        kind: ScopeKind,
        path: &str,
        spaces: &[String],
    ) -> Result<Vec<SettingRow>> {
        let space = |index| spaces.get(index).map_or("", String::as_str);
        let sql = "SELECT id, version, body FROM settings
                   WHERE path IN ($2, $3, $4, $5) AND kind = CASE WHEN path = $2 THEN $1 ELSE 'space_path' END";
        self.all(sql, args![kind, path, space(0), space(1), space(2)])
            .await
    }

    /// The settings of a space and of all beneath it, in path order.
    pub async fn settings_within(&mut self, space: &str) -> Result<Vec<SettingRow>> {
        let (low, high) = beneath(space);
        let sql = "SELECT id, version, body FROM settings WHERE (path = $1 AND kind = 'space_path') OR (path > $2 AND path < $3) ORDER BY path, kind";
        self.all(sql, args![space, &low, &high]).await
    }

    /// Those of repositories whose path below `space` holds `query`.
    pub async fn repo_settings(
        &mut self,
        space: &str,
        query: &str,
        window: Window,
    ) -> Result<Vec<(SettingRow, RepoRow)>> {
        row! {
            struct Listed {
                setting_id: i64,
                version: i64,
                body: String,
                ..repo: RepoRow,
            }
        }
        let (low, high) = beneath(space);
        let sql =
            "SELECT settings.id AS setting_id, version, body, repos.* FROM (SELECT key AS found FROM repos WHERE key > $1 AND key < $2
                   AND SUBSTR(key, LENGTH($1) + 1) LIKE $3 ESCAPE '!' ORDER BY key LIMIT $4 OFFSET $5) AS page
                   JOIN repos ON key = found JOIN settings ON settings.path = found AND kind = 'repo_path' ORDER BY found";
        let rows: Vec<Listed> = self
            .all(
                sql,
                args![&low, &high, &containing(query), window.take, window.skip],
            )
            .await?;
        Ok(rows
            .into_iter()
            .map(|row| {
                (
                    SettingRow {
                        id: row.setting_id,
                        version: row.version,
                        body: row.body,
                    },
                    row.repo,
                )
            })
            .collect())
    }

    /// Stores a first version, or one that follows the stored one. False if another got there first.
    pub async fn save_setting(
        &mut self,
        kind: ScopeKind,
        path: &str,
        row: &SettingRow,
    ) -> Result<bool> {
        let sql = match row.version {
            1 => {
                "INSERT INTO settings (id, version, body, kind, path) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"
            }
            _ => {
                "UPDATE settings SET version = $2, body = $3 WHERE id = $1 AND version = $2 - 1 AND kind = $4 AND path = $5"
            }
        };
        Ok(self
            .run(sql, args![row.id, row.version, &row.body, kind, path])
            .await?
            && self
                .run(
                    "INSERT INTO setting_versions VALUES ($1, $2, $3)",
                    args![row.id, row.version, &row.body],
                )
                .await?)
    }

    /// Newest first.
    pub async fn setting_versions(&mut self, id: i64, window: Window) -> Result<Vec<SettingRow>> {
        let sql = "SELECT setting_id AS id, version, body FROM setting_versions WHERE setting_id = $1 ORDER BY version DESC LIMIT $2 OFFSET $3";
        self.all(sql, args![id, window.take, window.skip]).await
    }

    pub async fn login_of(&mut self, principal_id: i64) -> Result<Option<String>> {
        self.text(
            "SELECT login FROM principals WHERE id = $1",
            args![principal_id],
        )
        .await
    }
}
