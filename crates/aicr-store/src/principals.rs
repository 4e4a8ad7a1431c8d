//! People and service accounts, and their grants.

use crate::column::{args, id, row};
use crate::search::{Conditions, Window};
use crate::{Db, Result};

id! { pub struct PrincipalId; }

row! {
    /// A person or a service account.
    #[derive(Debug, Clone)]
    pub struct Principal {
        pub id: PrincipalId,
        /// The account of a service account; `None` for a person.
        pub account: Option<String>,
        pub login: String,
        pub email: Option<String>,
        pub forge_login: Option<String>,
        /// Whether an administrator stated `forge_login`.
        pub is_forge_login_confirmed: bool,
        /// The issuer and subject under which they sign in through OpenID Connect.
        pub subject: Option<String>,
        pub is_admin: bool,
        pub is_disabled: bool,
    }
}

#[derive(Debug, Default)]
pub struct NewPrincipal<'a> {
    pub account: Option<&'a str>,
    pub login: &'a str,
    pub email: Option<&'a str>,
    pub subject: Option<&'a str>,
    pub is_admin: bool,
}

row! {
    #[derive(Debug)]
    pub struct GrantRow {
        pub space: String,
        pub permission: String,
    }
}

impl Db {
    /// `None` if the login is taken.
    pub async fn add_principal(&mut self, new: &NewPrincipal<'_>) -> Result<Option<Principal>> {
        let sql = "
            INSERT INTO principals
                (account, login, email, subject, is_admin, forge_login, is_disabled)
            VALUES ($1, $2, $3, $4, $5, '', 0)
            ON CONFLICT (account, login) DO NOTHING
            RETURNING *";
        let args = args![new.account, new.login, new.email, new.subject, new.is_admin];
        self.first(sql, args).await
    }

    /// The account and the login never change.
    pub async fn update_principal(&mut self, principal: &Principal) -> Result<()> {
        let sql = "
            UPDATE principals
            SET email = $2, forge_login = $3, is_forge_login_confirmed = $4, subject = $5,
                is_admin = $6, is_disabled = $7
            WHERE id = $1";
        let args = args![
            principal.id,
            &principal.email,
            &principal.forge_login,
            principal.is_forge_login_confirmed,
            &principal.subject,
            principal.is_admin,
            principal.is_disabled,
        ];
        self.run(sql, args).await.map(drop)
    }

    pub async fn principal(
        &mut self,
        account: Option<&str>,
        login: &str,
    ) -> Result<Option<Principal>> {
        let sql = "SELECT * FROM principals WHERE account = $1 AND login = $2";
        self.first(sql, args![account, login]).await
    }

    pub async fn login_of(&mut self, id: PrincipalId) -> Result<Option<String>> {
        self.value("SELECT login FROM principals WHERE id = $1", args![id])
            .await
    }

    /// The person who signs in as `subject`, or else the one with `email` who has not signed in
    /// that way yet.
    pub async fn person_for(
        &mut self,
        subject: &str,
        email: Option<&str>,
    ) -> Result<Option<Principal>> {
        let sql = "
            SELECT * FROM principals
            WHERE subject = $1 OR (account = '' AND subject = '' AND email = $2 AND email <> '')
            ORDER BY subject DESC, id
            LIMIT 1";
        self.first(sql, args![subject, email]).await
    }

    /// Everyone, or those with a grant in `account`. With `words`, only those who have them in a name
    /// or an address, in any case.
    pub async fn principals(
        &mut self,
        account: Option<&str>,
        words: Option<&str>,
        window: Window,
    ) -> Result<Vec<Principal>> {
        let mut conditions = Conditions::after(args![window.take, window.skip]);
        if let Some(account) = account {
            let is_within = conditions.is_within("space", account);
            conditions.sql +=
                &format!(" AND id IN (SELECT principal_id FROM grants WHERE {is_within})");
        }
        let names = "account || '/' || login || ' ' || email || ' ' || forge_login";
        conditions.require_words(names, words);
        let sql = format!(
            "SELECT * FROM principals WHERE 1 = 1{} ORDER BY account, login LIMIT $1 OFFSET $2",
            conditions.sql
        );
        self.all(&sql, conditions.args).await
    }

    /// Those with this address who are not disabled.
    pub async fn people_with_email(&mut self, email: &str) -> Result<Vec<Principal>> {
        let sql = "SELECT * FROM principals WHERE account = '' AND email = $1 AND is_disabled = 0";
        self.all(sql, args![email]).await
    }

    /// Gives `to` all grants of `from`, who keeps them.
    pub async fn copy_grants(&mut self, from: PrincipalId, to: PrincipalId) -> Result<()> {
        let sql = "
            INSERT INTO grants SELECT $2, space, permission FROM grants WHERE principal_id = $1
            ON CONFLICT DO NOTHING";
        self.run(sql, args![from, to]).await.map(drop)
    }

    pub async fn principals_with_forge_login(&mut self) -> Result<Vec<Principal>> {
        self.all("SELECT * FROM principals WHERE forge_login <> ''", args![])
            .await
    }

    pub async fn grants(&mut self, principal: PrincipalId) -> Result<Vec<GrantRow>> {
        let sql = "SELECT * FROM grants WHERE principal_id = $1 ORDER BY space, permission";
        self.all(sql, args![principal]).await
    }

    /// Replaces all that the principal holds on `space`.
    pub async fn set_grants(
        &mut self,
        principal: PrincipalId,
        space: &str,
        permissions: &[&str],
    ) -> Result<()> {
        let delete = "DELETE FROM grants WHERE principal_id = $1 AND space = $2";
        self.run(delete, args![principal, space]).await?;
        let insert = "INSERT INTO grants VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        for permission in permissions {
            self.run(insert, args![principal, space, permission])
                .await?;
        }
        Ok(())
    }
}
