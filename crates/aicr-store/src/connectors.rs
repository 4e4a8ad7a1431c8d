//! Connectors, with their sealed secrets.

use crate::column::{args, id, row};
use crate::{Db, Result};

id! { pub struct ConnectorId; }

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

pub struct NewConnector {
    pub space: String,
    pub name: String,
    pub spec: String,
    pub sealed_secrets: String,
}

impl Db {
    /// Replaces the space's connector of this name, which keeps its id.
    pub async fn save_connector(&mut self, new: &NewConnector) -> Result<()> {
        let sql = "
            INSERT INTO connectors (space, name, spec, sealed_secrets) VALUES ($1, $2, $3, $4)
            ON CONFLICT (space, name) DO UPDATE SET spec = $3, sealed_secrets = $4";
        let args = args![&new.space, &new.name, &new.spec, &new.sealed_secrets];
        self.run(sql, args).await.map(drop)
    }

    pub async fn connector(&mut self, id: ConnectorId) -> Result<Option<ConnectorRow>> {
        self.first("SELECT * FROM connectors WHERE id = $1", args![id])
            .await
    }

    /// Until the transaction ends, nobody else saves a connector of this name.
    pub async fn lock_connector_at(
        &mut self,
        space: &str,
        name: &str,
    ) -> Result<Option<ConnectorRow>> {
        self.lock(&format!("connector at {space}/{name}")).await?;
        self.connector_at(space, name).await
    }

    pub async fn connector_at(&mut self, space: &str, name: &str) -> Result<Option<ConnectorRow>> {
        let sql = "SELECT * FROM connectors WHERE space = $1 AND name = $2";
        self.first(sql, args![space, name]).await
    }

    /// Those of up to three nested spaces, the deepest first.
    pub async fn connectors(&mut self, spaces: &[String]) -> Result<Vec<ConnectorRow>> {
        let sql = "SELECT * FROM connectors WHERE space IN ($1, $2, $3) ORDER BY space DESC, name";
        self.all(sql, args![spaces.first(), spaces.get(1), spaces.get(2)])
            .await
    }

    pub async fn all_connectors(&mut self) -> Result<Vec<ConnectorRow>> {
        self.all("SELECT * FROM connectors", args![]).await
    }

    /// False if a repository still uses it.
    pub async fn delete_connector(&mut self, id: ConnectorId) -> Result<bool> {
        let sql = "
            DELETE FROM connectors
            WHERE id = $1
              AND NOT EXISTS (SELECT 1 FROM repos WHERE connector_id = $1 AND is_active = 1)";
        self.run(sql, args![id]).await
    }
}
