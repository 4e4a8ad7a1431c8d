//! People and service accounts, their keys and their grants.

use crate::column::{args, id, row};
use crate::{Db, Result, Window, beneath};

id! { pub struct PrincipalId; }
id! { pub struct KeyId; }

row! {
    #[derive(Debug, Clone, Default)]
    pub struct Principal {
        pub id: i64,
        pub account: String,
        pub login: String,
        pub email: String,
        pub forge_login: String,
        pub subject: String,
        pub is_admin: i64,
        pub is_disabled: i64,
    }
}

row! {
    /// A live key with its owner, once for each of the owner's grants.
    #[derive(Debug)]
    pub struct SignedIn {
        pub key_id: i64,
        pub parent_id: i64,
        pub is_session: i64,
        /// Empty where there is no grant.
        pub space: String,
        pub permission: String,
        ..pub principal: Principal,
    }
}

row! {
    #[derive(Debug)]
    pub struct KeyRow {
        pub id: i64,
        pub principal_id: i64,
        pub name: String,
        pub created: i64,
        pub expires: i64,
        pub is_revoked: i64,
    }
}

pub struct NewKey<'a> {
    pub principal_id: i64,
    pub hash: &'a str,
    pub name: &'a str,
    pub is_session: bool,
    /// The key that it ends with, or 0.
    pub parent_id: i64,
    pub created: i64,
    pub expires: i64,
}

impl Db {
    /// `None` if the login is taken.
    pub async fn add_principal(&mut self, new: &Principal) -> Result<Option<Principal>> {
        let sql =
            "INSERT INTO principals (account, login, email, forge_login, subject, is_admin, is_disabled)
                   VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT (account, login) DO NOTHING RETURNING *";
        self.first(
            sql,
            args![
                &new.account,
                &new.login,
                &new.email,
                &new.forge_login,
                &new.subject,
                new.is_admin
            ],
        )
        .await
    }

    pub async fn update_principal(&mut self, p: &Principal) -> Result<()> {
        let sql = "UPDATE principals SET email = $2, forge_login = $3, subject = $4, is_admin = $5, is_disabled = $6 WHERE id = $1";
        self.run(
            sql,
            args![
                p.id,
                &p.email,
                &p.forge_login,
                &p.subject,
                p.is_admin,
                p.is_disabled
            ],
        )
        .await
        .map(drop)
    }

    pub async fn principal(&mut self, account: &str, login: &str) -> Result<Option<Principal>> {
        self.first(
            "SELECT * FROM principals WHERE account = $1 AND login = $2",
            args![account, login],
        )
        .await
    }

    /// The person who signs in as `subject`, or else the one with `email` who has not signed in that way yet.
    pub async fn person_for(&mut self, subject: &str, email: &str) -> Result<Option<Principal>> {
        let sql = "SELECT * FROM principals WHERE subject = $1 OR (account = '' AND subject = '' AND email = $2 AND email <> '')
                   ORDER BY subject DESC, id LIMIT 1";
        self.first(sql, args![subject, email]).await
    }

    /// Everyone, or those with a grant in `account`.
    pub async fn principals(
        &mut self,
        account: Option<&str>,
        window: Window,
    ) -> Result<Vec<Principal>> {
        let (account, (low, high)) = (
            account.unwrap_or_default(),
            beneath(account.unwrap_or_default()),
        );
        let sql = "SELECT * FROM principals WHERE $1 = '' OR id IN (SELECT principal_id FROM grants WHERE space = $1 OR (space > $2 AND space < $3))
                   ORDER BY account, login LIMIT $4 OFFSET $5";
        self.all(sql, args![account, &low, &high, window.take, window.skip])
            .await
    }

    /// Each a space and a permission.
    pub async fn grants(&mut self, principal_id: i64) -> Result<Vec<(String, String)>> {
        self.all(
            "SELECT space, permission FROM grants WHERE principal_id = $1 ORDER BY space, permission",
            args![principal_id],
        )
        .await
    }

    pub async fn set_grants(
        &mut self,
        principal_id: i64,
        space: &str,
        permissions: &[&str],
    ) -> Result<()> {
        self.run(
            "DELETE FROM grants WHERE principal_id = $1 AND space = $2",
            args![principal_id, space],
        )
        .await?;
        for permission in permissions {
            self.run(
                "INSERT INTO grants VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                args![principal_id, space, *permission],
            )
            .await?;
        }
        Ok(())
    }

    /// `None` if a key with this hash was ever made.
    pub async fn add_key(&mut self, key: &NewKey<'_>) -> Result<Option<KeyRow>> {
        let sql =
            "INSERT INTO keys (principal_id, hash, name, is_session, parent_id, created, expires, is_revoked)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, 0) ON CONFLICT (hash) DO NOTHING RETURNING *";
        let NewKey {
            principal_id,
            hash,
            name,
            is_session,
            parent_id,
            created,
            expires,
        } = *key;
        self.first(
            sql,
            args![
                principal_id,
                hash,
                name,
                is_session,
                parent_id,
                created,
                expires
            ],
        )
        .await
    }

    pub async fn sign_in(&mut self, hash: &str, now: i64) -> Result<Vec<SignedIn>> {
        // With a bare `$1`, SQLite plans this anew for every value, because `principals` has a partial index.
        let sql = "SELECT k.id AS key_id, k.parent_id, k.is_session, p.*, COALESCE(g.space, '') AS space, COALESCE(g.permission, '') AS permission
                   FROM keys k JOIN principals p ON p.id = k.principal_id LEFT JOIN grants g ON g.principal_id = p.id
                   WHERE k.hash = $1 || '' AND k.is_revoked = 0 AND k.expires > $2 AND p.is_disabled = 0
                   AND NOT EXISTS (SELECT 1 FROM keys o WHERE o.id = k.parent_id AND (o.is_revoked = 1 OR o.expires <= $2))";
        self.all(sql, args![hash, now]).await
    }

    pub async fn keys(&mut self, principal_id: i64) -> Result<Vec<KeyRow>> {
        self.all(
            "SELECT * FROM keys WHERE principal_id = $1 AND is_session = 0 ORDER BY id DESC",
            args![principal_id],
        )
        .await
    }

    /// The key as it is now. Until the transaction ends, nobody else makes or revokes a key of its owner.
    pub async fn lock_key(&mut self, id: i64) -> Result<Option<KeyRow>> {
        let sql = "UPDATE principals SET is_admin = is_admin WHERE id = (SELECT principal_id FROM keys WHERE id = $1)";
        self.run(sql, args![id]).await?;
        self.first("SELECT * FROM keys WHERE id = $1", args![id])
            .await
    }

    /// Only a key of `owner`, if that is given, and with it all that descend from it.
    pub async fn revoke_key(&mut self, id: i64, owner: Option<i64>) -> Result<Option<KeyRow>> {
        let key = self
            .lock_key(id)
            .await?
            .filter(|key| owner.is_none_or(|owner| key.principal_id == owner));
        let sql = "WITH RECURSIVE made (id) AS (SELECT id FROM keys WHERE id = $1
                       UNION SELECT keys.id FROM made JOIN keys ON parent_id = made.id)
                   UPDATE keys SET is_revoked = 1 WHERE id IN (SELECT id FROM made)";
        if key.is_some() {
            self.run(sql, args![id]).await?;
        }
        Ok(key)
    }
}
