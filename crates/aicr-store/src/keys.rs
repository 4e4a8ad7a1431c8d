//! Keys and sessions, which are stored as their hashes.

use crate::column::{args, id, row};
use crate::principals::{GrantRow, Principal, PrincipalId};
use crate::{Db, Result};

id! { pub struct KeyId; }

row! {
    #[derive(Debug)]
    pub struct KeyRow {
        pub id: KeyId,
        pub principal_id: PrincipalId,
        pub name: String,
        pub hash: String,
        pub is_session: bool,
        /// The key that it ends with.
        pub parent_id: Option<KeyId>,
        pub created: i64,
        pub expires: i64,
        pub is_revoked: bool,
    }
}

pub struct NewKey<'a> {
    pub principal_id: PrincipalId,
    pub hash: &'a str,
    pub name: &'a str,
    pub is_session: bool,
    /// The key that it ends with.
    pub parent_id: Option<KeyId>,
    pub created: i64,
    pub expires: i64,
}

/// A live key or session, with its owner.
#[derive(Debug)]
pub struct SignedIn {
    pub key_id: KeyId,
    pub parent_id: Option<KeyId>,
    pub is_session: bool,
    pub principal: Principal,
    pub grants: Vec<GrantRow>,
}

row! {
    /// Comes once for each of the owner's grants, or once with no grant.
    struct KeyAndGrant {
        key_id: KeyId,
        parent_id: Option<KeyId>,
        is_session: bool,
        space: Option<String>,
        permission: Option<String>,
        ..principal: Principal,
    }
}

impl Db {
    /// `None` if a key with this hash was ever made.
    pub async fn add_key(&mut self, key: &NewKey<'_>) -> Result<Option<KeyRow>> {
        let sql = "
            INSERT INTO keys
                (principal_id, hash, name, is_session, parent_id, created, expires, is_revoked)
            VALUES ($1, $2, $3, $4, $5, $6, $7, 0)
            ON CONFLICT (hash) DO NOTHING
            RETURNING *";
        let args = args![
            key.principal_id,
            key.hash,
            key.name,
            key.is_session,
            key.parent_id,
            key.created,
            key.expires,
        ];
        self.first(sql, args).await
    }

    /// Every request asks this, so it is one query.
    pub async fn sign_in(&mut self, hash: &str, now: i64) -> Result<Option<SignedIn>> {
        // With a bare `$1`, SQLite plans this anew for every value, because `principals` has a
        // partial index.
        let sql = "
            SELECT keys.id AS key_id, keys.parent_id, keys.is_session, principals.*,
                   grants.space, grants.permission
            FROM keys
            JOIN principals ON principals.id = keys.principal_id
            LEFT JOIN grants ON grants.principal_id = principals.id
            WHERE keys.hash = $1 || '' AND keys.is_revoked = 0 AND keys.expires > $2
              AND principals.is_disabled = 0
              AND NOT EXISTS (
                  SELECT 1 FROM keys AS parent
                  WHERE parent.id = keys.parent_id
                    AND (parent.is_revoked = 1 OR parent.expires <= $2))";
        let mut rows: Vec<KeyAndGrant> = self.all(sql, args![hash, now]).await?;
        let mut grants = vec![];
        for row in &mut rows {
            if let Some(space) = row.space.take()
                && let Some(permission) = row.permission.take()
            {
                grants.push(GrantRow { space, permission });
            }
        }
        Ok(rows.pop().map(|row| SignedIn {
            key_id: row.key_id,
            parent_id: row.parent_id,
            is_session: row.is_session,
            principal: row.principal,
            grants,
        }))
    }

    /// Newest first, without sessions.
    pub async fn keys(&mut self, owner: PrincipalId) -> Result<Vec<KeyRow>> {
        let sql = "SELECT * FROM keys WHERE principal_id = $1 AND is_session = 0 ORDER BY id DESC";
        self.all(sql, args![owner]).await
    }

    pub async fn key_with_hash(&mut self, hash: &str) -> Result<Option<KeyRow>> {
        self.first("SELECT * FROM keys WHERE hash = $1", args![hash])
            .await
    }

    /// Whether an administrator has a live key, or signs in through OpenID Connect. Until the
    /// transaction ends, nobody else gets an answer to this.
    pub async fn can_an_admin_sign_in(&mut self, now: i64) -> Result<bool> {
        self.lock("the administrators' keys").await?;
        let sql = "
            SELECT COUNT(*) FROM principals
            WHERE is_admin = 1 AND is_disabled = 0 AND (subject <> '' OR id IN (
                SELECT principal_id FROM keys
                WHERE is_session = 0 AND is_revoked = 0 AND expires > $1))";
        Ok(self.number(sql, args![now]).await? > 0)
    }

    /// Gives a key that is locked another secret, and ends the sessions that it opened but `kept`.
    pub async fn rotate_key(&mut self, id: KeyId, hash: &str, kept: Option<KeyId>) -> Result<()> {
        self.run("UPDATE keys SET hash = $2 WHERE id = $1", args![id, hash])
            .await?;
        let sql =
            "UPDATE keys SET is_revoked = 1 WHERE parent_id = $1 AND is_session = 1 AND id <> $2";
        self.run(sql, args![id, kept]).await.map(drop)
    }

    /// The key as it is now. Until the transaction ends, nobody else makes or revokes a key of its
    /// owner.
    pub async fn lock_key(&mut self, id: KeyId) -> Result<Option<KeyRow>> {
        let lock_owner = "
            UPDATE principals SET is_admin = is_admin
            WHERE id = (SELECT principal_id FROM keys WHERE id = $1)";
        self.run(lock_owner, args![id]).await?;
        self.first("SELECT * FROM keys WHERE id = $1", args![id])
            .await
    }

    /// Revokes a key that is locked, and all that descend from it.
    pub async fn revoke_key(&mut self, key: &KeyRow) -> Result<()> {
        let sql = "
            WITH RECURSIVE made (id) AS (
                SELECT id FROM keys WHERE id = $1
                UNION SELECT keys.id FROM made JOIN keys ON parent_id = made.id)
            UPDATE keys SET is_revoked = 1 WHERE id IN (SELECT id FROM made)";
        self.run(sql, args![key.id]).await.map(drop)
    }
}
