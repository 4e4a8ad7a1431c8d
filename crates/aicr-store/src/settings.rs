//! Settings, with every version.

use crate::column::{args, id, row, text_enum};
use crate::repos::RepoRow;
use crate::search::{Beneath, Window, containing, escaped};
use crate::{Db, Result};

id! { pub struct SettingId; }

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
        pub id: SettingId,
        pub version: i64,
        pub body: String,
    }
}

pub struct RepoWithSetting {
    pub repo: RepoRow,
    pub setting: SettingRow,
}

impl Db {
    /// The settings of one scope and of up to three spaces.
    pub async fn settings(
        &mut self,
        kind: ScopeKind,
        path: &str,
        spaces: &[String],
    ) -> Result<Vec<SettingRow>> {
        let sql = "
            SELECT id, version, body FROM settings
            WHERE path IN ($2, $3, $4, $5)
              AND kind = CASE WHEN path = $2 THEN $1 ELSE 'space_path' END";
        let args = args![kind, path, spaces.first(), spaces.get(1), spaces.get(2)];
        self.all(sql, args).await
    }

    /// The settings of a space and of all beneath it, in path order.
    pub async fn settings_within(&mut self, space: &str) -> Result<Vec<SettingRow>> {
        let sql = "
            SELECT id, version, body FROM settings
            WHERE (path = $1 AND kind = 'space_path') OR (path > $2 AND path < $3)
            ORDER BY path, kind";
        let Beneath { low, high } = Beneath::space(space);
        self.all(sql, args![space, low, high]).await
    }

    /// The next few beneath a space that have criteria, in path order.
    pub async fn settings_with_criteria(
        &mut self,
        space: &str,
        window: Window,
    ) -> Result<Vec<SettingRow>> {
        let sql = r#"
            SELECT id, version, body FROM settings
            WHERE path > $1 AND path < $2 AND body NOT LIKE '%"criteria":[]%'
            ORDER BY path, kind LIMIT $3 OFFSET $4"#;
        let Beneath { low, high } = Beneath::space(space);
        self.all(sql, args![low, high, window.take, window.skip])
            .await
    }

    /// The repositories whose path below `space` holds `query`, in path order.
    pub async fn repo_settings(
        &mut self,
        space: &str,
        query: &str,
        window: Window,
    ) -> Result<Vec<RepoWithSetting>> {
        row! {
            struct Listed {
                setting_id: SettingId,
                version: i64,
                body: String,
                ..repo: RepoRow,
            }
        }
        let sql = "
            SELECT settings.id AS setting_id, version, body, repos.*
            FROM (
                SELECT key AS found FROM repos
                WHERE key > $1 AND key < $2 AND SUBSTR(key, LENGTH($1) + 1) LIKE $3 ESCAPE '!'
                ORDER BY key
                LIMIT $4 OFFSET $5
            ) AS page
            JOIN repos ON key = found
            JOIN settings ON settings.path = found AND kind = 'repo_path'
            ORDER BY found";
        let Beneath { low, high } = Beneath::space(space);
        let args = args![low, high, containing(query), window.take, window.skip];
        let rows: Vec<Listed> = self.all(sql, args).await?;
        let pairs = rows.into_iter().map(|row| RepoWithSetting {
            repo: row.repo,
            setting: SettingRow {
                id: row.setting_id,
                version: row.version,
                body: row.body,
            },
        });
        Ok(pairs.collect())
    }

    /// Stores a first version, or one that follows the stored one. False if another got there
    /// first.
    pub async fn save_setting(
        &mut self,
        kind: ScopeKind,
        path: &str,
        row: &SettingRow,
    ) -> Result<bool> {
        let sql = if row.version == 1 {
            "INSERT INTO settings (id, version, body, kind, path) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT DO NOTHING"
        } else {
            "UPDATE settings SET version = $2, body = $3
             WHERE id = $1 AND version = $2 - 1 AND kind = $4 AND path = $5"
        };
        let args = args![row.id, row.version, &row.body, kind, path];
        if !self.run(sql, args).await? {
            return Ok(false);
        }
        let keep_version = "INSERT INTO setting_versions VALUES ($1, $2, $3)";
        self.run(keep_version, args![row.id, row.version, &row.body])
            .await
    }

    pub async fn setting_version(
        &mut self,
        id: SettingId,
        version: i64,
    ) -> Result<Option<SettingRow>> {
        let sql = "
            SELECT setting_id AS id, version, body FROM setting_versions
            WHERE setting_id = $1 AND version = $2";
        self.first(sql, args![id, version]).await
    }

    /// Newest first.
    pub async fn setting_versions(
        &mut self,
        id: SettingId,
        window: Window,
    ) -> Result<Vec<SettingRow>> {
        let sql = "
            SELECT setting_id AS id, version, body FROM setting_versions
            WHERE setting_id = $1
            ORDER BY version DESC
            LIMIT $2 OFFSET $3";
        self.all(sql, args![id, window.take, window.skip]).await
    }

    /// The first path after `after` that has a setting or a connector, unless it is that of a
    /// repository directly under `prefix`. Spaces are listed by this, skipping what is in each.
    pub async fn next_path(&mut self, prefix: &str, after: &str) -> Result<Option<String>> {
        let under_prefix = format!("{}%", escaped(prefix));
        let deeper = format!("{under_prefix}/%");
        // With `MIN`, SQLite would read all that follow.
        let sql = "
            SELECT path FROM (
                SELECT (
                    SELECT path FROM settings
                    WHERE path > $1 AND (kind = 'space_path'
                        OR path LIKE $2 ESCAPE '!' OR path NOT LIKE $3 ESCAPE '!')
                    ORDER BY path LIMIT 1) AS path
                UNION ALL
                SELECT (SELECT space FROM connectors WHERE space > $1 ORDER BY space LIMIT 1)
            ) AS firsts
            WHERE path IS NOT NULL
            ORDER BY path
            LIMIT 1";
        self.value(sql, args![after, deeper, under_prefix]).await
    }
}
